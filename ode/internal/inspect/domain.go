package inspect

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// A root such as sqrt(c) ends the domain of a system where its argument is 0. A true run may reach
// that boundary and stay, as a tank drains, or touch it and return, as noise that vanishes there
// does. A step overshoots it in either case, and would find NaN.

// Radicand returns what must not turn negative for a node to be a number, if the node is a root or
// a power that may not be whole. Otherwise it returns nil.
func Radicand(n *expr.Node) *expr.Node {
	switch {
	case n.Is("sqrt"):
		return n.Args[0]
	case n.Is("pow") && !isFractional(n.Args[1]).Equals(0):
		return choose(isFractional(n.Args[1]), n.Args[0], one)
	}
	return nil
}

func isFractional(power node) node { return less(expr.Max(zero, expr.Apply("floor", power)), power) }

// Roots returns the roots that the graphs take of functions of the state x which may turn negative.
// One in a branch of an "if" is the model's own to guard.
func Roots(graphs []*expr.Node, x graph.Vector) (roots []*expr.Node) {
	order, onState := expr.Order(graphs...), expr.Dependents(graphs, x...)
	needed := map[node]bool{}
	for _, n := range graphs {
		needed[n] = true
	}
	for _, n := range slices.Backward(order) {
		if !needed[n] || !onState[n] {
			continue
		}
		for i, arg := range n.Args {
			needed[arg] = needed[arg] || i == 0 || !n.Is("if")
		}
		if Radicand(n) != nil && onState[n.Args[0]] && !neverNegative(n.Args[0]) && !graph.Calls(n) {
			roots = append(roots, n)
		}
	}
	return roots
}

// neverNegative sees that of sums of squares and the like.
func neverNegative(n node) bool {
	switch value, isConst := n.Value(); {
	case isConst:
		return slices.Min(value.Data) >= 0
	case n.Is("square") || n.Is("abs") || n.Is("exp") || n.Is("sqrt") || n.Op == expr.OpDot && n.Args[0] == n.Args[1]:
		return true
	case n.Is("max"):
		return slices.ContainsFunc(n.Args, neverNegative)
	case n.Is("add") || n.Is("mul") || n.Is("div") || n.Op == expr.OpReduce || n.Op == expr.OpView:
		return !slices.ContainsFunc(n.Args, func(arg node) bool { return !neverNegative(arg) })
	}
	return false
}

// Extended returns the graphs with all roots of the same arguments as some given ones taken as 0
// where those are negative.
func Extended(graphs, roots []*expr.Node) []*expr.Node {
	if len(roots) == 0 {
		return graphs
	}
	bases := lists.Map(roots, func(root node) node { return root.Args[0] })
	merged := expr.Substitute(nil, slices.Concat(bases, graphs)...) // so that equal nodes are one
	bases, graphs = merged[:len(bases)], merged[len(bases):]
	return expr.Rewrite(graphs, func(old, n node) node {
		if Radicand(n) == nil || !slices.Contains(bases, old.Args[0]) {
			return n
		}
		return WithRadicand(n, expr.Max(n.Args[0], zero))
	})
}

// WithRadicand returns a root of another argument. A whole power keeps its own.
func WithRadicand(root, base *expr.Node) *expr.Node {
	if root.Is("pow") {
		return expr.Apply("pow", choose(isFractional(root.Args[1]), base, root.Args[0]), root.Args[1])
	}
	return root.With(base)
}

// Magnitude returns what a node would be if none of its terms cancelled, and so what its rounding error is a share of.
func Magnitude(n *expr.Node) *expr.Node {
	switch {
	case n.Is("add") || n.Is("sub"):
		return add(abs(n.Args[0]), abs(n.Args[1]))
	case n.Is("mul"):
		return mul(Magnitude(n.Args[0]), Magnitude(n.Args[1]))
	case n.Is("div"):
		return div(Magnitude(n.Args[0]), abs(n.Args[1]))
	}
	return abs(n)
}
