package phase_test

import (
	"math"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/phase"
)

type cyclePoint struct {
	kind          phase.Type
	value, within float64
}

func TestCyclesOfTextbookModels(t *testing.T) {
	t.Parallel()
	const (
		lorenz = "equations: {dx/dt: 10*(y - x), dy/dt: x*(p - z) - y, dz/dt: x*y - 8/3*z}\ninitial: {x: 1, y: 1, z: 1}"
		// The oscillators' frequencies differ by d at a fold, where s = r² meets (1 - s)(1 - 3s) + d² = 0 and s((1 - s)² + d²) = 0.04.
		locking = 0.20103989
	)
	for name, c := range map[string]struct {
		text     string
		from, to float64
		families int
		want     []cyclePoint
	}{
		// These values are from the literature.
		"Lorenz, homoclinic": {lorenz, 2, 26, 1, []cyclePoint{{phase.Homoclinic, 13.926557, 1e-5}}},
		"Lorenz, symmetry":   {lorenz, 240, 350, 2, []cyclePoint{{phase.BranchOfCycles, 313, 0.05}}},
		"Rössler": {"equations: {dx/dt: -y - z, dy/dt: x + 0.2*y, dz/dt: 0.2 + z*(x - p)}\ninitial: {x: 1, y: 1}", 1, 4, 3,
			[]cyclePoint{{phase.PeriodDoubling, 2.83, 0.01}, {phase.PeriodDoubling, 3.84, 0.01}}},
		// These are AUTO-07p's.
		"persistent sodium and potassium": {"equations: {dV/dt: p - (V + 78) - 4*(V - 60)*sigmoid((V + 30)/7) - 4*n*(V + 90), dn/dt: sigmoid((V + 45)/5) - n}\ninitial: {V: -66}",
			0, 60, 1, []cyclePoint{{phase.FoldOfCycles, 42.2323653, 1e-5}}},
		"Hindmarsh-Rose, fast part": {"equations: {dx/dt: y - x^3 + 3*x^2 + p, dy/dt: 1 - 5*x^2 - y}", -2, -0.5, 1, []cyclePoint{{phase.Homoclinic, -0.816147, 1e-6}}},
		"Montbrió-Pazó-Roxin, adapting": {"equations: {dr/dt: 1/pi + 2*r*v, dv/dt: v^2 + p + 15*r - a - (pi*r)^2, da/dt: r - a/10}\ninitial: {r: 0.8, v: -0.2, a: 8}",
			2.125, 2.6, 2, []cyclePoint{{phase.PeriodDoubling, 2.1336745, 1e-6}}},
		"Morris-Lecar, stiff": {"equations: {dV/dt: (p - 2*(V + 60) - 8*w*(V + 84) - 4.4*m*(V - 120))/20, dm/dt: 50*((1 + tanh((V + 1.2)/18))/2 - m), " +
			"dw/dt: 0.004*((1 + tanh((V - 2)/30))/2 - w)*cosh((V - 2)/60)}\ninitial: {V: -60}",
			0, 250, 1, []cyclePoint{{phase.FoldOfCycles, 84.083653, 1e-5}, {phase.FoldOfCycles, 221.892642, 1e-5}}},
		// These have closed forms.
		"theta neuron": {"equations: {da/dt: 1 - cos(a) + (1 + cos(a))*p}", -1, 1, 1, []cyclePoint{{phase.SNIC, 0, 1e-9}}},
		"driven Stuart-Landau": {"equations: {g: 1 - x^2 - y^2, dx/dt: g*x - y + 0.2*cos(p*t), dy/dt: g*y + x + 0.2*sin(p*t)}\ninitial: {x: 1}",
			0.5, 1.5, 1, []cyclePoint{{phase.FoldOfCycles, 1 - locking, 1e-7}, {phase.FoldOfCycles, 1 + locking, 1e-7}}},
		// The synapse leaves van der Pol's canards as stable as they are without it.
		"canards with a synapse": {"equations: {dx/dt: 1000*(y - x^3/3 + x), dy/dt: p - x, dz/dt: x - z}", -1.2, 1.2, 1, nil},
		// The mean of x is 0, so z grows from 0 where p is 0.3.
		"a branch point to eight digits": {"equations: {g: 1 - x^2 - y^2, dx/dt: g*x - y, dy/dt: g*y + x, dz/dt: (p^3 - 0.027 + x)*z - z^3}\ninitial: {x: 1, z: 0.1}",
			0, 1, 2, []cyclePoint{{phase.BranchOfCycles, 0.3, 1e-7}}},
	} {
		t.Run(name, func(t *testing.T) {
			d := diagramOfFile(t, c.text, c.from, c.to)
			families := map[int]bool{}
			for _, b := range d.Cycles {
				families[b.Family] = true
			}
			if len(d.CyclePoints) != len(c.want) || len(families) != c.families || d.Warnings != nil {
				t.Fatalf("%d families, the points %v, and the warnings %q", len(families), d.CyclePoints, d.Warnings)
			}
			for i, want := range c.want {
				if got := d.CyclePoints[i]; got.Type != want.kind || !(math.Abs(got.Value-want.value) < want.within) {
					t.Errorf("got a %s at %.9g, want %v", got.Type, got.Value, want)
				}
			}
		})
	}
}

// The family from each Hopf point spans less than a hundredth of the range, and the model is the same under p → 1.4/1.42 - p.
func TestNarrowFamiliesReachTheirEnds(t *testing.T) {
	t.Parallel()
	const text = "equations: {dv/dt: v - v^3/3 - w + p, dw/dt: (v + 0.7 - 1.42*w)/12.5}\ninitial: {v: -1, w: 1}\nregion: {v: [-2.5, 2.5], w: [-1, 2.6]}"
	ends := slices.DeleteFunc(diagramOfFile(t, text, 0, 2).CyclePoints, func(p phase.CycleBifurcation) bool { return p.Type != phase.Homoclinic })
	if len(ends) != 4 {
		t.Fatalf("the homoclinic ends are %v", ends)
	}
	near(t, "the sum of mirror images", ends[1].Value+ends[2].Value, 1.4/1.42, 1e-5)
}

func diagramOfFile(t *testing.T, text string, from, to float64) *phase.Diagram {
	t.Helper()
	file := must(modelfile.Parse("test.yaml", []byte("parameters: {p: 1}\n"+text)))(t)
	return must(phase.Bifurcations(t.Context(), must(file.Spec.Build())(t), "p", from, to))(t)
}

// The model is the same under u → 1 - u, a → 1 - a and p → 2 - p, so its points are mirror images. The parameter
// barely moves at them.
func TestTheBranchPointOfAHalfCentreOscillator(t *testing.T) {
	t.Parallel()
	const text = "equations: {du/dt: '-u + sigmoid(10*(p - 1.1*roll(u, 1) - 0.5*a - 0.2))', da/dt: (u - a)/100}\n" +
		"initial: {u: [0.9, 0.1], a: [0.1, 0.3]}\nregion: {u: [0, 1], a: [0, 1]}"
	low, high := diagramOfFile(t, text, 0.6, 0.6562).CyclePoints, diagramOfFile(t, text, 1.3438, 1.4).CyclePoints
	for _, p := range low {
		for _, q := range high {
			if p.Type == phase.BranchOfCycles && q.Type == p.Type && math.Abs(p.Value+q.Value-2) < 1e-7 {
				return
			}
		}
	}
	t.Errorf("no branch point of %v has its image in %v", low, high)
}

func TestAFamilyKeepsItsNodesOffJumps(t *testing.T) {
	t.Parallel()
	sys := system(t, "x' = 20*(sigmoid(gain*(sequence([0, 1, 1, 2], 1) - 1.5)) - x); y' = 20*(sigmoid(gain*(0.5 - x)) - y)", "gain = 1")
	d := must(phase.Bifurcations(t.Context(), sys, "gain", 1, 40))(t)
	if len(d.Cycles) != 1 || len(d.Warnings) > 0 {
		t.Errorf("%d branches of cycles, and the warnings %q", len(d.Cycles), d.Warnings)
	}
}

func TestATongueIsFollowedToBothEdges(t *testing.T) {
	t.Parallel()
	spec := model.Spec{Parameters: model.Defs("I = 1"), Equations: model.Defs("v' = I - v + 0.8*sin(2*pi*t)"), Events: []model.EventSpec{reset("v > 1", "v = 0")}}
	d := must(phase.Bifurcations(t.Context(), must(spec.Build())(t), "I", 1, 1.2))(t)
	// With a spike in every k periods, the phase of the spike exists while I is within A/sqrt(1 + 4 pi^2) of 1/(1 - exp(-k)).
	low := 1/(1-math.Exp(-2)) - 0.8/math.Hypot(1, 2*math.Pi)
	if !slices.ContainsFunc(d.Cycles, func(b phase.CycleBranch) bool {
		return b.Stable && math.Abs(slices.Min(b.Values)-low) < 1e-6 && slices.Max(b.Values) > 1.15
	}) {
		t.Errorf("no stable branch reaches from %g to 1.15", low)
	}
}
