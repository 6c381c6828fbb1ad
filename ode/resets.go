package ode

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Events of one instant apply in their order, each to the state that the one before has left.
// Where the elements of an event share a scalar, they too take turns, as they would if they fired
// a moment apart. Whatever has not had its turn waits for the next run of the kernel.

// countsFirings reports whether a new value tests the array that fires, as in s + sum(v > 1).
// It then covers all the elements of an instant by itself.
func (p *plan) countsFirings(e *event, r model.Reset) bool {
	tested := slices.DeleteFunc(p.x.nodes(), func(x node) bool { return !e.when.DependsOn(x) })
	onTested := expr.Dependents([]node{r.Value}, append(tested, p.sys.Time)...)
	return slices.ContainsFunc(expr.Order(r.Value), func(n node) bool { return isJump(n) && onTested[n] && n.Shape.Size() > 1 })
}

// masksItself reports whether a new value knows which elements fire, and so is applied whole.
func (e *event) masksItself(r model.Reset) bool { return e.Fired != nil && r.Value.DependsOn(e.Fired) }

func (p *plan) takesTurns(e *event) bool {
	return e.when.Shape.Size() > 1 && slices.ContainsFunc(e.Set, func(r model.Reset) bool {
		return len(r.Value.Shape) == 0 && !p.countsFirings(e, r) && !e.masksItself(r)
	})
}

// applyResets gives one turn to the elements that are due, and returns the new state. begun is 1
// for each event that has had a turn at this instant.
func (p *plan) applyResets(u *updates, due, begun []node) vector {
	x, backlog := p.x.nodes(), zero
	for i, e := range p.events {
		all := and(not(backlog), due[i])
		turn := all
		if p.takesTurns(e) {
			positions := expr.Positions(all.Shape)
			turn = expr.Equal(positions, least(choose(all, positions, infinity)))
		}
		x = p.reset(e, x, turn, and(not(begun[i]), all))
		if p.takesTurns(e) || backlog != zero {
			waiting := sub(due[i], turn)
			u.set(one, e.waiting, waiting)
			u.set(one, e.begun, not(backlog))
			backlog = some(backlog, waiting)
		}
	}
	for i, v := range p.x {
		if x[i] != v.node {
			u.set(one, v, x[i])
		}
	}
	u.set(one, p.backlog, backlog)
	return x
}

// reset returns the state that an event makes of x. Most values go to the elements whose turn it
// is, and those that count the firings to all at once.
func (p *plan) reset(e *event, x vector, turn, atOnce node) vector {
	values := graph.Map(e.Set, func(r model.Reset) node { return r.Value })
	values = p.bind(p.t.node, x, p.inRisingTime(values...)...)
	if e.Fired != nil {
		values = expr.Substitute(map[node]node{e.Fired: turn}, values...)
	}
	x = slices.Clone(x)
	for i, r := range e.Set {
		mask := turn
		if p.countsFirings(e, r) && !e.masksItself(r) {
			mask = atOnce
		}
		if len(x[r.State].Shape) == 0 || e.masksItself(r) {
			mask = some(mask)
		}
		x[r.State] = choose(mask, values[i], x[r.State])
	}
	return x
}

func (p *plan) buildNextTurn(u *updates) {
	due := graph.Map(p.events, func(e *event) node { return e.waiting.node })
	p.applyResets(u, due, graph.Map(p.events, func(e *event) node { return e.begun.node }))
	u.stop = not(p.backlog.node)
}

// finishTurns applies the resets that are waiting in any lane.
func (in *Integrator) finishTurns() {
	for i := range in.lanes {
		for in.err == nil && in.get(in.backlog, i) != 0 {
			in.repeat(in.kernels.nextTurn, 1)
		}
	}
}
