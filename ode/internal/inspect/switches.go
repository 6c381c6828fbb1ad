package inspect

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// A switch is a jump that depends on time alone. Steps land on the times where one changes,
// and read all of them at the frozen start of the segment between two such times: else the
// last stage of a step would see the next segment, and the order would drop to 1.

// ofTimeAlone returns the nodes under the roots that depend on t and on no state.
func ofTimeAlone(roots []node, t node, x vector) []node {
	onTime, onState := expr.Dependents(roots, t), expr.Dependents(roots, x...)
	return graph.Select(roots, func(n node) bool { return onTime[n] && !onState[n] })
}

// Freeze returns the roots with their switches read at the time frozen, and the switches as they were.
func Freeze(roots []*expr.Node, t *expr.Node, x graph.Vector, frozen *expr.Node) (frozenRoots, switches []*expr.Node) {
	kinks := map[node]bool{}
	for _, n := range ofTimeAlone(roots, t, x) {
		kinks[n] = n.Has(expr.Kink) && n.Op == expr.OpApply
	}
	if len(kinks) == 0 {
		return roots, nil
	}
	roots = expr.Rewrite(roots, func(old, n node) node {
		if kinks[old] {
			return asChoice(n)
		}
		if (n.Is("sqrt") || n.Is("pow")) && kinks[old.Args[0]] && !old.Args[0].Is("min") {
			// At the end of a segment the frozen branch may be negative by a rounding error.
			return n.With(slices.Concat([]node{expr.Max(old.Args[0], n.Args[0])}, n.Args[1:])...)
		}
		return n
	})
	switches = slices.DeleteFunc(ofTimeAlone(roots, t, x), func(n node) bool { return !IsJump(n) })
	held := map[node]node{}
	for i, n := range expr.Substitute(map[node]node{t: frozen}, switches...) {
		held[switches[i]] = n
	}
	return expr.Substitute(held, roots...), switches
}

// asChoice writes a kink with a comparison, so that it is a switch too.
func asChoice(n node) node {
	switch {
	case n.Is("abs"):
		return choose(less(n.Args[0], zero), expr.Neg(n.Args[0]), n.Args[0])
	case n.Is("min"):
		return choose(less(n.Args[1], n.Args[0]), n.Args[1], n.Args[0])
	case n.Is("max"):
		return choose(less(n.Args[0], n.Args[1]), n.Args[1], n.Args[0])
	}
	return n
}
