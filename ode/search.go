package ode

import (
	"math"

	"github.com/dynsim/dynsim/expr"
)

// search holds the variables of the search for the first time after low, and up to limit, at
// which a jump changes. That time ends up in high, which stays +Inf if there is none.
type search struct {
	low, high, limit variable
	creep            variable // the least advance; it doubles while rounding hides any progress
}

func (s *search) declare(p *plan) { p.declare(&s.low, &s.high, &s.limit, &s.creep) }

// A search is over once high is within a rounding error of low, or of nearZero if that is larger.
const nearZero = 1e-30

// build describes one round of the search, for jumps that are functions of the variable t.
// It advances as far as is safe, which is to the very place if the argument is linear, and
// bisects once it has gone too far.
func (s *search) build(u *updates, jumps []node, t, longest node) {
	at := func(time node, roots ...node) vector { return expr.Substitute(map[node]node{t: time}, roots...) }
	low, high := s.low.node, s.high.node
	grain := expr.Scale(epsilon, expr.Max(abs(low), num(nearZero)))
	margins := append(marginsOf(withContests(jumps)), features(jumps, expr.Dependents(jumps, t))...)
	safe := at(low, expr.Min(reach(margins, map[node]node{t: one}), longest))[0]
	creep := expr.Max(s.creep.node, grain)
	guess := expr.Min(add(low, expr.Max(safe, creep)), s.limit.node)

	// A guess that hits high again is probably right, which a probe just before it shows.
	justBefore := mul(high, choose(less(zero, high), num(1-2*epsilon), num(1+2*epsilon)))
	justBefore = expr.Min(sub(high, expr.Scale(2, grain)), justBefore)
	wellAimed := and(expr.Equal(guess, high), less(low, justBefore))
	probe := choose(less(guess, high), guess, choose(wellAimed, justBefore, expr.Scale(0.5, add(low, high))))
	changed := some(at(probe, jumps...).Zip(differs, at(low, jumps...))...)

	open := and(less(low, s.limit.node), less(grain, sub(high, low)))
	u.set(and(open, changed), s.high, probe)
	u.set(and(open, not(changed)), s.low, probe)
	u.set(open, s.creep, choose(less(safe, creep), expr.Scale(2, creep), zero))
	u.stop = not(open)
}

// runSearch searches a range in every lane that has the job, until it is over or cancelled.
func (in *Integrator) runSearch(k kernel, j job, within func(i int, l *lane) (from, to float64)) {
	s := &in.search
	in.eachDue(j, func(i int, l *lane) {
		from, to := within(i, l)
		in.put(s.low, i, from)
		in.put(s.high, i, math.Inf(1))
		in.put(s.limit, i, to)
		in.put(s.creep, i, 0)
	})
	for open := true; open && in.proceeding(); {
		open = false
		in.repeat(k, 4)
		in.eachDue(j, func(i int, _ *lane) { open = open || in.searchIsOpen(i) })
	}
}

func (in *Integrator) searchIsOpen(i int) bool {
	s := &in.search
	low := in.get(s.low, i)
	return low < in.get(s.limit, i) && epsilon*max(math.Abs(low), nearZero) < in.get(s.high, i)-low
}
