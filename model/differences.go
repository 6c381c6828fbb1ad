package model

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
)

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
