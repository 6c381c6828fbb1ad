package ode

import (
	"context"
	"math"
)

// The driver works in rounds. It lets the kernels step, and then serves together all lanes
// that wait for the same job. Every decision rests on a lane's own variables at a point that
// the lane itself chose, so no result depends on how long a round is or on who shares it.

// aim gives a lane a time to reach.
func (in *Integrator) aim(i int, target float64) {
	l := &in.lanes[i]
	if l.status != active {
		return
	}
	l.target = max(target, l.t)
	if len(in.switches) > 0 && math.IsInf(l.edge, 1) && l.searched < target {
		in.assign(i, scout)
	}
	if l.stepping { // an earlier advance was cancelled
		in.halt(i)
	}
}

// drive takes every lane to its target.
func (in *Integrator) drive(ctx context.Context) error {
	in.ctx, in.err = ctx, nil
	in.followOnStep()
	for more := true; more; {
		more = in.round()
	}
	if in.err == nil && len(in.lanes) == 1 {
		return in.Err(0)
	}
	return in.err
}

// round moves the lanes on, and reports whether any has further to go.
func (in *Integrator) round() (more bool) {
	in.prepare()
	if !in.proceeding() {
		return false
	}
	in.step()
	in.locate()
	in.eachDue(settle, in.settle)
	in.discharge(settle)
	in.fire()
	if in.observer != nil {
		in.observer.skipRest()
		in.observer.reportProgress()
	}
	for i := range in.lanes {
		if in.lanes[i].busy() {
			return in.err == nil
		}
	}
	return false
}

func (in *Integrator) proceeding() bool {
	if in.err == nil {
		in.err = in.ctx.Err()
	}
	return in.err == nil
}

// prepare does the jobs that come before a step.
func (in *Integrator) prepare() {
	in.begin()
	in.scout()
	if in.err == nil {
		in.prime()
	}
}

func (in *Integrator) begin() {
	if in.pending&begin == 0 {
		return
	}
	var begun []int
	in.eachDue(begin, func(i int, _ *lane) { begun = append(begun, i) })
	in.serve(begin, in.kernels.begin)
	for _, i := range begun {
		in.checkStart(i, in.peek(i))
	}
}

func (in *Integrator) checkStart(i int, x []float64) {
	in.failIfNotFinite(i, x, "%s is not a finite number at t = %.9g; check its initial value")
}

// peek returns a lane's flat state, which is valid until the next call.
func (in *Integrator) peek(i int) []float64 {
	in.scratch = in.read(in.scratch[:0], in.x, i)
	return in.scratch
}

func (in *Integrator) prime() {
	if in.pending&prime == 0 {
		return
	}
	if in.strides() { // which remember nothing
		in.discharge(prime)
		return
	}
	in.eachDue(prime, func(i int, l *lane) {
		in.put(in.t, i, l.t)
		in.putFlag(in.fresh, i, !l.primed)
		if !in.fixed() {
			l.Evaluations++
			if !l.primed {
				in.startController(i)
			}
		}
		l.primed = true
	})
	in.serve(prime, in.kernels.prime)
}

func (in *Integrator) step() {
	if in.strides() {
		in.stride()
		return
	}
	in.eachLane(func(i int, l *lane) {
		if l.moving() && !l.stepping {
			in.launch(i, l.watched)
		}
	})
	in.stepLaunched()
}

// settle shows the observer where a lane has come to, and takes it over a switch.
func (in *Integrator) settle(i int, l *lane) {
	if until := l.until(); math.Abs(until-l.t) <= in.nearby(until) {
		l.t = until
	}
	if in.observer != nil {
		in.observer.arrived()
	}
	if l.edge <= l.t+in.nearby(l.t) {
		in.crossSwitch(i)
	}
}

// nearby returns how close to t a switch or the target must be to count as reached.
func (p *plan) nearby(t float64) float64 {
	if p.fixed() {
		return p.slack(t)
	}
	return 0
}
