package network

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// A scalar is one element of a graph: factor*of + offset, or a constant if of is nil.
type scalar struct {
	of             *quantity
	factor, offset interval.Interval
}

func constant(x interval.Interval) scalar { return scalar{offset: x} }

func whole(q *quantity) scalar { return scalar{of: q, factor: interval.Point(1)} }

// A quantity is an element of a variable, a weighted sum of quantities, or a nonlinear function of scalars.
type quantity struct {
	column int // of a variable's element, and of a unit once it is given one; otherwise -1
	terms  []term
	call   call

	// argument is the one quantity that this is a function of. For a variable's element, and for a sum of
	// unrelated quantities, it is the quantity itself.
	argument  *quantity
	nonlinear bool // in the variables
	unit      bool // it is an activation as a whole, and is not to be multiplied out
	pool      bool // it is a long sum of units that other long sums use, as an overlap with a stored pattern is
}

type term struct {
	of     *quantity
	weight interval.Interval
}

type call struct {
	f    *expr.Function
	args [3]scalar
}

func (x scalar) times(c interval.Interval) scalar {
	if c.Is(0) {
		return scalar{}
	}
	return scalar{x.of, interval.Mul(x.factor, c), interval.Mul(x.offset, c)}
}

func (x scalar) over(c interval.Interval) scalar {
	return scalar{x.of, interval.Div(x.factor, c), interval.Div(x.offset, c)}
}

// sum adds scalars.
func sum(parts ...scalar) scalar {
	var offset interval.Interval
	terms := make([]term, 0, len(parts))
	for _, x := range parts {
		offset = interval.Add(offset, x.offset)
		if x.of != nil {
			terms = append(terms, term{x.of, x.factor})
		}
	}
	switch len(terms) {
	case 0:
		return constant(offset)
	case 1:
		return scalar{terms[0].of, terms[0].weight, offset}
	}
	q := &quantity{column: -1, terms: terms, argument: terms[0].of.argument}
	for _, t := range terms {
		q.nonlinear = q.nonlinear || t.of.nonlinear
		if t.of.argument != q.argument {
			q.argument = q
		}
	}
	q.markPools()
	if q.argument.column < 0 {
		q.keepWhole() // no leak term can be part of it, as one is of -v + tanh(v)
	}
	return scalar{q, interval.Point(1), offset}
}

// keepWhole makes a unit of a nonlinear sum with one argument, such as |u + 1| - |u - 1|. Its terms, taken apart,
// would hide that it is monotone or bounded.
func (q *quantity) keepWhole() {
	q.unit = q.unit || q.nonlinear && q.argument != q && !q.argument.nonlinear
}

// markPools finds the pools among the terms of a sum. Their weights are multiplied out by one matrix product, which
// is many times faster than term by term.
func (q *quantity) markPools() {
	const manyTerms, manyUnits = 8, 64
	for _, t := range q.terms {
		if p := t.of; len(q.terms) >= manyTerms && len(p.terms) >= manyUnits && !p.isLeaf() {
			p.pool = !slices.ContainsFunc(p.terms, func(t term) bool { return !t.of.unit })
		}
	}
}

// expand multiplies out the sums in q, and visits each unit, pool and element of a variable with its weight.
// Sums may share terms, so it passes weights down in topological order, as reverse-mode differentiation does.
func (q *quantity) expand(visit func(leaf *quantity, weight interval.Interval)) {
	weights := map[*quantity]interval.Interval{}
	var sums []*quantity
	var order func(*quantity)
	order = func(q *quantity) {
		if _, seen := weights[q]; !seen && !q.isLeaf() {
			weights[q] = interval.Point(0)
			for _, t := range q.terms {
				order(t.of)
			}
			sums = append(sums, q)
		}
	}
	add := func(q *quantity, weight interval.Interval) {
		if q.isLeaf() {
			visit(q, weight)
		} else {
			weights[q] = interval.Add(weights[q], weight)
		}
	}
	order(q)
	add(q, interval.Point(1))
	for _, q := range slices.Backward(sums) {
		weight := weights[q]
		for _, t := range q.terms {
			add(t.of, interval.Mul(weight, t.weight))
		}
	}
}

func (q *quantity) isLeaf() bool { return q.unit || q.pool || q.column >= 0 }
