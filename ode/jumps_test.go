package ode

import (
	"math"
	"testing"

	"github.com/dynsim/dynsim/internal/fixture/cases"
)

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

func TestManyElementsSlideInFewSteps(t *testing.T) {
	r := solve(t, system("equations: {x': 0.3 - sign(x)}|initial: {x: 'linspace(1, 2, 20)'}|time: 20"), nil)
	if near(t, "x", r.Final[19], 0, 1e-5); r.Steps > 15000 {
		t.Errorf("%+v", r.Counts)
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

// The ramp falls from 1 to 0 while 1 - x goes from 2e-9 to 1e-9, where x has few digits left to move by.
func TestASteepRampDoesNotHoldTheStepsUp(t *testing.T) {
	r := solve(t, system("equations: {q': 'clip((1 - x)/1e-9 - 1, 0, 1)', x': 1 - x}|time: 30|solver: {method: dopri5}"), nil)
	if near(t, "q", r.Final[0], math.Log(1e9)+1-2*math.Ln2, 1e-3); r.Steps > 10000 {
		t.Errorf("took %+v", r.Counts)
	}
	r = solve(t, system("equations: {q': 'clip((x - y)/1e-6, 0, 1)', x': 1e-7, y': 0}|initial: {x: 1 - 1e-7, y: 1}|time: 3"), nil)
	if near(t, "q of a difference", r.Final[0], 0.2, 1e-6); r.Steps > 10000 {
		t.Errorf("took %+v", r.Counts)
	}
}
