package method

import (
	"math"
	"sync"

	"github.com/dynsim/dynsim/expr"
)

// NewField does not analyse the Jacobian yet. Goroutines may share the result.
func NewField(t node, x, rates vector) *Field {
	f := &Field{t: t, x: x, rates: rates, work: expr.Work(rates...)}
	f.sparsity, f.sums = sync.OnceValue(f.findSparsity), f.weightedSums()
	return f
}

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
