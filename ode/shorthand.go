package ode

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

type (
	node   = *expr.Node
	vector = graph.Vector
)

const epsilon = 0x1p-52

var (
	num                  = expr.Number
	add, sub, mul, div   = expr.Add, expr.Sub, expr.Mul, expr.Div
	abs, sqrt, square    = graph.Abs, graph.Sqrt, graph.Square
	less, atMost, choose = expr.Less, expr.AtMost, expr.If
	and, or, not         = expr.And, expr.Or, expr.Not
	zero, one, infinity  = num(0), num(1), num(math.Inf(1))
)

func clip(x node, low, high float64) node { return expr.Min(expr.Max(x, num(low)), num(high)) }

// positive returns x where that is above 0, and otherwise +Inf, also for NaN.
func positive(x node) node { return choose(less(zero, x), x, infinity) }

// differs is false for NaN, as of the floor of one.
func differs(a, b node) node { return less(zero, abs(sub(a, b))) }

// some returns the largest of flags that are 0 or 1, or 0 if there are none.
func some(flags ...node) node {
	if len(flags) == 0 {
		return zero
	}
	return vector(flags).Reduce("max")
}

// least returns the smallest element, or +Inf if there is none.
func least(values ...node) node {
	if len(values) == 0 {
		return infinity
	}
	return vector(values).Reduce("min")
}

// either returns a where the condition holds, and otherwise b.
func either(condition node, a, b vector) vector {
	return a.Zip(func(a, b node) node { return choose(condition, a, b) }, b)
}

// nodesOf returns the nodes under the roots that pass a test, arguments before users.
func nodesOf(roots []node, test func(node) bool) []node {
	return slices.DeleteFunc(expr.Order(roots...), func(n node) bool { return !test(n) })
}

// slopes is [expr.Tangent], with zeros if a routine among the roots has no derivative.
func slopes(directions map[node]node, roots ...node) (changes []node) {
	var err error
	defer func() {
		if err != nil {
			changes = vector(roots).Zeros()
		}
	}()
	defer expr.Catch(&err)
	return expr.Tangent(directions, roots...)
}
