package ode

import (
	"cmp"
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// controller holds what an adaptive method remembers from one step to the next.
type controller struct {
	rate      variables // at x
	h         variable  // the step to try next
	growth    variable  // the most that h may grow by
	lastError variable  // the logarithm of the last accepted estimate
	lastDt    variable  // and the length of that step
	toJump    variable  // how far off a jump of the rates was at the last step
	peak      variable  // the largest magnitude so far
	scales    variables // and that of each state, unless the user gave atol

	// A lane waits for Go when the steps that it has tried reach checkup, and when the
	// evidence for the other family of methods reaches its patience.
	checkup, evidence, patience variable
}

func (c *controller) declare(p *plan) {
	p.declare(&c.h, &c.growth, &c.lastError, &c.lastDt, &c.toJump, &c.peak, &c.checkup, &c.evidence, &c.patience)
	c.rate = p.newState()
	if p.scaledAtol {
		c.scales = graph.Map(p.magnitudes(p.x.nodes()), p.like)
	}
}

const (
	mostGrowth = 10
	// No step is shorter than tiniestStep, and none advances t that is shorter than this share of it.
	tiniestStep, clockGrain = 1e-200, 4 * epsilon
)

// resolution is the shortest step that t can count.
func resolution(t node) node { return add(expr.Scale(clockGrain, abs(t)), num(tiniestStep)) }

// mayOutrunClock reports whether steps too short for t to count move the state alone. A spike
// can reach its threshold that fast, and a stiff state can settle after a switch.
func (p *plan) mayOutrunClock() bool { return p.locatesEvents || len(p.switches) > 0 }

// adaptiveStep completes a trial, judges it, and chooses the size of the next.
func (p *plan) adaptiveStep(u *updates, s *method.Trial, m mode) (accepted, needsGo node) {
	c, v := &p.controller, &p.steering
	free, limit := add(s.T, c.h.node), p.latestEnd(u, s, m)
	s.End, s.Rate = expr.Min(free, limit), c.rate.nodes()
	s.Dt = sub(s.End, s.T)
	shortest := resolution(s.T)
	if p.mayOutrunClock() {
		s.Dt = choose(and(less(c.h.node, shortest), atMost(free, limit)), c.h.node, s.Dt)
		shortest = num(tiniestStep)
	}
	field := p.field
	if m&softened != 0 {
		field = p.softField
	}
	p.methodIn(m).Try(s, field())

	weights := p.weights(s, m)
	estimate, size := s.Error(weights), s.Next.Norm()
	accepted = and(s.Live, and(less(size, infinity), atMost(estimate, one)))
	u.setAll(accepted, c.rate, s.NextRate)
	u.set(accepted, c.peak, expr.Max(c.peak.node, size))
	u.setAll(accepted, c.scales, c.scales.nodes().Zip(expr.Max, p.magnitudes(s.Next)))

	h := c.nextStep(u, s, p.methodIn(m).Order, estimate, accepted)
	h = choose(and(accepted, less(limit, free)), expr.Max(h, c.h.node), h) // a step that was cut short says little
	u.set(s.Live, c.h, h)

	tried := add(add(v.steps.node, v.rejected.node), one)
	needsGo = or(less(h, shortest), atMost(c.checkup.node, tried))
	if p.changesMethod(m) {
		needsGo = or(needsGo, p.weighEvidence(u, s, m, weights, accepted))
	}
	return accepted, needsGo
}

// latestEnd returns the time that a step must not pass, whatever its error.
func (p *plan) latestEnd(u *updates, s *method.Trial, m mode) node {
	longest := p.stepToBump()
	if p.jumpsWithState {
		toJump := p.stepToJump()
		u.set(s.Live, p.controller.toJump, toJump)
		if m&softened == 0 {
			longest = expr.Min(longest, toJump)
		}
	}
	longest = expr.Max(longest, resolution(s.T))
	if p.MaxDt > 0 {
		longest = expr.Min(longest, num(p.MaxDt))
	}
	return expr.Min(add(s.T, longest), p.steering.until.node)
}

// nextStep returns the step that should just meet the tolerance. estimate is the square of the error.
func (c *controller) nextStep(u *updates, s *method.Trial, order int, estimate, accepted node) node {
	const safety, mostShrinking = 0.9, 0.2
	exp := func(x node) node { return expr.Apply("exp", x) }
	logError, power := expr.Apply("log", add(estimate, num(1e-30))), 0.5/float64(order)

	// A little memory of the last error damps the swings of h near the limit of stability.
	memory := 0.1 / float64(order)
	remembered := add(num(math.Log(safety)), expr.Scale(memory, c.lastError.node))
	factor := exp(add(remembered, expr.Scale(0.75*memory-power, logError)))

	// Where the error has been rising at equal steps, it is expected to go on (Gustafsson's rule).
	trend := mul(exp(expr.Scale(power, sub(c.lastError.node, logError))), div(s.Dt, c.lastDt.node))
	trend = choose(less(num(1e-3), estimate), clip(trend, 0.5, 1), one) // a tiny error may be rounding

	grown := expr.Min(mul(factor, trend), c.growth.node)
	shrunk := choose(and(less(one, estimate), less(num(mostShrinking), factor)), factor, num(mostShrinking)) // also after NaN
	u.set(s.Live, c.growth, choose(accepted, num(mostGrowth), one))
	u.set(accepted, c.lastDt, s.Dt)
	u.set(accepted, c.lastError, expr.Max(logError, num(-18)))
	return mul(s.Dt, choose(accepted, grown, shrunk))
}

// primeController takes note of a state that no step has led to.
func (p *plan) primeController(u *updates) {
	c, asked, fresh, x := &p.controller, p.asked.node, p.fresh.node, p.x.nodes()
	u.setAll(asked, c.rate, p.strict(p.rates))
	u.set(asked, c.peak, expr.Max(c.peak.node, x.Norm()))
	sizes := p.magnitudes(x)
	for i, scale := range c.scales {
		first := choose(sizes[i], sizes[i], num(unknownScale))
		u.set(asked, scale, choose(fresh, first, expr.Max(scale.node, sizes[i])))
	}
	// The first step moves no element by over a hundredth of its size.
	speed := p.rates.Zip(func(rate, x node) node { return div(rate, add(abs(x), num(p.Atol/p.Rtol))) }, x).Norm()
	h := choose(and(fresh, less(num(0.01), mul(speed, c.h.node))), div(num(0.01), speed), c.h.node)
	u.set(asked, c.h, expr.Max(h, expr.Scale(100, resolution(p.t.node))))
}

// startController readies a lane for its first adaptive step.
func (in *Integrator) startController(i int) {
	l, c := &in.lanes[i], &in.controller
	l.health, l.patience = health{since: l.t, longSince: l.t, checkup: checkupEvery}, firstPatience
	in.put(c.h, i, cmp.Or(in.Dt, 1e-3*(l.target-l.t), 1e-6))
	in.put(c.growth, i, mostGrowth)
	for _, v := range []variable{c.lastError, c.lastDt, c.peak, c.evidence} {
		in.put(v, i, 0)
	}
}
