package ode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/model"
)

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
	for _, c := range []struct{ n, k, g float64 }{{5, 1, 1e7}, {200, 1e3, 0}, {40, 50, 1e7}, {1001, 1e6, 0}, {1001, 2e4, 1}} {
		r := solve(t, system(ring+fmt.Sprintf("parameters: {n: %g, k: %g, g: %g}", c.n, c.k, c.g)), nil)
		t.Logf("%v %+v", c, r.Counts)
		near(t, "the slowest mode", r.Final[0], math.Exp(2*c.k*(math.Cos(2*math.Pi/c.n)-1)), 1e-7)
		if tooLarge := c.n > 1000 && c.g > 0; tooLarge != (r.Jacobians == 0) || tooLarge != (r.Warnings != nil) || !tooLarge && r.Steps > 1000 {
			t.Errorf("%v: %+v and %q", c, r.Counts, r.Warnings)
		}
	}
}

func TestALongCableAgreesWithExplicitSteps(t *testing.T) {
	sys := system("equations: {v': '3e3*(roll(v, 1) - 2*v + roll(v, -1)) + v - v^3/3 - w', w': '0.1*(roll(v, 5) - w)'}|" +
		"initial: {v: 'sin(linspace(0, 9, 600))', w: zeros(600)}|time: 2")
	got, want := solve(t, sys, nil), solve(t, sys, with(model.Solver{Method: "dopri5"}))
	if !floats.EqualApprox(got.Final, want.Final, 1e-7) || 2*got.Steps > want.Steps {
		t.Errorf("v[0] is %g after %+v, and %g after %+v", got.Final[0], got.Counts, want.Final[0], want.Counts)
	}
}
