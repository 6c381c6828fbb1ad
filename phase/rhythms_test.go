package phase_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

func withEvents(t *testing.T, equations, region string, events ...model.EventSpec) *model.System {
	t.Helper()
	return must(model.Spec{Equations: model.Defs(equations), Region: model.Defs(region), Events: events}.Build())(t)
}

func reset(when, set string) model.EventSpec {
	return model.EventSpec{When: model.Of(when), Set: model.Defs(set)}
}

func fromRandom(t *testing.T, sys *model.System, count int) *phase.Basins {
	t.Helper()
	return must(compile(t, sys).Basins(t.Context(), phase.Random{Count: count}))(t)
}

func TestNoRunRestsBeyondAThreshold(t *testing.T) {
	t.Parallel()
	// The rest lies beyond the threshold by less than the width of a trap.
	b := fromRandom(t, withEvents(t, "v' = 1.0005 - v", "v = [0, 3]", reset("v > 1", "v = 0")), 50)
	requireKinds(t, b, phase.LimitCycle)
	near(t, "the period", b.Attractors[0].Period, math.Log(1.0005/0.0005), 1e-6)
	near(t, "the fraction", b.Attractors[0].Fraction, 1, 0)

	b = fromRandom(t, withEvents(t, "x' = x - x^3", "x = [-2, 2]", model.EventSpec{When: model.Of("x > 0.5"), Stop: true}), 50)
	requireKinds(t, b, phase.FixedPoint)
	near(t, "the rest", b.Attractors[0].State[0], -1, 1e-12)
}

func TestAPortraitShowsThresholdAndReset(t *testing.T) {
	t.Parallel()
	p := portrait(t, withEvents(t, "x' = 2 - x - y; y' = -y/5", square, reset("x > 1", "x = -y/2; y = y + 0.3")), 0, 1)
	requireCurve(t, "the threshold", p.Thresholds, func(x, _ float64) float64 { return x - 1 }, 5.9, 6.1)
	requireCurve(t, "the reset", p.Resets, func(x, y float64) float64 { return x + (y-0.3)/2 }, 6.6, 6.8)
	if len(p.Equilibria) != 1 || !p.Equilibria[0].BeyondThreshold {
		t.Errorf("the equilibria are %+v", p.Equilibria)
	}
}

func TestRestsOnJumps(t *testing.T) {
	t.Parallel()
	b := fromRandom(t, system(t, "x' = -sign(x - 0.3*y); y' = 0.5 - y", "", "", square), 20)
	requireKinds(t, b, phase.FixedPoint)
	near(t, "the sliding rest", b.Attractors[0].State[0], 0.15, 1e-6)

	// Dry friction holds a spring wherever its force is less than 0.3.
	b = fromRandom(t, system(t, "x' = y; y' = -x - 0.3*sign(y)", "", "", square), 200)
	requireKinds(t, b, phase.Continuum)
	for _, x := range b.Attractors[0].Equilibrium.Members {
		near(t, "a rest", x[0], 0, 0.3001)
	}
	requireKinds(t, fromRandom(t, system(t, "x' = exp(-x)"), 4))
}

func TestRotationsAreWrappedCycles(t *testing.T) {
	t.Parallel()
	// The theta neuron has the period pi/sqrt(I).
	b := fromRandom(t, system(t, "x' = 1 - cos(x) + (1 + cos(x))*0.16", "", "", "x = [-20, 20]"), 20)
	requireKinds(t, b, phase.LimitCycle)
	near(t, "the period", b.Attractors[0].Period, math.Pi/0.4, 1e-7)
	length := 0.0
	for _, line := range phase.Lines(b.Attractors[0].Orbit, func(x []float64) [2]float64 { return [2]float64{x[0]} }) {
		length += line[len(line)-1][0] - line[0][0]
		if !slices.IsSortedFunc(line, func(a, b [2]float64) int { return int(math.Copysign(1, a[0]-b[0])) }) || line[len(line)-1][0] > -20+2*math.Pi+1e-6 {
			t.Errorf("a piece runs back or leaves the first turn: %v to %v", line[0], line[len(line)-1])
		}
	}
	near(t, "the length", length, 2*math.Pi, 1e-6)
	requireKinds(t, fromRandom(t, system(t, "a' = 1 + 0.1*sin(b - a); b' = 1.7 + 0.1*sin(a - b)"), 10), phase.Torus)
}

func TestAPortraitRepeatsWithAnAngle(t *testing.T) {
	t.Parallel()
	p := portrait(t, system(t, "x' = y; y' = 0.6 - 0.3*y - sin(x)", "", "", "x = [-7, 7]; y = [-3, 4]"), 0, 1)
	if len(p.Equilibria) != 2 || len(p.Cycles) != 1 {
		t.Fatalf("%d equilibria and %d cycles", len(p.Equilibria), len(p.Cycles))
	}
	if copies := p.Copies([]float64{math.Asin(0.6), 0}); len(copies) != 3 {
		t.Errorf("the rest shows at %v", copies)
	}
	requireCurve(t, "the rotation", p.Cycles[0].Lines, func(_, y float64) float64 { return max(math.Abs(y-2)-0.6, 0) }, 14, 15.5)
}

func TestSeparateContinuaAreSeparateAttractors(t *testing.T) {
	t.Parallel()
	b := onGrid(t, system(t, "x' = x - x^3; y' = 0.1*(x - x^3)", "", "", "x = [-1, 3]; y = [-1, 1]"), 20)
	requireKinds(t, b, phase.Continuum, phase.Continuum)
	near(t, "the left share", b.Attractors[0].Fraction, 0.25, 0)
}

func TestADriveGivesTheStroboscopicMap(t *testing.T) {
	t.Parallel()
	// The steady response is (sin 2t - 2 cos 2t)/5.
	sys := must(system(t, "x' = -x + sin(w*t)", "w = 7").During(1, 9).Free("w"))(t)
	a := must(compile(t, sys).With(2).Attractor(t.Context(), []float64{3}))(t)
	near(t, "the period", a.Period, math.Pi, 1e-12)
	near(t, "the state at the start", a.State[0], (math.Sin(2)-2*math.Cos(2))/5, 1e-7)
	near(t, "the multiplier", real(a.Floquet[1]), math.Exp(-math.Pi), 1e-6)

	for want, sys := range map[phase.Locking]*model.System{
		{Responses: 1, Periods: 2}: withEvents(t, "v' = 0.9 - v", "v = [0, 1]", reset("v > 1", "v = 0"), reset("sin(2*pi*t) > 0", "v = v + 0.2")),
		{Responses: 2, Periods: 1}: system(t, "x' = 2.1 + 0.5*sin(2*t - x) + 0.001*sin(t)"),
	} {
		b := fromRandom(t, sys, 30)
		if requireKinds(t, b, phase.LimitCycle); *b.Attractors[0].Locking != want || len(b.Attractors[0].Strobe.Times) != want.Periods || b.Undecided > 0 {
			t.Errorf("the locking is %v, want %v; %g is undecided", *b.Attractors[0].Locking, want, b.Undecided)
		}
	}
	requireKinds(t, fromRandom(t, system(t, "x' = -x*(1 + 2*sin(t))"), 10), phase.FixedPoint)
	if _, err := compile(t, sys).Portrait(t.Context(), compile(t, sys).View(0, 0)); err == nil || !strings.Contains(err.Error(), "Frozen") {
		t.Errorf("the portrait of a driven flow gives %v", err)
	}
}

func TestDelays(t *testing.T) {
	t.Parallel()
	// With a steep switch for tanh, the period tends to 2 log(2 e^tau - 1).
	b := fromRandom(t, system(t, "x' = -x - tanh(2000*delay(x, 1))", "", "", "x = [-2, 2]"), 20)
	requireKinds(t, b, phase.LimitCycle)
	near(t, "the period", b.Attractors[0].Period, 2*math.Log(2*math.E-1), 1e-4)

	// The rest of x' = -x(t - tau) is stable up to tau = pi/2.
	requireKinds(t, fromRandom(t, system(t, "x' = -tanh(delay(x, 1.5))", "", "", "x = [-2, 2]"), 10), phase.FixedPoint)
	flow := compile(t, system(t, "x' = -tanh(delay(x, 1.7))", "", "", "x = [-2, 2]"))
	requireKinds(t, must(flow.Basins(t.Context(), phase.Random{Count: 10}))(t), phase.LimitCycle)
	if _, err := flow.Trajectory(t.Context(), []float64{1}, -1); err == nil || !strings.Contains(err.Error(), "delays") {
		t.Errorf("a backward run gives %v", err)
	}
}

func TestCyclesThatTheSolverFollowsExactly(t *testing.T) {
	t.Parallel()
	for period, sys := range map[float64]*model.System{
		0.5: withEvents(t, "v' = 2", "v = [0, 1]", reset("v > 1", "v = 0")),
		2:   withEvents(t, "x' = y; y' = -1", "x = [0, 2]; y = [-1, 1]", reset("x < 0", "x = 0; y = 0.5 - y/2")),
	} {
		b := fromRandom(t, sys, 40)
		requireKinds(t, b, phase.LimitCycle)
		near(t, "the period", b.Attractors[0].Period, period, 1e-8)
		near(t, "the fraction", b.Attractors[0].Fraction, 1, 0)
	}
}
