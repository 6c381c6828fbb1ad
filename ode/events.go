package ode

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Event is one firing of an event.
type Event struct {
	// Index is the position of the event among the system's.
	Index int
	Name  string
	// Element is the flat position in a condition that is an array, and otherwise 0.
	Element int
	T       float64
}

// pileUp is the share of t within which a second firing means that events pile up.
const pileUp = 1e-10

type event struct {
	model.Event
	when      node     // 0 or 1, with switches frozen
	undefined node     // 1 where that rests on a comparison with NaN
	lost      variable // 1 where a step was refused for that
	held      variable // the value of when that was seen last
	last      variable // the time of the last firing
	verdict   variable // of the last look at each element
	waiting   variable // 1 in the elements that have fired and wait for their reset
	begun     variable // 1 once the first of them has had its turn
}

// The verdicts on an element of a condition.
const (
	quiet = iota
	fired
	firedTooSoon
)

func (p *plan) adoptEvents() {
	for _, e := range p.rolled.Events {
		when := and(one, e.When)
		p.events = append(p.events, &event{
			Event: e, when: when, undefined: undefinedIn(when)[0],
			lost: p.like(when), held: p.like(when), last: p.like(when), verdict: p.like(when),
			waiting: p.like(when), begun: p.like(zero),
		})
	}
}

// buildFire describes the kernel that fires each condition that has turned true.
func (p *plan) buildFire(u *updates) {
	t, asked := p.t.node, p.asked.node
	fires := graph.Map(p.events, func(e *event) node { return and(asked, less(e.held.node, e.when)) })
	for i, e := range p.events {
		u.set(asked, e.held, e.when)
		u.set(fires[i], e.last, t)
	}
	x := p.applyResets(u, fires, slices.Repeat([]node{zero}, len(fires)))
	for i, e := range p.events {
		tooSoon := or(atMost(sub(t, e.last.node), expr.Scale(pileUp, abs(t))), p.fallsBack(e, x))
		u.set(one, e.verdict, choose(fires[i], choose(tooSoon, num(firedTooSoon), num(fired)), num(quiet)))
	}
	u.set(one, p.firing, some(fires...))
}

func (p *plan) resetsItself(e *event) bool {
	return e.when.DependsOn(graph.Map(e.Set, func(r model.Reset) node { return p.x[r.State].node })...)
}

// fallsBack says that a reset has only turned the state x around, and that it turns again
// within an instant. Such a bounce may be too low to make the condition false, and the state
// would then pass through the threshold unnoticed.
func (p *plan) fallsBack(e *event, x vector) node {
	if !p.locatesEvents || len(e.Set) == 0 || p.resetsItself(e) {
		return zero
	}
	t := p.t.node
	instant := expr.Scale(pileUp, expr.Max(abs(t), p.lastStep.dt.node))
	straight := x.Plus(p.field().At(t, x).Times(instant))
	curved := x.Plus(p.field().At(t, straight).Times(instant))
	holdsAt := func(x vector) node { return p.bind(add(t, instant), x, e.when)[0] }
	return less(holdsAt(straight), holdsAt(curved))
}

// fire applies the events that are due, and then those that their resets bring about.
func (in *Integrator) fire() {
	for in.pending&fire != 0 && in.err == nil {
		in.serve(fire, in.kernels.fireEvents)
		in.finishTurns()
		in.eachLane(func(i int, l *lane) {
			if in.get(in.firing, i) == 0 {
				return
			}
			in.reportFirings(i)
			if l.status == active {
				in.assign(i, fire|prime)
			}
		})
	}
}

func (in *Integrator) reportFirings(i int) {
	l := &in.lanes[i]
	for index, e := range in.events {
		in.verdicts = in.machine.Append(in.verdicts[:0], e.verdict.slot, i)
		if element := slices.Index(in.verdicts, firedTooSoon); element >= 0 {
			in.fail(i, PileUp, e.label(element), "the event %s fires ever faster and piles up at t = %.9g; "+
				"make its reset leave the threshold by a fixed amount, or add an event with stop: true that ends the run before then")
			return
		}
		for element, verdict := range in.verdicts {
			if verdict == quiet {
				continue
			}
			l.firings[index]++
			if e.Stop {
				l.status = stopped
			}
			if in.OnEvent != nil && in.err == nil {
				in.err = in.OnEvent(i, Event{index, e.Name, element, in.Time(i)})
			}
		}
	}
	failed := in.failIfNotFinite(i, in.peek(i), "an event sets %s to a value that is not a finite number at t = %.9g; check its set")
	if !failed && in.observer != nil {
		in.observer.showStep()
	}
}

func (e *event) label(element int) string { return model.Label(e.Name, e.when.Shape, element) }

// warnOfUnarmed is for events that act on the run, but cannot fire as they hold from the start.
func (in *Integrator) warnOfUnarmed(i int) {
	for _, e := range in.events {
		held := in.machine.Append(nil, e.held.slot, i)
		if element := slices.Index(held, 1); element >= 0 && (e.Stop || len(e.Set) > 0) {
			in.warn(i, "the condition of %s holds at the start, and fires only when it turns true; "+
				"change the initial state if it should fire at once", e.label(element))
		}
	}
}

// warnOfStuck is for events whose reset has not brought the state back over the threshold.
func (in *Integrator) warnOfStuck(i int) {
	for _, e := range in.events {
		held, last := in.machine.Append(nil, e.held.slot, i), in.machine.Append(nil, e.last.slot, i)
		for element, t := range last {
			if held[element] == 1 && finite.Is(t) && t < in.lanes[i].t && in.resetsItself(e) {
				in.warn(i, "the condition of %s has held ever since its reset at t = %.6g, so it could not fire again; "+
					"to keep a state within a bound, change its rate with if(...)", e.label(element), in.direction*t)
				break
			}
		}
	}
}
