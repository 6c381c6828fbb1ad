package ode

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/model"
)

func TestAStateThatDrainsStaysEmpty(t *testing.T) {
	for text, want := range map[string]float64{
		"{q': 0.8*sqrt(c), c': -0.8*sqrt(c), root: sqrt(c)}|initial: {c: 4}": 4,
		"{q': 1e9*sum(c^0.3), c': -c^0.3}|initial: {c: [1e-9, 3e-9]}":        4,
		"{c': sqrt(3 - c)}":                                                        3,
		"{c': sqrt(1 - c^2)}":                                                      1,
		"{c': c/9 - sqrt(c)}|initial: {c: 1}":                                      0,
		"{a': -sqrt(a - b), b': sqrt(a - b)}|initial: {a: 3, b: 1}":                2,
		"{q': sqrt(c), c': 'pulse(4, 1) - sqrt(c)'}|initial: {c: 1}":               2,
		"{c': -sign(c)*sqrt(abs(c))}|initial: {c: 1}":                              0,
		"{q': sqrt(b), a': -sqrt(a), b': sqrt(a) - sqrt(b)}|initial: {a: 1, b: 0}": 1,
	} {
		for solver, within := range map[model.Solver]float64{{}: 1e-6, {Method: "dop853"}: 1e-6, {Method: "rodas5p"}: 1e-6, {Dt: 1e-3}: 1e-3} {
			if solver.Dt > 0 && text[5] == '1' {
				continue // it drains within one step
			}
			o := with(solver)
			o.Every = 0.01
			path, err := Collect(t.Context(), system("equations: "+text+"|time: 9"), o)
			near(t, fmt.Sprint(text, solver), path.Final[0], want, within)
			if err != nil || path.Steps > 10000 || slices.ContainsFunc(slices.Concat(path.Outputs...), math.IsNaN) {
				t.Errorf("%s by %v: %v after %+v", text, solver, err, path.Counts)
			}
		}
	}
}

func TestARunThatTrulyLeavesItsDomainFails(t *testing.T) {
	for _, text := range []string{
		"{c': -0.1 - sqrt(c)}|initial: {c: 1}", "{c': -sqrt(c)}|initial: {c: -1}", "{c': -sqrt(c) - relu(t - 5)}|initial: {c: 1}",
		"{c': -1}|noise: {c: sqrt(c)}|initial: {c: 1}", "{c': -sqrt(c)}|noise: {c: 0.1}|initial: {c: 1}",
	} {
		for _, dt := range []float64{0, 0.01} {
			_, err := Solve(t.Context(), system("equations: "+text+"|time: 90"), with(model.Solver{Dt: dt}))
			if failure, ok := errors.AsType[*Failure](err); !ok || failure.Cause != NotANumber {
				t.Errorf("%s with dt %g: got %v", text, dt, err)
			}
		}
	}
}

func TestNoiseThatVanishesAtABoundaryKeepsRunsInside(t *testing.T) {
	for text, mean := range map[string]float64{
		"{x': 1 - x}|noise: {x: 1.4*sqrt(x)}":                                1,
		"{x': 0.3 - x}|noise: {x: 0.7*sqrt(x*(1 - x))}":                      0.3,
		"{x': 0.4*(1 - x) - 0.6*x}|noise: {x: sqrt((0.01*(1 - x) + 2*x)/3)}": 0.4,
		"{x': 2*(3 - x)}|noise: {x: (4 - x)^0.6}":                            3,
	} {
		sys := system("equations: " + text + "|initial: {x: 0.5 + zeros(50)}|time: 200|solver: {dt: 0.01}")
		r := solve(t, sys, &Options{Settings: Settings{Measures: []Measure{{Mean, must(sys.Expression("mean(x)")), 5}, {Min, must(sys.Expression("amin(x)")), 0}}}})
		near(t, text, r.Measures[0], mean, 0.04*mean)
		if r.Measures[1] < 0 && mean != 3 && mean != 0.4 {
			t.Errorf("%s reaches %g", text, r.Measures[1])
		}
	}
}

// The exact run is the free one less the furthest that this has been beyond the floor.
func TestAResetOntoItsThresholdIsAFloor(t *testing.T) {
	free := func(t float64) float64 { return 1.2 - 0.5*t - math.Cos(t) }
	want := free(20) - free(6*math.Pi+math.Pi/6)
	for text, final := range map[string]float64{
		"{w': sin(t) - 0.5}|initial: {w: 0.2}|events: [{when: w < 0, set: {w: 0}}]":                                                                want,
		"{w': sin(t) - 0.5, n': 0}|initial: {w: 0.2}|events: [{when: w <= 0, set: {w: 'max(w, 0)', n: n + 1}}]":                                    want,
		"{w': 0.5 - u, u': v, v': -u}|initial: {w: [2.8, 1], v: 1}|events: [{when: 0.1*w - 0.3 > 0, set: {w: 3}}]":                                 3 - want,
		"{w': sin(t) - 0.5}|initial: {w: 0.2}|events: [{when: w < 0 or w > 5, set: {w: 'clip(w, 0, 5)'}}]":                                         want,
		"{w': sin(t) - 0.5 + cos(t)}|initial: {w: 0.2}|events: [{when: w < sin(t), set: {w: sin(t)}}]":                                             want + math.Sin(20),
		"{w': cos(t)}|events: [{when: abs(w) > 0.25, set: {w: 0.25*sign(w)}}]":                                                                     0.25,
		"{w': '[1, 0]'}|initial: {w: [0, 1]}|events: [{when: sum(w^2) > 1, set: {w: w/sqrt(sum(w^2))}}]":                                           math.Tanh(20),
		"{a': 0.1, b': 0}|initial: {b: 1}|events: [{when: a^2 + b^2 >= 1, set: {a: 'a/max(1, sqrt(a^2 + b^2))', b: 'b/max(1, sqrt(a^2 + b^2))'}}]": math.Tanh(2),
		"{w': -1}|events: [{when: w < 0 and t < 15, set: {w: 0}}]":                                                                                 -5,
		"{w': 2*(t > 19) - 1}|events: [{when: w < 0, set: {w: 0}}, {when: 'mod(t, 3) > 1.5', set: {w: w - 0.7}}]":                                  0.5,
	} {
		for solver, within := range map[model.Solver]float64{{}: 1e-7, {Method: "rodas5p"}: 1e-7, {Dt: 0.01}: 1e-4} {
			r, err := Solve(t.Context(), system("equations: "+text+"|time: 20"), with(solver))
			near(t, fmt.Sprint(text, solver), r.Final[0], final, within)
			if err != nil || r.Warnings != nil || r.Firings[0] > 20 {
				t.Errorf("%s by %v: %v, %q, %v firings, %+v", text, solver, err, r.Warnings, r.Firings, r.Counts)
			}
		}
	}
}

func TestABallThatIsPutBackOnTheGroundStillPilesUp(t *testing.T) {
	for _, when := range []string{"h < 0", "h <= 0"} {
		r, err := Solve(t.Context(), system("equations: {h': u, u': -2}|initial: {h: 1}|time: 9|events: [{when: "+when+", set: {h: 0, u: -u/2}}]"), nil)
		if failure, ok := errors.AsType[*Failure](err); !ok || failure.Cause != PileUp {
			t.Errorf("%s: got %v at %v", when, err, r.Final)
		}
	}
}

// Reflected Brownian motion with drift -1 has an exponential law, of mean σ²/2.
func TestAFloorReflectsNoise(t *testing.T) {
	sys := system("equations: {w': -1}|noise: {w: 1}|initial: {w: zeros(4000)}|events: [{when: w < 0, set: {w: 0}}]|time: 20|solver: {dt: 0.1}")
	near(t, "the mean", stat.Mean(solve(t, sys, nil).Final, nil), 0.5, 0.025)
}

// Brownian motion with drift 1 passes 1 at the mean time 1. Without the bridge that would be 6% longer.
func TestCrossingsBetweenNoisyStepsCount(t *testing.T) {
	for _, text := range []string{
		"{v': 1}|initial: {v: 0}|noise: {v: 1}|events: [{when: v > 1, stop: true}]",
		"{v': -1}|initial: {v: 0}|noise: {v: 1}|events: [{when: not (exp(v) > exp(-1)), stop: true}]",
		"{v': 1}|initial: {v: zeros(4)}|noise: {v: 2}|events: [{when: mean(v) > 1 and t > 0, stop: true}]",
	} {
		const runs = 10000
		total := 0.0
		for _, o := range outcomes(t, must(NewEnsemble(system("equations: "+text+"|time: 99|solver: {dt: 0.01}"), nil, runs)), Batch{Count: runs}) {
			total += o.T
		}
		near(t, text, total/runs, 1, 0.03)
	}
	r := solve(t, system("equations: {n': 0, v': 1}|initial: {v: zeros(100)}|noise: {v: 1}|time: 100|solver: {dt: 0.01}|"+
		"events: [{when: v > 1, set: {v: 0, n: n + sum(v >= 1)}}]"), nil)
	near(t, "the spikes", float64(r.Firings[0]), 1e4, 300)
	near(t, "their count", r.Final[0], float64(r.Firings[0]), 0)
}

func TestABallThatIsStoppedDeadLiesUntilItIsLifted(t *testing.T) {
	sys := system("equations: {h': u, u': t - 4}|initial: {h: [1, 0], u: [0, 0]}|events: [{when: h < 0, set: {h: 0, u: 0}}]|time: 7")
	for _, solver := range []model.Solver{{}, {Dt: 0.013}} {
		for _, x := range solve(t, sys, with(solver)).Final {
			near(t, "its height or speed", x, 4.5, 1e-4)
		}
	}
}

func TestTangentsFollowARunAlongAFloor(t *testing.T) {
	const step = 1e-3
	sys := system("equations: {w': -w + cos(t) + 0.2*y, y': w - y}|events: [{when: w < 0, set: {w: 0}}]|time: 6.5")
	from := func(sys *model.System, x ...float64) []float64 {
		return solve(t, sys, &Options{From: Start{State: x}}).Final
	}
	above, below, both := from(sys, 1+step, 0), from(sys, 1-step, 0), from(sys.Tangent(1), 1, 0, 1, 0)
	for i, tangent := range both[2:] {
		near(t, "the tangent", tangent, (above[i]-below[i])/(2*step), 1e-6)
	}
}
