package graph

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// Some returns the largest of flags that are 0 or 1, or 0 if there are none.
func Some(flags ...*expr.Node) *expr.Node {
	if len(flags) == 0 {
		return expr.Number(0)
	}
	return Vector(flags).Reduce("max")
}

// Least returns the smallest element, or +Inf if there is none.
func Least(values ...*expr.Node) *expr.Node {
	if len(values) == 0 {
		return expr.Number(math.Inf(1))
	}
	return Vector(values).Reduce("min")
}

// Select returns the nodes under the roots that pass a test, arguments before users.
func Select(roots []*expr.Node, test func(*expr.Node) bool) []*expr.Node {
	return slices.DeleteFunc(expr.Order(roots...), func(n *expr.Node) bool { return !test(n) })
}

// Slopes is [expr.Tangent], with zeros if a routine among the roots has no derivative.
func Slopes(directions map[*expr.Node]*expr.Node, roots ...*expr.Node) (changes Vector) {
	var err error
	defer func() {
		if err != nil {
			changes = Vector(roots).Zeros()
		}
	}()
	defer expr.Catch(&err)
	return expr.Tangent(directions, roots...)
}
