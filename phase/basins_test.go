package phase_test

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/hopfield"
	"github.com/dynsim/dynsim/phase"
)

func onGrid(t *testing.T, sys *model.System, side int) *phase.Basins {
	t.Helper()
	flow := compile(t, sys)
	return must(flow.Basins(t.Context(), phase.Grid{View: flow.View(0, 1), Columns: side, Rows: side}))(t)
}

func fromInitial(t *testing.T, sys *model.System) *phase.Basins {
	t.Helper()
	return must(compile(t, sys).Basins(t.Context(), phase.List{sys.Initial()}))(t)
}

func requireKinds(t *testing.T, b *phase.Basins, want ...phase.Kind) {
	t.Helper()
	var got []phase.Kind
	for _, a := range b.Attractors {
		got = append(got, a.Kind)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the attractors are %q, want %q; %g diverged, %g undecided %q", got, want, b.Diverged, b.Undecided, b.Doubts)
	}
}

func TestReferenceBasinsAndCycles(t *testing.T) {
	t.Parallel()
	for _, c := range cases.All() {
		t.Run(c.Name, func(t *testing.T) {
			if want := c.Expect.BasinFractions; want != nil {
				b := onGrid(t, c.System(), 100)
				requireKinds(t, b, slices.Repeat([]phase.Kind{phase.FixedPoint}, len(want))...)
				for i, a := range b.Attractors {
					near(t, "the fraction", a.Fraction, want[i].Fraction, min(a.Error, 0.01))
					near(t, "the state", a.State[0], c.Vector(want[i].State)[0], 1e-9)
				}
				near(t, "undecided", b.Undecided, 0, 0)
			}
			if c.Expect.Period == 0 || c.Expect.EnergyConserved {
				return
			}
			b := fromInitial(t, c.System())
			requireKinds(t, b, phase.LimitCycle)
			near(t, "the period", b.Attractors[0].Period, c.Expect.Period, 1e-8*c.Expect.Period)
			for i, want := range c.Expect.Floquet {
				near(t, "a multiplier's error", cmplx.Abs(b.Attractors[0].Floquet[i]-complex(want[0], want[1])), 0, 2e-6)
			}
		})
	}
}

// rings has r' = -r (r² - 1) (r² - 4) / 10: a stable origin inside an unstable circle inside a stable one.
const rings = "q = x^2 + y^2; g = -(q - 1)*(q - 4)/10; x' = g*x - y; y' = g*y + x"

func TestACycleAroundAFixedPoint(t *testing.T) {
	t.Parallel()
	b := onGrid(t, system(t, rings, "", "", "x = [-3, 3]; y = [-3, 3]"), 100)
	requireKinds(t, b, phase.FixedPoint, phase.LimitCycle)
	near(t, "the inner basin", b.Attractors[0].Fraction, math.Pi/36, b.Attractors[0].Error)
	near(t, "the period", b.Attractors[1].Period, 2*math.Pi, 1e-9)
	near(t, "the multiplier", real(b.Attractors[1].Floquet[1]), math.Exp(-2.4*2*math.Pi), 1e-7)
}

func TestASmallBasinBesideACycle(t *testing.T) {
	t.Parallel()
	// Just below the Hopf point, the rest state attracts a sliver that the large cycle all but touches.
	for _, current := range []float64{0.3245, 0.33} {
		sys := must(cases.Named("fitzhugh_nagumo").System().With(model.Define("I", current)))(t)
		flow, x := compile(t, sys), make([]float64, 2)
		grid := phase.Grid{View: flow.View(0, 1), Columns: 8, Rows: 6}
		grid.Min, grid.Max = [2]float64{-1.5, -0.45}, [2]float64{-0.5, -0.2}
		b := must(flow.Basins(t.Context(), grid))(t)
		requireKinds(t, b, phase.FixedPoint, phase.LimitCycle)
		for i, label := range b.Labels {
			grid.At(i, x)
			run := must(flow.Trajectory(t.Context(), x, 5000))(t)
			half, _ := slices.BinarySearch(run.Times, 4800)
			if fires := slices.Max(run.Column(0)[half:]) > 1; fires != (label == 1) {
				t.Errorf("at I = %g, the start %v has the label %d", current, x, label)
			}
		}
	}
}

// twoClocks has two uncoupled cycles, whose frequencies are 1 and w.
const twoClocks = "p = 1 - x^2 - y^2; q = 1 - u^2 - v^2; x' = p*x - y; y' = p*y + x; u' = q*u - w*v; v' = q*v + w*u"

func TestKinds(t *testing.T) {
	t.Parallel()
	const rossler = "x' = -y - z; y' = x + 0.2*y; z' = 0.2 + z*(x - c)"
	for name, c := range map[string]struct {
		sys    *model.System
		kind   phase.Kind
		period float64
	}{
		"Lorenz":          {cases.Named("lorenz").System(), phase.Chaotic, 0},
		"three neurons":   {cases.Named("chaotic_three_neuron").System(), phase.Chaotic, 0},
		"transient chaos": {must(cases.Named("lorenz").System().With(model.Define("rho", 22), model.Define("z", 30)))(t), phase.FixedPoint, 0},
		"period two":      {system(t, rossler, "c = 3.5", "x = 1"), phase.LimitCycle, 11.545},
		"torus":           {system(t, twoClocks, "w = sqrt(2)", "x = 0.1; u = 2"), phase.Torus, 0},
		"ghost":           {system(t, "x' = (x^2 + 1e-10)*(1 - x)", "", "x = -1"), phase.FixedPoint, 0},
		"very stiff":      {system(t, "x' = -1e13*x; y' = 1 - y", "", "x = 1; y = -2"), phase.FixedPoint, 0},
		"plateaus":        {system(t, "x' = (0.3 - x)*exp(-(x - 0.3)^2) + (0.7 - x)*exp(-(x - 0.7)^2); y' = -y*exp(-y^2)", "", "x = 6; y = 9"), phase.FixedPoint, 0},
		"cubic":           {system(t, "x' = -x^3; y' = -y", "", "x = 1; y = 1"), phase.FixedPoint, 0},
		"slow units":      {system(t, "x' = 1e-7*y; y' = 1e-7*((1 - x^2)*y - x)", "", "x = 1"), phase.LimitCycle, 6.6632868593e7},
		"forty states":    {system(t, "q = 1 - x^2 - y^2; x' = q*x - y; y' = q*y + x; v' = x - linspace(0.1, 4, 38)*v", "", "x = 2; v = zeros(38)"), phase.LimitCycle, 2 * math.Pi},
	} {
		t.Run(name, func(t *testing.T) {
			b := fromInitial(t, c.sys)
			requireKinds(t, b, c.kind)
			a := b.Attractors[0]
			near(t, "the period", a.Period, c.period, 1e-3*c.period)
			switch name {
			case "Lorenz":
				near(t, "the exponent", a.Exponent, 0.9056, 0.03)
			case "ghost":
				near(t, "the state", a.State[0], 1, 1e-12)
			case "plateaus":
				near(t, "x", a.State[0], 0.5, 1e-9)
				near(t, "y", a.State[1], 0, 1e-9)
			case "forty states":
				near(t, "the multiplier", real(a.Floquet[1]), math.Exp(-0.2*math.Pi), 1e-5)
			}
		})
	}
}

func TestACycleWithAReset(t *testing.T) {
	t.Parallel()
	spec := model.Spec{Equations: model.Defs("v' = 2 - v; u' = -u"), Events: []model.EventSpec{{When: model.Of("v > 1"), Set: model.Defs("v = 0; u = u + 1")}}}
	b := fromInitial(t, must(spec.Build())(t))
	requireKinds(t, b, phase.LimitCycle)
	near(t, "the period", b.Attractors[0].Period, math.Ln2, 1e-9)
	near(t, "the multiplier", real(b.Attractors[0].Floquet[1]), 0.5, 1e-5)
}

func TestWhatIsNoAttractor(t *testing.T) {
	t.Parallel()
	for doubt, sys := range map[string]*model.System{
		"attracts nothing": cases.Named("centre").System(),
		"a closed orbit":   system(t, "g = 1 - x^2 - y^2; x' = g*x - y; y' = g*y + x; z' = 0", "", "x = 2"),
		"not stable":       system(t, "x' = x; y' = -y", "", "y = 1"),
		"not-a-number":     system(t, "x' = -1; y' = sqrt(x)", "", "x = 1"),
		"is not stable":    system(t, "x' = x^3; y' = -y", "", "y = 1"),
		"not settled":      system(t, "x' = y; y' = -x; u' = v; v' = -2*u", "", "x = 1; u = 1"),
	} {
		if b := fromInitial(t, sys); b.Undecided != 1 || !strings.Contains(strings.Join(b.Doubts, " "), doubt) {
			t.Errorf("%s: %g is undecided, as %q", doubt, b.Undecided, b.Doubts)
		}
	}
	near(t, "the drift beside a cycle", onGrid(t, system(t, twoClocks+"; z' = 1 + x", "w = 1", "u = 1"), 3).Diverged, 1, 0)
	near(t, "the drift that diverges", onGrid(t, system(t, "x' = 1; y' = -y"), 20).Diverged, 1, 0)
	near(t, "the undecided share of a centre", onGrid(t, cases.Named("centre").System(), 100).Undecided, 1, 0)
}

func TestAttractorsAreCountedOnce(t *testing.T) {
	t.Parallel()
	requireKinds(t, onGrid(t, cases.Named("line_attractor").System(), 30), phase.Continuum)
	requireKinds(t, onGrid(t, system(t, "x' = -x + tanh(2*x); y' = -y", "", "", "x = [-1e6, 1e6]; y = [-1, 1]"), 30), phase.FixedPoint, phase.FixedPoint)
	flow := compile(t, cases.Named("lorenz").System())
	b := must(flow.Basins(t.Context(), phase.Random{Region: flow.Region, Count: 500}))(t)
	requireKinds(t, b, phase.Chaotic)
	near(t, "the fraction", b.Attractors[0].Fraction, 1, 0)
}

func TestARingAttractor(t *testing.T) {
	t.Parallel()
	sys := system(t, "v' = -v + W @ tanh(v)", "a = linspace(0, 2*pi*31/32, 32); W = 3*cos(a[:, None] - a[None, :])/32", "v = cos(a)")
	flow := compile(t, sys)
	b := must(flow.Basins(t.Context(), phase.Random{Region: flow.Region, Count: 100}))(t)
	requireKinds(t, b, phase.Continuum)
	near(t, "the fraction", b.Attractors[0].Fraction, 1, 0)
}

func TestALongChaoticTransientIsNoAttractor(t *testing.T) {
	t.Parallel()
	// The Lorenz attractor appears at rho = 24.06.
	for rho, chaotic := range map[float64]bool{23.9: false, 24.3: true} {
		b := fromInitial(t, must(cases.Named("lorenz").System().With(model.Define("rho", rho), model.Define("z", 30)))(t))
		found := slices.ContainsFunc(b.Attractors, func(a phase.Attractor) bool { return a.Kind == phase.Chaotic && a.Held > 1e5 })
		if found != chaotic || (b.Transients == nil) != chaotic {
			t.Errorf("at rho = %g, chaos is found: %v, and the transients are %v", rho, found, b.Transients)
		}
	}
}

func TestRangesMergeToTheWhole(t *testing.T) {
	t.Parallel()
	sys := system(t, "v' = -v + 3*tanh(v) + 0.1", "", "v = zeros(6)")
	flow := compile(t, sys)
	starts := phase.Random{Region: flow.Region, Count: 1500, Seed: 7}
	whole := must(flow.Basins(t.Context(), starts))(t)
	labels := make([]phase.Label, starts.Count)
	for _, part := range [][2]int{{1001, 1500}, {0, 3}, {3, 1001}} {
		census := must(compile(t, sys).Census(t.Context(), starts))(t)
		must(0, census.Label(t.Context(), part[0], labels[part[0]:part[1]]))(t)
	}
	if !slices.Contains(labels, phase.Pending) {
		t.Error("the sample met every attractor, so the merge is not tested")
	}
	merged := must(must(flow.Census(t.Context(), starts))(t).Merge(t.Context(), labels))(t)
	if len(merged.Attractors) != 64 || !slices.Equal(merged.Labels, whole.Labels) {
		t.Fatalf("%d attractors, and the labels are the same: %v", len(merged.Attractors), slices.Equal(merged.Labels, whole.Labels))
	}
	x := make([]float64, 6)
	for i, label := range merged.Labels {
		starts.At(i, x)
		for j, v := range merged.Attractors[label].State {
			if (v > 0) != (-x[j]+3*math.Tanh(x[j])+0.1 > 0 && x[j] > -1 || x[j] > 1) {
				t.Fatalf("the start %v is said to reach %v", x, merged.Attractors[label].State)
			}
		}
	}
}

func TestCancellation(t *testing.T) {
	t.Parallel()
	flow := compile(t, cases.Named("fitzhugh_nagumo").System())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, basins := flow.Basins(ctx, phase.Grid{View: flow.View(0, 1), Columns: 2000, Rows: 2000})
	_, portrait := flow.Portrait(ctx, flow.View(0, 1))
	_, trajectory := flow.Trajectory(ctx, []float64{0, 0}, 1e9)
	for _, err := range []error{basins, portrait, trajectory} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
	}
}

func TestAFamilyOfClosedOrbitsIsNoTorus(t *testing.T) {
	t.Parallel()
	flow := compile(t, system(t, twoClocks, "w = 1.5"))
	requireKinds(t, must(flow.Basins(t.Context(), phase.Random{Region: flow.Region, Count: 20}))(t))
}

func TestATurningPendulumIsACycle(t *testing.T) {
	t.Parallel()
	flow := compile(t, system(t, "x' = y; y' = 0.5 - sin(x) - 0.2*y", "", "", "x = [-3, 3]; y = [-3, 3]"))
	b := must(flow.Basins(t.Context(), phase.List{{0, 3}, {0.4, 0}, {1, 2.5}}))(t)
	if !slices.Equal(b.Labels, []phase.Label{1, 0, 1}) || b.Drifting != nil {
		t.Errorf("the labels are %v, and %v drift", b.Labels, b.Drifting)
	}
}

func TestThinLeavesQuickStartsAndThinsSlowOnes(t *testing.T) {
	t.Parallel()
	for equations, thinned := range map[string]bool{"x' = -x; y' = -y": false, "x' = 1; y' = -y": false, "x' = y - x/2000; y' = -x - y/2000": true} {
		flow := compile(t, system(t, equations))
		census := must(flow.Census(t.Context(), phase.Random{Region: flow.Region, Count: 20_000}))(t)
		if census.Thin(); (census.Starts().Len() < 20_000) != thinned {
			t.Errorf("%s: %d starts are left", equations, census.Starts().Len())
		}
	}
}

func TestAHopfieldNetworksAttractorsAreNamed(t *testing.T) {
	t.Parallel()
	patterns := mat.NewDense(2, 8, []float64{1, 1, 1, 1, -1, -1, -1, -1, 1, -1, 1, -1, 1, -1, 1, -1})
	flow := compile(t, must(hopfield.Network{Patterns: patterns, Gain: 4}.Build())(t))
	var names []string
	for _, a := range must(flow.Basins(t.Context(), phase.Random{Region: flow.Region, Count: 100}))(t).Attractors {
		names = append(names, a.Name)
	}
	if want := []string{"pattern 0", "pattern 1", "reverse of 0", "reverse of 1"}; !slices.Equal(names, want) {
		t.Errorf("the names are %q, want %q", names, want)
	}
}

func TestAStiffRelaxationCycle(t *testing.T) {
	t.Parallel()
	b := fromRandom(t, system(t, "x' = 300*(x - x^3/3 - y); y' = x/300", "", "", square), 20)
	requireKinds(t, b, phase.LimitCycle)
	// Dorodnitsyn's series for van der Pol's period.
	near(t, "the period", b.Attractors[0].Period, (3-2*math.Ln2)*300+3*2.33811/math.Cbrt(300), 0.03)
}

func TestABentContinuumHasNoFixedPoints(t *testing.T) {
	t.Parallel()
	requireKinds(t, onGrid(t, system(t, "x' = 0.2*(x^2 - y); y' = x^2 - y", "", "", "x = [-1, 1]; y = [-1, 2]"), 256), phase.Continuum)
}

func TestEveryStartCrossesAPlateau(t *testing.T) {
	t.Parallel()
	b := onGrid(t, system(t, "x' = -x*exp(-x^2); y' = -y*exp(-y^2)", "", "", "x = [-8, 8]; y = [-8, 8]"), 24)
	requireKinds(t, b, phase.FixedPoint)
	near(t, "the fraction", b.Attractors[0].Fraction, 1, 0)
}

func TestASectionOfACircle(t *testing.T) {
	t.Parallel()
	sys := system(t, "q = 1 - x^2 - y^2; x' = q*x - y; y' = q*y + x").During(2, 3)
	section := must(compile(t, sys).Section(t.Context(), must(sys.Expression("y - 0.6"))(t), []float64{1, 0}, 300))(t)
	for k, x := range must(section.Of("x"))(t) {
		near(t, "x", x, 0.8, 1e-7)
		near(t, "the time", section.Times[k], 2+math.Asin(0.6)+2*math.Pi*float64(k), 1e-5)
	}
	near(t, "the number of points", float64(len(section.Times)), 300, 0)
}
