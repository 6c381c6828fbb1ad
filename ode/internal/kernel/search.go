package kernel

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/inspect"
)

// Search is the root finder. It looks for the first time after From, and up to Limit, at which a jump
// changes. That time ends up in High, which stays +Inf if there is none.
type Search struct {
	From, Limit Variable
	Low, High   Variable // nothing changes up to Low, and something has by High
	Guess       Variable // how far it seemed safe to go from Low
	Creep       Variable // the least advance; it doubles while rounding hides any progress
	Open        Variable // 1 until the search is over
}

func newSearch(e *Equations) *Search {
	s := &Search{}
	e.declare(&s.From, &s.Limit, &s.Low, &s.High, &s.Guess, &s.Creep, &s.Open)
	return s
}

// grainAt returns the rounding error of a time, within which a search is over.
func grainAt(t node) node {
	const nearZero = 1e-30
	return expr.Scale(Epsilon, expr.Max(abs(t), num(nearZero)))
}

// round describes one round, for jumps that are functions of the variable t. It advances as far as
// is safe, which is to the very place if the argument is linear, and bisects once it has gone too far.
func (s *Search) round(u *updates, jumps []node, t, longest node) {
	at := func(time node, roots ...node) vector { return expr.Substitute(map[node]node{t: time}, roots...) }
	open, probe := s.Open.node, s.probe()
	changed := some(at(probe, jumps...).Zip(differs, at(s.From.node, jumps...))...)
	low, high := choose(changed, s.Low.node, probe), choose(changed, probe, s.High.node)
	u.set(open, s.Low, low)
	u.set(open, s.High, high)

	safe := at(probe, inspect.TimeToChange(jumps, t, longest))[0]
	creep, advances := expr.Max(s.Creep.node, grainAt(probe)), and(open, not(changed))
	u.set(advances, s.Guess, expr.Min(add(probe, expr.Max(safe, creep)), s.Limit.node))
	u.set(advances, s.Creep, choose(less(safe, creep), expr.Scale(2, creep), zero))

	goesOn := and(less(low, s.Limit.node), less(grainAt(low), sub(high, low)))
	u.set(open, s.Open, goesOn)
	u.stop = not(and(open, goesOn))
}

// probe returns the time to look at next. A guess that has found a change is probably right, which a look just before it shows.
func (s *Search) probe() node {
	low, high, guess := s.Low.node, s.High.node, s.Guess.node
	justBefore := sub(high, expr.Scale(0.75, grainAt(high))) // rounds to the number before, whatever the mantissa
	wellAimed := and(expr.Equal(guess, high), less(low, justBefore))
	return choose(less(guess, high), guess, choose(wellAimed, justBefore, expr.Scale(0.5, add(low, high))))
}
