package method

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// dense leaves the factorisation to gonum, one lane at a time.
func (f *Field) dense(shift, live node) (solve solver, radius node) {
	n := f.x.Size()
	jacobian := f.jacobianTimes(expr.Eye(n))
	products := graph.Abs(mul(jacobian, expr.Transpose(jacobian)))
	radius = graph.Sqrt(expr.ReduceAll("max", expr.Reduce("add", products, 1)))
	return f.solverIn(denseSolve, live, expr.Call(denseFactor, expr.Shape{n + 1, n}, live, shift, jacobian)), radius
}

// denseWork counts a step's linear algebra in operations of vector code, four of which take as
// long as a multiply-add in gonum.
func denseWork(n float64) float64 { return 4 * (n*n*n/3 + 8*n*n) }

// denseFactor gives the LU factors of shift I - jacobian, and then a row of pivots.
var denseFactor = &expr.Routine{Name: "LU", Run: func(out []float64, args [][]float64) {
	live, shift, jacobian := args[0][0], args[1][0], args[2]
	if live == 0 {
		return
	}
	n := len(out) - len(jacobian)
	floats.ScaleTo(out[:n*n], -1, jacobian)
	for i := range n {
		out[i*n+i] += shift
	}
	pivots := make([]int, n)
	lapack64.Getrf(blas64.General{Rows: n, Cols: n, Stride: n, Data: out[:n*n]}, pivots)
	for i, pivot := range pivots {
		out[n*n+i] = float64(pivot)
	}
}}

// denseSolve substitutes along rows, which is several times faster than Getrs on one column.
var denseSolve = &expr.Routine{Name: "LU solve", Run: func(x []float64, args [][]float64) {
	live, lu, n := args[0][0], args[1], len(x)
	if live == 0 {
		return
	}
	copy(x, args[2])
	for i, pivot := range lu[n*n:] {
		x[i], x[int(pivot)] = x[int(pivot)], x[i]
		x[i] -= floats.Dot(lu[i*n:i*n+i], x[:i])
	}
	for i := n - 1; i >= 0; i-- {
		x[i] = (x[i] - floats.Dot(lu[i*n+i+1:(i+1)*n], x[i+1:])) / lu[i*n+i]
	}
}}

// A solver returns the u for which (shift I - J) u = b.
type solver func(b vector) vector

// jacobianTimes returns the product of J and a matrix.
func (f *Field) jacobianTimes(columns node) node {
	var sys model.System
	for i, x := range f.x {
		sys.States = append(sys.States, model.State{Var: x, Rate: f.rates[i]})
	}
	return finiteOrZero(sys.JacobianTimes(columns))
}

// finiteOrZero keeps an infinite slope, as of a root at 0, from spoiling every step. The
// error estimate still judges the result.
func finiteOrZero(x node) node { return expr.If(expr.Less(graph.Abs(x), num(math.Inf(1))), x, zero) }

// solverIn returns the solver that calls a routine on live, the factors and the flat b.
func (f *Field) solverIn(routine *expr.Routine, live, factors node) solver {
	return func(b vector) vector {
		flat, end := expr.Call(routine, expr.Shape{f.x.Size()}, live, factors, expr.Flatten(b...)), 0
		return lists.Map(f.x, func(x node) node {
			start := end
			end += x.Shape.Size()
			return expr.Reshape(expr.Slice(flat, 0, start, end), x.Shape)
		})
	}
}
