package ode

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A switch is a jump that depends on time alone. Steps land on the times where one changes,
// and read all of them at the frozen start of the segment between two such times: else the
// last stage of a step would see the next segment, and the order would drop to 1.

func isJump(n node) bool { return n.IsComparison() || n.Is("floor") }

func isKink(n node) bool {
	return n.Func != nil && slices.Contains([]string{"abs", "min", "max"}, n.Func.Name)
}

// ofTimeAlone returns the nodes under the roots that depend on t and on no state.
func (p *plan) ofTimeAlone(roots ...node) []node {
	onTime, onState := expr.Dependents(roots, p.t.node), expr.Dependents(roots, p.x.nodes()...)
	return slices.DeleteFunc(expr.Order(roots...), func(n node) bool { return !onTime[n] || onState[n] })
}

func (p *plan) jumpsOfState(roots ...node) []node {
	onState := expr.Dependents(roots, p.x.nodes()...)
	return slices.DeleteFunc(expr.Order(roots...), func(n node) bool { return !onState[n] || !isJump(n) })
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

// search holds the variables of the search for the first time after low, and up to limit, at
// which a jump changes. That time ends up in high, which stays +Inf if there is none.
type search struct {
	low, high, limit variable
	creep            variable // the least advance; it doubles while rounding hides any progress
}

func (s *search) grain() node { return expr.Scale(epsilon, expr.Max(abs(s.low.node), num(1e-30))) }

// build describes one round of the search, for jumps that are functions of the variable t.
// It advances as far as is safe, which is to the very place if the argument is linear, and
// bisects once it has gone too far.
func (s *search) build(u *updates, jumps []node, t, longest node) {
	low, high, grain := s.low.node, s.high.node, s.grain()
	margins := append(marginsOf(withContests(jumps)), features(jumps, expr.Dependents(jumps, t))...)
	safe := expr.Min(reach(margins, map[node]node{t: one}), longest)
	atLow := expr.Substitute(map[node]node{t: low}, append(slices.Clone(jumps), safe)...)
	safe, creep := atLow[len(jumps)], expr.Max(s.creep.node, grain)

	guess, justBefore := expr.Min(add(low, expr.Max(safe, creep)), s.limit.node), sub(high, expr.Scale(2, grain))
	justBefore = expr.Min(justBefore, mul(high, choose(less(zero, high), num(1-2*epsilon), num(1+2*epsilon))))
	wellAimed := and(expr.Equal(guess, high), less(low, justBefore))
	probe := choose(less(guess, high), guess, choose(wellAimed, justBefore, expr.Scale(0.5, add(low, high))))
	changed := some(vector(expr.Substitute(map[node]node{t: probe}, jumps...)).zip(differs, atLow)...)

	open := and(less(low, s.limit.node), less(grain, sub(high, low)))
	u.set(and(open, changed), s.high, probe)
	u.set(and(open, not(changed)), s.low, probe)
	u.set(open, s.creep, choose(less(safe, creep), expr.Scale(2, creep), zero))
	u.stop = not(open)
}

// differs is false for NaN, as of the floor of one.
func differs(a, b node) node { return less(zero, abs(sub(a, b))) }

func (p *plan) buildFindSwitch(u *updates) { p.search.build(u, p.switches, p.t.node, infinity) }
