package ode

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A switch is a jump that depends on time alone. Steps land on the times where one changes,
// and read all of them at the frozen start of the segment between two such times: else the
// last stage of a step would see the next segment, and the order would drop to 1.

// ofTimeAlone returns the nodes under the roots that depend on t and on no state.
func (p *plan) ofTimeAlone(roots ...node) []node {
	onTime, onState := expr.Dependents(roots, p.t.node), expr.Dependents(roots, p.x.nodes()...)
	return nodesOf(roots, func(n node) bool { return onTime[n] && !onState[n] })
}

// freeze records the switches in the roots, and returns the roots with them frozen.
func (p *plan) freeze(roots []node) []node {
	kinks := map[node]bool{}
	for _, n := range p.ofTimeAlone(roots...) {
		kinks[n] = isKink(n) && n.Op == expr.OpApply
	}
	if len(kinks) == 0 {
		return roots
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
	p.switches = slices.DeleteFunc(p.ofTimeAlone(roots...), func(n node) bool { return !isJump(n) })
	frozen := map[node]node{}
	for i, n := range expr.Substitute(map[node]node{p.t.node: p.frozen.node}, p.switches...) {
		frozen[p.switches[i]] = n
	}
	return expr.Substitute(frozen, roots...)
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

func (p *plan) buildFindSwitch(u *updates) { p.search.build(u, p.switches, p.t.node, infinity) }

// scout finds the next switch of the lanes that need one.
func (in *Integrator) scout() {
	if in.pending&scout == 0 {
		return
	}
	in.runSearch(in.kernels.findSwitch, scout, func(_ int, l *lane) (from, to float64) { return l.searched, l.target + in.nearby(l.target) })
	if in.err != nil {
		return
	}
	in.eachDue(scout, func(i int, l *lane) {
		l.edge, l.searched = in.get(in.search.high, i), in.get(in.search.low, i)
		if l.edge <= l.t+in.nearby(l.t) { // too close for a step
			l.edge = max(l.edge, l.t)
			l.t = l.until()
			in.assign(i, settle)
		}
	})
	in.discharge(scout)
}

// crossSwitch begins a lane's next segment.
func (in *Integrator) crossSwitch(i int) {
	l := &in.lanes[i]
	if in.observer != nil {
		in.observer.show(in.observer.OnSwitch, l.t, in.x)
	}
	in.put(in.frozen, i, l.edge)
	in.put(in.t, i, l.t)
	l.edge, l.searched = math.Inf(1), l.edge
	in.assign(i, scout|prime)
	if in.events != nil {
		in.assign(i, fire)
	}
}
