package ode

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/fixture/cases"
	"github.com/dynsim/dynsim/model"
)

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
		"equations: {x': 'pulse(5003, 1)*sin(60*t) - x'}|time: 1e4|solver: {dt: 0.1}":                 "too large",
		"equations: {x': 'sin(t)^10 + tanh(100*(t - 5)) - x'}|time: 100|solver: {dt: 0.01}":           "",
		"equations: {x': y, y': -x}|initial: {x: 1}|noise: {y: 0.1}|time: 300":                        "",
		"equations: {x': '-delay(x, 1)'}|noise: {x: 0.1}|time: 100":                                   "",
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

// circle attracts to x = cos(t), y = sin(t).
const circle = "x': x*(1 - x^2 - y^2) - y, y': y*(1 - x^2 - y^2) + x"

// On a stable cycle the error is measured against one exact period, so it is no mere bound.
func TestTheErrorOfALongOscillation(t *testing.T) {
	const end = 2e4 * math.Pi
	for _, c := range []struct {
		text  string
		exact []float64
	}{
		{"equations: {" + circle + "}|initial: {x: 0.1}|time: 2e4*pi", []float64{1, 0}},
		{"equations: {" + circle + "}|initial: {x: 3}|time: 2e4*pi|solver: {dt: 0.03}", []float64{1, 0}},
		{"equations: {" + circle + "}|initial: {x: 3}|time: 2e4*pi|solver: {rtol: 1e-7}", []float64{1, 0}},
		{"equations: {v': 2 - v}|time: 2e4*pi|events: [{when: v > 1, set: {v: 0}}]", []float64{2 - 2*math.Exp(-math.Mod(end, math.Ln2))}},
	} {
		sys := system(c.text)
		r := solve(t, sys, &Options{CheckStep: true})
		truth := floats.Distance(r.Final, c.exact, math.Inf(1))
		if r.ReliableUntil != r.T || r.GlobalError < truth/4 || r.GlobalError > 3*truth {
			t.Errorf("%s: reliable until %v with an error of %.2g, which is truly %.2g", c.text, r.ReliableUntil, r.GlobalError, truth)
		}
	}
}

// Each run must be right at its end, or else give up before its true error passes 1%.
func TestHowLongARunIsRight(t *testing.T) {
	// In these, 1 - x falls to exp(-2a) and grows back: x = sigmoid(a*(1 - cos(t/a))) returns to 0.5.
	const returns = "equations: {x': x*(1 - x)*sin(t/a)}|initial: {x: 0.5}|time: 2*pi*a|"
	const stiffly = "equations: {x': x*(1 - x)*sin(t/a), y': 1e7*(x - y)}|initial: {x: 0.5}|time: 2*pi*a|"
	const lorenz = "equations: {x': 10*(y - x), y': x*(28 - z) - y, z': x*y - 8/3*z}|initial: {x: -6, y: -8, z: 22}|"
	const rivals = "equations: {v': '-v - t/25*sigmoid(v[::-1]) + t/50 + 0.1'}|time: 400|"
	for _, c := range []struct {
		text        string
		final       float64 // of the first element, if the run is to be right
		least, most float64 // and otherwise bounds on the time for which it is
		tightens    bool
	}{
		{text: returns + "parameters: {a: 2}", final: 0.5},
		{text: returns + "parameters: {a: 11}", final: 0.5, tightens: true},
		{text: stiffly + "parameters: {a: 10}", final: 0.5, tightens: true},
		{text: returns + "parameters: {a: 20}", least: 60, most: 112},
		{text: stiffly + "parameters: {a: 20}", least: 60, most: 112},
		{text: returns + "parameters: {a: 20}|solver: {dt: 0.01}", least: 60, most: 112},
		{text: returns + "parameters: {a: 11}|solver: {rtol: 1e-6}", least: 30, most: 69},
		{text: "equations: {x': 'x*(1 - x)*if(t < 45, 1, -1)'}|initial: {x: 0.5}|time: 90", least: 45, most: 80},
		{text: "equations: {x': 'x*(1 - x)*if(t < 22, 1, -1)'}|initial: {x: 0.5}|time: 44", final: 0.5, tightens: true},
		{text: rivals + "initial: {v: [0.9, 0.1]}", least: 100, most: 230},
		{text: rivals + "initial: {v: [0.5, 0.5]}", final: 0.0199876}, // a true tie
		{text: "equations: {x': 'tanh(2.3*x - 2.1*y + 0.1) - x', y': 'tanh(2.3*y - 2.1*x + 0.1) - y'}|initial: {x: 0.2, y: 0.2}|time: 300", final: 0.124194},
		{text: "equations: {x': x*(x - 1)}|initial: {x: 1}|time: 1000", final: 1},
		{text: lorenz + "time: 1e5", least: 12, most: 30},
		{text: lorenz + "time: 500|solver: {dt: 0.005}", least: 5, most: 20},
		// The distance from (1, 2) falls below rounding, and the error then grows without bound.
		{text: "equations: {m: t/200 - 1, x': m*(x - 1) - y + 2, y': x - 1 + m*(y - 2)}|initial: {x: 1.5, y: 2}|time: 400", least: 230, most: 320},
		{text: "equations: {m: t/200 - 1, x': m*(x - 1) - y + 2, y': x - 1 + m*(y - 2)}|initial: {x: 1.5, y: 2}|time: 400|solver: {dt: 0.01}", least: 230, most: 320},
		// The mean starts at the size of rounding, and grows as exp(t) while the wave fades.
		{text: "equations: {u': '1e4*(roll(u, 1) - 2*u + roll(u, -1)) + u - u^3'}|initial: {u: 'sin(2*pi*arange(400)/400)'}|time: 50", least: 10, most: 36},
		{text: "equations: {x': '-delay(x, 1)'}|initial: {x: 1}|time: 2", final: -0.5},
		{text: "equations: {x': '0.2*delay(x, 30)/(1 + delay(x, 30)^10) - 0.1*x'}|initial: {x: 1.2}|time: 1e4", least: 1000, most: 4000},
		{text: "equations: {x': 0, s': 1}|initial: {x: 0.123}|time: 20.5|events: [{when: s > 1, set: {s: 0, x: x/2}}]", final: 0.123 / (1 << 20)},
		// Each firing doubles the error.
		{text: "equations: {x': 0.7*x, s': 1}|initial: {x: 0.123}|time: 200|events: [{when: s > 1, set: {s: 0, x: 'mod(x, 1)'}}]", least: 12, most: 50},
		{text: "equations: {x': 1}|time: 100.5|events: [{when: x >= 1, set: {x: 0}}]", final: 0.5},
		{text: "equations: {x': 1}|time: 100.5|solver: {dt: 0.25}|events: [{when: x >= 1, set: {x: 0}}]", final: 0.5},
		{text: "equations: {x': y, y': -9.8}|initial: {x: 4.9}|time: 50|events: [{when: x < 0, stop: true}]", final: 0},
		{text: "equations: {x': y, y': -x}|initial: {x: 1}|time: 1e5", final: math.Cos(1e5)},
		{text: "equations: {x': sqrt(1 - x^2)*cos(t)/2}|initial: {x: 0.5}|time: 20*pi", final: 0.5},
		// The first state of these is 0 in theory, which does no harm unless it is unstable.
		{text: "equations: {d': x - sin(t) - d, x': cos(t)}|time: 100", final: 0},
		{text: "equations: {d': y^2/2 - cos(x) + cos(2), x': y, y': -sin(x)}|initial: {x: 2}|time: 100", final: 0},
		{text: "equations: {d': e + x^2 + y^2 - 1, e': -d - e, x': y, y': -x}|initial: {x: 1}|time: 100", final: 0},
		{text: "equations: {d': x^2 + y^2 - 1 - d, x': y, y': -x}|initial: {x: 1}|time: 100|solver: {dt: 0.01}", final: 0},
		{text: "equations: {d': d - d^3 + x^2 + y^2 - 1, x': y, y': -x}|initial: {x: 1}|time: 100", least: -1, most: 30},
		// Beside a fast oscillator, 1 - x falls below rounding late in the run, and should grow back.
		{text: "equations: {x': x*(1 - x)*sin(t/200)^31*1.6, p': 9*q, q': -9*p}|initial: {x: 0.5, p: 1}|time: 400*pi", least: 300, most: 960},
		// Each lap passes close to a saddle, where a shift of phase is no error of the energy.
		{text: "equations: {x': y, y': x - x^3}|initial: {x: 1.4142135}|time: 200", final: 0.000443, tightens: true},
		// Long rests: at a sink, and at a saddle that a difference below rounding should have left.
		{text: "parameters: {W: 'normal(300, 300)/30'}|equations: {v': 'W @ tanh(v - 1) - v + 1'}|initial: {v: normal(300)}|time: 3000", final: 1},
		{text: "parameters: {W: 'normal(300, 300)/30'}|equations: {x': 'x*(1 - x)*(max(g, 0) - 0.03)', g': -g, v': 'W @ tanh(v - 1) - v + 1'}|initial: {x: 0.5, g: 45, v: normal(300)}|time: 3000", least: 1, most: 1400},
		// Long oscillations: beside a difference below rounding that should grow back, with a step whose phase drifts, and with a late kick.
		{text: "equations: {z': 'z*(1 - z)*(g - 0.002)', g': -g, " + circle + "}|initial: {z: 0.5, g: 45, x: 1}|time: 5e4", least: 1, most: 21000},
		{text: "equations: {" + circle + "}|initial: {x: 1}|time: 1e5|solver: {dt: 0.1}", least: 1000, most: 15000},
		{text: "equations: {" + circle + "}|initial: {x: 1}|time: 5e4|events: [{when: t > 4e4, set: {x: -x, y: -y}}]", final: -math.Cos(5e4)},
		// A pendulum, whose phase drifts with its energy: x = 2 asin(k sn(K + t)) with k = sin(1).
		{text: "equations: {x': y, y': -sin(x)}|initial: {x: 2}|time: 1e5", final: -1.6912405667, tightens: true},
		{text: "equations: {x': 1e-9*y, y': -1e9*x}|initial: {x: 1e-12}|time: 50", final: 0},
	} {
		r, err := Solve(t.Context(), system(c.text), &Options{CheckStep: true})
		if r == nil || err != nil && c.most == 0 { // once a run is wrong, the sign of its error decides whether it blows up
			t.Fatalf("%s: %v", c.text, err)
		}
		switch tightened := r.Solver.Rtol == tightRtol; {
		case c.most > 0 && !(c.least < r.ReliableUntil && r.ReliableUntil < c.most):
			t.Errorf("%s: reliable until %v, want %v to %v", c.text, r.ReliableUntil, c.least, c.most)
		case c.most == 0 && (r.ReliableUntil != r.T || r.Warnings != nil || tightened != c.tightens):
			t.Errorf("%s: reliable until %v with %+v, to %.1g; %q", c.text, r.ReliableUntil, r.Solver, r.GlobalError, r.Warnings)
		case c.most == 0:
			near(t, c.text, r.Final[0], c.final, 1e-3)
		}
	}
}

func TestAnObservedRunIsNotRepeatedUnasked(t *testing.T) {
	sys := system("equations: {x': x*(1 - x)*sin(t/11)}|initial: {x: 0.5}|time: 22*pi")
	starts := 0
	r := solve(t, sys, &Options{CheckStep: true, OnStep: func(row *Row) error {
		if row.T == 0 {
			starts++
		}
		return nil
	}})
	if starts != 1 || r.Tighter.Rtol != tightRtol {
		t.Errorf("%d starts, and the advice %+v", starts, r.Tighter)
	}
	path := must(Collect(t.Context(), sys, &Options{CheckStep: true, Every: 1}))
	if near(t, "the collected run", path.States[len(path.States)-1][0], 0.5, 1e-3); len(path.Times) != 71 || path.ReliableUntil != path.T {
		t.Errorf("%d rows, reliable until %v", len(path.Times), path.ReliableUntil)
	}
}

func TestASystemKeepsItsPrograms(t *testing.T) {
	sys := must(system("parameters: {k: 1}|equations: {x': -k*x}|initial: {x: 1}|time: 1").Free("k"))
	first := must(newRun(sys, &Options{}))
	var all sync.WaitGroup
	for k := range 8 {
		all.Go(func() {
			variant := sys.WithInputs(float64(k))
			if must(newRun(variant, &Options{})).program != first.program {
				t.Error("other inputs made another program")
			}
			near(t, "the decay", must(Solve(t.Context(), variant, nil)).Final[0], math.Exp(-float64(k)), 1e-8)
		})
	}
	all.Wait()
}

func TestAFailureThatOnlyErrorsCauseIsNotTakenForTheModels(t *testing.T) {
	// The radius about (1, 2) falls to exp(-a/2), and returns to 0.5. Past 1 it blows up.
	const spiral = "equations: {m: 't/a - 1 + max((x - 1)^2 + (y - 2)^2 - 1, 0)', x': m*(x - 1) - y + 2, y': x - 1 + m*(y - 2)}|initial: {x: 1.5, y: 2}|time: 2*a|"
	r := solve(t, system(spiral+"parameters: {a: 44}"), &Options{CheckStep: true})
	near(t, "the radius", math.Hypot(r.Final[0]-1, r.Final[1]-2), 0.5, 5e-3)
	if r, err := Solve(t.Context(), system(spiral+"parameters: {a: 200}"), &Options{CheckStep: true}); err == nil || !(r.ReliableUntil < r.T) {
		t.Errorf("reliable until %v of %v, with %v", r.ReliableUntil, r.T, err)
	}
	if r, err := Solve(t.Context(), system("equations: {x': x^2}|initial: {x: 1}|time: 3"), &Options{CheckStep: true}); err == nil || !math.IsNaN(r.ReliableUntil) {
		t.Errorf("a true blow-up is reliable until %v, with %v", r.ReliableUntil, err)
	}
}

// Random networks rest, oscillate or are chaotic. At the time that a run vouches for, it must agree with a far tighter one.
func TestRandomRunsAreRightForAsLongAsTheySay(t *testing.T) {
	const network = "parameters: {W: '6*normal(12, 12)/sqrt(12)'}|equations: {v': W @ tanh(v) - v}|initial: {v: normal(12)}|time: 400|seed: %d|solver: %s"
	for seed := range 12 {
		sys := system(fmt.Sprintf(network, seed, []string{"{}", "{rtol: 1e-5}", "{dt: 0.1}", "{method: heun, dt: 0.01}"}[seed%4]))
		r := solve(t, sys, &Options{CheckStep: true})
		if r.ReliableUntil == 0 {
			t.Fatalf("seed %d: never reliable; %q", seed, r.Warnings)
		}
		var size, gap float64
		path := must(Collect(t.Context(), sys.WithSolver(r.Solver), &Options{Every: r.ReliableUntil / 4}))
		truth := must(Collect(t.Context(), sys.WithSolver(model.Solver{Rtol: 1e-14}).During(0, r.ReliableUntil), &Options{Every: r.ReliableUntil / 4}))
		for k, x := range truth.States {
			size, gap = max(size, floats.Norm(x, math.Inf(1))), max(gap, floats.Distance(x, path.States[k], math.Inf(1)))
		}
		if gap > 0.02*size {
			t.Errorf("seed %d: reliable until %v, but off by %.2g of %.2g", seed, r.ReliableUntil, gap, size)
		}
	}
}

// With its default k, x is an angle whose turn is so long that it would hide any error.
func TestTheCheckTakesAnglesFromTheInputsOfTheRun(t *testing.T) {
	sys := must(system("parameters: {k: 1e-4}|equations: {x': 2 + sin(k*x)}|initial: {x: 1}|time: 50|solver: {method: rk4, dt: 0.5}").Free("k"))
	near(t, "by default", solve(t, sys, &Options{CheckStep: true}).ReliableUntil, 50, 0)
	near(t, "by WithInputs", solve(t, sys.WithInputs(3), &Options{CheckStep: true}).ReliableUntil, 0, 0)
	near(t, "by Start", solve(t, sys, &Options{CheckStep: true, From: Start{Inputs: []float64{3}}}).ReliableUntil, 0, 0)
}
