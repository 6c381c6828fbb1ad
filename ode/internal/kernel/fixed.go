package kernel

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// Fixed steps keep to the grid Origin + Index*Dt. A switch, an event or the end cuts a step
// short, and the next one goes on to the grid.

// GridSlack is the share of a time within which another counts as the same point of the grid.
const GridSlack = 8 * Epsilon

func (e *Equations) gridTime(index node) node { return add(e.Origin.node, expr.Scale(e.Dt, index)) }

// fixedStep completes a trial that goes to the next point of the grid, or less far.
func (e *Equations) fixedStep(u *updates, s *method.Trial) (accepted, needsGo node) {
	slack := expr.Scale(GridSlack, add(abs(s.T), add(num(e.Dt), abs(e.Origin.node))))
	index := add(e.Index.node, atMost(e.gridTime(add(e.Index.node, one)), add(s.T, slack)))
	point := e.gridTime(add(index, one))
	until := e.landing(e.Rates)
	s.End = choose(atMost(until, add(point, slack)), until, point)
	s.Dt = sub(s.End, s.T)
	e.Method.Try(s, e.Field())
	e.addNoise(s)
	e.confine(s, nil)
	e.Past.guard(s)
	u.set(s.Live, e.Index, index)
	isFinite := less(s.Next.Norm(), infinity)
	return and(s.Live, isFinite), not(isFinite)
}
