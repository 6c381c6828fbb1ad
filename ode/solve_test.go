package ode

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// ReadModel is set from outside the package, as modelfile imports families that import ode.
var ReadModel func(text string) (*model.System, error)

// system reads a model file whose lines may be joined by "|".
func system(text string) *model.System {
	return must(ReadModel(strings.ReplaceAll(text, "|", "\n")))
}

func fault(name string) *model.System { return system(cases.FaultNamed(name).Text) }

func with(solver model.Solver) *Options { return &Options{Settings: Settings{Solver: solver}} }

func collect(t *testing.T, sys *model.System, o *Options) *Trajectory {
	t.Helper()
	path, err := Collect(t.Context(), sys, o)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func solve(t *testing.T, sys *model.System, o *Options) *Result {
	t.Helper()
	r, err := Solve(t.Context(), sys, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s: got %.15g, want %.15g within %g", what, got, want, within)
	}
}

func TestReferenceFinals(t *testing.T) {
	for _, c := range cases.All() {
		if c.Expect.Final == nil {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			tight := model.Solver{Rtol: 1e-10, Atol: 1e-13}
			if c.RTol != 0 {
				tight = model.Solver{Rtol: c.RTol, Atol: c.ATol}
			}
			r, byDefault := solve(t, c.System(), with(tight)), solve(t, c.System(), nil)
			worst := 0.0
			for i, want := range c.Vector(c.Expect.Final) {
				if !c.Tolerance["final"].Near(r.Final[i], want) {
					t.Errorf("%s = %.12g, want %.12g", c.Equations[i].State, r.Final[i], want)
				}
				if c.Name == "arenstorf" {
					worst = max(worst, math.Abs(byDefault.Final[i]-want))
				} else {
					worst = max(worst, math.Abs(byDefault.Final[i]/want-1))
				}
			}
			t.Logf("tight %+v; default %+v, error %.1e", r.Counts, byDefault.Counts, worst)
			if worst > 3e-6 || r.Steps > 20000 || r.Warnings != nil || byDefault.Warnings != nil {
				t.Errorf("the default's error is %.1e; %d steps; warnings %q", worst, r.Steps, append(r.Warnings, byDefault.Warnings...))
			}
		})
	}
}

func TestReferenceFixedSteps(t *testing.T) {
	for _, c := range cases.All() {
		for _, run := range c.Expect.FixedStep {
			o := with(model.Solver{Method: run.Scheme, Dt: run.Dt})
			o.End = run.Dt * float64(run.Steps)
			r := solve(t, c.System(), o)
			for i, want := range c.Vector(run.State) {
				if !c.Tolerance["fixed_step"].Near(r.Final[i], want) || r.Steps != run.Steps {
					t.Errorf("%s by %s: %v after %d steps, want %v", c.Name, run.Scheme, r.Final, r.Steps, run)
				}
			}
		}
	}
}

func TestFixedStepsLandOnTheEnd(t *testing.T) {
	for name, want := range map[string][3]float64{"end-time-rounding": {0.7, 0.4782969, 7}, "end-time-short-step": {1, 0.3087, 4}} {
		r := solve(t, fault(name), nil)
		near(t, name, r.Final[0], want[1], 1e-14)
		if r.T != want[0] || r.Steps != int(want[2]) || r.Evaluations != r.Steps {
			t.Errorf("%s ends at %v after %+v", name, r.T, r.Counts)
		}
	}
}

// stepsOf makes any method take steps of one size.
func stepsOf(method string, dt float64) *Options {
	if isFixed(method) {
		return with(model.Solver{Method: method, Dt: dt})
	}
	return with(model.Solver{Method: method, Dt: dt, MaxDt: dt, Rtol: 0.5, Atol: 1e3})
}

var orders = map[string]float64{"euler": 1, "midpoint": 2, "heun": 2, "rk4": 4, "dopri5": 5, "rodas5p": 5, "dop853": 8}

func checkOrders(t *testing.T, sys *model.System, exact float64) {
	t.Helper()
	for method, order := range orders {
		dt := map[float64]float64{1: 1. / 64, 2: 1. / 64, 4: 1. / 32, 5: 1. / 16, 8: 1. / 2}[order]
		miss := func(dt float64) float64 { return math.Abs(solve(t, sys, stepsOf(method, dt)).Final[0] - exact) }
		if got := math.Log2(miss(dt)/miss(dt/4)) / 2; got < 0.85*order || got > 1.25*order {
			t.Errorf("%s has order %.2f, want %g", method, got, order)
		}
	}
}

func TestMeasuredOrders(t *testing.T) {
	checkOrders(t, system("equations: {x': x*cos(t)}|initial: {x: 1}|time: 8"), math.Exp(math.Sin(8)))
}

func TestRowsAtEvenTimes(t *testing.T) {
	sys := system("equations: {x': y, y': -x, r: x^2 + t}|initial: {y: 1}|time: 2.05")
	for method, within := range map[string]float64{"auto": 1e-8, "dop853": 1e-8, "rodas5p": 1e-8, "rk4": 1e-6, "heun": 1e-3} {
		o := with(model.Solver{Method: method})
		if isFixed(method) {
			o.Solver.Dt = 0.04
		}
		plain, steps := solve(t, sys, o), 0
		o.Every, o.Extra = 0.1, []*expr.Node{must(sys.Expression("[y, t]"))}
		o.OnStep = func(*Row) error { steps++; return nil }
		path := collect(t, sys, o)
		if len(path.Times) != 22 || path.Times[3] != 0.3 || path.Times[21] != 2.05 || path.Steps != plain.Steps || steps != plain.Steps+1 {
			t.Fatalf("%s: rows at %v; %d steps, %d shown and %d without rows", method, path.Times, path.Steps, steps, plain.Steps)
		}
		for i, at := range path.Times {
			near(t, method, path.States[i][0], math.Sin(at), within)
			near(t, method+" output", path.Outputs[i][0], math.Sin(at)*math.Sin(at)+at, 2*within)
			near(t, method+" extra", path.Extra[i][0]+path.Extra[i][1], math.Cos(at)+at, within)
		}
		near(t, "the last output", path.Result.Outputs[0].Data[0], path.Outputs[21][0], 0)
	}
}

func TestRowsOfAVeryStiffRun(t *testing.T) {
	for _, rate := range []string{"1e6", "1e9", "1e12"} {
		path := collect(t, system("equations: {x': "+rate+"*(sin(t) - x) + cos(t)}|time: 30"), &Options{Every: 0.1})
		for i, at := range path.Times {
			near(t, rate, path.States[i][0], math.Sin(at), 2e-7)
		}
	}
}

func TestBackward(t *testing.T) {
	sys := system("equations: {x': 't + pulse(1, 0.25)'}|events: [{name: mark, when: x < -2}]")
	for _, dt := range []float64{0, 0.13} {
		path := collect(t, sys, &Options{Settings: Settings{Start: 3, End: -1, Solver: model.Solver{Dt: dt}}, Every: 1})
		near(t, "x", path.Final[0], -4.25, 1e-12)
		near(t, "the event", path.Events[0].T, math.Sqrt(5), 1e-12)
		if !slices.Equal(path.Times, []float64{3, 2, 1, 0, -1}) {
			t.Errorf("rows at %v", path.Times)
		}
	}
}

func TestGoFunction(t *testing.T) {
	c := cases.Named("robertson_stiff")
	sys := model.FromFunc(func(d []float64, _ float64, x []float64) {
		d[0], d[2] = -0.04*x[0]+1e4*x[1]*x[2], 3e7*x[1]*x[1]
		d[1] = -d[0] - d[2]
	}, []float64{1, 0, 0})
	r := solve(t, sys, &Options{Settings: Settings{End: c.End}})
	for i, want := range c.Vector(c.Expect.Final) {
		near(t, "x", r.Final[i], want, 1e-6*want)
	}
	if r.Jacobians == 0 || r.Steps > 2000 {
		t.Errorf("took %+v", r.Counts)
	}
}

func TestGoFunctionWithFixedSteps(t *testing.T) {
	equations := system("equations: {x': y*cos(t), y': -x}|initial: {x: 1}")
	function := model.FromFunc(func(d []float64, t float64, x []float64) { d[0], d[1] = x[1]*math.Cos(t), -x[0] }, []float64{1, 0})
	for name := range methods {
		if isFixed(name) {
			o := stepsOf(name, 0.03)
			o.Start, o.End = 1, 5
			near(t, name, solve(t, function, o).Final[0], solve(t, equations, o).Final[0], 1e-13)
		}
	}
	pole := model.FromFunc(func(d []float64, _ float64, x []float64) { d[0] = x[0] * x[0] }, []float64{1})
	r, err := Solve(t.Context(), pole, &Options{Settings: Settings{End: 2, Solver: model.Solver{Dt: 1e-3}}})
	if near(t, "the blow-up", r.T, 1, 0.01); err == nil {
		t.Error("a blow-up went unnoticed")
	}
}

func TestSmallUnits(t *testing.T) {
	r := solve(t, system("equations: {q': 1e-11*cos(t) - q}|time: 20"), nil)
	near(t, "q", r.Final[0]*1e11, (math.Cos(20)+math.Sin(20)-math.Exp(-20))/2, 1e-6)
	r = solve(t, system("equations: {x': y, y': -x, v': -v/1000}|initial: {x: 1e-15, v: 70}|time: 10"), nil)
	near(t, "x beside a large state", r.Final[0]*1e15, math.Cos(10), 1e-6)
	r = solve(t, system("equations: {x': x*(1 - x)}|initial: {x: 1e-20}|time: 46"), nil)
	near(t, "growth from a seed", r.Final[0], 1/(1+1e20*math.Exp(-46)), 1e-6)
	r = solve(t, system("equations: {e': (x + 0.1)*1e3 - 1e3*x - 100, x': y, y': -x}|initial: {x: 1, e: 1e-30}|time: 10"), nil)
	near(t, "x beside a rounding error", r.Final[1], math.Cos(10), 1e-6)
}

func TestStatesGrowBackFromNearlyNothing(t *testing.T) {
	for equations, want := range map[string]float64{
		"{x': (t - 20)*x}|initial: {x: 1}":                                               1,
		"{x': x*m, m': 1}|initial: {x: [1, 2], m: -20}":                                  1,
		"{x': m*x - y, y': x + m*y, m': 1, u': v, v': -u}|initial: {x: 1, m: -20, u: 1}": math.Cos(40),
		"{x': '[[0, -1], [1, 0]] @ x + (t - 20)*tanh(x/1e9)*1e9'}|initial: {x: [1, 0]}":  math.Cos(40),
	} {
		near(t, equations, solve(t, system("equations: "+equations+"|time: 40"), nil).Final[0], want, 1e-5)
	}
	// A state that can only decay costs no more steps than its stability needs.
	if r := solve(t, system("equations: {x': -x}|initial: {x: 1}|time: 600"), nil); r.Steps > 1000 {
		t.Errorf("a decay took %d steps", r.Steps)
	}
}

func TestExtrapolation(t *testing.T) {
	o := with(model.Solver{Rtol: 1e-12})
	o.Every = 0.37
	// The middle third is stiff, so rows come from both methods.
	path := collect(t, system("equations: {x': '(1 + 1e6*pulse(10, 10))*(sin(t) - x) + cos(t)'}|time: 30"), o)
	for i, at := range path.Times {
		near(t, "x", path.States[i][0], math.Sin(at), 1e-9)
	}
	r := solve(t, system("equations: {x': y, y': -x}|initial: {x: 1}|time: 100"), o)
	if near(t, "x", r.Final[0], math.Cos(100), 1e-11); r.Steps > 150 || path.Jacobians == 0 {
		t.Errorf("took %+v and %+v", r.Counts, path.Counts)
	}
}

func TestCancellationKeepsTheRunSoFar(t *testing.T) {
	for _, dt := range []float64{0, 0.01} {
		ctx, cancel := context.WithCancel(t.Context())
		o := with(model.Solver{Dt: dt})
		o.Every, o.OnRow = 1, func(row *Row) error {
			if row.T >= 3 {
				cancel()
			}
			return nil
		}
		r, err := Solve(ctx, system("equations: {x': cos(t)}|time: 1e9"), o)
		cancel()
		if !errors.Is(err, context.Canceled) || r.T < 3 || r.T > 4 {
			t.Fatalf("got %v at %g", err, r.T)
		}
		near(t, "x", r.Final[0], math.Sin(r.T), 1e-8)
	}
}

func TestSettingsOverride(t *testing.T) {
	type s = model.Solver
	for _, c := range []struct{ base, over, want s }{
		{s{Dt: 0.1}, s{}, s{Method: "rk4", Dt: 0.1}},
		{s{Method: "Euler", Dt: 0.1}, s{Dt: 0.2}, s{Method: "euler", Dt: 0.2}},
		{s{Dt: 0.1}, s{Method: "heun"}, s{Method: "heun", Dt: 0.1}},
		{s{Method: "dop853", Rtol: 1e-3}, s{Dt: 0.2}, s{Method: "rk4", Dt: 0.2}},
		{s{Method: "rk4", Dt: 0.1}, s{Rtol: 1e-3, Atol: 1}, s{Method: "auto", Rtol: 1e-3, Atol: 1}},
		{s{Dt: 0.1, Atol: 1}, s{Method: "stiff"}, s{Method: "rodas5p", Rtol: defaultRtol, Atol: 1}},
	} {
		sys := system("equations: {x': 1}|time: 1")
		sys.Solver = c.base
		if got := must(configure(sys, &Settings{Solver: c.over})).Solver; got != c.want {
			t.Errorf("%+v under %+v gives %+v", c.base, c.over, got)
		}
	}
}

func TestBadSettings(t *testing.T) {
	if _, err := Solve(t.Context(), fault("sliding"), with(model.Solver{Method: "rk5"})); err == nil || !strings.Contains(err.Error(), "did you mean") {
		t.Errorf("got %v for an unknown method", err)
	}
	for text, says := range map[string]string{
		"":                                 "time",
		"time: 1|solver: {method: euler}":  "give dt",
		"time: 1e9|solver: {dt: 1e-9}":     "too small",
		"time: 1e9|solver: {max_dt: 1e-9}": "max_dt",
		"time: 1|solver: {rtol: 3}":        "rtol",
		"time: 1|noise: {x: 1}|solver: {method: dopri5}": "fixed step",
	} {
		_, err := Solve(t.Context(), system("equations: {x': 1}|"+text), nil)
		if _, ok := errors.AsType[*expr.Error](err); !ok || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
