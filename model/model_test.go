package model_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ExampleSpec_Build() {
	system, err := model.Spec{
		Parameters: []model.Def{model.Define("W", [][]float64{{0, 2}, {2, 0}})},
		Equations:  model.Defs("y: tanh(v); dv/dt: -v + W @ y"),
		Initial:    model.Defs("v: [1, 0]"),
		Time:       model.Of(10),
	}.Build()
	if err != nil {
		panic(err)
	}
	rate := system.Eval(0, system.Initial(), system.Rates()...)[0]
	fmt.Printf("%s' = %.4f\n", system.Label(1), rate.Data[1])
	// Output: v[1]' = 1.5232
}

var network = model.Spec{
	Parameters: model.Defs("b: 2*a; a: 1; n: 3; I: normal(n)"),
	Equations:  model.Defs("v': -b*v + I; du/dt: w; w: f(sum(v)); f(x): a*x"),
	Initial:    model.Defs("u: w + t; v: a*ones(n)"),
	Time:       model.Of("[5, 6]"),
}

func TestChangesReachWhatDependsOnThem(t *testing.T) {
	system := must(network.Build())
	for want, changed := range map[string]*model.System{
		"[1 1 1 8]":  system,
		"[2 2 2 17]": must(system.With(model.Define("a", 2))),
		"[1 1 7]":    must(system.With(model.Define("n", 2))),
		"[4 4 4 17]": must(system.With(model.Define("v", 4))),
		"[3 3 3 32]": must(must(system.Free("a")).With(model.Define("a", 3))),
	} {
		if got := fmt.Sprint(changed.Initial()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	free := must(system.Free("a", "u"))
	b := expr.Eval(map[*expr.Node][]float64{free.Inputs[0].Var: {7}}, must(free.Expression("f(b)")))
	if b[0].Data[0] != 98 || free.Inputs[1].Default[0] != 8 {
		t.Errorf("f(b) = %v, want 98; u starts at %v, want 8", b, free.Inputs[1].Default)
	}
	if _, err := system.Free("n"); err == nil || !strings.Contains(err.Error(), "sets a shape") {
		t.Errorf("freeing a size: %v", err)
	}
}

func TestRandomValuesDependOnSeedAndNameOnly(t *testing.T) {
	longer, reseeded := network, network
	longer.Parameters = append(model.Defs("J: normal(n)"), network.Parameters...)
	reseeded.Seed++
	values := func(spec model.Spec, name string) []float64 { return must(spec.Build()).Lookup(name).Data }
	want := values(network, "I")
	if !slices.Equal(values(longer, "I"), want) || slices.Equal(values(longer, "J"), want) || slices.Equal(values(reseeded, "I"), want) {
		t.Error("the numbers of I must change with the seed, and with nothing else")
	}
}

func TestFaults(t *testing.T) {
	for want, spec := range map[string]model.Spec{
		"no state":               {Equations: model.Defs("y: 1")},
		"defined twice":          {Equations: model.Defs("v': 1; dv/dt: 2")},
		"left side":              {Equations: model.Defs("C*dv/dt: 1")},
		"such as zeros(2)":       {Equations: model.Defs("v': [1, 2]")},
		`did you mean "volt"?`:   {Equations: model.Defs("volt': 1"), Initial: model.Defs("vlt: 1")},
		"initial value of v is":  {Equations: model.Defs("v': 1"), Initial: model.Defs("v: 0/0")},
		"depends on a state":     {Equations: model.Defs("v': a"), Parameters: model.Defs("a: v")},
		"a -> b -> a":            {Equations: model.Defs("v': a"), Parameters: model.Defs("a: b; b: a")},
		"a lower and a higher":   {Equations: model.Defs("v': 1"), Region: model.Defs("v: [1, 0]")},
		"energy must be one":     {Equations: model.Defs("v': 1"), Energy: model.Of("[v, v]")},
		"end after the start":    {Equations: model.Defs("v': 1"), Time: model.Of(-1)},
		"a state or t can cross": {Equations: model.Defs("v': 1"), Events: []model.EventSpec{{When: model.Of("v - 1")}}},
	} {
		if _, err := spec.Build(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestJacobianOfEquationsAndOfAFunction(t *testing.T) {
	equations := must(model.Spec{Equations: model.Defs("x': y; y': -sin(x)*y"), Initial: model.Defs("x: 1; y: 1000")}.Build())
	function := model.FromFunc(func(dxdt []float64, _ float64, x []float64) { dxdt[0], dxdt[1] = x[1], -math.Sin(x[0])*x[1] }, []float64{1, 1000})
	for _, system := range []*model.System{equations, function} {
		got := system.Eval(0, system.Initial(), must(system.Jacobian()))[0].Data
		if want := []float64{0, 1, -1000 * math.Cos(1), -math.Sin(1)}; !floats.EqualApprox(got, want, 1e-9) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
