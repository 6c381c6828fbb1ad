package model_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

func ExampleSystem_Frozen() {
	driven := must(model.Spec{Parameters: model.Defs("a: 1"), Equations: model.Defs("x': a*cos(t) - x")}.Build())
	backward := must(driven.Frozen(0).Reversed().With(model.Define("a", 3)))
	fmt.Println(backward.Autonomous(), backward.Eval(9, []float64{1}, backward.Rates()...)[0].Data)
	// Output: true [-2]
}

func ExampleSystem_WithoutNoise() {
	noisy := must(model.Spec{Parameters: model.Defs("s: 1"), Equations: model.Defs("x': -x"), Noise: model.Defs("x: s")}.Build())
	quiet := must(noisy.WithoutNoise().With(model.Define("s", 2)))
	fmt.Println(noisy.Noisy(), quiet.Noisy())
	// Output: true false
}

func ExampleSystem_Angles() {
	pendulum := must(model.Spec{Equations: model.Defs("th': w; w': cos(3*t) - sin(th) - w")}.Build())
	fmt.Printf("%.4f %.4f\n", pendulum.Angles(), pendulum.DrivePeriod())
	// Output: [6.2832 0.0000] 2.0944
}

func TestAnglesAndDrivePeriods(t *testing.T) {
	const turn = 2 * math.Pi
	for _, c := range []struct {
		equations, initial string
		angles             []float64
		period             float64
	}{
		{"a': 1 + sin(b - a); b': 2 + sin(2*(a - b))", "", []float64{turn, turn}, 0},
		{"x': 1 - cos(2*pi*x/3)^2 + sin(t) + sin(1.5*t)", "", []float64{3}, 2 * turn},
		{"x': sin(x) - x/10 + sin(t) + sin(sqrt(2)*t)", "", nil, 0},
		{"x': sin(x^2) + t*sin(t)", "", nil, 0},
		{"x': 1 + mod(x, 0.7) + (mod(t - 1, 2.5) < 1)", "", []float64{0.7}, 2.5},
		{"x': -x + sequence([1, 2, 3], 2, gap=1)", "", nil, 9},
		{"x': sin(x) + (x > 100) + sin(t)*pulse(5, 1)", "", nil, 0},
		{"q': x; x': sin(t)^2", "", nil, turn},
		{"x': [x[1], -sin(x[0]) - x[1]]", "x: [0, 0]", []float64{turn, 0}, 0},
		{"x': sum(sin(x - x[:, None]), axis=1)", "x: zeros(300)", slices.Repeat([]float64{turn}, 300), 0},
	} {
		sys := must(model.Spec{Equations: model.Defs(c.equations), Initial: model.Defs(c.initial)}.Build())
		if got := sys.Angles(); !floats.EqualApprox(got, c.angles, 1e-14) {
			t.Errorf("%s: the angles are %v, want %v", c.equations, got, c.angles)
		}
		if got := sys.DrivePeriod(); math.Abs(got-c.period) > 1e-13 {
			t.Errorf("%s: the period is %v, want %v", c.equations, got, c.period)
		}
	}
}

// The tangent system must give the derivative of the flow, which differences of neighbouring runs show too.
func TestTangentsPassThroughResetsAndJumps(t *testing.T) {
	event := func(when, set string) model.EventSpec {
		return model.EventSpec{When: model.Of(when), Set: model.Defs(set)}
	}
	for name, spec := range map[string]model.Spec{
		"adaptation": {Equations: model.Defs("v': p + 1 - v - a + sin(t)/4; a': -a/5"), Events: []model.EventSpec{event("v > p", "v: a*t/20; a: a + p/3")}},
		"relay":      {Equations: model.Defs("x': -x - p*sign(y); y': -y + sign(z) + sign(y)/5; z': -z + sign(x)"), Initial: model.Defs("x: 0.3; y: 0.5; z: -0.2")},
		"staircase":  {Equations: model.Defs("x': y; y': -p*floor(3*x)/3"), Initial: model.Defs("x: 0.9")},
		"refractory": {Equations: model.Defs("v': if(t > last + p/2, 2 - v, 0); last': 0"), Initial: model.Defs("last: -1"), Events: []model.EventSpec{event("v > 1", "v: 0; last: t")}},
		"cascade": {Equations: model.Defs("u': 1.5*p - u; v': 0.9 - v"), Initial: model.Defs("v: 0.8"),
			Events: []model.EventSpec{event("u > 1", "u: 0; v: v + 0.5"), event("v > 1", "v: v/4")}},
		"population": {Equations: model.Defs("v': p*[1.3, 1.7, 2] - v - s; s': -s"), Initial: model.Defs("v: [0, 0.2, 0.5]"), Events: []model.EventSpec{event("v > 1", "v: 0; s: s + 0.1")}},
		"synchrony":  {Equations: model.Defs("v': 1.5*p - v; s': -s"), Initial: model.Defs("v: [0.1, 0.1]"), Events: []model.EventSpec{event("v > 1", "v: 0; s: s + 0.1")}},
		"floor":      {Equations: model.Defs("w': p*sin(t) - w/2; x': w"), Events: []model.EventSpec{event("2*w + 0.2 < 0", "w: -0.1")}},
		"ceiling":    {Equations: model.Defs("w': p*sin(t) - w/2; x': w"), Events: []model.EventSpec{event("w > 0.5", "w: 0.5")}},
		"twins":      {Equations: model.Defs("v': p - v/4 + step(v - 1)"), Initial: model.Defs("v: [0.1, 0.1]")},
	} {
		spec.Parameters, spec.Time, spec.Solver = model.Defs("p: 1"), model.Of(5), model.Solver{Rtol: 1e-11, Atol: 1e-13}
		sys := must(must(spec.Build()).Free("p"))
		n, tangent := sys.Size(), sys.Tangent(sys.Size(), 0)
		start := tangent.Initial()
		for i := range n {
			start[n+i*(n+1)+i] = 1
		}
		got := must(ode.Solve(t.Context(), tangent, &ode.Options{From: ode.Start{State: start}})).Final[n:]
		for j := range n + 1 {
			const step = 1e-5
			final := func(offset float64) []float64 {
				from := append(sys.Initial(), 1)
				from[j] += offset
				return must(ode.Solve(t.Context(), sys, &ode.Options{From: ode.Start{State: from[:n], Inputs: from[n:]}})).Final
			}
			above, below := final(step), final(-step)
			for i := range n {
				if want := (above[i] - below[i]) / (2 * step); !(math.Abs(got[i*(n+1)+j]-want) < 1e-4*max(1, math.Abs(want))) {
					t.Errorf("%s: the derivative of element %d by %d is %v, want %v", name, i, j, got[i*(n+1)+j], want)
				}
			}
		}
	}
}

func TestChangedInputsShareTheirPrograms(t *testing.T) {
	sys := must(must(model.Spec{Parameters: model.Defs("a: 1; b: 2"), Equations: model.Defs("x': a*b - x")}.Build()).Free("a"))
	builds := 0
	for _, variant := range []*model.System{sys, must(sys.With(model.Define("a", 4))), sys.WithInputs(5).During(0, 1), sys.Reversed()} {
		must(model.Cached(variant, "key", func() (int, error) { builds++; return builds, nil }))
	}
	if builds != 2 {
		t.Errorf("%d builds, want one for the system and one for its reverse", builds)
	}
	changed := must(sys.WithInputs(5).With(model.Define("b", 3)))
	if rate := changed.Eval(0, []float64{0}, changed.Rates()...)[0].Data[0]; rate != 15 {
		t.Errorf("the rate is %v, want 15", rate)
	}
}

func TestASystemDoesNotFollowTheCallersSlices(t *testing.T) {
	inputs := []float64{1, 2}
	spec := model.Spec{Parameters: []model.Def{model.Define("I", inputs), model.Define("k", 1)}, Equations: model.Defs("x': k*sum(I)")}
	sys := must(spec.Build())
	inputs[0], spec.Equations[0].Value = 100, model.Of(0)
	for _, s := range []*model.System{sys, must(sys.Free("k"))} {
		if rate := s.Eval(0, []float64{0}, s.Rates()...)[0].Data[0]; rate != 3 {
			t.Errorf("the rate is %v, want 3", rate)
		}
	}
}

func TestUndefinedNamesTheOperation(t *testing.T) {
	sys := must(model.Spec{Equations: model.Defs("f(u): if(u > 5, log(-u), u/abs(u)); x': 2*f(x - 1) + x"), Initial: model.Defs("x: [3, 1]")}.Build())
	if got := sys.Undefined(0, sys.Initial()); !strings.HasPrefix(got, "0/0 at f(u)") {
		t.Errorf("got %q", got)
	}
}

func TestADeclaredAngleIsSeenWithinOneTurn(t *testing.T) {
	// One turn of x' = 1 + x from 0 to 1 takes log 2.
	sys := must(model.Spec{Equations: model.Defs("x': 1 + x"), Angles: model.Defs("x: 1"), Time: model.Of("3*log(2) + log(1.5)")}.Build())
	if got := must(ode.Solve(t.Context(), sys, nil)).Final[0]; math.Abs(got-3.5) > 1e-6 {
		t.Errorf("x ends at %v, want 3.5", got)
	}
}
