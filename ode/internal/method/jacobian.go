package method

import (
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// The most state elements for which a Jacobian is formed, whatever its entries or if few are not 0.
const (
	MaxDense  = 1000
	MaxSparse = 20_000
)

// A solver returns the u for which (shift I - J) u = b.
type solver func(b vector) vector

// linearise factors shift I - J in the fastest way that the field allows. It also estimates the
// spectral radius of J from the products J[i][j] J[j][i], which do not depend on the units of the states.
func (f *Field) linearise(shift, live node) (solve solver, radius node) {
	switch s := f.sparsity(); {
	case s == nil:
		return f.dense(shift, live)
	case s.unrolled:
		return f.unrolled(s, shift)
	default:
		return f.sparse(s, shift, live)
	}
}

// Small reports whether [Field.ImplicitCost] takes next to no time.
func (f *Field) Small() bool {
	return f.x.Size() <= MaxDense && f.work <= maxUnrolledRates
}

// ImplicitCost returns roughly how many steps of an explicit method an implicit one costs, or
// +Inf if the Jacobian is too large to form.
func (f *Field) ImplicitCost(explicit *Method) float64 {
	n, rates := float64(f.x.Size()), f.work
	step := float64(explicit.Stages) * (rates + 8*n)
	switch s := f.sparsity(); {
	case s == nil && n > MaxDense:
		return math.Inf(1)
	case s == nil:
		return 1 + (n*rates+denseWork(n))/step
	case s.unrolled:
		return 1 + min(n/8, 3)
	default:
		return 2 + (float64(s.colours)*rates+sparseWorkEach*float64(s.lu.operations))/step
	}
}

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
		return graph.Map(f.x, func(x node) node {
			start := end
			end += x.Shape.Size()
			return expr.Reshape(expr.Slice(flat, 0, start, end), x.Shape)
		})
	}
}
