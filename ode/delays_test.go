package ode

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/model"
)

// stepsSolution solves x' = -a x(t - lag) with x = 1 up to 0, by the method of steps.
func stepsSolution(a, lag, t float64) (x float64) {
	for k := 0.0; (k-1)*lag <= t && k < 60; k++ {
		x += math.Pow(-a*(t-(k-1)*lag), k) / math.Gamma(k+1)
	}
	return x
}

func TestDelaysAgreeWithClosedForms(t *testing.T) {
	pantograph := 0.0
	for k := 0.0; k < 30; k++ {
		pantograph += math.Pow(-4, k) * math.Pow(2, -k*(k-1)/2) / math.Gamma(k+1)
	}
	for text, want := range map[string]float64{
		"{x': '-delay(x, 1)'}|initial: {x: 1}|time: 10":                                                               stepsSolution(1, 1, 10),
		"{x': '-delay(x, 0.013)'}|initial: {x: 1}|time: 2":                                                            stepsSolution(1, 0.013, 2),
		"{x': '-delay(x, 1e-9)'}|initial: {x: 1}|time: 2":                                                             stepsSolution(1, 1e-9, 2),
		"{x': '-delay(x, [0, 0.7])'}|initial: {x: [1, 1]}|time: 2":                                                    math.Exp(-2),
		"{x': '-delay(x, [0.7, 0])'}|initial: {x: [1, 1]}|time: [5, 9]":                                               stepsSolution(1, 0.7, 4),
		"{x': '-delay(x, pi/2)'}|history: {x: sin(t)}|time: 30":                                                       math.Sin(30),
		"{x': '-delay(x, 1)'}|history: {x: 0}|initial: {x: 1}|time: 5":                                                stepsSolution(1, 1, 4),
		"{x': 'delay(y, 2)', y': 0}|history: {y: 'pulse(-1.2, 0.001)'}|time: 5":                                       0.001,
		"{x': 'x*(delay(s, 1) - s)', s': t}|initial: {x: 1}|history: {s: t^2/2}|time: 2":                              math.Exp(-1),
		"{x': '-delay(x, t/2)'}|initial: {x: 1}|time: 4":                                                              pantograph,
		"{x': 'delay(s, 2 + sin(t))', s': 1}|history: {s: t}|time: 9":                                                 40.5 - 18 + math.Cos(9) - 1,
		"{x': 'delay(s, 1 + s/2)', s': 1}|time: 9":                                                                    49. / 4,
		"{x': 'delay(s > 1 and s < 1.001, 3)', s': 1}|time: 9|solver: {method: auto}":                                 0.001,
		"{x': 'sum(delay(pulse([1, 2], 0.01)*s, [3, 0.5]))', s': 0}|initial: {s: 2}|time: 9":                          0.04,
		"{x': 'sum(delay(mean(u^2), [1, 2]))', u': 1}|history: {u: 't + zeros(2)'}|time: 4":                           (27+1)/3. + (8+8)/3.,
		"{x': 'delay(v, 0.3)', v': 1}|events: [{when: v > 1, set: {v: 0}}]|time: 7.8":                                 3.625,
		"{x': 0, v': 1}|events: [{when: v > 1, set: {v: 0}}, {when: 'delay(v, 2.3) < 0.5', set: {x: x + t}}]|time: 5": 3.3 + 4.3,
		"{x': 0, v': 1}|events: [{when: 'delay(v, 2.3) > 0.5', set: {x: t}}]|time: 5":                                 2.8,
	} {
		for solver, within := range map[model.Solver]float64{{}: 2e-8, {Method: "dop853"}: 2e-8, {Method: "rodas5p"}: 2e-8, {Dt: 0.03}: 2e-7} {
			if solver.Dt > 0 && strings.Contains(text, "auto") {
				continue
			}
			r, err := Solve(t.Context(), system("equations: "+text), with(solver))
			if near(t, fmt.Sprint(text, solver), r.Final[0], want, within); err != nil || r.Steps > 2000 {
				t.Errorf("%s by %v: %v after %+v", text, solver, err, r.Counts)
			}
		}
	}
}

func TestMethodsKeepTheirOrderWithDelays(t *testing.T) {
	for _, lag := range []string{"0.7313", "0.0011", "'[0.7313, 1.2171]'", "1 + 0.3*sin(t)", "1 + x^2/3"} {
		sys := system("equations: {x': 'pulse(0.37, 1) - x/2 - mean(tanh(3*delay(x, lag)))', lag: " + lag + "}|initial: {x: 1}|time: 5")
		exact := solve(t, sys, with(model.Solver{Rtol: 1e-13})).Final[0]
		for method, order := range map[string]float64{"euler": 1, "heun": 2, "rk4": 4} {
			miss := func(dt float64) float64 { return math.Abs(solve(t, sys, stepsOf(method, dt)).Final[0] - exact) }
			got := math.Log2(miss(1./32)/miss(1./512)) / 4
			if t.Logf("%s with the lag %s has order %.2f", method, lag, got); got < 0.75*order {
				t.Errorf("want order %g", order)
			}
		}
	}
}

func TestABriefInputIsNotLostOnTheWayThroughADelay(t *testing.T) {
	for _, lag := range []string{"25", "25 + 0*a + 1e-9*sin(t)"} {
		for input, area := range map[string]float64{"pulse(30, 0.001)": 0.001, "exp(-((t - 30)*1e3)^2)": 0.001 * math.SqrtPi} {
			sys := system(fmt.Sprintf("equations: {b': 'delay(a, %s)', a': '300*(%s - a)'}|time: 70", lag, input))
			near(t, input, solve(t, sys, nil).Final[0], area, 1e-6*area)
		}
	}
}

func TestALagOutOfReachIsAnError(t *testing.T) {
	for lag, says := range map[string]string{"3 - t": "negative", "x - 4": "negative", "0.1 + relu(t - 30)*9": "past what is kept"} {
		for _, dt := range []float64{0, 0.01} {
			_, err := Solve(t.Context(), system("equations: {x': '1 + delay(x, "+lag+")/1e3'}|time: 50"), with(model.Solver{Dt: dt}))
			if err == nil || !strings.Contains(err.Error(), says) || !strings.Contains(err.Error(), "model.yaml:1:") {
				t.Errorf("%s: got %v", lag, err)
			}
		}
	}
	sys := system("equations: {x': 'delay(s, if(t > 30, 20, 0.1))', s': 1}|history: {s: t}|time: 40|solver: {dt: 0.01}")
	near(t, "a lag with a limit", solve(t, sys, nil).Final[0], 800-3-200, 1e-9)
}

func TestEachRunOfAnEnsembleHasItsOwnLag(t *testing.T) {
	sys := must(system("parameters: {lag: 1}|equations: {x': '-delay(x, lag)/2'}|initial: {x: 1}|time: 8").Free("lag"))
	lag := func(run int) float64 { return float64(run*run) / 100 }
	for _, solver := range []model.Solver{{}, {Dt: 0.004}} {
		e := must(NewEnsemble(sys, &Settings{Solver: solver}, 100))
		b := Batch{Count: 21, Workers: 1, Inputs: func(run int, values []float64) { values[0] = lag(run) }}
		all := outcomes(t, e, b)
		for run, o := range all {
			near(t, fmt.Sprint(solver, run), o.Final[0], stepsSolution(0.5, lag(run), 8), 1e-8)
		}
		b.First, b.Count = 3, 2
		near(t, "a run among others", outcomes(t, e, b)[1].Final[0], all[4].Final[0], 0)
	}
}

// Küchler and Mensch (1992) give the variance of x' = -x(t - lag) + noise as (1 + sin lag)/(2 cos lag).
func TestNoiseWithADelay(t *testing.T) {
	sys := system("equations: {x': '-delay(x, 0.805)'}|initial: {x: zeros(3000)}|noise: {x: 1}|time: 20|solver: {dt: 0.01}")
	x := solve(t, sys, nil).Final
	near(t, "the variance", floats.Dot(x, x)/3000, (1+math.Sin(0.805))/(2*math.Cos(0.805)), 0.08)
}

func TestThePastIsKeptForOneLagAndCanBeRead(t *testing.T) {
	for _, dt := range []float64{0, 0.01} {
		in := must(NewIntegrator(system("equations: {x': '-delay(x, pi/2)'}|history: {x: sin(t)}"), &Settings{Solver: model.Solver{Dt: dt}}, 1))
		in.Reset(0, Start{})
		near(t, "the history", in.Past(nil, 0, -1)[0], math.Sin(-1), 0)
		must(0, in.Advance(t.Context(), 200))
		in.TransformPast(0, func(x []float64) { x[0] *= 3 })
		must(0, in.Advance(t.Context(), 201))
		for _, at := range []float64{199.5, 200.31, 201} {
			near(t, "the past", in.Past(nil, 0, at)[0], 3*math.Sin(at), 1e-5)
		}
		if rows := in.driver.Read(nil, 0, in.program.Past.Head)[0]; rows > 512 {
			t.Errorf("%g of %d steps are kept", rows, in.Counts(0).Steps)
		}
	}
}

func TestRowsAndMeasuresSeeDelays(t *testing.T) {
	sys := system("equations: {x': -z, z: 'delay(x, pi/2)'}|history: {x: sin(t)}|time: 10*pi")
	for _, dt := range []float64{0, 0.01} {
		o := &Options{Every: 0.137, Settings: Settings{Solver: model.Solver{Dt: dt}, Measures: []Measure{{Mean, must(sys.Expression("z^2")), 0}}}}
		path := collect(t, sys, o)
		near(t, "the mean", path.Measures[0], 0.5, 1e-6)
		for i, at := range path.Times {
			near(t, "z", path.Outputs[i][0], -math.Cos(at), 1e-7)
		}
	}
}

// An event that does nothing keeps a run from taking strides, and so from reading ahead.
func TestStridesReadThePastAsSingleStepsDo(t *testing.T) {
	const network = "parameters: {W: 'normal(9, 9)*(uniform(9, 9) > 0.2)', D: '%s'}|equations: {v': '%s - v'}|initial: {v: normal(9)}|time: 12"
	for _, lags := range []string{"0.5 + uniform(9, 9)", "(1 - eye(9))*uniform(9, 9)^2"} {
		for _, input := range []string{"sum(W*delay(tanh(v)[None, :], D), axis=1)", "sum(W*sin(delay(v[None, :], D) - v[:, None]), axis=1)", "amax(W*delay(relu(v)[None, :], D), axis=1)/4"} {
			for _, method := range []string{"euler", "midpoint", "rk4"} {
				text, o := fmt.Sprintf(network, lags, input), stepsOf(method, 0.02)
				want := solve(t, system(text+"|events: [{when: t > 99}]"), o).Final
				o.Every = 0.06
				if got := collect(t, system(text), o).Final; !floats.EqualApprox(got, want, 1e-10) {
					t.Errorf("%s by %s: got %v, want %v", text, method, got, want)
				}
			}
		}
	}
}

// Each neuron fires once, at 1 - its start, and each q integrates what has arrived.
func TestASpikeCostsStepsOnlyForItsOwnConnections(t *testing.T) {
	sys := system("parameters: {D: '1 + uniform(15, 15)', start: uniform(15)}|initial: {q: zeros(15), v: start, r: zeros(15)}|time: 4|" +
		"equations: {q': 'sum(delay(r[None, :], D), axis=1)', v': 1 - r, r': 0, exact: 'sum(3 + start[None, :] - D, axis=1)'}|" +
		"events: [{when: v > 1, set: {v: 0, r: 1}}]")
	for _, dt := range []float64{0, 0.1} {
		r := solve(t, sys, with(model.Solver{Dt: dt}))
		if !floats.EqualApprox(r.Final[:15], r.Outputs[0].Data, 1e-11) || r.Steps > 2*15*15 {
			t.Errorf("got %v after %d steps, want %v", r.Final[:15], r.Steps, r.Outputs[0].Data)
		}
	}
}

func TestVeryManyDelaysGetAnEvenStepThatKeepsSixDigits(t *testing.T) {
	const lags = "parameters: {D: 'linspace(1, 2, 600)'}|equations: "
	kinked := -1.0
	for _, lag := range floats.Span(make([]float64, 600), 1, 2) {
		kinked += (2 - lag) * (2 - lag) / 2 / 600
	}
	for text, want := range map[string]float64{
		"{x': '-mean(delay(x, D))'}|initial: {x: 1}|time: 2": kinked,
		// This wave gets faster long after the start.
		"{x': '2*t*cos(t^2) - mean(delay(x, D) - sin((t - D)^2))/2'}|history: {x: sin(t^2)}|time: 6": math.Sin(36),
	} {
		r := solve(t, system(lags+text), nil)
		if near(t, text, r.Final[0], want, 1e-6); r.Solver.Method != "rk4" {
			t.Errorf("%s: %+v", text, r.Solver)
		}
	}
	for _, unsuited := range []string{
		"{x': '1e6*(cos(t) - x) - mean(delay(x, D))'}|time: 3",
		"{x': '-mean(delay(x, D))'}|history: {x: 0}|initial: {x: 1}|time: 3",
	} {
		if solver := solverForDelays(t.Context(), system(lags+unsuited), &Options{}); solver != (model.Solver{}) {
			t.Errorf("%s gets %+v", unsuited, solver)
		}
	}
}

func TestARootOfADelayedValueThatDrainsToZero(t *testing.T) {
	for rate, want := range map[string]float64{"-sqrt(c)": 1.7, "-20*c": 0.8, "'if(t < 1, -1, 0)'": 0.7 + 2./3} {
		for solver, within := range map[model.Solver]float64{{}: 1e-5, {Dt: 0.013}: 1e-3} {
			sys := system("equations: {y': 'sqrt(delay(c, 0.7))', c': " + rate + "}|initial: {c: 1}|time: 9")
			near(t, fmt.Sprint(rate, solver), solve(t, sys, with(solver)).Final[0], want, within)
		}
	}
	leaves := system("equations: {y': 'sqrt(delay(c, 0.7))', c': -1}|initial: {c: 1}|time: 9")
	if r, err := Solve(t.Context(), leaves, nil); err == nil || math.Abs(r.T-1.7) > 1e-6 {
		t.Errorf("a run that leaves the domain ends at %v with %v", r.T, err)
	}
}

func TestEachRunWithVeryManyDelaysGetsItsOwnStep(t *testing.T) {
	sys := must(system("parameters: {D: 'linspace(1, 2, 600)', w: 1}|history: {x: sin(w*t)}|time: 4|" +
		"equations: {x': 'w*cos(w*t) - mean(delay(x, D) - sin(w*(t - D)))/2'}").Free("w"))
	const transient = 1.2345
	x, speeds := sys.States[0].Var, []float64{2, 3, 9, 20}
	ensemble := must(NewEnsemble(sys, &Settings{Measures: []Measure{{Mean, x, transient}, {Max, x, transient}}}, len(speeds)))
	for _, o := range outcomes(t, ensemble, Batch{Count: len(speeds), Inputs: func(run int, w []float64) { w[0] = speeds[run] }}) {
		w := speeds[o.Run]
		near(t, "the end", o.Final[0], math.Sin(4*w), 1e-6)
		near(t, "the mean", o.Measures[0], (math.Cos(w*transient)-math.Cos(4*w))/w/(4-transient), 1e-6)
		near(t, "the maximum", o.Measures[1], 1, 1e-6)
		if o.Evaluations != 4*o.Steps {
			t.Errorf("w = %g: %+v are not the counts of RK4", w, o.Counts)
		}
	}
}
