package kernel

import (
	"maps"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// Events are those of a system. One fires where a comparison in its condition changes. A step says
// if that may have happened inside it; its interpolant is then searched, and it is cut at the first change.
type Events struct {
	e         *Equations
	List      []*Event
	crossings []node // the jumps of the state that the conditions are made of
	// Located says that events are placed inside steps. A noisy step has no inside.
	Located bool

	Suspect Variable // 1 after a step in which an event may lie
	Firing  Variable // 1 if an event has just fired
	Backlog Variable // 1 while resets wait for their turn
	// Fire fires each condition that has turned true, and NextTurn goes on with the resets that wait.
	Fire, NextTurn Kernel
}

// Event is one of them. Its variables have the shape of its condition.
type Event struct {
	model.Event
	when      node // 0 or 1, with switches frozen
	undefined node // 1 where that rests on a comparison with NaN
	landing   node // if the reset may land on a threshold that is no floor, 1 strictly beyond it
	// ResetsItself says that the reset changes a state which the condition tests.
	ResetsItself bool
	isFloor      bool

	Lost    Variable // 1 where a step was refused as the condition is undefined; the zero value if it never is
	Held    Variable // the value of the condition that was seen last
	Last    Variable // the time of the last firing
	Verdict Variable // of the last look
	touched Variable // 1 where noise made it true within the last step; the zero value if that is not drawn
	waiting Variable // 1 in the elements that have fired and wait for their reset
	begun   Variable // a scalar that is 1 once the first of them has had its turn
}

func newEvents(e *Equations) *Events {
	es := &Events{e: e}
	e.declare(&es.Suspect, &es.Firing, &es.Backlog)
	var conditions []node
	for _, source := range e.Rolled.Events {
		when := and(one, source.When)
		// A state on a floor is not beyond it, and steps need not look for it to cross.
		beyond := e.onFloors(when, func(f *floor) node { return choose(less(f.slack, f.excess), one, num(-1)) })
		within := e.onFloors(when, func(*floor) node { return num(-1) })
		frozen := e.freeze(beyond, inspect.Undefined(inspect.Extended([]node{when}, e.roots)...)[0])
		conditions = append(conditions, frozen[1], e.freeze(within)[0])
		event := &Event{
			Event: source, when: frozen[0], undefined: frozen[1],
			Held: e.like(when), Last: e.like(when), Verdict: e.like(when), waiting: e.like(when), begun: e.like(zero),
			ResetsItself: when.DependsOn(lists.Map(source.Set, func(r model.Reset) node { return e.X[r.State].node })...),
		}
		if !event.undefined.Equals(0) {
			event.Lost = e.like(when)
		}
		event.isFloor = event.when.DependsOn(lists.Map(e.floors, func(f *floor) node { return f.holding.node })...)
		if !event.isFloor && e.Noisy() && (event.ResetsItself || event.Stop) {
			event.touched = e.like(when)
		}
		if !event.isFloor && when.Is("le") && event.ResetsItself && e.Rolled.LandsOn(source, when) {
			event.landing = e.freeze(less(zero, when.Excess()))[0]
		}
		es.List = append(es.List, event)
	}
	es.crossings = inspect.Jumps(conditions, e.moving())
	es.Located = e.noise == nil && len(es.crossings) > 0
	return es
}

// holds returns the condition, or that it has held within the last step.
func (event *Event) holds() node {
	if event.touched.Slot == nil {
		return event.when
	}
	return or(event.when, event.touched.node)
}

// touch draws whether noise has taken the state over a threshold and back within a step. That is for
// events which end the passage, by a reset or a stop: a noisy path crosses any other threshold without end.
func (es *Events) touch(u *updates, s *method.Trial, accepted node) node {
	e, stream := es.e, 0
	var flags []node
	for _, event := range es.List {
		if event.touched.Slot == nil {
			continue
		}
		touched := zero
		for _, threshold := range event.when.Thresholds(e.X.nodes()...) {
			stream++
			if crossed := e.bridgeOf(s, threshold.Excess(), stream).touchesZero(); !crossed.Equals(0) {
				standIn := expr.Var("crossed", threshold.Shape)
				flipped := e.bind(s.End, s.Next, expr.Substitute(map[node]node{threshold: differs(threshold, standIn)}, event.when)...)
				touched = or(touched, expr.Substitute(map[node]node{standIn: crossed}, flipped...)[0])
			}
		}
		u.set(accepted, event.touched, and(not(event.Held.node), touched))
		flags = append(flags, and(not(event.Held.node), touched))
	}
	return some(flags...)
}

func (es *Events) prime(u *updates) {
	for _, event := range es.List {
		u.set(es.e.Asked.node, event.Held, event.when)
		u.set(and(es.e.Asked.node, es.e.Fresh.node), event.Last, expr.Neg(infinity))
	}
}

// suspect says that a part of a condition changes over a step, or that the tangent from one end would
// take it there before the middle. That holds for any hump that bends one way, and a cubic needs only a third of a step.
func (es *Events) suspect(s *method.Trial) node {
	e := es.e
	flags := e.bind(s.T, s.X, es.crossings...).Zip(differs, e.bind(s.End, s.Next, es.crossings...))
	if !es.Located {
		return some(flags...)
	}
	// The slopes are taken once, along placeholders that each end then fills in.
	placeholder := func(like node) node { return expr.Var("direction", like.Shape) }
	dt, velocity := placeholder(s.Dt), vector(lists.Map(s.X, placeholder))
	near := e.Past.expand(inspect.MayChange(es.crossings, e.Past.follow(e.bindings(dt, velocity))))
	for fraction, end := range []map[node]node{e.bindings(s.T, s.X), e.bindings(s.End, s.Next)} {
		inward := num(0.5 - float64(fraction))
		maps.Copy(end, velocity.Bindings(dt, mul(inward, s.Dt), s.Velocity(float64(fraction)).Times(inward)))
		flags = append(flags, expr.Substitute(end, near...)...)
	}
	return some(flags...)
}

func (es *Events) findCrossing(u *updates, search *Search, last *Interpolant) {
	const trusted = 0.25 // the share of a step over which three derivatives describe its interpolant
	t := expr.Var("t", nil)
	search.round(u, es.e.bind(t, last.at(t), es.crossings...), t, expr.Scale(trusted, last.dt.node))
}

// loses says that a condition is undefined from just after the start of a step to its end. The
// start itself does not tell, since a bounce leaves the state a rounding error past its threshold.
func (es *Events) loses(u *updates, s *method.Trial, accepted node) node {
	const justAfter = 1e-6
	var flags []node
	for _, event := range es.List {
		if event.Lost.Slot == nil {
			continue
		}
		early := es.e.bind(add(s.T, expr.Scale(justAfter, s.Dt)), s.At(num(justAfter)), event.undefined)[0]
		lost := and(accepted, and(early, es.e.bind(s.End, s.Next, event.undefined)[0]))
		u.set(s.Live, event.Lost, lost)
		flags = append(flags, lost)
	}
	return some(flags...)
}
