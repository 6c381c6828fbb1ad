// Package inspect finds what the equations of a system contain that error control alone would
// miss: jumps, switches in time, bumps, hidden NaN and states that grow back from nearly nothing.
// Its functions take graphs and return graphs, and know nothing of methods or runs.
package inspect

import (
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

type (
	node   = *expr.Node
	vector = graph.Vector
)

var (
	add, sub, mul, div   = expr.Add, expr.Sub, expr.Mul, expr.Div
	less, atMost, choose = expr.Less, expr.AtMost, expr.If
	num, abs, or         = expr.Number, graph.Abs, expr.Or
	zero, one, infinity  = num(0), num(1), num(math.Inf(1))
)

// IsJump reports whether a node is not continuous. A kink is one whose slope is not.
func IsJump(n *expr.Node) bool { return n.IsComparison() || n.Is("floor") }

// IsRough reports whether a node is a jump or a kink. Unlike [expr.Node.IsRough], it leaves out random draws.
func IsRough(n *expr.Node) bool { return IsJump(n) || n.Has(expr.Kink) }

func isEquality(n node) bool { return n.Is("eq") || n.Is("ne") }

func isWave(n node) bool { return n.Func != nil && n.Func.Period != 0 }

// Jumps returns the jumps under the roots that depend on one of the variables.
func Jumps(roots, variables []*expr.Node) []*expr.Node {
	moving := expr.Dependents(roots, variables...)
	return graph.Select(roots, func(n node) bool { return moving[n] && IsJump(n) })
}
