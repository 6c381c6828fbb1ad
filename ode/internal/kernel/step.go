package kernel

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/method"
)

func (p *Program) step(u *updates, m Mode) {
	s := &method.Trial{T: p.T.node, X: p.X.nodes(), Live: expr.Equal(p.Active.node, num(m.Code()))}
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
	u.setAll(accepted, p.Tracked, p.tracked)
	u.set(one, p.Steps, add(p.Steps.node, accepted))
	u.set(one, p.Rejected, add(p.Rejected.node, sub(s.Live, accepted)))
	if p.Last != nil {
		p.Last.store(u, accepted, s, m)
	}
	suspect, measured := or(p.Events.suspect(s), p.Events.touch(u, s, accepted)), accepted
	u.set(accepted, p.Events.Suspect, suspect)
	if p.Events.Located {
		measured = and(accepted, not(suspect)) // the rest is measured once it is cut
	}
	p.Measures.take(u, measured, pathOf(s))
	arrived := or(atMost(expr.Min(p.Until.node, p.Pause.node), s.End), suspect)
	u.stop = or(and(accepted, arrived), and(s.Live, needsGo))
	u.set(u.stop, p.Active, zero)
	p.updateFloors(u, s.Live, zero)
	p.Past.complete(u, s, accepted)
}

// Strides reports whether whole steps are taken by [Program.Stride]. That holds the stages and no
// mask or test, so that a burst of them is as fast as can be. An event has to be looked for after each.
func (p *Program) Strides() bool { return p.Fixed() && p.Events.List == nil }

func (p *Program) stride(u *updates) {
	s := &method.Trial{T: p.gridTime(p.Index.node), Dt: num(p.Dt), End: p.gridTime(add(p.Index.node, one)), X: p.X.nodes()}
	if p.Past == nil {
		p.Method.Try(s, p.Field())
	} else {
		p.delayedStride.try(s)
	}
	p.addNoise(s)
	p.confine(s, nil)
	u.setAll(one, p.X, s.Next)
	u.setAll(one, p.Tracked, p.bind(s.T, s.X, p.tracked...))
	p.Measures.take(u, one, pathOf(s))
	if p.Past != nil {
		p.Past.write(u, one, s)
	}
	used := expr.Order(u.values()...)
	for _, counter := range []Variable{p.Index, p.Steps} {
		if slices.Contains(used, counter.node) || p.Past != nil {
			u.set(one, counter, add(counter.node, one))
		}
	}
}

// Routine returns the Go function that is the whole system, if its strides are faster without a
// kernel. Leaving native code for each call of a small function costs more than the arithmetic of a stage.
func (p *Program) Routine() *expr.Routine {
	const small = 32
	call := p.Rates[0]
	if len(p.Rates) > 1 || call.Shape.Size() > small || p.noise != nil || p.Measures != nil || len(p.Tracked) > 0 || !slices.Equal(call.Args, []node{p.T.node, p.X[0].node}) {
		return nil
	}
	return call.Routine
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
	p.Measures.take(u, p.Asked.node, path{p.Last.T.node, end, p.Last.x.nodes(), next, p.Last.at})
}
