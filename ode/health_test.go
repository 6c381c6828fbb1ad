package ode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/internal/cases"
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

func TestAGuardedComparisonIsNoFault(t *testing.T) {
	for text, want := range map[string]float64{
		"equations: {x': y > 0 and sqrt(y) > 0.5, y': -1}|initial: {y: 1}|time: 3":                                      0.75,
		"equations: {x': 'if(y < 0, 2, log(y) > -9)', y': -1}|initial: {y: 1}|time: 3":                                  5 - math.Exp(-9),
		"equations: {x': v, v': -2}|initial: {x: 1}|time: 4|events: [{when: x < 0, set: {v: -v}}, {when: sqrt(x) > 2}]": 1,
	} {
		near(t, text, solve(t, system(text), nil).Final[0], want, 1e-6)
	}
}

func TestManyElementsSlideInFewSteps(t *testing.T) {
	r := solve(t, system("equations: {x': 0.3 - sign(x)}|initial: {x: 'linspace(1, 2, 20)'}|time: 20"), nil)
	if near(t, "x", r.Final[19], 0, 1e-5); r.Steps > 15000 {
		t.Errorf("%+v", r.Counts)
	}
}

func TestASlowRunWarnsAtOnce(t *testing.T) {
	sys := system("equations: {x': 1e6*(mean(x) + cos(t) - 2*x)}|initial: {x: zeros(1001)}|time: 1e3")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, err := Solve(ctx, sys, &Options{OnWarning: func(string) { cancel() }})
	if !errors.Is(err, context.Canceled) || !strings.Contains(r.Warnings[0], "e+08 more steps") {
		t.Errorf("got %v and %q", err, r.Warnings)
	}
	if _, err := Solve(t.Context(), sys, with(model.Solver{Method: "stiff"})); err == nil || !strings.Contains(err.Error(), "not sparsely coupled") {
		t.Errorf("got %v", err)
	}
}

func TestSliding(t *testing.T) {
	for text, want := range map[string]float64{
		cases.FaultNamed("sliding").Text:                                                    0,
		"equations: {x': -sign(x)}|initial: {x: 1e5}|time: 1e6":                             0,
		"equations: {x': -sign(x)}|initial: {x: 1}|time: 9|solver: {method: dop853}":        0,
		"equations: {x': -sign(x)}|initial: {x: 1}|time: 900|solver: {rtol: 1e-4}":          0,
		"equations: {x': -2*sign(x - sin(t))}|initial: {x: 1}|time: 20":                     math.Sin(20),
		"equations: {x': 0.5 - floor(x)}|time: 100":                                         1,
		"equations: {x': '[0.3, 0.5, -0.2] - sign(x - 2)'}|initial: {x: zeros(3)}|time: 50": 2,
		// Filippov's field spends a quarter of the time above the surface.
		"equations: {x': 'if(y > 0, 1, 0)', y': 'if(y > 0, -3, 1)'}|time: 8": 2,
		// The surface lets go at t = 4.
		"equations: {x': t/4 - sign(x)}|initial: {x: 1}|time: 6": 0.5,
		// Dry friction stops the mass for good at 1.1 - 5*0.2, on the other side.
		"equations: {x': v, v': -x - 0.1*sign(v)}|initial: {x: 1.05}|time: 100": -0.05,
	} {
		r, err := Solve(t.Context(), system(text), nil)
		t.Logf("%.70q %+v", text, r.Counts)
		if near(t, text, r.Final[0], want, 3e-5); err != nil || r.Steps > 100000 {
			t.Errorf("%s: %v after %+v", text, err, r.Counts)
		}
	}
}

func TestCrossingAJumpIsNoSliding(t *testing.T) {
	window := solve(t, system("equations: {x': 'mod(phase, 100) > 99.999', phase': 1}|time: 1050"), nil)
	near(t, "the time in a narrow window", window.Final[0], 0.01, 1e-6)
	// The period is 4√2.
	r := solve(t, system("equations: {x': v, v': -sign(x)}|initial: {x: 1}|time: 2000*sqrt(2)"), nil)
	t.Log(r.Counts, r.Final)
	if near(t, "x", r.Final[0], 1, 1e-6); r.Warnings != nil {
		t.Errorf("got %q", r.Warnings)
	}
}

func TestStiffnessComesAndGoes(t *testing.T) {
	sys := system("equations: {x': '(1 + 1e6*pulse(10, 10))*(sin(t) - x) + cos(t)'}|time: 30")
	in, jacobians := must(NewIntegrator(sys, nil, 1)), []int{}
	in.Reset(0, Start{})
	for _, at := range []float64{10, 20, 24, 30} {
		if err := in.Advance(t.Context(), at); err != nil {
			t.Fatal(err)
		}
		near(t, "x", in.State(nil, 0)[0], math.Sin(at), 1e-8)
		jacobians = append(jacobians, in.Counts(0).Jacobians)
	}
	if jacobians[0] != 0 || jacobians[1] == 0 || jacobians[3] != jacobians[2] || in.Counts(0).Steps > 3000 {
		t.Errorf("Jacobians so far: %v; %+v", jacobians, in.Counts(0))
	}
}

func TestAStateMaySettleFasterThanTheClock(t *testing.T) {
	r := solve(t, system("equations: {x': y, y': '1e14*(pulse(700, 1) - y)'}|time: 1000"), nil)
	near(t, "the area", r.Final[0], 1, 1e-8)
}

func TestLargeStiffSystems(t *testing.T) {
	const ring = "initial: {x: 'cos(2*pi*linspace(0, n - 1, n)/n)'}|equations: {x': 'k*(roll(x, 1) - 2*x + roll(x, -1)) - g*mean(x)'}|time: 1|"
	for _, c := range []struct{ n, k, g float64 }{{5, 1, 1e7}, {200, 1e3, 0}, {40, 50, 1e7}, {1001, 1e6, 0}, {1001, 1e4, 1}} {
		r := solve(t, system(ring+fmt.Sprintf("parameters: {n: %g, k: %g, g: %g}", c.n, c.k, c.g)), nil)
		t.Logf("%v %+v", c, r.Counts)
		near(t, "the slowest mode", r.Final[0], math.Exp(2*c.k*(math.Cos(2*math.Pi/c.n)-1)), 1e-7)
		if tooLarge := c.n > 1000 && c.g > 0; tooLarge != (r.Jacobians == 0) || tooLarge != (r.Warnings != nil) || !tooLarge && r.Steps > 1000 {
			t.Errorf("%v: %+v and %q", c, r.Counts, r.Warnings)
		}
	}
}

func TestAFixedStepChecksItself(t *testing.T) {
	const oscillator = "equations: {x': y, y': -x}|initial: {x: 1}|time: 100|"
	const lorenz = "equations: {x': 10*(y - x), y': x*(28 - z) - y, z': x*y - 8/3*z}|initial: {x: 1}|time: 100|"
	const spiking = "equations: {x': 2 - x}|time: 100|events: [{when: x > 1, set: {x: 0}}]|"
	for text, says := range map[string]string{
		cases.FaultNamed("step-too-large").Text:                                                       "would do",
		oscillator + "solver: {method: euler, dt: 0.01}":                                              "would do",
		oscillator + "solver: {dt: 0.7}":                                                              "would do",
		oscillator + "solver: {dt: 0.1}":                                                              "",
		oscillator + "solver: {method: heun, dt: 0.01}":                                               "",
		"equations: {x': 1 - x}|time: 1000|solver: {dt: 2}":                                           "would do",
		"equations: {x': cos(9*t)}|time: 1|solver: {dt: 1}":                                           "would do",
		"equations: {x': 1e3*(sin(t) - x)}|time: 9|solver: {dt: 1.5e-3}":                              "",
		lorenz + "solver: {dt: 0.002}":                                                                "chaos",
		"equations: {x': (t > 900)*cos(40*t)}|time: 4000|solver: {dt: 0.1}":                           "would do",
		oscillator[:len(oscillator)-1] + "0|solver: {dt: 0.01}|events: [{when: t > 700, stop: true}]": "",
		"equations: {x': cos(80*pi*t)}|time: 10|solver: {dt: 0.1}":                                    "input in time",
		"equations: {x': 'pulse(5003, 1)*sin(60*t) - x'}|time: 1e4|solver: {dt: 0.1}":                 "input in time",
		"equations: {x': 'sin(t)^10 + tanh(100*(t - 5)) - x'}|time: 100|solver: {dt: 0.01}":           "",
		"equations: {x': y, y': -x}|initial: {x: 1}|noise: {y: 0.1}|time: 300":                        "",
		spiking + "solver: {dt: 0.05}":                                                                "",
		"equations: {x': -x}|noise: {x: 1}|time: 99|solver: {dt: 0.9}":                                "would do",
		"equations: {x': -50*x}|noise: {x: 1}|time: 9":                                                "",
	} {
		sys := system(text)
		r := solve(t, sys, &Options{CheckStep: true})
		warning := strings.Join(r.Warnings, "")
		t.Log(warning)
		if !strings.Contains(warning, says) || says == "" && warning != "" {
			t.Errorf("%s: got %q", text, warning)
		}
		near(t, "the checked run", r.Final[0], solve(t, sys, nil).Final[0], 0)
		if named := regexp.MustCompile(`dt = (\S+) would do`).FindStringSubmatch(warning); named != nil && !sys.Noisy() {
			o := with(model.Solver{Dt: must(strconv.ParseFloat(named[1], 64))})
			o.CheckStep = true
			better := solve(t, sys, o)
			if near(t, warning, better.Final[0], solve(t, sys, with(model.Solver{Method: "auto"})).Final[0], 0.02); better.Warnings != nil {
				t.Errorf("%s: the named step gives %q", text, better.Warnings)
			}
		}
	}
}
