package ode

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// A stride is a whole fixed step. Its kernel holds the stages and no mask or test, so that a burst
// of them is as fast as can be. Go looks for NaN afterwards, and puts back the lanes that were to wait.

// strides reports whether whole steps are taken so. An event has to be looked for after each.
func (p *plan) strides() bool { return p.fixed() && p.events == nil }

func (p *plan) prepareStrides() {
	p.carried = slices.Clone(p.x)
	for _, g := range p.gauges {
		p.carried = append(p.carried, g.value, g.duration)
	}
	// Leaving native code for each call of a small Go function costs more than the arithmetic of a stage.
	call := p.rates[0]
	oneFunction := len(p.rates) == 1 && call.Op == expr.OpCall && slices.Equal(call.Args, []node{p.t.node, p.x[0].node})
	p.inGo = p.strides() && oneFunction && p.size <= 32 && p.noise == nil && p.gauges == nil
}

func (p *plan) buildStride(u *updates) {
	v := &p.steering
	s := &method.Trial{T: p.gridNode(v.index.node), Dt: num(p.Dt), End: p.gridNode(add(v.index.node, one)), X: p.x.nodes()}
	p.explicit.Try(s, p.field())
	p.addNoise(s)
	u.setAll(one, p.x, s.Next)
	p.measure(u, one, pathOf(s))
	used := expr.Order(graph.Map(u.list, func(update engine.Update) node { return update.Value })...)
	for _, counter := range []variable{v.index, v.steps} {
		if slices.Contains(used, counter.node) {
			u.set(one, counter, add(counter.node, one))
		}
	}
}

// stride takes as many whole steps as all moving lanes have room for, or else gives a
// short step to those that need one.
func (in *Integrator) stride() {
	if in.observer != nil && in.gauges == nil {
		in.strideInView()
	}
	if in.err != nil {
		return
	}
	shared := math.Inf(1)
	for i := range in.lanes {
		if l := &in.lanes[i]; l.moving() {
			room := in.placeOnGrid(l)
			if room == 0 {
				in.put(in.steering.index, i, l.index)
				in.launch(i, true)
			}
			shared = min(shared, room)
		}
	}
	if shared == 0 {
		in.stepLaunched()
		return
	}
	k := in.compiled(in.kernels.stride)
	if k == nil || math.IsInf(shared, 1) {
		return
	}
	// Eight steps at least make the copies that a burst needs cheap beside it.
	steps := int(min(shared, float64(max(8, k.Burst()))))
	in.eachLane(func(i int, _ *lane) {
		in.save(i)
		in.setCounters(i)
	})
	in.burst(steps)
	in.findFailures(steps)
	in.eachLane(func(i int, l *lane) {
		if !l.moving() {
			in.restore(i)
			return
		}
		in.moveOnGrid(l, steps)
		in.assign(i, settle)
	})
}

// strideInView is a short cut for a run whose observer looks at every step: it shows them
// without a round for each. It leaves anything unusual, and the last step, to the driver.
func (in *Integrator) strideInView() {
	l, k := &in.lanes[0], in.compiled(in.kernels.stride)
	if k == nil || !l.moving() || !l.watched && l.pause > l.t+1.5*in.Dt || in.placeOnGrid(l) == 0 {
		return
	}
	in.save(0)
	slack := in.slack(l.until())
	for range min(k.Burst(), 256) {
		next := in.gridTime(l.index + 1)
		if in.err != nil || next+in.Dt > l.target || next+in.Dt > l.edge || next > l.pause+slack {
			return
		}
		in.setCounters(0)
		in.burst(1)
		x := in.peek(0)
		if !finite.All(x) {
			in.restore(0)
			return
		}
		copy(l.saved, x)
		in.moveOnGrid(l, 1)
		in.observer.arrived()
	}
}

// placeOnGrid finds the point that a lane is at or past, and returns how many whole steps it can take.
func (p *plan) placeOnGrid(l *lane) (room float64) {
	l.index = math.Floor((l.t + p.slack(l.t) - p.gridTime(0)) / p.Dt)
	if l.t-p.gridTime(l.index) > p.slack(l.t) {
		return 0
	}
	goal := min(l.until(), l.pause)
	room = math.Floor((goal + p.slack(goal) - p.gridTime(l.index)) / p.Dt)
	if l.watched {
		return min(room, 1)
	}
	return room
}

func (p *plan) moveOnGrid(l *lane, steps int) {
	l.index += float64(steps)
	l.t = p.gridTime(l.index)
	l.Steps += steps
	l.Evaluations += steps * p.explicit.Evaluations
}

// burst takes whole steps in every lane.
func (in *Integrator) burst(steps int) {
	if !in.inGo {
		in.execute(in.kernels.stride, steps)
		return
	}
	if in.stepsInGo == nil {
		in.stepsInGo = in.explicit.InGo(in.rates[0].Routine, in.size, in.gridTime(0), in.Dt)
	}
	in.eachLane(func(i int, l *lane) {
		if l.moving() {
			x, index := in.peek(i), in.get(in.steering.index, i)
			in.stepsInGo(x, index, steps)
			in.write(in.x, i, x)
			in.put(in.steering.index, i, index+float64(steps))
		}
	})
}

// findFailures replays a burst step by step if it left a lane without numbers.
func (in *Integrator) findFailures(steps int) {
	var broken []int
	in.eachLane(func(i int, l *lane) {
		if l.moving() && !finite.All(in.peek(i)) {
			broken = append(broken, i)
		}
	})
	if broken == nil {
		return
	}
	in.eachLane(func(i int, _ *lane) {
		in.restore(i)
		in.setCounters(i)
	})
	for ; steps > 0 && len(broken) > 0; steps-- {
		in.burst(1)
		broken = slices.DeleteFunc(broken, func(i int) (failed bool) {
			if steps > 1 && finite.All(in.peek(i)) {
				in.save(i)
				in.moveOnGrid(&in.lanes[i], 1)
				return false
			}
			in.restore(i)
			in.breakDown(i, in.Dt)
			return true
		})
	}
	in.burst(steps)
}

func (in *Integrator) save(i int)    { in.lanes[i].saved = in.read(in.lanes[i].saved[:0], in.carried, i) }
func (in *Integrator) restore(i int) { in.write(in.carried, i, in.lanes[i].saved) }

func (in *Integrator) setCounters(i int) {
	in.put(in.steering.index, i, in.lanes[i].index)
	in.put(in.steering.steps, i, float64(in.lanes[i].Steps))
}
