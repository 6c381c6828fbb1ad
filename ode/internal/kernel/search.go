package kernel

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
)

// Search is the root finder. It looks for the first time after Low, and up to Limit, at which a jump
// changes. That time ends up in High, which stays +Inf if there is none.
type Search struct {
	Low, High, Limit Variable
	Creep            Variable // the least advance; it doubles while rounding hides any progress
}

func newSearch(e *Equations) *Search {
	s := &Search{}
	e.declare(&s.Low, &s.High, &s.Limit, &s.Creep)
	return s
}

// NearZero ends a search near t = 0. Elsewhere it is over once High is within a rounding error of Low.
const NearZero = 1e-30

// round describes one round, for jumps that are functions of the variable t. It advances as far as
// is safe, which is to the very place if the argument is linear, and bisects once it has gone too far.
func (s *Search) round(u *updates, jumps []node, t, longest node) {
	at := func(time node, roots ...node) vector { return expr.Substitute(map[node]node{t: time}, roots...) }
	low, high := s.Low.node, s.High.node
	grain := expr.Scale(Epsilon, expr.Max(abs(low), num(NearZero)))
	safe := at(low, expr.Min(inspect.TimeToChange(jumps, t), longest))[0]
	// An allowance for the third derivative keeps a guess short of the root, since bisecting back is slow.
	const allowance = 1. / 16
	if longest != infinity {
		safe = mul(safe, sub(one, expr.Scale(allowance, graph.Square(div(safe, longest)))))
	}
	creep := expr.Max(s.Creep.node, grain)
	guess := expr.Min(add(low, expr.Max(safe, creep)), s.Limit.node)

	// A guess that hits high again is probably right, which a probe just before it shows.
	justBefore := mul(high, choose(less(zero, high), num(1-2*Epsilon), num(1+2*Epsilon)))
	justBefore = expr.Min(sub(high, expr.Scale(2, grain)), justBefore)
	wellAimed := and(expr.Equal(guess, high), less(low, justBefore))
	probe := choose(less(guess, high), guess, choose(wellAimed, justBefore, expr.Scale(0.5, add(low, high))))
	changed := some(at(probe, jumps...).Zip(differs, at(low, jumps...))...)

	open := and(less(low, s.Limit.node), less(grain, sub(high, low)))
	u.set(and(open, changed), s.High, probe)
	u.set(and(open, not(changed)), s.Low, probe)
	u.set(open, s.Creep, choose(less(safe, creep), expr.Scale(2, creep), zero))
	u.stop = not(open)
}
