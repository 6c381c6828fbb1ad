package kernel

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/method"
)

func (e *Equations) newFloor(f model.Floor, when node) *floor {
	excess, touches := f.Bound.Excess(), one
	if f.Contact {
		touches = atMost(expr.Neg(slackOf(f.Threshold, f.Flat)), f.Threshold.Excess())
	}
	applies := expr.Substitute(map[node]node{f.Threshold: one}, when)[0]
	return &floor{f, inspect.Normal(f, e.X.nodes()), excess, slackOf(f.Bound, f.Flat), applies, touches, e.like(excess)}
}

// slackOf returns the excess within which the state is on a threshold.
func slackOf(threshold node, flat bool) node {
	const followed = 1e-8 // a threshold that moves or is curved can be followed only to the tolerance
	size := add(inspect.Magnitude(threshold.Args[0]), inspect.Magnitude(threshold.Args[1]))
	if !flat {
		return expr.Scale(followed, add(size, num(unknownScale)))
	}
	return expr.Scale(8*Epsilon, size)
}

// takeBack returns v less a move along a normal that undoes an excess, where the floor holds.
func takeBack(v, normal vector, holds, excess node) vector {
	return v.Zip(func(v, normal node) node {
		if normal.Equals(0) {
			return v
		}
		return sub(v, choose(holds, mul(expr.Max(excess, zero), normal), zero))
	}, normal)
}

// heldBack returns the system's rates with what the floors cancel.
func (e *Equations) heldBack(rates vector) vector {
	for _, f := range e.floors {
		push := graph.Slopes(e.X.nodes().Bindings(e.System.Time, num(e.Direction), rates), f.excess)[0]
		rates = takeBack(rates, f.normal, and(f.holding.node, f.applies), push)
	}
	return rates
}

// onFloors returns a condition in which each floor that holds the state has another excess.
func (e *Equations) onFloors(when node, excess func(*floor) node) node {
	tests := map[node]node{}
	for _, f := range e.floors {
		tests[f.Threshold] = f.Threshold.With(expr.Zeros(f.excess.Shape), choose(f.holding.node, excess(f), f.Threshold.Excess()))
	}
	return expr.Substitute(tests, when)[0]
}

// reflect puts the end of a trial back on the floors that it has passed.
func (e *Equations) reflect(s *method.Trial) {
	for k, f := range e.floors {
		graphs := e.adoptGraphs(append([]node{f.excess, and(f.holding.node, f.applies)}, f.normal...)...)
		end := e.bind(s.End, s.Next, graphs...)
		furthest, holds, normal := end[0], end[1], end[2:]
		if e.Noisy() {
			furthest = e.bridgeOf(s, graphs[0], -1-k).peak()
		}
		s.Next = takeBack(s.Next, normal, holds, furthest)
	}
}

// updateFloors finds which floors hold the state X, and has the updates so far use that at once.
// Where fresh is 0, a floor keeps what has sunk into it by the error of an interpolant.
func (e *Equations) updateFloors(u *updates, mask, fresh node) {
	if e.floors == nil {
		return
	}
	holdings := map[node]node{}
	for _, f := range e.floors {
		holds := atMost(abs(f.excess), f.slack)
		if e.Noisy() { // it may get there within any step
			holds = atMost(f.excess, f.slack)
		}
		sunk := and(and(f.holding.node, not(fresh)), less(zero, f.excess))
		holdings[f.holding.node] = e.adoptGraphs(and(and(f.applies, f.touches), or(holds, sunk)))[0]
	}
	u.rewrite(func(values []node) []node { return expr.Substitute(holdings, values...) })
	for _, f := range e.floors {
		u.set(mask, f.holding, holdings[f.holding.node])
	}
}
