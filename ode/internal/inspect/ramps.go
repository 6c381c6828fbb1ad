package inspect

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// WithRamps returns the rates with steep ramps of a width in place of their jumps with the state x.
// Where the field points at a jump from both sides, steps chatter across it. On a ramp the state
// settles instead, and follows Filippov's sliding solution.
func WithRamps(rates, x graph.Vector, width *expr.Node) graph.Vector {
	soft := map[node]bool{} // the nodes that were 0 or 1, or whole, and are no more
	for _, jump := range Jumps(rates, x) {
		soft[jump] = !isEquality(jump)
	}
	var indices []node
	for _, n := range expr.Order(rates...) {
		if n.Op == expr.OpGather {
			indices = append(indices, n.Args[1:]...)
		}
	}
	for _, n := range expr.Order(indices...) {
		soft[n] = false // a position must stay whole
	}
	// A ramp lies on one side of its jump, so a state that rests on the threshold keeps its value.
	ramp := func(gap node) node { return expr.Apply("tanh", div(expr.Max(gap, zero), width)) }
	return expr.Rewrite(rates, func(old, n node) node {
		switch {
		case soft[old] && n.Is("lt"):
			return ramp(n.Excess())
		case soft[old] && n.Is("le"):
			return sub(one, ramp(sub(n.Args[0], n.Args[1])))
		case soft[old] && n.Is("floor"):
			return sub(add(n, one), ramp(sub(add(n, one), n.Args[0])))
		case old.Is("if") && n.Is("if"):
			soft[old] = soft[old.Args[0]] || soft[old.Args[1]] || soft[old.Args[2]]
			if share, a, b := n.Args[0], n.Args[1], n.Args[2]; soft[old.Args[0]] {
				return choose(expr.And(less(zero, share), less(share, one)), add(b, mul(share, sub(a, b))), n)
			}
		case old.Op == expr.OpView || old.Op == expr.OpReshape:
			soft[old] = soft[old.Args[0]]
		}
		return n
	})
}
