package ode

import (
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// A mode picks the kernel that steps a lane.
type mode int

const (
	stiff    mode = 1 << iota // the implicit method
	softened                  // with ramps in place of the jumps that the state slides along
	modes
)

// ticket is what marks a lane for the kernel of its mode. It is never 0.
func (m mode) ticket() float64 { return float64(m + 1) }

// steering holds the variables through which Go and the step kernels pass a lane to and fro.
type steering struct {
	ticket  variable // that of the lane's mode, or 0 while it waits for Go
	until   variable // no step goes past this time
	pause   variable // the lane waits after the step that reaches this time
	suspect variable // and after a step in which an event may lie

	steps, rejected variable
	index           variable // with a fixed step, the number of a point of the grid at or just before t
}

func (v *steering) declare(p *plan) {
	p.declare(&v.ticket, &v.until, &v.pause, &v.suspect, &v.steps, &v.rejected, &v.index)
}

func (p *plan) methodIn(m mode) *method.Method {
	if m&stiff != 0 {
		return method.Rodas5P
	}
	return p.explicit
}

// buildStep describes the kernel that tries one step in each lane of a mode.
func (p *plan) buildStep(u *updates, m mode) {
	v := &p.steering
	s := &method.Trial{T: p.t.node, X: p.x.nodes(), Live: expr.Equal(v.ticket.node, num(m.ticket()))}
	var accepted, needsGo node
	if p.fixed() {
		accepted, needsGo = p.fixedStep(u, s)
	} else {
		accepted, needsGo = p.adaptiveStep(u, s, m)
	}
	if lost := p.losesEvent(u, s, accepted); !lost.Equals(0) {
		accepted, needsGo = and(accepted, not(lost)), or(needsGo, lost)
	}
	u.setAll(accepted, p.x, s.Next)
	u.set(accepted, p.t, s.End)
	u.set(one, v.steps, add(v.steps.node, accepted))
	u.set(one, v.rejected, add(v.rejected.node, sub(s.Live, accepted)))
	p.lastStep.store(u, accepted, s)

	suspect := p.suspectsEvent(s)
	u.set(accepted, v.suspect, suspect)
	if p.locatesEvents {
		p.measure(u, and(accepted, not(suspect)), pathOf(s)) // the rest is measured once it is cut
	} else {
		p.measure(u, accepted, pathOf(s))
	}
	arrived := or(atMost(expr.Min(v.until.node, v.pause.node), s.End), suspect)
	u.stop = or(and(accepted, arrived), and(s.Live, needsGo))
	u.set(u.stop, v.ticket, zero)
}

// buildBegin describes the kernel that computes an initial state which differs between runs.
func (p *plan) buildBegin(u *updates) {
	u.setAll(p.asked.node, p.x, graph.Map(p.rolled.States, func(s model.State) node { return s.Initial }))
}

// buildPrime describes the kernel that takes note of a new state or of a switch.
func (p *plan) buildPrime(u *updates) {
	for _, e := range p.events {
		u.set(p.asked.node, e.held, e.when)
		u.set(and(p.asked.node, p.fresh.node), e.last, expr.Neg(infinity))
	}
	if !p.fixed() {
		p.primeController(u)
	}
}

// launch lets the kernel of a lane's mode step it, once or until it needs Go.
func (in *Integrator) launch(i int, once bool) {
	l, v := &in.lanes[i], &in.steering
	pause := l.pause
	if once {
		pause = math.Inf(-1)
	}
	l.stepping = true
	in.put(in.t, i, l.t)
	in.put(v.ticket, i, l.mode.ticket())
	in.put(v.until, i, l.until())
	in.put(v.pause, i, pause)
	in.put(v.suspect, i, 0)
	in.put(v.steps, i, float64(l.Steps))
	in.put(v.rejected, i, float64(l.Rejected))
	if !in.fixed() {
		in.put(in.controller.checkup, i, float64(l.health.checkup))
		in.put(in.controller.patience, i, l.patience)
	}
}

// halt takes a lane from the kernels.
func (in *Integrator) halt(i int) {
	in.lanes[i].stepping = false
	in.put(in.steering.ticket, i, 0)
}

// stepLaunched runs the kernel of each mode in use, and takes back the lanes that wait.
func (in *Integrator) stepLaunched() {
	var inUse [modes]bool
	in.eachLane(func(_ int, l *lane) { inUse[l.mode] = inUse[l.mode] || l.stepping })
	for m, k := range in.kernels.step {
		if inUse[m] && in.strides() {
			in.execute(k, 1)
		} else if inUse[m] {
			in.repeat(k, in.repeats)
		}
	}
	stepping, waiting := 0, 0
	in.eachLane(func(i int, l *lane) {
		if !l.stepping {
			return
		}
		stepping++
		moved := in.count(i)
		if in.get(in.steering.ticket, i) == 0 {
			waiting++
			in.takeBack(i, moved)
		}
	})
	// Aim for a round in which a few lanes come to wait.
	if 8*waiting > stepping {
		in.repeats = max(2, in.repeats/2)
	} else {
		in.repeats = min(32, in.repeats+2)
	}
}

// count brings a lane's time and counts up to date, and reports whether it took a step.
func (in *Integrator) count(i int) bool {
	l := &in.lanes[i]
	steps, rejected := int(in.get(in.steering.steps, i)), int(in.get(in.steering.rejected, i))
	tried, moved := steps+rejected-l.tried(), steps > l.Steps
	m := in.methodIn(l.mode)
	l.Evaluations += tried * m.Evaluations
	if in.lastStep.x != nil || in.gauges != nil {
		l.Evaluations += tried * m.ForInterpolant
	}
	if l.mode&stiff != 0 {
		l.Jacobians += tried
	}
	l.t, l.Steps, l.Rejected = in.get(in.t, i), steps, rejected
	return moved
}

// takeBack finds out why a lane has come to wait.
func (in *Integrator) takeBack(i int, moved bool) {
	l := &in.lanes[i]
	l.stepping = false
	if in.failIfEventLost(i) {
		return
	}
	if moved || !in.fixed() {
		in.assign(i, settle)
	}
	if suspect := in.get(in.steering.suspect, i) != 0; suspect && in.locatesEvents {
		in.assign(i, locate|fire)
	} else if suspect {
		in.assign(i, fire)
	}
	if !in.fixed() {
		in.examine(i)
	} else if l.Rejected > 0 {
		in.breakDown(i, in.Dt)
	}
}
