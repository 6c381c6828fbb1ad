package ode

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestRolledStatesKeepTheirOwnScales(t *testing.T) {
	equations, initial := "", ""
	for i := range 30 {
		equations += fmt.Sprintf("x%d': (t - 20)*x%[1]d, u%[1]d': v%[1]d, v%[1]d': -%d*u%[1]d, ", i, 1+99*(i/29))
		initial += fmt.Sprintf("x%d: 1, u%[1]d: 1e-%d, ", i, 15*(i/29))
	}
	r := solve(t, system("equations: {"+equations+"}|initial: {"+initial+"}|time: 40"), nil)
	near(t, "a state that grew back", r.Final[0], 1, 1e-5)
	near(t, "a small, fast state", r.Final[88]*1e15, math.Cos(400), 1e-5)
}

func TestScalarEquationsRunAsTheirArrayForm(t *testing.T) {
	const n = 40
	var equations, initial, events []string
	for i := range n {
		equations = append(equations, fmt.Sprintf("x%d': 'y%[1]d - %d*x%[1]d + pulse(%[1]d/40, 0.3)', y%[1]d: tanh(x%[3]d)", i, 1+i, (i+n-1)%n))
		initial = append(initial, fmt.Sprintf("x%d: %[1]d/40", i))
		events = append(events, fmt.Sprintf("{when: x%d < 0.1, set: {x%[1]d: 0.15}}", i))
	}
	join := func(items []string) string { return strings.Join(items, ", ") }
	scalars := system("equations: {" + join(equations) + "}|initial: {" + join(initial) + "}|events: [" + join(events) + "]|time: 1")
	arrays := system("parameters: {i: 'linspace(0, 39, 40)'}|equations: {x': 'y - (1 + i)*x + pulse(i/40, 0.3)', y: 'tanh(x[mod(i - 1, 40)])'}" +
		"|initial: {x: i/40}|events: [{when: x < 0.1, set: {x: 0.15}}]|time: 1")
	if rolled, _ := scalars.Rolled(); len(rolled.States) != 1 {
		t.Fatalf("the rolled system has %d states", len(rolled.States))
	}
	for _, method := range []string{"dopri5", "rodas5p"} {
		options := &Options{}
		options.Solver.Method = method
		got, want := solve(t, scalars, options), solve(t, arrays, options)
		if !floats.EqualApprox(got.Final, want.Final, 1e-7) {
			t.Errorf("%s: got %v, want %v", method, got.Final, want.Final)
		}
		near(t, "the last output", got.Outputs[n-1].Data[0], want.Outputs[0].Data[n-1], 1e-7)
	}
}

func TestRolledDelaysAgreeWithClosedForms(t *testing.T) {
	const n = 30
	var equations, initial, history string
	lagOf := func(i int) float64 { return []float64{1, 0.013}[i%2] }
	sizeOf := func(i int) float64 { return math.Pow(10, -float64(i%4)) }
	for i := range n {
		equations += fmt.Sprintf("x%d': '-%g*delay(x%[1]d, %[3]g)', ", i, 1+float64(i)/n, lagOf(i))
		initial += fmt.Sprintf("x%d: %g, ", i, sizeOf(i))
		if i%3 == 0 {
			history += fmt.Sprintf("x%d: 0, ", i)
		}
	}
	sys := system("equations: {" + equations + "}|initial: {" + initial + "}|history: {" + history + "}|time: 2")
	if rolled, _ := sys.Rolled(); len(rolled.Delays) != 2 {
		t.Fatalf("the rolled system has %d delays", len(rolled.Delays))
	}
	for _, options := range []*Options{nil, RK4(0.005)} {
		for i, x := range solve(t, sys, options).Final {
			end := 2.0
			if i%3 == 0 { // it stands still for one lag
				end -= lagOf(i)
			}
			near(t, sys.Label(i), x/sizeOf(i), stepsSolution(1+float64(i)/n, lagOf(i), end), 1e-7)
		}
	}
}
