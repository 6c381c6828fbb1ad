package ode

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

func checkEvents(t *testing.T, what string, got []Event, within float64, want ...float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s: got %d events, want %d: %.6v", what, len(got), len(want), got[:min(len(got), 8)])
		return
	}
	for i, e := range got {
		near(t, what, e.T, want[i], within)
	}
}

func TestTwoCrossingsInOneStep(t *testing.T) {
	for solver, within := range map[model.Solver]float64{{}: 1e-7, {Method: "dop853"}: 1e-6, {Method: "rodas5p"}: 1e-7, {Dt: 0.15}: 2e-3} {
		events := collect(t, fault("two-crossings"), with(solver)).Events
		checkEvents(t, fmt.Sprint(solver), events, within, 0.9552549596, 1.0461209560)
	}
}

func TestNoBriefPassageIsMissed(t *testing.T) {
	waves := must(system("parameters: {w: 1, n: 1, level: 0}|equations: {x': w*y, y': -w*x}|initial: {y: 1}|time: 20|"+
		"events: [{when: sin(n*x)*cos(y) > level}]").Free("w", "n", "level"))
	// This is (t - a)(t - a - width)(t - b)(t - b - width), which is integrated exactly and in huge steps.
	dips := must(system("parameters: {a: 1, b: 2, width: 0.1}|time: 20|events: [{when: x < 0}]|initial: {x: a*(a + width)*b*(b + width)}|"+
		"equations: {x': (2*t - 2*a - width)*(t - b)*(t - b - width) + (2*t - 2*b - width)*(t - a)*(t - a - width)}").Free("a", "b", "width"))
	firings := func(sys *model.System, inputs ...float64) int {
		return solve(t, sys, &Options{From: Start{Inputs: inputs}}).Firings[0]
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		w, n, level, want := 1+4*random.Float64(), 3+6*random.Float64(), 0.5+0.1*random.Float64(), 0
		for k, held := 0.0, false; k <= 40_000; k++ {
			x, y := math.Sincos(w * k / 2000)
			holds := math.Sin(n*x)*math.Cos(y) > level
			if holds && !held {
				want++
			}
			held = holds
		}
		if got := firings(waves, w, n, level); got < want { // the samples may miss the briefest
			t.Errorf("w = %g, n = %g, level = %g: %d firings, want %d", w, n, level, got, want)
		}
		a, width := 1+8*random.Float64(), math.Pow(10, -2*random.Float64())
		b := a + 2 + 7*random.Float64()
		if got := firings(dips, a, b, width); got != 2 {
			t.Errorf("dips of width %g at %g and %g: %d firings", width, a, b, got)
		}
	}
}

func TestEventTimes(t *testing.T) {
	const phase = "equations: {x': 1}|time: 20|events: "
	rise := math.Asin(0.9999)
	for text, want := range map[string][]float64{
		// The solution (t + 6)(t + 2)(t - 2) is integrated exactly, in huge steps.
		"equations: {x': 3*t^2 + 12*t - 4}|initial: {x: -120}|time: [-8, 4]|events: [{when: x > 0}, {when: x < 0}]": {-6, -2, 2},

		phase + "[{when: sin(x) > 0.9999}]":                                  {rise, rise + 2*math.Pi, rise + 4*math.Pi},
		phase + "[{when: 'mod(x, 7) < 1e-6'}]":                               {7, 14},
		phase + "[{when: x > 5 and x < 5.000001}]":                           {5},
		phase + "[{when: abs(x - 5) < 1e-6}]":                                {5 - 1e-6},
		phase + "[{when: exp(-1e6*(x - 5)^2) > exp(-1)}]":                    {4.999},
		phase + "[{when: t >= 5}, {when: t > 0}, {when: t >= 20}]":           {0, 5, 20},
		phase + "[{when: 'mod(t, 6) < 1 and x > 6.5'}]":                      {6.5, 12, 18},
		phase + "[{when: x > 8, set: {x: -5}}, {when: x < -1, set: {x: 0}}]": {8, 8, 16, 16},
		phase + "[{when: x > 8, stop: true}, {when: x > 9}]":                 {8},
	} {
		for _, solver := range []model.Solver{{}, {Method: "dop853"}, {Dt: 3}} {
			checkEvents(t, fmt.Sprint(text, solver), collect(t, system(text), with(solver)).Events, 1e-9, want...)
		}
	}
}

// The upstroke of an exponential neuron passes its last millivolts faster than t can count.
func TestASpikeMayOutrunTheClock(t *testing.T) {
	rate := func(v float64) float64 { return (2*math.Exp((v+50)/2) - v - 40) / 10 }
	period := quad.Fixed(func(v float64) float64 { return 1 / rate(v) }, -70, 30, 400, nil, 0)
	sys := system("equations: {v': (2*exp((v + 50)/2) - v - 40)/10}|initial: {v: -70}|events: [{when: v > 30, set: {v: -70}}]|time: 50")
	checkEvents(t, "spikes", collect(t, sys, nil).Events, 1e-6, period, 2*period, 3*period)
}

func TestAResetThatFailsToRearmIsReported(t *testing.T) {
	r := solve(t, system("equations: {x': -1}|initial: {x: 1}|events: [{when: x <= 0, set: {x: -0.1}}]|time: 5"), nil)
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "reset at t = 1,") {
		t.Errorf("got %q", r.Warnings)
	}
}

func TestResetsReadTheValuesFromBefore(t *testing.T) {
	sys := system("equations: {x': 1, y': 0}|initial: {y: -4}|time: 9|events: [{when: x > 1, set: {x: y, y: x}, stop: true}]")
	path := collect(t, sys, nil)
	around := slices.Concat(path.States[len(path.States)-2:]...)
	for i, want := range []float64{1, -4, -4, 1} {
		near(t, "the rows around the reset", around[i], want, 1e-12)
	}
	if near(t, "the end", path.T, 1, 1e-12); !path.Stopped {
		t.Error("the run is not marked as stopped")
	}
	if times := collect(t, sys, &Options{Every: 0.4}).Times; len(times) != 4 || times[3] != path.T {
		t.Errorf("rows at %v", times)
	}
}

func TestEventsOfOneInstantAddUp(t *testing.T) {
	r := solve(t, system("equations: {x': 1, y': 1, s': 0}|time: 1.5|events: [{when: x > 1, set: {s: s + 1}}, {when: y > 1, set: {s: 3*s}}]"), nil)
	near(t, "s", r.Final[2], 3, 0)
}

func TestEachFiringOfAnInstantCounts(t *testing.T) {
	const volley = "equations: {s': 0, v': 1}|initial: {s: 2, v: %s}|time: 1.5|events: [{when: v > 1, set: %s}]"
	for set, want := range map[string]float64{
		"{v: 0, s: s + 0.1}":                            2.3,
		"{v: 0, s: 0}":                                  0,
		"{v: 0, s: 0.9*s}":                              2 * 0.9 * 0.9 * 0.9,
		"{v: 0, s: s + sum(v)}":                         2 + 3 + 2 + 1,
		"{v: 0, s: s + sum(v >= 1)}":                    5,
		"{s: s + 1}}, {when: v > 1, set: {v: 0}":        5,
		"{v: 0, s: s + 1}}, {when: t > 1.2, stop: true": 5,
	} {
		for _, start := range []string{"[0, 0, 0]", "[0, 1e-11, 2e-11]"} {
			sys := system(fmt.Sprintf(volley, start, set))
			for _, dt := range []float64{0, 0.3} {
				near(t, set+start, solve(t, sys, with(model.Solver{Dt: dt})).Final[0], want, 1e-9)
			}
		}
	}
	inOrder := system(fmt.Sprintf(volley, "[0, 0, 0]", "{s: s + 1}}, {when: amax(v) > 1, set: {s: 3*s}, stop: true"))
	near(t, "a later event", solve(t, inOrder, nil).Final[0], 15, 0)
}

func TestAPopulationFiresByElement(t *testing.T) {
	sys := system("parameters: {I: 'linspace(1.1, 3, 37)'}|equations: {v': I - v, total': 0}|initial: {v: zeros(37)}|time: 10|" +
		"events: [{name: spike, when: v > 1, set: {v: 0, total: total + sum(v > 1)}}]")
	for _, dt := range []float64{0, 0.01} {
		path, spikes, all := collect(t, sys, with(model.Solver{Dt: dt})), make([]float64, 37), 0.0
		period := func(i int) float64 { return -math.Log(1 - 1/(1.1+1.9*float64(i)/36)) }
		for _, e := range path.Events {
			spikes[e.Element]++
			near(t, "a spike", e.T, spikes[e.Element]*period(e.Element), 1e-7)
		}
		for i := range spikes {
			near(t, "the count", spikes[i], math.Floor(10/period(i)), 0)
			all += spikes[i]
		}
		near(t, "the total", path.Final[37], all, 0)
	}
}

func TestNoisyNeuronsFireAtTheRateOfTheirDrift(t *testing.T) {
	r := solve(t, system("equations: {v': 1}|initial: {v: zeros(50)}|noise: {v: 0.3}|time: 40|solver: {dt: 0.01}|events: [{when: v > 1, set: {v: v - 1}}]"), nil)
	near(t, "spikes", float64(r.Firings[0]), 50*39.5, 4*0.3*math.Sqrt(40*50))
}

func TestBouncesPileUpAboveTheFloor(t *testing.T) {
	fall := math.Sqrt(2 / 9.81)
	for _, c := range []struct{ height, keep float64 }{{1, 0.8}, {1, 0.99}, {1, 0.1}, {1, 0.001}, {0, 0.8}} {
		sys := system(fmt.Sprintf("equations: {h': u, u': -9.81}|initial: {h: %g}|time: 100|events: [{name: bounce, when: h < 0, set: {u: -%g*u}}]", c.height, c.keep))
		for _, solver := range []model.Solver{{}, {Method: "dop853"}, {Dt: 0.01}} {
			r, err := Solve(t.Context(), sys, with(solver))
			if failure, ok := errors.AsType[*Failure](err); !ok || failure.Cause != PileUp || !strings.Contains(err.Error(), "bounce") {
				t.Errorf("%v %v: got %v and %v", c, solver, err, r.Final)
				continue
			}
			near(t, "the time", r.T, c.height*fall*(1+c.keep)/(1-c.keep), 1e-5)
			near(t, "the height", r.Final[0], 0, 1e-12)
		}
	}
}

func TestAConditionThatHoldsAtTheStartDrawsAWarning(t *testing.T) {
	r := solve(t, system("equations: {v': 1}|initial: {v: 2}|time: 1|events: [{name: spike, when: v > 1, set: {v: 0}}]"), nil)
	if r.Firings[0] != 0 || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "spike") {
		t.Errorf("got %v and %q", r.Firings, r.Warnings)
	}
}

func TestAResetThatKnowsWhoFiredIsAppliedWhole(t *testing.T) {
	sys := system("equations: {v': 1, u': 0}|initial: {v: [0, 0.5, 0.5], u: zeros(3)}|time: 0.7|events: [{when: v > 1, set: {v: 0}}]")
	e := &sys.Events[0]
	e.Fired = expr.Var("fired", e.When.Shape)
	e.Set = append(e.Set, model.Reset{State: 1, Value: expr.Add(sys.States[1].Var, expr.Sum(e.Fired))})
	if u := solve(t, sys, nil).Final[3:]; !slices.Equal(u, []float64{2, 2, 2}) {
		t.Errorf("got %v", u)
	}
}

// Each flight is a parabola, so error control alone would let the steps grow for ever.
func TestBouncesKeepTheirTimesInAVeryLongRun(t *testing.T) {
	sys := system("equations: {x': y, y': -1, c': 1}|initial: {x: 0.5}|time: 1e15|" +
		"events: [{when: x < 0, set: {x: 0, y: (1 - y)/2}}, {when: c > 100, stop: true}]")
	for _, method := range []string{"dopri5", "dop853"} {
		r := solve(t, sys, with(model.Solver{Method: method}))
		near(t, method+" height", r.Final[0], 0.5, 1e-7)
		near(t, method+" speed", r.Final[1], 0, 1e-7)
	}
}
