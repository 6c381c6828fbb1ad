package ode

import (
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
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
	when  node     // 0 or 1, with switches frozen
	held  variable // the value of when that was seen last
	last  variable // the time of the last firing
	fired variable // 1 where it has just fired, and 2 where that was too soon
}

func (p *plan) adoptEvents() {
	for _, e := range p.rolled.Events {
		shape := e.When.Shape
		p.events = append(p.events, event{e, and(one, e.When), p.variable(shape), p.variable(shape), p.variable(shape)})
	}
}

// crossings returns the jumps of the state that the conditions are made of.
func (p *plan) crossings() []node {
	return p.jumpsOfState(mapped(p.events, func(e event) node { return e.when })...)
}

// locatesEvents reports whether events are placed inside steps. A noisy path has no inside.
func (p *plan) locatesEvents() bool { return p.noise == nil && len(p.crossings()) > 0 }

// suspectsEvent says that a part of a condition changes over a step, or that the slope at
// one end would take it there within a step. For a cubic, a third of a step would be enough.
func (p *plan) suspectsEvent(s *trial) node {
	jumps := p.crossings()
	if len(jumps) == 0 {
		return zero
	}
	flags := p.bind(s.t, s.x, jumps...).zip(differs, p.bind(s.end, s.next, jumps...))
	if !p.locatesEvents() {
		return some(flags...)
	}
	margins := append(marginsOf(jumps), features(jumps, expr.Dependents(jumps, append(p.x.nodes(), p.t.node)...))...)
	theta := expr.Var("theta", nil)
	velocity := expr.Tangent(map[node]node{theta: one}, interpolate(s.x, s.coefficients, theta)...)
	direction := mapped(p.x, func(v variable) node { return expr.Var("direction", v.Shape) })
	var near []node
	for i, change := range slopes(p.bindings(s.dt, direction), quantities(margins)...) {
		near = append(near, less(margins[i].room, abs(change)))
	}
	for end, bound := range []map[node]node{p.bindings(s.t, s.x), p.bindings(s.end, s.next)} {
		bound[s.dt] = s.dt // it depends on t, but is the same at both ends
		for i, v := range expr.Substitute(map[node]node{theta: num(float64(end))}, velocity...) {
			bound[direction[i]] = v
		}
		flags = append(flags, expr.Substitute(bound, near...)...)
	}
	return some(flags...)
}

func (p *plan) buildFindCrossing(u *updates) {
	t := expr.Var("t", nil)
	p.search.build(u, p.bind(t, p.lastStep.at(t), p.crossings()...), t, expr.Scale(0.25, p.lastStep.dt.node))
}

// buildCut describes the kernel that takes a lane back to the crossing that was found, if any.
func (p *plan) buildCut(u *updates) {
	s, found := &p.lastStep, less(p.search.high.node, p.t.node)
	end := choose(found, p.search.high.node, p.t.node)
	next := s.at(end).zip(func(cut, whole node) node { return choose(found, cut, whole) }, p.x.nodes())
	u.setAll(p.asked.node, p.x, next)
	u.set(p.asked.node, p.t, end)
	p.measure(u, p.asked.node, path{s.t.node, end, s.x.nodes(), next, s.at})
}

// buildFire describes the kernel that fires each condition that has turned true. Events
// of one instant apply in their order, each to the state that the one before has left.
func (p *plan) buildFire(u *updates) {
	t, x := p.t.node, p.x.nodes()
	var all []node
	for _, e := range p.events {
		fired := and(p.asked.node, less(e.held.node, e.when))
		u.set(p.asked.node, e.held, e.when)
		u.set(fired, e.last, t)
		values := p.bind(t, x, p.inRisingTime(t, mapped(e.Set, func(r model.Reset) node { return r.Value })...)...)
		for i, reset := range e.Set {
			mask := fired
			if len(x[reset.State].Shape) == 0 {
				mask = some(fired)
			}
			x[reset.State] = choose(mask, values[i], x[reset.State])
		}
		all = append(all, fired)
	}
	for i, v := range p.x {
		if x[i] != v.node {
			u.set(one, v, x[i])
		}
	}
	for i, e := range p.events {
		tooSoon := or(atMost(sub(t, e.last.node), expr.Scale(pileUp, abs(t))), p.fallsBack(e, x))
		u.set(one, e.fired, choose(all[i], add(one, tooSoon), zero))
	}
	u.set(one, p.firing, some(all...))
}

func (p *plan) resetsItself(e event) bool {
	return e.when.DependsOn(mapped(e.Set, func(r model.Reset) node { return p.x[r.State].node })...)
}

// fallsBack says that a reset has only turned the state x around, and that it turns again
// within an instant. Such a bounce may be too low to make the condition false, and the state
// would then pass through the threshold unnoticed.
func (p *plan) fallsBack(e event, x vector) node {
	if !p.locatesEvents() || len(e.Set) == 0 || p.resetsItself(e) {
		return zero
	}
	t, f := p.t.node, p.field(p.rates)
	instant := expr.Scale(pileUp, expr.Max(abs(t), p.lastStep.dt.node))
	straight := x.zip(add, f(t, x).times(instant))
	curved := x.zip(add, f(t, straight).times(instant))
	return less(p.bind(add(t, instant), straight, e.when)[0], p.bind(add(t, instant), curved, e.when)[0])
}

// locate cuts the last step of each lane that suspects an event at the first crossing in it.
func (in *Integrator) locate() {
	if in.pending&locate == 0 {
		return
	}
	in.eachDue(locate, func(i int, l *lane) { in.startSearch(i, in.get(in.lastStep.t, i), l.t) })
	in.finishSearch(in.findCrossing, locate)
	in.eachDue(locate, func(i int, l *lane) {
		if in.err != nil { // the search was cancelled, so keep what it has cleared
			in.put(in.search.high, i, in.get(in.search.low, i))
		}
		if found := in.get(in.search.high, i); found < l.t {
			l.t = found
			in.assign(i, prime)
		}
	})
	in.serve(locate, in.cut)
}

// fire applies the events that are due, and then those that their resets bring about.
func (in *Integrator) fire() {
	for in.pending&fire != 0 && in.err == nil {
		in.serve(fire, in.fireEvents)
		in.eachLane(func(i int, l *lane) {
			if in.get(in.firing, i) == 0 {
				return
			}
			in.report(i)
			if l.status == active {
				in.assign(i, fire|prime)
			}
		})
	}
}

func (in *Integrator) report(i int) {
	l := &in.lanes[i]
	for index, e := range in.events {
		in.fired = in.machine.Append(in.fired[:0], e.fired.slot, i)
		if element := slices.Index(in.fired, 2); element >= 0 {
			in.fail(i, PileUp, model.Label(e.Name, e.fired.Shape, element), "the event %s fires ever faster and piles up at t = %.9g; "+
				"make its reset leave the threshold by a fixed amount, or add an event with stop: true that ends the run before then")
			return
		}
		for element, fired := range in.fired {
			if fired == 0 {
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
	if !in.sound(i) {
		in.fail(i, NotANumber, in.sys.Label(unsound(in.scratch)), "an event sets %s to a value that is not a finite number at t = %.9g; check its set")
	} else if in.observer != nil {
		in.observer.jumped()
	}
}

// unarmed warns of events that act on the run, but cannot fire as they hold from the start.
func (in *Integrator) unarmed() (warnings []string) {
	for _, e := range in.events {
		held := in.machine.Append(nil, e.held.slot, 0)
		if i := slices.Index(held, 1); i >= 0 && (e.Stop || len(e.Set) > 0) {
			warnings = append(warnings, fmt.Sprintf("the condition of %s holds at the start, and fires only when it turns true; "+
				"change the initial state if it should fire at once", model.Label(e.Name, e.held.Shape, i)))
		}
	}
	return warnings
}

// stuck warns of events whose reset has not brought the state back over the threshold.
func (in *Integrator) stuck() (warnings []string) {
	for _, e := range in.events {
		last := in.machine.Append(nil, e.last.slot, 0)
		for i, held := range in.machine.Append(nil, e.held.slot, 0) {
			if held == 1 && finite(last[i]) && last[i] < in.lanes[0].t && in.resetsItself(e) {
				warnings = append(warnings, fmt.Sprintf("the condition of %s has held ever since its reset at t = %.6g, so it could not fire again; "+
					"to keep a state within a bound, change its rate with if(...)", model.Label(e.Name, e.held.Shape, i), in.direction*last[i]))
				break
			}
		}
	}
	return warnings
}

func (in *Integrator) startSearch(i int, from, to float64) {
	in.put(in.search.low, i, from)
	in.put(in.search.high, i, math.Inf(1))
	in.put(in.search.limit, i, to)
	in.put(in.search.creep, i, 0)
}

// finishSearch repeats a search until it is over in every lane that has the job.
func (in *Integrator) finishSearch(k kernel, j job) {
	for open := true; open && in.proceeding(); {
		open = false
		in.execute(k, in.rounds(k, 4))
		in.eachDue(j, func(i int, _ *lane) {
			low := in.get(in.search.low, i)
			open = open || low < in.get(in.search.limit, i) && epsilon*max(math.Abs(low), 1e-30) < in.get(in.search.high, i)-low
		})
	}
}
