package ode

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// Fixed steps keep to the grid origin + index*dt. A switch, an event or the end cuts a step
// short, and the next one goes on to the grid.

// slack is how far apart two times near t may be and still count as one point of the grid.
func (p *plan) slack(t float64) float64 { return 8 * epsilon * (math.Abs(t) + math.Abs(p.start)) }

func (p *plan) gridTime(index float64) float64 { return p.direction*p.start + index*p.Dt }

func (p *plan) gridNode(index node) node { return add(p.origin.node, expr.Scale(p.Dt, index)) }

// fixedStep completes a trial that goes to the next point of the grid, or less far.
func (p *plan) fixedStep(u *updates, live node, s *trial) (accepted, trouble node) {
	c := &p.control
	slack := expr.Scale(8*epsilon, add(add(abs(s.t), num(p.Dt)), num(math.Abs(p.start))))
	index := add(c.index.node, atMost(p.gridNode(add(c.index.node, one)), add(s.t, slack)))
	point := p.gridNode(add(index, one))
	s.end = choose(atMost(c.until.node, add(point, slack)), c.until.node, point)
	s.dt = sub(s.end, s.t)
	p.explicit.try(s, p.field(p.rates))
	p.addNoise(s)
	u.set(live, c.index, index)
	sound := less(s.next.norm(), infinity)
	return and(live, sound), not(sound)
}

// buildStride describes the kernel for whole steps. It holds the stages and no mask or test,
// so Go looks for NaN after a burst and puts back the lanes that were to wait.
func (p *plan) buildStride(u *updates) {
	c := &p.control
	s := &trial{t: p.gridNode(c.index.node), dt: num(p.Dt), end: p.gridNode(add(c.index.node, one)), x: p.x.nodes()}
	p.explicit.try(s, p.field(p.rates))
	p.addNoise(s)
	u.setAll(one, p.x, s.next)
	p.measure(u, one, s.path())
	values := make([]node, len(u.list))
	for i, update := range u.list {
		values[i] = update.Value
	}
	used := expr.Order(values...)
	for _, counter := range []variable{c.index, c.steps} {
		if slices.Contains(used, counter.node) {
			u.set(one, counter, add(counter.node, one))
		}
	}
}

// wholeSteps returns the point of the grid that a lane is at or past, and how many whole
// steps it can take from there.
func (p *plan) wholeSteps(l *lane) (index, count float64) {
	index = math.Floor((l.t + p.slack(l.t) - p.gridTime(0)) / p.Dt)
	if l.t-p.gridTime(index) > p.slack(l.t) {
		return index, 0
	}
	goal := min(l.target, l.edge, l.pause)
	count = math.Floor((goal + p.slack(goal) - p.gridTime(index)) / p.Dt)
	if l.watched {
		return index, min(count, 1)
	}
	return index, count
}

// strideAhead takes as many whole steps as all moving lanes have room for, or else gives a
// short step to those that need one.
func (in *Integrator) strideAhead() {
	if in.observer != nil && in.gauges == nil {
		in.strideInView()
	}
	if in.err != nil {
		return
	}
	count, short := math.Inf(1), false
	for i := range in.lanes {
		if l := &in.lanes[i]; l.moving() {
			var room float64
			if l.index, room = in.wholeSteps(l); room == 0 {
				in.put(in.control.index, i, l.index)
				in.launch(i, true)
				short = true
			}
			count = min(count, room)
		}
	}
	if short {
		in.stepAhead()
		return
	}
	k := in.compiled(in.stride)
	if k == nil || math.IsInf(count, 1) {
		return
	}
	// Eight steps at least make the copies that a burst needs cheap beside it.
	rounds := int(min(count, float64(max(8, k.Burst()))))
	in.eachLane(func(i int, l *lane) { l.saved = in.save(l.saved[:0], i) })
	in.burst(rounds)
	in.findFailures(rounds)
	in.eachLane(func(i int, l *lane) {
		if !l.moving() {
			in.restore(i)
			return
		}
		in.moveOnGrid(i, rounds)
		in.assign(i, settle)
	})
}

// strideInView is a short cut for a run whose observer looks at every step: it shows them
// without a round for each. It leaves anything unusual, and the last step, to the driver.
func (in *Integrator) strideInView() {
	l, k := &in.lanes[0], in.compiled(in.stride)
	if k == nil || !l.moving() || !l.watched && l.pause > l.t+1.5*in.Dt {
		return
	}
	index, room := in.wholeSteps(l)
	if room == 0 {
		return
	}
	l.index, l.saved = index, in.save(l.saved[:0], 0)
	slack := in.slack(min(l.target, l.edge))
	for range min(k.Burst(), 256) {
		next := in.gridTime(l.index + 1)
		if in.err != nil || next+in.Dt > l.target || next+in.Dt > l.edge || next > l.pause+slack {
			return
		}
		in.put(in.control.index, 0, l.index)
		in.put(in.control.steps, 0, float64(l.Steps))
		in.strides(1)
		if !in.sound(0) {
			in.restore(0)
			return
		}
		copy(l.saved, in.scratch)
		in.moveOnGrid(0, 1)
		in.observer.arrived()
	}
}

// burst takes whole steps from the points that the lanes are at.
func (in *Integrator) burst(rounds int) {
	in.eachLane(func(i int, l *lane) {
		in.put(in.control.index, i, l.index)
		in.put(in.control.steps, i, float64(l.Steps))
	})
	in.strides(rounds)
}

func (in *Integrator) moveOnGrid(i, steps int) {
	l := &in.lanes[i]
	l.index += float64(steps)
	l.t = in.gridTime(l.index)
	l.Steps += steps
	l.Evaluations += steps * in.explicit.last
}

// findFailures replays a burst step by step if it left a lane without numbers.
func (in *Integrator) findFailures(rounds int) {
	var broken []int
	in.eachLane(func(i int, l *lane) {
		if l.moving() && !in.sound(i) {
			broken = append(broken, i)
		}
	})
	if broken == nil {
		return
	}
	in.eachLane(func(i int, _ *lane) { in.restore(i) })
	in.burst(0)
	for ; rounds > 0 && len(broken) > 0; rounds-- {
		in.strides(1)
		broken = slices.DeleteFunc(broken, func(i int) bool {
			if l := &in.lanes[i]; in.sound(i) && rounds > 1 {
				l.saved = in.save(l.saved[:0], i)
				in.moveOnGrid(i, 1)
				return false
			}
			in.restore(i)
			in.breakDown(i, in.Dt)
			return true
		})
	}
	in.strides(rounds)
}

// sound reports whether a lane's state is finite.
func (in *Integrator) sound(i int) bool {
	in.scratch = in.read(in.scratch[:0], in.x, i)
	return unsound(in.scratch) < 0
}

// unsound returns the position of the first element that is not finite, or -1.
func unsound(x []float64) int { return slices.IndexFunc(x, func(x float64) bool { return !finite(x) }) }

// save appends what a whole step changes in a lane.
func (in *Integrator) save(dst []float64, i int) []float64 {
	dst = in.read(dst, in.x, i)
	for _, g := range in.gauges {
		dst = append(dst, in.get(g.value, i), in.get(g.duration, i))
	}
	return dst
}

func (in *Integrator) restore(i int) {
	rest := in.write(in.x, i, in.lanes[i].saved)
	for j, g := range in.gauges {
		in.put(g.value, i, rest[2*j])
		in.put(g.duration, i, rest[2*j+1])
	}
}
