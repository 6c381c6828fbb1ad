package ode

import (
	"maps"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// An event fires where one of the comparisons in its condition changes. A step says if that may have
// happened inside it. Go then searches the interpolant, and cuts the step at the first change.

// crossings returns the jumps of the state that the conditions are made of.
func (p *plan) crossings() []node {
	var conditions []node
	for _, e := range p.events {
		conditions = append(conditions, e.when, e.undefined)
	}
	return p.jumpsOfState(conditions...)
}

// suspectsEvent says that a part of a condition changes over a step, or that the slope at
// one end would take it there within a step. For a cubic, a third of a step would be enough.
func (p *plan) suspectsEvent(s *method.Trial) node {
	jumps := p.crossings()
	if len(jumps) == 0 {
		return zero
	}
	flags := p.bind(s.T, s.X, jumps...).Zip(differs, p.bind(s.End, s.Next, jumps...))
	if !p.locatesEvents {
		return some(flags...)
	}
	moving := expr.Dependents(jumps, append(p.x.nodes(), p.t.node)...)
	margins := append(marginsOf(jumps), features(jumps, moving)...)

	// The slopes are taken once, along placeholders that each end then fills in.
	placeholder := func(like node) node { return expr.Var("direction", like.Shape) }
	dt, velocity := placeholder(s.Dt), vector(graph.Map(s.X, placeholder))
	var near []node
	for i, change := range slopes(p.bindings(dt, velocity), quantities(margins)...) {
		near = append(near, less(margins[i].room, abs(change)))
	}
	for fraction, end := range []map[node]node{p.bindings(s.T, s.X), p.bindings(s.End, s.Next)} {
		maps.Copy(end, velocity.Bindings(dt, s.Dt, s.Velocity(float64(fraction))))
		flags = append(flags, expr.Substitute(end, near...)...)
	}
	return some(flags...)
}

func (p *plan) buildFindCrossing(u *updates) {
	t := expr.Var("t", nil)
	p.search.build(u, p.bind(t, p.lastStep.at(t), p.crossings()...), t, expr.Scale(0.25, p.lastStep.dt.node))
}

// buildCut describes the kernel that takes a lane back to the crossing that was found, if any.
func (p *plan) buildCut(u *updates) {
	last, found := &p.lastStep, less(p.search.high.node, p.t.node)
	end := choose(found, p.search.high.node, p.t.node)
	next := either(found, last.at(end), p.x.nodes())
	u.setAll(p.asked.node, p.x, next)
	u.set(p.asked.node, p.t, end)
	p.measure(u, p.asked.node, path{last.t.node, end, last.x.nodes(), next, last.at})
}

// locate cuts the last step of each lane that suspects an event at the first crossing in it.
func (in *Integrator) locate() {
	if in.pending&locate == 0 {
		return
	}
	in.runSearch(in.kernels.findCrossing, locate, func(i int, l *lane) (from, to float64) { return in.get(in.lastStep.t, i), l.t })
	in.eachDue(locate, func(i int, l *lane) {
		if in.err != nil { // the search was cancelled, so keep what it has cleared
			in.put(in.search.high, i, in.get(in.search.low, i))
		}
		if found := in.get(in.search.high, i); found < l.t {
			l.t = found
			in.assign(i, prime)
		}
	})
	in.serve(locate, in.kernels.cut)
}
