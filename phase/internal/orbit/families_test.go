package orbit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// A trial is a study of a model in its parameter p, with runs from the initial state.
type trial struct {
	text     string
	from, to float64
	hopfs    []Hopf
	folds    []float64
}

func (c trial) follow(t *testing.T, free ...string) (*System, Study, *Result) {
	t.Helper()
	sys := build(c.text, append([]string{"p"}, free...)...)
	study := Study{
		Inputs: sys.Defaults(), Vary: continuation.Parameter{From: c.from, To: c.to}, Scale: slices.Repeat([]float64{4}, sys.Size()),
		Hopfs: c.hopfs, Folds: c.folds, Show: []*expr.Node{must(sys.Expression("2*" + sys.Label(0)))},
		Starts: func(float64) [][]float64 { return [][]float64{sys.Initial()} },
	}
	orbits := New(sys)
	result := must(orbits.Follow(t.Context(), study))
	if len(result.Warnings) > 0 {
		t.Error(result.Warnings)
	}
	return orbits, study, result
}

// outline gives the families, with S for a stable part and U for an unstable one, and then the points.
func outline(r *Result) string {
	var text strings.Builder
	for i, b := range r.Branches {
		if i > 0 && b.Family != r.Branches[i-1].Family {
			text.WriteString(" ")
		}
		text.WriteString(map[bool]string{true: "S", false: "U"}[b.Stable])
	}
	for _, p := range r.Points {
		fmt.Fprintf(&text, ", %s %g", p.Type, math.Round(p.Value*1e5)/1e5+0)
	}
	return text.String()
}

// radial is a model in the plane whose radius grows at the rate g, in terms of its square s.
func radial(g, more string) string {
	return "parameters: {p: 0, q: 1}\ninitial: {x: 1.2}\nequations: {s: x^2 + y^2, g: " + g + ", dx/dt: g*x - y, dy/dt: g*y + x" + more + "}"
}

func hopfsAt(size int, values ...float64) (hopfs []Hopf) {
	for _, value := range values {
		hopfs = append(hopfs, Hopf{Value: value, Omega: 1, State: make([]float64, size), Vector: []complex128{1, -1i, 1 / (1 + 1i)}[:size]})
	}
	return hopfs
}

// twisted adds a plane that turns half a time with the unit circle, so its multipliers are -exp(2πp) and -exp(-2π).
const twisted = ", a: (p - 1)/2 - u^2 - w^2, b: (p + 1)/2, du/dt: a*u - w/2 + b*(x*u + y*w), dw/dt: a*w + u/2 + b*(y*u - x*w)"

func TestFamiliesWithClosedForms(t *testing.T) {
	for name, c := range map[string]struct {
		trial
		want string
	}{
		"fold":           {trial{radial("p + s - s^2", ""), -1, 1, hopfsAt(2, 0), nil}, "US, fold of cycles -0.25"},
		"fold by kinks":  {trial{radial("p + abs(s + 1) - 1 - s^2", ""), -1, 1, hopfsAt(2, 0), nil}, "US, fold of cycles -0.25"},
		"close Hopfs":    {trial{radial("1e-6 - (p - 0.5)^2 - s", ""), 0, 1, hopfsAt(2, 0.499, 0.501), nil}, "S"},
		"isola":          {trial{radial("0.04 - (p - 0.5)^2 - (s - 1)^2", ""), 0, 1, nil, nil}, "US, fold of cycles 0.3, fold of cycles 0.7"},
		"doubling":       {trial{radial("1 - s", twisted), -0.5, 0.5, nil, nil}, "SU S, period doubling 0"},
		"pitchfork":      {trial{radial("1 - s", ", dz/dt: (p - 0.3)*z - z^3"), 0, 1, nil, nil}, "SU S, branch of cycles 0.3"},
		"transcritical":  {trial{radial("1 - s", ", dz/dt: (p - 0.3)*z - z^2"), 0, 1, nil, nil}, "SU S U, branch of cycles 0.3"},
		"torus":          {trial{radial("1 - s", ", du/dt: (p - 0.4)*u - 0.3*w, dw/dt: (p - 0.4)*w + 0.3*u"), 0, 1, nil, nil}, "SU, torus 0.4"},
		"centre":         {trial{radial("p", ""), -1, 1, hopfsAt(2, 0), nil}, "U"},
		"snic":           {trial{"parameters: {p: 0}\nequations: {da/dt: p - sin(a)}", 0, 2, nil, []float64{1}}, "S, snic 1"},
		"snic by resets": {trial{"parameters: {p: 0}\nequations: {dv/dt: p + v^2}\nevents: [{when: v > 3, set: {v: -1}}]", -1, 1, nil, []float64{0}}, "S, snic 0"},
		"homoclinic by resets": {trial{"parameters: {p: 0}\ninitial: {v: 1}\nequations: {dv/dt: p + v^2}\nevents: [{when: v > 3, set: {v: 0.5}}]", -1, 1, nil, []float64{0}},
			"S, homoclinic -0.25"},
		"threshold": {trial{"parameters: {p: 0}\nequations: {dv/dt: p - v}\nevents: [{when: v > 1, set: {v: 0}}]", 0, 3, nil, nil}, "S"},
		// At each reset w becomes p w (1 - w), so these are the logistic map's doublings: 3, 1 + √6 and 3.54409.
		"doublings by resets": {trial{"parameters: {p: 0}\ninitial: {w: 0.3}\nequations: {dv/dt: 1, dw/dt: 0}\nevents: [{when: v > 1, set: {v: 0, w: p*w*(1 - w)}}]", 2.5, 3.55, nil, nil},
			"SU SU SU S, period doubling 3, period doubling 3.44949, period doubling 3.54409"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, _, result := c.follow(t); outline(result) != c.want {
				t.Errorf("got %s, want %s", outline(result), c.want)
			}
		})
	}
}

func TestBoundsAndPeriodsOfAFamily(t *testing.T) {
	_, _, result := trial{radial("p - s", ""), -1, 1, hopfsAt(2, 0), nil}.follow(t)
	b := result.Branches[0]
	for i, p := range b.Values {
		near(t, "the period", b.Periods[i], 2*math.Pi, 1e-6)
		near(t, "the least y", b.Min[i][1], -math.Sqrt(p), 1e-4)
		near(t, "the greatest 2x", b.Max[i][2], 2*math.Sqrt(p), 1e-4)
	}
	near(t, "the last value", b.Values[len(b.Values)-1], 1, 1e-6)
}

// Van der Pol's family joins two Hopf points through two canard explosions, whose place is known as a series.
func TestAFamilyGetsThroughCanards(t *testing.T) {
	const epsilon = 0.01
	hopf := func(p float64) Hopf {
		return Hopf{p, 1 / math.Sqrt(epsilon), []float64{p, p*p*p/3 - p}, []complex128{1, complex(0, math.Sqrt(epsilon))}}
	}
	text := fmt.Sprintf("parameters: {p: 0}\nequations: {dx/dt: (y - x^3/3 + x)/%g, dy/dt: p - x}", epsilon)
	_, _, result := trial{text, -1.2, 1.2, []Hopf{hopf(-1), hopf(1)}, nil}.follow(t)
	if outline(result) != "S" {
		t.Fatal(outline(result))
	}
	b := result.Branches[0]
	longest := slices.Index(b.Periods, slices.Max(b.Periods))
	near(t, "the value of the maximal canard", math.Abs(b.Values[longest]), 1-epsilon/8-3*epsilon*epsilon/32, 1e-6)
	near(t, "the sum of the ends", b.Values[0]+b.Values[len(b.Values)-1], 0, 0)
}

// The prey of Rosenzweig and MacArthur's model falls below 1e-20, and the period depends on how far.
func TestAPopulationThatAllButDiesOut(t *testing.T) {
	text := "parameters: {p: 3}\ninitial: {x: 1, y: 1}\nequations: {dx/dt: x*(1 - x/p) - x*y/(1 + x), dy/dt: y*(x/(1 + x) - 0.3)}"
	sys, _, result := trial{text, 3, 20, nil, nil}.follow(t)
	if outline(result) != "S" {
		t.Fatal(outline(result))
	}
	b := result.Branches[0]
	for i := 0; i < len(b.Values); i += 8 {
		guess := Guess{State: b.States[i], Period: b.Periods[i], Inputs: b.Values[i : i+1], Scale: vector.Difference(b.Max[i], b.Min[i])[:2]}
		shot, _, err := sys.Refine(t.Context(), guess)
		if err != nil {
			t.Fatal(err)
		}
		near(t, "the period", b.Periods[i], shot.Period, 1e-4)
	}
}

func TestARunThatRepeatsWithoutAFamilyIsReported(t *testing.T) {
	sys := build("parameters: {p: 1}\nequations: {dx/dt: y, dy/dt: -p*x - x^3}", "p")
	result := must(New(sys).Follow(t.Context(), Study{
		Inputs: []float64{1}, Vary: continuation.Parameter{From: 1, To: 2}, Scale: []float64{4, 4},
		Starts: func(float64) [][]float64 { return [][]float64{{1, 0}} },
	}))
	if len(result.Branches) > 0 || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "continuum") {
		t.Errorf("a conservative oscillator gives %q and %v", outline(result), result.Warnings)
	}
}

func TestAFoldDoesNotDependOnUnitsOrOrigins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 6 {
		power := func() float64 { return math.Pow(10, 8*random.Float64()-4) }
		unit, pace, wider := power(), power(), 1+100*random.Float64()
		origin := 100 * unit * random.NormFloat64()
		sys := build(fmt.Sprintf("parameters: {p: 0, unit: %g, origin: %g, pace: %g}\n", unit, origin, pace)+
			"equations: {x: (v - origin)/unit, s: x^2 + y^2, g: p + s - s^2, dv/dt: pace*unit*(g*x - y), dy/dt: pace*(g*y + x), dz/dt: pace*(x - z)}", "p")
		result := must(New(sys).Follow(t.Context(), Study{
			Inputs: []float64{0}, Vary: continuation.Parameter{From: -1, To: 1}, Scale: []float64{wider * unit, 2, wider},
			Hopfs: []Hopf{{0, pace, []float64{origin, 0, 0}, []complex128{complex(unit, 0), -1i, 1 / (1 + 1i)}}},
		}))
		if got := outline(result); got != "US, fold of cycles -0.25" {
			t.Errorf("with the unit %g, the origin %g, the pace %g and a region %g times wider: %s %v", unit, origin, pace, wider, got, result.Warnings)
		}
	}
}

func TestCurvesWithClosedForms(t *testing.T) {
	plane := func(study Study) Plane {
		return Plane{[2]continuation.Parameter{study.Vary, {Input: 1, From: -0.5, To: 1.5}}, study.Scale}
	}
	fold := func(q float64) float64 { return -q * q / 4 }
	for name, c := range map[string]struct {
		trial
		p           func(q float64) float64
		first, last float64 // of q
	}{
		"fold":           {trial{radial("p + q*s - s^2", ""), -1, 1, hopfsAt(2, 0), nil}, fold, 0, 1.5},
		"fold, in space": {trial{radial("p + q*s - s^2", ", dz/dt: x - z"), -1, 1, hopfsAt(3, 0), nil}, fold, 0, 1.5},
		"doubling":       {trial{radial("1 - s", strings.ReplaceAll(twisted, "(p ", "(p + q^2/9 ")), -0.5, 0.5, nil, nil}, func(q float64) float64 { return -q * q / 9 }, -0.5, 1.5},
		"torus": {trial{radial("1 - s", ", du/dt: (p - q/2)*u - 0.3*w, dw/dt: (p - q/2)*w + 0.3*u"), -1, 1, nil, nil},
			func(q float64) float64 { return q / 2 }, -0.5, 1.5},
		// The level set of x^2/2 - x^3/3 - y^2/2 at p - q/20 attracts, and at 0 it is the saddle's loop.
		"homoclinic": {trial{"parameters: {p: 0, q: 1}\ninitial: {x: 1.2}\nequations: {dx/dt: y, dy/dt: x - x^2 + y*(x^2/2 - x^3/3 - y^2/2 - p + q/20)}", -0.1, 0.2, nil, nil},
			func(q float64) float64 { return q / 20 }, -0.5, 1.5},
	} {
		t.Run(name, func(t *testing.T) {
			sys, study, result := c.follow(t, "q")
			if len(result.Points) == 0 {
				t.Fatal(outline(result))
			}
			pieces := must(sys.Curve(t.Context(), result.Points[0], plane(study)))
			if strings.HasPrefix(name, "fold") {
				pieces = append(pieces, must(sys.CurveFromBautin(t.Context(), study.Hopfs[0], []float64{0, 0}, plane(study)))...)
			}
			if want := 1 + len(study.Hopfs); len(pieces) != want {
				t.Fatalf("there are %d pieces, want %d", len(pieces), want)
			}
			for _, piece := range pieces {
				for _, at := range piece.Points {
					if math.Abs(at[0]-c.p(at[1])) > 1e-4 || piece.Type != result.Points[0].Type {
						t.Fatalf("%v is not on the curve of a %s", at, piece.Type)
					}
				}
				ends := []float64{piece.Points[0][1], piece.Points[len(piece.Points)-1][1]}
				if math.Abs(slices.Min(ends)-c.first) > 0.01 || math.Abs(slices.Max(ends)-c.last) > 1e-6 {
					t.Errorf("the curve ends at %v", ends)
				}
			}
		})
	}
}
