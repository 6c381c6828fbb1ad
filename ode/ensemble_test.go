package ode

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/model"
)

func outcomes(t *testing.T, e *Ensemble, b Batch) []Outcome {
	t.Helper()
	all := make([]Outcome, b.Count)
	b.Done = func(o *Outcome) error {
		kept := *o
		kept.Final, kept.Measures, kept.Firings = slices.Clone(o.Final), slices.Clone(o.Measures), slices.Clone(o.Firings)
		all[o.Run-b.First] = kept
		return nil
	}
	if err := e.Run(t.Context(), b); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestRunsWithLargeArraysOfTheirOwnGoOneByOne(t *testing.T) {
	const head = "time: 1\ninitial: {x: ones(3)}\nparameters: {A: 'ones(5000, 3)', c: arange(1000)}\n"
	for rate, alone := range map[string]bool{"-x": false, "A.T @ tanh(A @ x)": false, "sum(tanh(outer(x, c)), axis=1)": true} {
		if lanes := Lanes(system(head+"equations: {dx/dt: '"+rate+"'}"), nil, 100); (lanes == 1) != alone {
			t.Errorf("x' = %s takes %d lanes", rate, lanes)
		}
	}
}

func TestRunsDoNotDependOnTheirNeighbours(t *testing.T) {
	for name, text := range map[string]string{
		"fixed":    "equations: {x': a - x^3}|solver: {dt: 0.03}",
		"switches": "equations: {x': 'pulse(a/9, 0.2) - x'}|solver: {dt: 0.03}",
		"noise":    "equations: {x': -a*x}|noise: {x: 1}|solver: {dt: 0.03}",
		"stiff":    "equations: {x': 4^a*(cos(t) - x)}|solver: {rtol: 1e-5}",
		"events":   "equations: {x': a - x}|events: [{when: x > 2, set: {x: 0}}]",
		"failures": "equations: {x': a/2 + x^2}|solver: {dt: 0.01}",
		"sliding":  "equations: {x': a/4 - 1 - sign(x)}",
	} {
		sys := must(system("parameters: {a: 1}|initial: {x: a/100}|time: 1|" + text).Free("a"))
		settings := &Settings{Measures: []Measure{{Mean, sys.States[0].Var, 0.2}}}
		b := Batch{Count: 19, Workers: 1, Inputs: func(run int, a []float64) { a[0] = float64(run*7%19) * 0.6 }}
		large := must(NewEnsemble(sys, settings, 1000)) // it may get another method
		whole, wholeOfLarge := outcomes(t, must(NewEnsemble(sys, settings, 999)), b), outcomes(t, large, b)
		b.First, b.Count, b.Workers = 5, 14, 3
		for i, o := range outcomes(t, large, b) {
			near(t, name+" in a large study", o.Final[0], wholeOfLarge[5+i].Final[0], 0)
			near(t, name+" in a small one", o.Final[0], whole[5+i].Final[0], 1e-7)
		}
		for i, o := range outcomes(t, must(NewEnsemble(sys, settings, 8)), b) {
			show := func(o Outcome) string { return fmt.Sprint(o.T, o.Final, o.Measures, o.Firings, o.Counts, o.Failure) }
			if show(o) != show(whole[5+i]) {
				t.Errorf("%s: run %d gives %s or %s", name, o.Run, show(o), show(whole[5+i]))
			}
			if i%4 == 0 {
				alone, err := Solve(t.Context(), sys, &Options{From: Start{Run: o.Run, Inputs: []float64{float64(o.Run*7%19) * 0.6}}})
				if (err == nil) != (o.Failure == nil) {
					t.Errorf("%s: run %d gives %v alone, and %v among others", name, o.Run, err, o.Failure)
				} else if err == nil {
					near(t, name, o.Final[0], alone.Final[0], 1e-5*(1+math.Abs(o.Final[0])))
				}
			}
		}
	}
}

func TestAFailedRunIsMarked(t *testing.T) {
	for _, dt := range []float64{0, 0.002} {
		e := must(NewEnsemble(system("equations: {x': x^2}|time: 1"), &Settings{Solver: model.Solver{Dt: dt}}, 10))
		starts := []float64{0.5, 2, -3, math.NaN(), 4, 0.1, 0.2, 8, 0.3, 0.4}
		for i, o := range outcomes(t, e, Batch{Count: 10, Start: func(run int, x []float64) { x[0] = starts[run] }}) {
			switch x := starts[i]; {
			case x < 1 && o.Failure == nil:
				near(t, "x", o.Final[0], x/(1-x), 1e-7)
			case x > 1 && o.Failure != nil && o.Failure.Cause == BlowUp:
				near(t, "the time of the blow-up", o.T, 1/x, 0.01)
			case !math.IsNaN(x) || o.Failure == nil || o.Failure.Cause != NotANumber:
				t.Errorf("from %g: %v", x, o.Failure)
			}
		}
	}
}

func TestOrnsteinUhlenbeckVariance(t *testing.T) {
	const runs, k, temperature, dt = 4000, 2.0, 0.5, 0.1
	sys := system("equations: {x': -2*x}|initial: {x: zeros(2)}|noise: {x: sqrt(2*0.5)}|time: 4|solver: {dt: 0.1}")
	var x, y []float64
	for _, o := range outcomes(t, must(NewEnsemble(sys, nil, runs)), Batch{Count: runs}) {
		x, y = append(x, o.Final[0]), append(y, o.Final[1])
	}
	want := temperature / (k * (1 - k*dt/2)) // Euler-Maruyama's own
	near(t, "the variance", stat.Variance(slices.Concat(x, y), nil), want, 3*want*math.Sqrt(1.0/runs))
	near(t, "the mean", stat.Mean(x, nil), 0, 3*math.Sqrt(want/runs))
	near(t, "the correlation of elements", stat.Correlation(x, y, nil), 0, 3/math.Sqrt(runs))
	near(t, "the correlation of runs", stat.Correlation(x[1:], x[:runs-1], nil), 0, 3/math.Sqrt(runs))
	sys.Seed++
	if other := solve(t, sys, nil).Final[0]; math.Abs(other-x[0]) < 1e-9 {
		t.Error("the seed has no effect")
	}
}

func TestIntegratorLanesKeepTheirOwnTime(t *testing.T) {
	for _, dt := range []float64{0, 0.007} {
		in := must(NewIntegrator(system("equations: {x': 'pulse(1.5, 0.1)*10 - x'}"), &Settings{Solver: model.Solver{Dt: dt}}, 8))
		in.Reset(0, Start{State: []float64{1}})
		in.Reset(5, Start{State: []float64{2}})
		for round := range 2 {
			if err := in.AdvanceBy(t.Context(), 1); err != nil {
				t.Fatal(err)
			}
			if round == 0 {
				in.SetState(0, []float64{3})
				in.Reset(5, Start{State: []float64{4}})
			}
		}
		near(t, "lane 0", in.State(nil, 0)[0], 3/math.E+10*(math.Exp(-0.4)-math.Exp(-0.5)), 1e-8)
		near(t, "lane 5", in.State(nil, 5)[0], 4/math.E, 1e-8)
		if in.Time(0) != 2 || in.Time(5) != 1 {
			t.Errorf("the lanes are at %g and %g", in.Time(0), in.Time(5))
		}
	}
}

func TestIntegratorShowsStepsUpToALimit(t *testing.T) {
	in := must(NewIntegrator(system("equations: {x': cos(t)}"), nil, 1))
	in.MaxSteps = 2000
	for _, watch := range []bool{true, false, true} {
		shown := 0
		if in.OnStep = nil; watch {
			in.OnStep = func(row *Row) error {
				shown++
				near(t, "x", row.State[0], math.Sin(row.T), 1e-6)
				return nil
			}
		}
		in.Reset(0, Start{})
		err, c := in.Advance(t.Context(), 1e6), in.Counts(0)
		if err == nil || c.Steps+c.Rejected != 2048 || watch && shown < c.Steps {
			t.Errorf("got %v after %+v, with %d steps shown", err, c, shown)
		}
	}
}

func TestMeasures(t *testing.T) {
	sys := system("equations: {x': y, y': -x}|initial: {y: 1}|time: 1 + 2*pi|events: [{when: x > 0.3}]")
	x := sys.States[0].Var
	measures := []Measure{{Max, x, 0}, {Min, x, 0}, {Mean, must(sys.Expression("x^2")), 1}, {Max, x, 2}, {Min, x, 9}}
	for solver, within := range map[model.Solver]float64{{}: 1e-8, {Method: "dop853"}: 1e-7, {Dt: 0.01}: 1e-4} {
		for _, events := range [][]model.Event{nil, sys.Events} {
			sys := *sys
			sys.Events = events
			got := solve(t, &sys, &Options{Settings: Settings{Solver: solver, Measures: measures}}).Measures
			for i, want := range []float64{1, -1, 0.5, math.Sin(2)} {
				near(t, fmt.Sprint(solver, i), got[i], want, within)
			}
			if !math.IsNaN(got[4]) {
				t.Errorf("got %v", got)
			}
		}
	}
}

func TestARunTooFastForTheDefaultNoiseStepIsMarked(t *testing.T) {
	rates, warned := []float64{1, 2, 8000, 3}, []bool{false, false, false, false}
	sys := must(system("parameters: {a: 1}|equations: {x': -a*x}|noise: {x: 1}|time: 2").Free("a"))
	err := must(NewEnsemble(sys, nil, len(rates))).Run(t.Context(), Batch{
		Count:  len(rates),
		Inputs: func(run int, values []float64) { values[0] = rates[run] },
		Done:   func(o *Outcome) error { warned[o.Run] = o.Warnings != nil; return nil },
	})
	if err != nil || !slices.Equal(warned, []bool{false, false, true, false}) {
		t.Errorf("got %v, and warnings for %v", err, warned)
	}
}

func TestALookEndsEachRunInItsOwnTime(t *testing.T) {
	e := must(NewEnsemble(system("equations: {x': -x}"), nil, 50))
	b := Batch{Count: 50, FirstLook: 0.5, Start: func(run int, x []float64) { x[0] = math.Exp(float64(run % 7)) }}
	b.Look = func(o *Outcome) float64 {
		if o.Final[0] < 1 || o.Slot >= e.Slots(0) {
			return o.T
		}
		return o.T + 1
	}
	for run, o := range outcomes(t, e, b) {
		near(t, "the end", o.T, float64(run%7)+0.5, 0)
		near(t, "x", o.Final[0], math.Exp(-0.5), 1e-8)
	}
}

func TestABatchWithoutInputsTakesTheirDefaults(t *testing.T) {
	sys := must(system("parameters: {a: 2}|equations: {x': -a*x}|initial: {x: 1}|time: 1").Free("a"))
	for _, o := range outcomes(t, must(NewEnsemble(sys, nil, 3)), Batch{Count: 3}) {
		near(t, "x", o.Final[0], math.Exp(-2), 1e-7)
	}
}
