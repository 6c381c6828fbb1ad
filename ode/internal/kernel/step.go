package kernel

import (
	"cmp"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/method"
)

func (p *Program) step(u *updates, m Mode, logged bool) {
	s := &method.Trial{T: p.T.node, X: p.X.nodes(), Live: one}
	if p.Lanes > 1 { // the kernel of one lane ends as soon as that waits
		s.Live = expr.Equal(p.Active.node, num(m.Code()))
	}
	var accepted, needsGo node
	if p.Fixed() {
		accepted, needsGo = p.fixedStep(u, s)
	} else {
		accepted, needsGo = p.Controller.step(u, s, m)
	}
	if lost := p.Events.loses(u, s, accepted); !lost.Equals(0) {
		accepted, needsGo = and(accepted, not(lost)), or(needsGo, lost)
	}
	p.reflect(s)
	u.setAll(accepted, p.X, s.Next)
	u.set(accepted, p.T, s.End)
	u.set(one, p.Steps, add(p.Steps.node, accepted))
	u.set(one, p.Rejected, add(p.Rejected.node, sub(s.Live, accepted)))
	if p.Last != nil {
		p.Last.store(u, accepted, s, m)
	}
	suspect, measured := or(p.Events.suspect(s), p.Events.touch(u, s, accepted)), accepted
	u.set(s.Live, p.Events.Suspect, and(accepted, suspect))
	if p.Events.Located {
		measured = and(accepted, not(suspect)) // the rest is measured once it is cut
	}
	p.Measures.take(u, measured, pathOf(s))
	arrived := or(atMost(expr.Min(p.Until.node, p.Pause.node), s.End), suspect)
	u.stop = or(and(accepted, arrived), and(s.Live, needsGo))
	if logged {
		p.enter(u, s.T, accepted)
	}
	u.set(u.stop, p.Active, zero)
	p.updateFloors(u, s.Live, zero)
	p.completePast(u, s, accepted)
}

func (p *Program) prime(u *updates) {
	p.Events.prime(u)
	if !p.Fixed() {
		p.Controller.prime(u)
	}
	p.updateFloors(u, p.Asked.node, p.Fresh.node)
}

func (p *Program) cut(u *updates) {
	found := less(p.Search.High.node, p.T.node)
	end := choose(found, p.Search.High.node, p.T.node)
	next := either(found, p.Last.at(end), p.X.nodes())
	u.setAll(p.Asked.node, p.X, next)
	u.set(p.Asked.node, p.T, end)
	if c := p.Controller; c != nil {
		// Where the method is exact, steps would outgrow the time between events, until their first part had no digits left.
		longest := expr.Max(expr.Scale(mostGrowth, sub(end, p.Last.T.node)), expr.Scale(0.5, p.Last.dt.node))
		u.set(and(p.Asked.node, found), c.H, expr.Min(c.H.node, longest))
	}
	p.Measures.take(u, p.Asked.node, path{p.Last.T.node, end, p.Last.x.nodes(), next, p.Last.at})
}

// Fixed steps keep to the grid Origin + Index*Dt. A switch, an event or the end cuts a step
// short, and the next one goes on to the grid.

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
	e.guardLags(s)
	u.set(s.Live, e.Index, index)
	isFinite := less(s.Next.Norm(), infinity)
	return and(s.Live, isFinite), not(isFinite)
}

// enter logs the start of a step at [Program.Entry], which moves on if the step is taken.
func (p *Program) enter(u *updates, t, taken node) {
	log, isDue, next := p.Log(), one, add(p.Entry.node, taken)
	if log.Length > 1 {
		isDue = expr.Equal(expr.Range(log.Length), p.Entry.node)
	}
	u.setAll(isDue, log.Values, lists.Map(p.bind(t, p.X.nodes(), log.graphs...), func(n node) node { return alongLog(n, log.Length) }))
	u.set(one, p.Entry, next)
	u.stop = or(cmp.Or(u.stop, zero), atMost(num(float64(log.Length)), next))
}
