package ode

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// Long runs of these are relaxed in blocks, which the lanes of an ensemble never are.
func TestRelaxationGivesTheMethodsOwnResult(t *testing.T) {
	for _, text := range []string{
		"equations: {E': sigmoid(12*E - 10*I - 2) - E, I': sigmoid(10*E + 2*I - 6) - I}|initial: {E: 0.2}|time: 1000.037|solver: {dt: 0.01}",
		"equations: {E': sigmoid(12*E - 10*I - 2) - E, I': sigmoid(10*E + 2*I - 6) - I}|initial: {E: 0.2}|time: 2e4|solver: {dt: 0.2}",
		"equations: {x': y, y': 'cos(t) - sin(x) - y/2 + pulse(700.005, 3)'}|time: 800|solver: {method: heun, dt: 0.01}",
		"equations: {v': '[[1.2, -1], [1, 1.2]] @ tanh(v) - v'}|initial: {v: [1, 0]}|time: 1000|solver: {method: euler, dt: 0.01}",
		"equations: {x': -tanh(x)/4, y': tanh(y)}|initial: {x: 1}|time: 1000|solver: {dt: 0.01}",
	} {
		sys := system(text)
		lanes := must(NewIntegrator(sys, nil, 8))
		lanes.Reset(0, Start{})
		if err := lanes.Advance(t.Context(), sys.End); err != nil {
			t.Fatal(err)
		}
		steps := 0
		watched := solve(t, sys, &Options{OnStep: func(*Row) error { steps++; return nil }})
		if r := solve(t, sys, nil); !slices.Equal(r.Final, watched.Final) || steps != r.Steps+1 || r.Steps != lanes.Counts(0).Steps {
			t.Errorf("%s: %v in %d steps, but %v in %d when watched", text, r.Final, r.Steps, watched.Final, steps-1)
		}
		for i, want := range lanes.State(nil, 0) {
			near(t, text, watched.Final[i], want, 1e-9*math.Abs(want))
		}
	}
}

func TestEveryStrideIsShownWithItsOwnValues(t *testing.T) {
	for _, size := range []string{"1", "3", "300"} {
		sys := system("equations: {x': 1 + 0*tanh(x)*x, y': cos(x)}|initial: {x: zeros(" + size + "), y: zeros(" + size + ")}|time: 600|solver: {dt: 0.01}")
		steps, rows := 0, 0
		check := func(count *int, every float64) func(*Row) error {
			return func(row *Row) error {
				at, y := float64(*count)*every, row.State[len(row.State)-1]
				if *count++; math.Abs(row.T-at)+math.Abs(y-math.Sin(at))+math.Abs(row.Tracked()[0]-y-at) > 1e-7 {
					t.Fatalf("at t = %v, where %v is due: y = %v, and y + t = %v", row.T, at, y, row.Tracked())
				}
				return nil
			}
		}
		solve(t, sys, &Options{OnStep: check(&steps, 0.01), OnRow: check(&rows, 0.04), Every: 0.04, Tracked: []*expr.Node{must(sys.Expression("y[0] + t"))}})
		if steps != 60_001 || rows != 15_001 {
			t.Errorf("%d steps and %d rows", steps, rows)
		}
	}
}

func TestAWatchedRunEndsAtTheStrideThatWasShownLast(t *testing.T) {
	var last []float64
	enough := errors.New("enough")
	for _, limit := range []float64{1.5, math.Inf(1)} {
		r, err := Solve(t.Context(), system("equations: {x': x^2}|initial: {x: 1}|time: 2|solver: {dt: 0.01}"), &Options{OnStep: func(row *Row) error {
			if last = []float64{row.T, row.State[0]}; row.State[0] > limit {
				return enough
			}
			return nil
		}})
		if err == nil || errors.Is(err, enough) != (limit == 1.5) || !slices.Equal(last, []float64{r.T, r.Final[0]}) || math.IsInf(last[1], 0) {
			t.Errorf("the run ended with %v at t = %v and %v, after showing %v", err, r.T, r.Final, last)
		}
	}
}

func TestAnObserverMaySetTheState(t *testing.T) {
	in := must(NewIntegrator(system("equations: {x': 1}|solver: {dt: 0.125}"), nil, 1))
	in.OnStep = func(row *Row) error {
		if row.State[0] > 0.6 {
			in.SetState(0, []float64{0})
		}
		return nil
	}
	in.Reset(0, Start{})
	if err := in.Advance(t.Context(), 10.25); err != nil {
		t.Fatal(err)
	}
	near(t, "x", in.State(nil, 0)[0], 0.25, 1e-12)
}

// Past its first steps, a watched run with an adaptive method is shown from a log.
func TestLoggedStepsAreThoseOfTheRun(t *testing.T) {
	for _, events := range []string{"", "|events: [{when: x > 0.5, set: {n: n + 1}}]"} {
		sys := system("equations: {x': y, y': -x, n': 0}|initial: {x: 1}|time: 2e4" + events)
		rows := func(looksWithin bool) (seen []float64) {
			solve(t, sys, &Options{LooksWithin: looksWithin, Tracked: []*expr.Node{must(sys.Expression("x + t"))}, OnStep: func(row *Row) error {
				seen = append(append(seen, row.T, row.Tracked()[0]), row.State...)
				return nil
			}})
			return seen
		}
		if logged, single := rows(false), rows(true); !slices.Equal(logged, single) || len(logged) < 5*50_000 {
			t.Errorf("%d numbers from the log differ from the %d of single steps", len(logged), len(single))
		}
	}
}

func TestAnAdaptiveRunGoesOnFromWhereItsObserverLeftIt(t *testing.T) {
	in, enough := must(NewIntegrator(system("equations: {x': y, y': -x}|initial: {x: 1}"), nil, 1)), errors.New("enough")
	var last []float64
	in.OnStep = func(row *Row) error {
		if last = append([]float64{row.T}, row.State...); in.Counts(0).Steps == 30_011 {
			return enough
		}
		return nil
	}
	in.Reset(0, Start{})
	if err := in.Advance(t.Context(), 1e4); !errors.Is(err, enough) || !slices.Equal(last, in.State([]float64{in.Time(0)}, 0)) {
		t.Fatalf("%v at %v, after showing %v", err, in.State([]float64{in.Time(0)}, 0), last)
	}
	if err := in.Advance(t.Context(), 1e4); err != nil {
		t.Fatal(err)
	}
	near(t, "x", in.State(nil, 0)[0], math.Cos(1e4), 1e-4)
}

func TestAnObserverMayLookWithinAnyStep(t *testing.T) {
	for _, solver := range []model.Solver{{}, {Dt: 0.1}} {
		from := 0.0
		solve(t, system("equations: {x': y, y': -x}|initial: {x: 1}|time: 3"), &Options{Settings: Settings{Solver: solver}, LooksWithin: true, OnStep: func(row *Row) error {
			middle := (from + row.T) / 2
			from = row.T
			near(t, "x", row.Within(middle).State[0], math.Cos(middle), 1e-4)
			return nil
		}})
	}
}
