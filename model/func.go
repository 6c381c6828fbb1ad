package model

import (
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
)

// Func writes the rate of the state x at time t into dxdt. It may be called from
// several goroutines at once, and must neither change nor keep x.
type Func func(dxdt []float64, t float64, x []float64)

// FromFunc returns the system x' = f(t, x), whose one state is the vector "x".
// Its derivatives come from finite differences, and nothing is proven about it.
// It panics if initial is empty.
func FromFunc(f Func, initial []float64) *System {
	shape := expr.Shape{len(initial)}
	t, x := expr.Var("t", nil), expr.Var("x", shape)
	start := expr.Const(expr.Array{Shape: shape, Data: append([]float64(nil), initial...)})
	slopes := f.slopes()
	rate := expr.Call(&expr.Routine{
		Name: "a Go function",
		Run:  func(out []float64, args [][]float64) { f(out, args[0][0], args[1]) },
		Tangent: func(call *expr.Node, i int, d *expr.Node) *expr.Node {
			byArgument := expr.Call(slopes[i], expr.Shape{shape[0], d.Shape.Size()}, call.Args...)
			return expr.MatMul(byArgument, expr.Flatten(d))
		},
	}, shape, t, x)
	return &System{Time: t, Run: expr.Var("run", nil), States: []State{{Name: "x", Var: x, Rate: rate, Initial: start}}, cache: &cache{}}
}

// slopes returns the routines for the derivatives of f by t and by x.
func (f Func) slopes() [2]*expr.Routine {
	const name = "the derivative of a Go function"
	return [2]*expr.Routine{
		{Name: name, Run: func(out []float64, args [][]float64) {
			differentiate(out, func(y, t []float64) { f(y, t[0], args[1]) }, args[0], func(t float64) float64 { return 1 + 1e-5*max(t, -t) })
		}},
		{Name: name, Run: func(out []float64, args [][]float64) {
			differentiate(out, func(y, x []float64) { f(y, args[0][0], x) }, args[1], func(x float64) float64 { return max(x, -x, 1e-3) })
		}},
	}
}

// differentiate takes central differences in scaled variables, because
// fd.Jacobian has one step for all.
func differentiate(out []float64, f func(y, x []float64), at []float64, scale func(float64) float64) {
	jacobian, moved := mat.NewDense(len(out)/len(at), len(at), out), make([]float64, len(at))
	fd.Jacobian(jacobian, func(y, offsets []float64) {
		for i, offset := range offsets {
			moved[i] = at[i] + offset*scale(at[i])
		}
		f(y, moved)
	}, make([]float64, len(at)), &fd.JacobianSettings{Formula: fd.Central})
	for i := range out {
		out[i] /= scale(at[i%len(at)])
	}
}
