package equilibrium

import (
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/model"
)

func described(r *Result) string {
	var parts []string
	for _, p := range r.Points {
		parts = append(parts, p.Describe())
	}
	return strings.Join(parts, "; ")
}

func TestRestsOnSwitchesAndEdges(t *testing.T) {
	for name, c := range map[string][3]string{
		"repelling":         {"x': -x + step(x - 0.5)", line, "[0] stable node; [0.5] unstable non-smooth; [1] stable node; complete"},
		"by if":             {"x': if(x > 0.3, -1, 2)", line, "[0.3] stable non-smooth; complete"},
		"both spellings":    {"x': (0.5 - x > 0) - (x > 0.5)", line, "[0.5] stable non-smooth; complete"},
		"along a line":      {"x': -sign(x - y); y': 0.25 - y", plane, "[0.25 0.25] stable non-smooth; complete"},
		"away along a line": {"x': -sign(x - y); y': y - 0.25", plane, "[0.25 0.25] saddle non-smooth; complete"},
		"only slides":       {"x': -sign(x); y': 0.5 - 1.5*sign(x)", plane, "complete"},
		"in a corner":       {"x': 0.1 - sign(x) + sign(y)/3; y': -sign(y) - sign(x)/2", plane, "[0 0] stable non-smooth; complete"},
		"second order":      {"x': y; y': -sign(x) - y", plane, "[0 0] undecided non-smooth; complete"},
		"two conditions":    {"x': 0.5 - x - (x > 0 and y > 0); y': 1 - y", plane, "[0 1] stable non-smooth; complete"},
		"dry friction":      {"x': y; y': -x - sign(y)/2", plane, "set of dimension 1"},
		"pieces that meet":  {"x': -x + if(y > 0, y, y/10)/2; y': -y + if(x > 0, x, x/10)/2", plane, "[0 0] stable non-smooth; complete"},
		"staircase":         {"x': 0.5 - floor(x)", line, ""},
		"Hill":              {"x': -x + 2*x^2.5/(1 + x^2.5)", "x: [-1, 0.5]", "[0] stable node; complete"},
		"Hill in a pair":    {"x': -x + y*x^1.5; y': 1/3 - y + x", "x: [0, 0.5]; y: [0, 1]", "[0 0.3333333] stable degenerate node; complete"},
		"outside a domain":  {"x': x^1.5 - x - 0.1", "x: [-1, 0.5]", "complete"},
		"rounded edge":      {"x': sin(x)*(x + 5)", "x: [0, pi]", "[0] unstable node; [3.141593] stable node; complete"},
		"one turn":          {"x': y; y': -sin(x) - y", "x: [0, 2*pi]; y: [-1, 1]", "[0 0] stable focus; [3.141593 0] saddle saddle; complete"},
		"no turn given":     {"x': 0.5 - sin(x)", "", "[0.5235988] stable node; [2.617994] unstable node; complete"},
		"fold on the seam":  {"x': 1 + cos(x)", "", "[-3.141593] non-hyperbolic zero eigenvalue"},
		"locked pair":       {"x': sin(y - x); y': sin(x - y)", "", "set of dimension 1; set of dimension 1"},
	} {
		t.Run(name, func(t *testing.T) {
			if r := must(Find(t.Context(), system(c[0], c[1]), nil)); describe(r) != c[2] {
				t.Errorf("got %.400s (%s)", describe(r), r.Reason)
			}
		})
	}
}

func TestASlidingRestHasTheEigenvaluesOfTheFlowAlongItsSwitch(t *testing.T) {
	// On x = 0 the switch takes the value y, so that y' = 1 - 3 y.
	sys := system("x': y - step(x); y': 1 - y - 2*step(x)", "")
	p := must(Near(t.Context(), sys, []float64{0.1, 0.2}, nil))
	if !p.Sliding || !p.Attracts() || !p.Proven || math.Abs(p.State[1]-1.0/3) > 1e-15 || len(p.Eigenvalues) != 1 || cmplx.Abs(p.Eigenvalues[0]+3) > 1e-12 {
		t.Errorf("got %+v", p)
	}
}

// With a field, three oscillators rest all at 0 or pi, or on a curve where their mean cancels the field.
func TestOscillatorsHaveEachRestOnce(t *testing.T) {
	r := must(Find(t.Context(), seeded(1, "n: 3", "v': sum(sin(v[None, :] - v[:, None]), axis=1)/n - 0.2*sin(v)", ""), &Settings{Boxes: 20_000, Starts: 50}))
	if isolated := slices.DeleteFunc(slices.Clone(r.Points), func(p Point) bool { return !p.Isolated }); len(isolated) != 8 || len(r.Points) == 8 {
		t.Errorf("got %s", described(r))
	}
}

// Each of the five neurons is on, off, or on its threshold.
func TestThresholdNeuronsHaveTheRestsOfSteepSigmoids(t *testing.T) {
	sys := must(model.Spec{
		Parameters: model.Defs("W: eye(5) + normal(5, 5)/40"), Equations: model.Defs("v': -v + W @ sign(v)"), Initial: model.Defs("v: zeros(5)"),
	}.Build())
	r := must(Find(t.Context(), sys, nil))
	if stable := strings.Count(described(r), "stable node"); !r.Complete || len(r.Points) != 243 || stable != 32 {
		t.Errorf("%d equilibria, %d stable; %s", len(r.Points), stable, r.Reason)
	}
}

func TestEquilibriaBeyondAThresholdAreMarked(t *testing.T) {
	for _, c := range []struct {
		when, set string
		beyond    bool
	}{{"v > 1", "v: 0", true}, {"v > 1", "v: v - 0.5", true}, {"v > 3", "v: 0", false}, {"v > 1", "w: w + 1", false}, {"v > 1", "v: v", false}} {
		sys := must(model.Spec{
			Equations: model.Defs("v': 2 - v - w; w': -w"),
			Events:    []model.EventSpec{{When: model.Of(c.when), Set: model.Defs(c.set)}},
		}.Build())
		p := must(Find(t.Context(), sys, nil)).Points[0]
		if p.BeyondThreshold != c.beyond || p.Attracts() == c.beyond || p.Stability != Stable {
			t.Errorf("when %s, set %s: %s", c.when, c.set, p.Describe())
		}
	}
}

// v' = -v - g v(t - tau) loses its stability at tau = acos(-1/g)/w, with the frequency w = sqrt(g^2 - 1).
func TestADelayUnsettlesARestAtItsCriticalValue(t *testing.T) {
	sys := must(must(model.Spec{Parameters: model.Defs("tau: 1"), Equations: model.Defs("v': -v - tanh(5*delay(v, tau))")}.Build()).Free("tau"))
	f, frequency := must(NewField(sys)).Clone(), math.Sqrt(24)
	critical := math.Acos(-0.2) / frequency
	for factor, want := range map[float64]string{0: "stable node", 0.999: "stable focus", 1: "non-hyperbolic (imaginary pair)", 1.001: "saddle-focus"} {
		f.SetInputs(factor * critical)
		p := f.Classify(t.Context(), []float64{0})
		if p.Describe() != want || factor == 1 && cmplx.Abs(p.Eigenvalues[0]-complex(0, frequency)) > 1e-12 {
			t.Errorf("at %g of the critical delay: %s with %v", factor, p.Describe(), p.Eigenvalues)
		}
	}
	r := must(Find(t.Context(), system("v': -v + tanh(2*delay(v, 3))", ""), nil))
	if !r.Complete || r.IndexSum != 1 || !slices.EqualFunc(r.Points, []Stability{Stable, Saddle, Stable}, func(p Point, s Stability) bool { return p.Stability == s }) {
		t.Errorf("got %s; %s", described(r), r.Reason)
	}
}

func TestARestOnACornerOfATableIsListedOnce(t *testing.T) {
	sys := seeded(1, "n: 1", "v': -v + 0.9*interp(sum(v), [-1, 0, 1], [-1, 0, 0.5])", "")
	if r := must(Find(t.Context(), sys, nil)); len(r.Points) != 1 {
		t.Errorf("got %+v", r.Points)
	}
}

func TestASwitchAtWhichTheRatesDoNotTurnIsNoRest(t *testing.T) {
	for equations, want := range map[string]int{
		"v': -v + 0.3*atan2(v, -1)":                          3,
		"v': -v + 1 - 8*(v > 0)*(1 - (v > 0)) + 0.1*(v > 0)": 1,
	} {
		if r := must(Find(t.Context(), seeded(1, "n: 1", equations, ""), nil)); len(r.Points) != want {
			t.Errorf("%s: got %+v", equations, r.Points)
		}
	}
}
