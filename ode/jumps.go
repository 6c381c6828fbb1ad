package ode

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A jump is a place where a graph is not continuous, and a kink one where its slope is not.

func isJump(n node) bool { return n.IsComparison() || n.Is("floor") }

func isKink(n node) bool {
	return n.Func != nil && slices.Contains([]string{"abs", "min", "max"}, n.Func.Name)
}

func isEquality(n node) bool { return n.Is("eq") || n.Is("ne") }

func (p *plan) jumpsOfState(roots ...node) []node {
	onState := expr.Dependents(roots, p.x.nodes()...)
	return nodesOf(roots, func(n node) bool { return onState[n] && isJump(n) })
}

// near is how far past a jump or a kink a step may end.
func (p *plan) near() node { return add(p.sharedAtol(), expr.Scale(p.Rtol/10, p.controller.peak.node)) }

// stepToJump returns a step that ends just short of the next jump of the rates, judging by
// the present slope, or that just crosses it if it is near. That takes fewer steps than to
// find the jump by rejections, and does not miss a narrow window of the state.
func (p *plan) stepToJump() node {
	var times []node
	margins := marginsOf(withContests(p.jumpsOfState(p.rates...)))
	for i, rise := range slopes(p.bindings(one, p.controller.rate.nodes()), quantities(margins)...) {
		room, near := margins[i].room, p.near()
		time := div(choose(less(room, near), add(room, near), expr.Scale(0.98, room)), expr.Neg(rise))
		times = append(times, positive(time))
	}
	return least(times...)
}

// Where the field points at a jump from both sides, steps chatter across it at the size of the
// tolerance. With a steep ramp in place of the jump, the state settles on the ramp and
// follows Filippov's sliding solution, and the implicit method takes long steps.

// rampWidth is relative to the size of the state. It leaves room for the errors of a step.
func (p *plan) rampWidth() float64 { return min(max(100*p.Rtol, 1e-8), 1e-6) }

// ramp returns the width in the state's own units.
func (p *plan) ramp() node { return expr.Scale(p.rampWidth(), add(p.controller.peak.node, num(1e-6))) }

// withRamps returns the rates with ramps in place of their jumps with the state.
func (p *plan) withRamps(rates vector) vector {
	soft := map[node]bool{} // the nodes that were 0 or 1, or whole, and are no more
	for _, jump := range p.jumpsOfState(rates...) {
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
	ramp := func(gap node) node { return expr.Apply("tanh", div(expr.Max(gap, zero), p.ramp())) }
	return expr.Rewrite(rates, func(old, n node) node {
		switch {
		case soft[old] && n.Is("lt"):
			return ramp(sub(n.Args[1], n.Args[0]))
		case soft[old] && n.Is("le"):
			return sub(one, ramp(sub(n.Args[0], n.Args[1])))
		case soft[old] && n.Is("floor"):
			return sub(add(n, one), ramp(sub(add(n, one), n.Args[0])))
		case old.Is("if") && n.Is("if"):
			soft[old] = soft[old.Args[0]] || soft[old.Args[1]] || soft[old.Args[2]]
			if share, a, b := n.Args[0], n.Args[1], n.Args[2]; soft[old.Args[0]] {
				return choose(and(less(zero, share), less(share, one)), add(b, mul(share, sub(a, b))), n)
			}
		case old.Op == expr.OpView || old.Op == expr.OpReshape:
			soft[old] = soft[old.Args[0]]
		}
		return n
	})
}
