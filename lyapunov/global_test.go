package lyapunov

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
)

// typed builds a network of the state v from plain equations.
func typed(t *testing.T, seed int, n int, parameters, rate string) *model.System {
	t.Helper()
	return built(t, model.Spec{
		Parameters: model.Defs(fmt.Sprintf("n: %d; %s", n, parameters)), Equations: model.Defs("v': " + rate),
		Initial: model.Defs("v: normal(n)"), Seed: uint64(seed + 1),
	})
}

func global(t *testing.T, sys *model.System) *Global {
	t.Helper()
	g, err := GlobalStability(t.Context(), sys)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestMarginsInClosedForm(t *testing.T) {
	const ring = "W: [[0, 0, -8], [1/2, 0, 0], [0, 1/4, 0]]" // the secant criterion allows each link the gain 1/cos(pi/3)
	for name, c := range map[string]struct {
		n                int
		parameters, rate string
		want             float64
	}{
		"a ring":               {3, ring, "-v + W @ tanh(v)", 2},
		"in other units":       {3, ring + "; s: [1e-6, 1, 1e7]", "-v + s*(W @ tanh(v/s))", 2},
		"other time constants": {3, ring + "; tau: [1e-3, 1, 50]", "(-v + W @ relu(v) + 1)/tau", 2},
		"the rate form":        {3, ring, "(-v + sigmoid(W @ v))/0.3", 8},
		"a falling activation": {3, ring, "-v - W @ tanh(-2*v)/4", 4},
		"symmetric":            {2, "W: [[1, 2], [2, -2]]", "-v + W @ tanh(v)", 0.5},
		"antisymmetric":        {30, "A: normal(n, n)", "-v + (A - A.T) @ tanh(v)", 1e6},
		"feedforward":          {3, "W: [[0, 0, 0], [9, 0, 0], [-5, 7, 0]]", "-v + W @ tanh(v)", 1e6},
		"not monotone":         {2, "W: [[0, 1/2], [1/8, 0]]", "-v + W @ sin(v)", 4},
		"unequal rates":        {2, "W: [[0, 1/2], [1/8, 0]]; tau: [1, 9]", "(-v + tanh(W @ v))/tau", 4},
	} {
		g := global(t, typed(t, 0, c.n, c.parameters, c.rate))
		if low := min(0.99*c.want, 1e3); !(g.Margin >= low && g.Margin <= c.want) || g.Proven != (c.want > 1) {
			t.Errorf("%s: got %v by %s, want %v", name, g.Margin, g.Reason, c.want)
		}
	}
}

// networkRates lists ways to write a network, each with a gain g.
var networkRates = []string{
	"(-v + g*W @ tanh(v) + I)/tau", "-v + g*W @ relu(v) + I", "-v + 4*g*W @ sigmoid(-v) + I",
	"-v + g*tanh(W @ v + I)", "(-v + g*tanh(W @ v + I))/tau", "-v + g*W @ sin(v) + I",
}

func TestTheFunctionFallsUpToTheMargin(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for seed := range 24 {
		n := 2 + seed%5
		sys := typed(t, seed, n, "g: 1; W: normal(n, n); I: normal(n)/4; tau: exp(normal(n))", networkRates[seed%len(networkRates)])
		sys, err := sys.With(model.Define("g", 0.99*min(global(t, sys).Margin, 20)))
		if err != nil {
			t.Fatal(err)
		}
		g := global(t, sys)
		if !g.Proven {
			t.Fatalf("seed %d: the margin is %v just inside the last one", seed, g.Margin)
		}
		for range 10 {
			x := vector.Moved(g.Equilibrium, math.Exp(rng.NormFloat64()), randomDirection(rng.Uint64(), n))
			rate := sys.Eval(0, x, expr.Flatten(sys.Rates()...))[0].Data
			if here, next := g.V(x), g.V(vector.Moved(x, 1e-3, rate)); !(0 < next && next < here) {
				t.Errorf("seed %d: V goes from %v to %v at %v", seed, here, next, x)
			}
		}
	}
}

func TestNothingIsProvenJustPastTheTrueBoundary(t *testing.T) {
	for seed := range 12 {
		// For these the test is exact: the origin loses its stability where the largest eigenvalue passes 1.
		n := 3 + 4*(seed%4)
		sys := typed(t, seed, n, "g: 1; A: normal(n, n); s: exp(normal(n)); W: "+[]string{"abs(A)", "outer(s, 1/s)*(A + A.T + n*eye(n))"}[seed%2], "-v + g*W @ tanh(v)")
		var eigen mat.Eigen
		eigen.Factorize(mat.NewDense(n, n, sys.Eval(0, sys.Initial(), sys.Lookup("W"))[0].Data), mat.EigenNone)
		largest := 0.0
		for _, value := range eigen.Values(nil) {
			largest = max(largest, real(value))
		}
		for factor, want := range map[float64]bool{1 + 1e-9: false, 0.995: true} {
			near, _ := sys.With(model.Define("g", factor/largest))
			s, _ := newStudy(near, nil)
			if g := s.globalProof(t.Context()); g.Proven != want || g.Margin > 1/factor {
				t.Errorf("seed %d at %v of the critical gain: %v with the margin %v", seed, factor, g.Proven, g.Margin)
			}
		}
	}
}

func TestCounterexamplesToGlobalStability(t *testing.T) {
	for want, sys := range map[Behaviour]*model.System{
		SecondEquilibrium: typed(t, 0, 50, "W: 2*ones(n, n)/n", "-v + W @ tanh(v)"),
		Cycle:             typed(t, 0, 2, "W: [[1.01, -2], [2, 1.01]]", "-v + W @ tanh(v)"),
		Restless:          typed(t, 0, 3, "W: [[-1.4, 1.2, -7], [1.1, 0, 2.8], [0.8, -2, 4]]", "-v + W @ tanh(v)"),
		Divergence:        typed(t, 0, 2, "W: 2*eye(2)", "-v + W @ relu(v) + 1"),
	} {
		c := global(t, sys).Counterexample
		if c == nil || c.Kind != want {
			t.Errorf("got %+v, want %s", c, want)
		} else if period := math.Pi * 1.01; want == Cycle && math.Abs(c.Period-period) > 0.005 { // the mean slope is 1/1.01
			t.Errorf("the period is %v, want %v", c.Period, period)
		}
	}
	// This one converges, though diagonal stability cannot show it, and only slowly.
	if g := global(t, typed(t, 0, 2, "W: [[1.5, -3], [3, 0.49]]", "-v + W @ tanh(v)")); g.Proven || g.Counterexample != nil {
		t.Errorf("got %+v, %+v", g, g.Counterexample)
	}
}

func TestMarginsForAllDelays(t *testing.T) {
	const w = "W: [[0, 1/2], [-1/8, 0]]; D: [[0, 1], [7, 0]]"
	for rate, want := range map[string]float64{
		"-v + W @ tanh(delay(v, 3))":                           4,
		"-2*v + W @ delay(tanh(v), 3)":                         8,
		"-v + sum(W*delay(sigmoid(v)[None, :], D), axis=1)":    16,
		"-v + 2*delay(tanh(v), 1) - 2*delay(tanh(v), 2)":       0.25,
		"-v + sum([2, -2]*delay(tanh(v)[:, None], D), axis=1)": 0.25,
		"-v - 2*delay(v, 0.01)":                                math.NaN(),
	} {
		s, err := newStudy(typed(t, 0, 2, w, rate), nil)
		if err != nil {
			t.Fatal(err)
		}
		if g := s.globalProof(t.Context()); g.Margin > want || g.Margin < 0.99*want || math.IsNaN(g.Margin) != math.IsNaN(want) || g.Proven != (want > 1) || len(s.Theorems) > 0 {
			t.Errorf("%s: got %v by %s, want %v", rate, g.Margin, g.Reason, want)
		}
	}
}

func TestCallsRefuseBadArgumentsAndStopWhenCancelled(t *testing.T) {
	sys := typed(t, 0, 60, "W: 2*ones(n, n)/n", "-v + W @ tanh(v)")
	if _, err := AttractionOf(t.Context(), sys, []float64{1}); err == nil {
		t.Error("a short start is accepted")
	}
	if _, err := Analyze(t.Context(), sys, &Settings{Patterns: mat.NewDense(1, 2, nil)}); err == nil {
		t.Error("short patterns are accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, first := Analyze(ctx, sys, nil)
	_, second := GlobalStability(ctx, sys)
	_, third := AttractionOf(ctx, sys, sys.Initial())
	_, fourth := Exponents(ctx, sys, nil)
	for i, err := range []error{first, second, third, fourth} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}

func TestADelayThatOutgrowsTimeGetsNoProof(t *testing.T) {
	// With the lag t, each run is driven by its own start for ever, and so has its own limit.
	for lag, want := range map[string]bool{"t": false, "2 + sin(t)": true, "1 + v^2": true} {
		if g := global(t, typed(t, 0, 2, "a: 0.5", "-v + a*tanh(delay(v, "+lag+"))")); g.Proven != want {
			t.Errorf("the lag %s: %+v", lag, g)
		}
	}
}

func TestActivationsThatRepeatTheirArgumentGetAMargin(t *testing.T) {
	const ring = "W: [[0, 0, -8], [1/2, 0, 0], [0, 1/4, 0]]" // its margin is 2 for slopes up to 1
	for phi, slope := range map[string]float64{"v/(1 + abs(v))": 1, "relu(v)^2/(1 + relu(v)^2)": 3 * math.Sqrt(3) / 8} {
		if g := global(t, typed(t, 0, 3, ring, "-v + W @ ("+phi+")")); g.Margin > 2/slope || g.Margin < 1.97/slope {
			t.Errorf("%s: %+v", phi, g)
		}
	}
}

func TestARestOnASwitchIsAnalysed(t *testing.T) {
	a, err := Analyze(t.Context(), typed(t, 0, 1, "I: 0.5", "-v + I - sign(v)"), nil)
	if err != nil || len(a.Regions) != 1 || a.Regions[0].Escape != nil || a.Global.Counterexample != nil {
		t.Errorf("got %+v, %v", a, err)
	}
}
