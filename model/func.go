package model

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"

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

// A goFunction fills out from the time and further flat arguments.
type goFunction = func(out []float64, args [][]float64)

// differenced returns the routine for the derivative of f by the arguments at the given positions in
// turn. Each adds a last axis to the result. The routine's own derivatives are differences too.
func differenced(f goFunction, by []int) *expr.Routine {
	r := &expr.Routine{Name: "a Go function", Run: f}
	for _, argument := range by {
		r.Name, r.Run = "the derivative of a Go function", centralDifferences(r.Run, argument, len(by))
	}
	var next sync.Map // one routine for each argument, so that equal calls merge
	slopes := func(call *expr.Node, i int) *expr.Node {
		routine, _ := next.LoadOrStore(i, differenced(f, append(slices.Clip(by), i)))
		return expr.Call(routine.(*expr.Routine), expr.Shape{call.Shape.Size(), call.Args[i].Shape.Size()}, call.Args...)
	}
	r.Tangent = func(call *expr.Node, i int, d *expr.Node) *expr.Node {
		return expr.Reshape(expr.MatMul(slopes(call, i), expr.Flatten(d)), call.Shape)
	}
	r.Adjoint = func(call *expr.Node, i int, g *expr.Node) *expr.Node {
		return expr.Reshape(expr.MatMul(expr.Flatten(g), slopes(call, i)), call.Args[i].Shape)
	}
	return r
}

// centralDifferences differentiates f by one argument, as a step towards a derivative of the given order.
// It works in scaled variables, because fd.Jacobian has one step for all.
func centralDifferences(f goFunction, argument, order int) goFunction {
	// This step balances truncation against rounding, which each order amplifies once more.
	settings := &fd.JacobianSettings{Formula: fd.Central, Step: math.Pow(0x1p-52, 1/float64(order+2))}
	return func(out []float64, args [][]float64) {
		at, moved := args[argument], slices.Clone(args)
		moved[argument] = make([]float64, len(at))
		fd.Jacobian(mat.NewDense(len(out)/len(at), len(at), out), func(y, offsets []float64) {
			for i, offset := range offsets {
				moved[argument][i] = at[i] + offset*scaleOf(at[i], argument, order)
			}
			f(y, moved)
		}, make([]float64, len(at)), settings)
		for i := range out {
			out[i] /= scaleOf(at[i%len(at)], argument, order)
		}
	}
}

// scaleOf guesses the distance over which a function changes markedly with an element of an argument.
func scaleOf(x float64, argument, order int) float64 {
	const (
		smallest  = 1e-3 // for a state near 0, which may be in small units
		timeShare = 1e-5 // a late time is no slower, but its steps must stay above rounding
	)
	switch {
	case argument == 0:
		return 1 + timeShare*math.Abs(x)
	case order > 1: // rounding would swamp shorter steps
		return max(math.Abs(x), 1)
	}
	return max(math.Abs(x), smallest)
}
