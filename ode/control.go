package ode

import (
	"math"

	"github.com/dynsim/dynsim/expr"
)

// control holds the variables through which Go steers a lane's steps.
type control struct {
	mode    variable // 1 + the lane's mode, or 0 while it waits for Go
	until   variable // no step goes past this time
	pause   variable // the lane waits after the step that reaches this time
	checkup variable // and when steps + rejected reaches this count
	suspect variable // and after a step in which an event may lie

	steps, rejected variable
	index           variable // with a fixed step, the number of a point of the grid at or just before t

	h         variable  // the step to try next
	growth    variable  // the most that h may grow by
	lastError variable  // the logarithm of the last accepted estimate
	lastDt    variable  // and the length of that step
	toJump    variable  // how far off a jump of the rates was at the last step
	peak      variable  // the largest magnitude so far
	scales    variables // and that of each state, unless the user gave atol
	// The lane also waits when the evidence for the other family of methods reaches its patience.
	evidence, patience variable
}

// resolution is the shortest step that is worth taking at time t.
func resolution(t node) node { return add(expr.Scale(4*epsilon, abs(t)), num(1e-200)) }

// mayOutrunClock reports whether steps too short for t to count move the state alone. A spike
// can reach its threshold that fast, and a stiff state can settle after a switch.
func (p *plan) mayOutrunClock() bool { return p.afterSuspicion&locate != 0 || len(p.switches) > 0 }

// buildStep describes the kernel that tries one step in each lane of a mode.
func (p *plan) buildStep(u *updates, m mode) {
	c := &p.control
	live := expr.Equal(c.mode.node, num(float64(m+1)))
	s := &trial{t: p.t.node, x: p.x.nodes()}
	var accepted, trouble node
	if p.fixed() {
		accepted, trouble = p.fixedStep(u, live, s)
	} else {
		accepted, trouble = p.adaptiveStep(u, live, s, m)
	}
	u.setAll(accepted, p.x, s.next)
	u.set(accepted, p.t, s.end)
	u.set(one, c.steps, add(c.steps.node, accepted))
	u.set(one, c.rejected, add(c.rejected.node, sub(live, accepted)))
	p.lastStep.store(u, accepted, s)

	suspect := p.suspectsEvent(s)
	u.set(accepted, c.suspect, suspect)
	if p.locatesEvents() {
		p.measure(u, and(accepted, not(suspect)), s.path()) // the rest is measured once it is cut
	} else {
		p.measure(u, accepted, s.path())
	}
	arrived := or(atMost(expr.Min(c.until.node, c.pause.node), s.end), suspect)
	u.stop = or(and(accepted, arrived), and(live, trouble))
	u.set(u.stop, c.mode, zero)
}

// adaptiveStep completes a trial and chooses the size of the next.
func (p *plan) adaptiveStep(u *updates, live node, s *trial, m mode) (accepted, trouble node) {
	c, rates := &p.control, p.ratesIn(m)
	limit, toJump := p.stimulusLimit(), p.jumpLimit()
	if p.stateJumps {
		u.set(live, c.toJump, toJump)
	}
	if m&softened == 0 {
		limit = expr.Min(limit, toJump)
	}
	limit = expr.Max(limit, resolution(s.t))
	if p.MaxDt > 0 {
		limit = expr.Min(limit, num(p.MaxDt))
	}
	limit = expr.Min(add(s.t, limit), c.until.node)
	free := add(s.t, c.h.node)
	s.end, s.rate = expr.Min(free, limit), p.k.nodes()
	s.dt = sub(s.end, s.t)
	shortest := resolution(s.t)
	if p.mayOutrunClock() {
		s.dt, shortest = choose(and(less(c.h.node, shortest), atMost(free, limit)), c.h.node, s.dt), resolution(zero)
	}
	var order int
	switch {
	case m&stiff != 0:
		rodas5p.try(s, p.field(rates), p.linearise(rates, live))
		order = rodas5p.order
	case p.explicit == gragg:
		p.extrapolate(s, rates)
		order = gragg.order
	default:
		p.explicit.try(s, p.field(rates))
		order = p.explicit.order
	}
	estimate, size := s.estimate(p.weights(s, m)), s.next.norm()
	accepted = and(live, and(less(size, infinity), atMost(estimate, one)))
	u.setAll(accepted, p.k, s.nextRate)
	u.set(accepted, c.peak, expr.Max(c.peak.node, size))
	u.setAll(accepted, c.scales, c.scales.nodes().zip(expr.Max, p.magnitudes(s.next)))

	// A little memory of the last error damps the swings of h near the limit of stability.
	memory := 0.1 / float64(order)
	logError := expr.Apply("log", add(estimate, num(1e-30)))
	exponent := add(add(num(math.Log(0.9)), expr.Scale(memory, c.lastError.node)), expr.Scale(0.75*memory-0.5/float64(order), logError))
	factor := expr.Apply("exp", exponent)
	// Where the error has been rising at equal steps, it is expected to go on (Gustafsson's rule).
	trend := expr.Apply("exp", expr.Scale(0.5/float64(order), sub(c.lastError.node, logError)))
	trend = choose(less(num(1e-3), estimate), clip(mul(trend, div(s.dt, c.lastDt.node)), 0.5, 1), one) // a tiny error may be rounding
	foreseen := mul(factor, trend)
	shrunk := choose(and(less(one, estimate), less(num(0.2), factor)), factor, num(0.2))
	h := mul(s.dt, choose(accepted, expr.Min(foreseen, c.growth.node), shrunk))
	h = choose(and(accepted, less(limit, free)), expr.Max(h, c.h.node), h) // a step that was cut short says little
	u.set(live, c.h, h)
	u.set(live, c.growth, choose(accepted, num(10), one))
	u.set(accepted, c.lastDt, s.dt)
	u.set(accepted, c.lastError, expr.Max(logError, num(-18)))

	trouble = or(less(h, shortest), atMost(c.checkup.node, add(add(c.steps.node, c.rejected.node), one)))
	if p.switchesMethod(m) {
		evidence := expr.Max(zero, add(c.evidence.node, choose(p.misfit(s, m), one, num(-0.5))))
		u.set(accepted, c.evidence, evidence)
		trouble = or(trouble, and(accepted, atMost(c.patience.node, evidence)))
	}
	return accepted, trouble
}

// magnitudes returns that of each of the system's own states, which may be rolled into one.
func (p *plan) magnitudes(x vector) vector {
	if p.rolled != p.sys {
		return mapped(x, abs)
	}
	return mapped(x, func(state node) node { return vector{state}.norm() })
}

// atol returns the absolute tolerance for what has reached a magnitude.
func (p *plan) atol(scale node) node {
	if p.scaledAtol {
		return expr.Scale(p.Atol, clip(scale, 1e-285, 1))
	}
	return num(p.Atol)
}

// sharedAtol is for what is not measured against one state.
func (p *plan) sharedAtol() node { return p.atol(expr.Max(p.control.peak.node, num(unknownScale))) }

// weights returns the inverse of each element's tolerance.
func (p *plan) weights(s *trial, m mode) vector {
	weights := make(vector, len(s.x))
	var highest vector
	if p.scaledAtol {
		highest = ceilings(p.sys)
		if p.rolled != p.sys {
			highest = p.translate(expr.Stack(highest...))
		}
	}
	for i := range weights {
		atol, rtol := num(p.Atol), p.Rtol
		if p.scaledAtol {
			atol = p.atol(expr.Min(p.control.scales[i].node, highest[i]))
		}
		if m&softened != 0 {
			atol, rtol = expr.Min(p.sharedAtol(), expr.Scale(0.01, p.ramp())), min(rtol, p.rampWidth()/100)
		}
		tolerance := add(atol, expr.Scale(rtol, expr.Max(abs(s.x[i]), abs(s.next[i]))))
		if p.stateJumps {
			// No step places a jump more finely than t is rounded.
			tolerance = add(tolerance, mul(expr.Scale(8, resolution(s.t)), expr.Max(abs(s.rate[i]), abs(s.nextRate[i]))))
		}
		weights[i] = div(one, tolerance)
	}
	return weights
}

// buildPrime describes the kernel that takes note of a new state or of a switch. Lanes
// that have just started are asked with 2.
func (p *plan) buildPrime(u *updates) {
	c, asked, fresh := &p.control, p.asked.node, less(one, p.asked.node)
	for _, e := range p.events {
		u.set(asked, e.held, e.when)
		u.set(fresh, e.last, expr.Neg(infinity))
	}
	if p.fixed() {
		return
	}
	x := p.x.nodes()
	u.setAll(asked, p.k, p.rates)
	u.set(asked, c.peak, expr.Max(c.peak.node, x.norm()))
	sizes := p.magnitudes(x)
	for i, scale := range c.scales {
		size := sizes[i]
		u.set(asked, scale, choose(fresh, choose(size, size, num(unknownScale)), expr.Max(scale.node, size)))
	}
	// The first step moves no element by over a hundredth of its size.
	speed := p.rates.zip(func(rate, x node) node { return div(rate, add(abs(x), num(p.Atol/p.Rtol))) }, x).norm()
	first := choose(less(num(0.01), mul(speed, c.h.node)), div(num(0.01), speed), c.h.node)
	u.set(asked, c.h, expr.Max(choose(fresh, first, c.h.node), expr.Scale(100, resolution(p.t.node))))
}
