package model

import (
	"github.com/dynsim/dynsim/expr"
)

// Func writes the rate of the state x at time t into dxdt. It may be called from
// several goroutines at once, and must neither change nor keep x.
type Func func(dxdt []float64, t float64, x []float64)

// FromFunc returns the system x' = f(t, x), whose one state is the vector "x". It is a short form
// of [FuncSpec], and panics if initial is empty or not finite.
func FromFunc(f Func, initial []float64) *System {
	run := func(out []float64, args [][]float64) { f(out, args[0][0], args[1]) }
	return must(FuncSpec{Initial: initial}.build(run))
}

// FuncSpec describes the system x' = f(t, x, p) of a plain Go function, whose one state is the
// vector "x". Its derivatives come from finite differences, and nothing is proven about it.
type FuncSpec struct {
	// Rate is like a [Func]. p holds the values of the Parameters, flat and in order.
	Rate    func(dxdt []float64, t float64, x, p []float64)
	Initial []float64
	// Parameters are named values, such as Defs("a: 0.7; b: 0.8"), which [System.With] changes and sweeps and diagrams vary.
	Parameters []Def
	// Autonomous says that Rate does not use t, as equilibria, portraits and diagrams need. It is then always given 0.
	Autonomous bool
	// Region is the range of every element that analyses search, or nil.
	Region *Range
	// Time is the end of a run, or 0 for none.
	Time float64
}

// Build checks the description, and returns its system.
func (f FuncSpec) Build() (*System, error) {
	if f.Rate == nil {
		return nil, expr.Errorf(expr.Pos{}, "FuncSpec.Rate is nil; set it to the function that computes the rates")
	}
	return f.build(func(out []float64, args [][]float64) {
		var parameters []float64
		if len(args) > 2 {
			parameters = args[2]
		}
		f.Rate(out, args[0][0], args[1], parameters)
	})
}

func (f FuncSpec) build(run func(out []float64, args [][]float64)) (*System, error) {
	if len(f.Initial) == 0 {
		return nil, expr.Errorf(expr.Pos{}, "FuncSpec.Initial is empty; give the start of each element of the state")
	}
	spec := Spec{
		Parameters: f.Parameters, Equations: Defs("dx/dt: 0"), Initial: []Def{Define("x", f.Initial)},
		rate: &goRate{differenced(run, nil), f.Autonomous},
	}
	if f.Region != nil {
		spec.Region = []Def{Define("x", []float64{f.Region.Min, f.Region.Max})}
	}
	if f.Time != 0 {
		spec.Time = Of(f.Time)
	}
	return spec.Build()
}
