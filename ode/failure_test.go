package ode

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
)

func TestFailuresNameTheStateAndTheTime(t *testing.T) {
	const calm = "time: 2000|equations:|  calm': -calm|"
	for _, c := range []struct {
		text  string
		cause Cause
		name  string
		t     float64
	}{
		{cases.FaultNamed("blow-up").Text, BlowUp, "volt", math.Pi / 2},
		{cases.FaultNamed("nan-midway").Text, NotANumber, "volt", 1},
		{calm + "  x': 1 + x^2|solver: {dt: 0.001}", BlowUp, "x", math.Pi / 2},
		{calm + "  x': sqrt(1 - t)|solver: {dt: 0.001}", NotANumber, "x", 1},
		{calm + "  x': exp(x)", BlowUp, "x", 1},
		{calm + "  x': x|initial: {x: 1}", BlowUp, "x", 709},
		{calm + "  x': x^2|initial: {x: [1, 4, 2]}", BlowUp, "x[1]", 0.25},
		{calm + "  x': 1/(t - 1)^2", BlowUp, "x", 1},
		{calm + "  x': -1/x|initial: {x: 1}", VanishingStep, "x", 0.5},
		{calm + "  x': sin(x)/x", NotANumber, "x", 0},
		{calm + "  y': -1|  x': sqrt(y + 3) > 0.5", NotANumber, "x", 3},
		{calm + "  y': -1|  x': 'if(log(y + [5, 3]) > 1, 1, 2)'|initial: {x: [0, 0]}|solver: {dt: 0.01}", NotANumber, "x[1]", 3},
		{calm + "  x': step(sqrt(7 - t) - 1)", NotANumber, "x", 7},
		{calm + "  x': -1|events: [{name: high, when: log(x + 3) > 9}]", NotANumber, "high", 3},
		{calm + "  x': -1|events: [{name: high, when: log(x + 3) > 9}]|solver: {dt: 0.3}", NotANumber, "high", 3},
		{calm + "events: [{name: late, when: sqrt(t - 1) > 9}]", NotANumber, "late", 0},
		{calm + "  x': 1/x", BlowUp, "x", 0},
		{calm + "  y': x|  x': log(2 - t)*y|solver: {method: rodas5p}", NotANumber, "x", 2},
		{calm + "  x': 1|events: [{when: x > 3, set: {x: log(-x)}}]", NotANumber, "x", 3},
		{calm + "  x': 1 + x^2|events: [{when: calm > 1, stop: true}]", BlowUp, "x", math.Pi / 2},
		{calm + "  x': 1 - 3*(x == amax(x))|initial: {x: [1, 0]}", NoProgress, "x[0]", 1. / 3},
		{calm + "  x': 1e9*(cos(t) - x)|solver: {method: dopri5}", NoProgress, "x", 0},
	} {
		r, err := Solve(t.Context(), system(c.text), nil)
		failure, ok := errors.AsType[*Failure](err)
		if !ok || failure.Cause != c.cause || failure.Name != c.name || math.Abs(failure.T-c.t) > 0.01*(1+c.t) || r.T != failure.T {
			t.Errorf("%s: got %v at %g", c.text, err, r.T)
		}
	}
}

func TestOnlyASteadyQuickeningOutOfReachFails(t *testing.T) {
	const lorenz = "equations: {x': -20*(y - x), y': x*(100 - z) - y, z': x*y - 8/3*z}|initial: {x: 1, y: 1, z: 1}|"
	const spinning = "initial: {a: 1, x: 1}|equations:|  x': a*y|  y': -a*x|"
	for text, fails := range map[string]bool{
		lorenz + "time: 5":                        true,
		"equations: {x': sin(exp(t))}|time: 50":   true,
		spinning + "  a': a|time: 13":             false,
		spinning + "  a': a*(1 - a/1e4)|time: 40": false,
		spinning + "  a': 1|time: 1000":           false,
		"time: 15|equations:|  x': sin(exp(t))":   false,
	} {
		_, err := Solve(t.Context(), system(text), nil)
		if failure, ok := errors.AsType[*Failure](err); fails != (err != nil) || fails && (!ok || failure.Cause != BlowUp) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestAGuardedComparisonIsNoFault(t *testing.T) {
	for text, want := range map[string]float64{
		"equations: {x': y > 0 and sqrt(y) > 0.5, y': -1}|initial: {y: 1}|time: 3":                                      0.75,
		"equations: {x': 'if(y < 0, 2, log(y) > -9)', y': -1}|initial: {y: 1}|time: 3":                                  5 - math.Exp(-9),
		"equations: {x': v, v': -2}|initial: {x: 1}|time: 4|events: [{when: x < 0, set: {v: -v}}, {when: sqrt(x) > 2}]": 1,
	} {
		near(t, text, solve(t, system(text), nil).Final[0], want, 1e-6)
	}
}

func TestANaNNamesItsOperationAndLine(t *testing.T) {
	_, err := Solve(t.Context(), system("equations:|  f(u): log(2 - u)|  y': -y|  x': 1 + y*f(x)|time: 3"), nil)
	if err == nil || !strings.Contains(err.Error(), "log") || !strings.Contains(err.Error(), "model.yaml:2:") {
		t.Errorf("got %v", err)
	}
}

func TestAStartOfTheWrongLengthIsAnError(t *testing.T) {
	sys := system("equations: {x': 1}|time: 1")
	in := must(NewIntegrator(sys, nil, 8))
	for field, start := range map[string]Start{"State": {State: []float64{1, 2}}, "Inputs": {Inputs: []float64{1}}} {
		in.Reset(3, start)
		_, err := Solve(t.Context(), sys, &Options{From: start})
		for _, err := range []error{err, in.Advance(t.Context(), 1)} {
			if err == nil || !strings.Contains(err.Error(), "Start."+field) {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestAStepThatExplodesIsRejected(t *testing.T) {
	for _, jump := range []string{"0", "1e-9*(x > 9)"} {
		sys := system("equations: {x': '300*(x - x^3/3 - y) + " + jump + "', y': x/300}")
		in := must(NewIntegrator(sys, &Settings{Solver: model.Solver{Rtol: 1e-11}}, 1))
		in.Reset(0, Start{State: []float64{2.0003049926128478, -0.6675744250470216}})
		if err := in.Advance(t.Context(), 69.306040391); err != nil {
			t.Fatal(err)
		}
		x := in.State(nil, 0)[0] // on the slow manifold, where t = 300 (log x - x²/2) plus a constant
		near(t, "the time", 300*(math.Log(x/2.000305)-(x*x-2.000305*2.000305)/2), 69.306, 0.01)
	}
}
