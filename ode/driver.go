package ode

import (
	"cmp"
	"math"

	"github.com/dynsim/dynsim/internal/engine"
)

// The driver works in rounds. It lets the kernels step, and then serves together all lanes
// that wait for the same job. Every decision rests on a lane's own variables at a point that
// the lane itself chose, so no result depends on how long a round is or on who shares it.

type status uint8

const (
	idle status = iota
	active
	stopped
	failed
)

// A job is something that a lane needs before its next step.
type job uint8

const (
	begin  job = 1 << iota // compute the initial state
	scout                  // find the next switch
	prime                  // take note of a new state, or of a switch
	locate                 // look for an event inside the last step
	settle                 // see where the last step has led
	fire                   // fire the events that are due
)

// A lane is what Go knows of a run. Its times rise, whatever the direction.
type lane struct {
	status   status
	todo     job
	mode     mode
	started  bool // whether it has been primed before
	watched  bool // whether the observer looks at every step
	stepping bool // whether a kernel is free to step it

	t, target float64
	edge      float64 // the next switch, or +Inf if there is none up to searched
	searched  float64
	pause     float64 // when the observer wants to look
	index     float64 // on the grid of fixed steps

	Counts
	health   health
	firings  []int // for each event
	failure  *Failure
	warnings []string
	saved    []float64 // the state before a burst of whole steps
}

func (l *lane) moving() bool {
	return l.status == active && l.t < min(l.target, l.edge) && l.todo&fire == 0
}

func (l *lane) busy() bool {
	return l.status == active && (l.t < l.target || l.todo&(settle|fire) != 0)
}

// eachLane visits the lanes that hold a run.
func (in *Integrator) eachLane(visit func(i int, l *lane)) {
	for i := range in.lanes {
		if l := &in.lanes[i]; l.status != idle {
			visit(i, l)
		}
	}
}

func (in *Integrator) eachDue(j job, visit func(i int, l *lane)) {
	for i := 0; in.pending&j != 0 && i < len(in.lanes); i++ {
		if l := &in.lanes[i]; l.todo&j != 0 {
			visit(i, l)
		}
	}
}

func (in *Integrator) assign(i int, j job) {
	in.lanes[i].todo |= j
	in.pending |= j
}

func (in *Integrator) discharge(j job) {
	in.eachDue(j, func(_ int, l *lane) { l.todo &^= j })
	in.pending &^= j
}

// serve runs a kernel once for the lanes that have a job.
func (in *Integrator) serve(j job, k kernel) {
	for i := range in.lanes {
		switch l := &in.lanes[i]; {
		case l.todo&j == 0:
			in.put(in.asked, i, 0)
		case l.started:
			in.put(in.asked, i, 1)
		default:
			in.put(in.asked, i, 2)
		}
	}
	in.execute(k, 1)
	in.discharge(j)
}

func (in *Integrator) retire(i int, s status) {
	l := &in.lanes[i]
	l.status, l.todo, l.stepping = s, 0, false
	in.put(in.control.mode, i, 0)
}

func (in *Integrator) compiled(k kernel) *engine.Kernel {
	compiled, err := k()
	if err != nil {
		in.err = err
		return nil
	}
	return compiled
}

func (in *Integrator) execute(k kernel, rounds int) {
	if compiled := in.compiled(k); compiled != nil && rounds > 0 {
		in.machine.Run(compiled, rounds)
	}
}

// rounds returns how often to repeat a kernel that stops by itself if there is one lane.
func (in *Integrator) rounds(k kernel, withLanes int) int {
	if compiled := in.compiled(k); compiled != nil && len(in.lanes) == 1 {
		return compiled.Burst()
	}
	return withLanes
}

func (in *Integrator) proceeding() bool {
	if in.err == nil {
		in.err = in.ctx.Err()
	}
	return in.err == nil
}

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
		l.stepping = false
		in.put(in.control.mode, i, 0)
	}
}

// round moves the lanes on, and reports whether any has further to go.
func (in *Integrator) round() (more bool) {
	if in.prepare(); !in.proceeding() {
		return false
	}
	if in.fixed() && in.events == nil {
		in.strideAhead()
	} else {
		in.eachLane(func(i int, l *lane) {
			if l.moving() && !l.stepping {
				in.launch(i, l.watched)
			}
		})
		in.stepAhead()
	}
	in.locate()
	in.eachDue(settle, in.settle)
	in.discharge(settle)
	if in.fire(); in.observer != nil {
		in.observer.rest()
		in.observer.reportProgress()
	}
	for i := range in.lanes {
		if in.lanes[i].busy() {
			return in.err == nil
		}
	}
	return false
}

func (in *Integrator) beginRuns() {
	if in.pending&begin == 0 {
		return
	}
	var begun []int
	in.eachDue(begin, func(i int, _ *lane) { begun = append(begun, i) })
	in.serve(begin, in.begin)
	for _, i := range begun {
		in.scratch = in.read(in.scratch[:0], in.x, i)
		in.checkStart(i, in.scratch)
	}
}

// prepare does the jobs that come before a step.
func (in *Integrator) prepare() {
	in.beginRuns()
	if in.pending&scout != 0 {
		in.eachDue(scout, func(i int, l *lane) { in.startSearch(i, l.searched, l.target+in.nearby(l.target)) })
		if in.finishSearch(in.findSwitch, scout); in.err != nil {
			return
		}
		in.eachDue(scout, func(i int, l *lane) {
			l.edge, l.searched = in.get(in.search.high, i), in.get(in.search.low, i)
			if l.edge <= l.t+in.nearby(l.t) {
				l.edge = max(l.edge, l.t)
				l.t = min(l.edge, l.target)
				in.assign(i, settle)
			}
		})
		in.discharge(scout)
	}
	if in.pending&prime == 0 {
		return
	}
	if in.fixed() && in.events == nil {
		in.discharge(prime)
		return
	}
	in.eachDue(prime, func(i int, l *lane) {
		in.put(in.t, i, l.t)
		if !in.fixed() {
			l.Evaluations++
			if !l.started {
				in.startControl(i)
			}
		}
	})
	in.serve(prime, in.prime)
	in.eachLane(func(_ int, l *lane) { l.started = true })
}

// nearby returns how close to t a switch or the target must be to count as reached.
func (p *plan) nearby(t float64) float64 {
	if p.fixed() {
		return p.slack(t)
	}
	return 0
}

func (in *Integrator) startControl(i int) {
	l, c := &in.lanes[i], &in.control
	l.health = health{since: l.t, longSince: l.t, checkup: checkupEvery, patience: firstPatience}
	in.put(c.h, i, cmp.Or(in.Dt, 1e-3*(l.target-l.t), 1e-6))
	in.put(c.growth, i, 10)
	for _, v := range []variable{c.lastError, c.lastDt, c.peak, c.evidence} {
		in.put(v, i, 0)
	}
}

// launch lets the kernel of a lane's mode step it, once or until it needs Go.
func (in *Integrator) launch(i int, once bool) {
	l, c := &in.lanes[i], &in.control
	pause := l.pause
	if once {
		pause = math.Inf(-1)
	}
	l.stepping = true
	in.put(in.t, i, l.t)
	in.put(c.mode, i, float64(l.mode+1))
	in.put(c.until, i, min(l.target, l.edge))
	in.put(c.pause, i, pause)
	in.put(c.suspect, i, 0)
	in.put(c.steps, i, float64(l.Steps))
	in.put(c.rejected, i, float64(l.Rejected))
	in.put(c.checkup, i, float64(l.health.checkup))
	in.put(c.patience, i, l.health.patience)
}

// stepAhead runs the kernel of each mode in use, and takes back the lanes that wait.
func (in *Integrator) stepAhead() {
	var inUse [modes]bool
	stepping, waiting := 0, 0
	in.eachLane(func(_ int, l *lane) { inUse[l.mode] = inUse[l.mode] || l.stepping })
	for m, k := range in.step {
		if inUse[m] && in.fixed() && in.events == nil {
			in.execute(k, 1)
		} else if inUse[m] {
			in.execute(k, in.rounds(k, in.batch))
		}
	}
	in.eachLane(func(i int, l *lane) {
		if !l.stepping {
			return
		}
		stepping++
		moved := in.count(i)
		if in.get(in.control.mode, i) != 0 {
			return
		}
		waiting++
		l.stepping = false
		if moved || !in.fixed() {
			in.assign(i, settle)
		}
		if in.get(in.control.suspect, i) != 0 {
			in.assign(i, in.afterSuspicion)
		}
		if in.fixed() && in.get(in.control.rejected, i) > 0 {
			in.breakDown(i, in.Dt)
		} else if !in.fixed() {
			in.examine(i)
		}
	})
	// Aim for a round in which a few lanes come to wait.
	if 8*waiting > stepping {
		in.batch = max(2, in.batch/2)
	} else {
		in.batch = min(32, in.batch+2)
	}
}

// count brings a lane's time and counts up to date, and reports whether it took a step.
func (in *Integrator) count(i int) bool {
	l := &in.lanes[i]
	steps, rejected := int(in.get(in.control.steps, i)), int(in.get(in.control.rejected, i))
	tried, moved := steps-l.Steps+rejected-l.Rejected, steps > l.Steps
	if l.mode&stiff != 0 {
		l.Jacobians += tried
		l.Evaluations += tried * (len(rodas5p.c) + 1)
	} else {
		l.Evaluations += tried * in.explicit.evaluations(in.lastStep.x != nil || in.gauges != nil)
	}
	l.t, l.Steps, l.Rejected = in.get(in.t, i), steps, rejected
	return moved
}

// settle shows the observer where a lane has come to, and takes it over a switch.
func (in *Integrator) settle(i int, l *lane) {
	if until := min(l.target, l.edge); math.Abs(until-l.t) <= in.nearby(until) {
		l.t = until
	}
	if in.observer != nil {
		in.observer.arrived()
	}
	if l.edge > l.t+in.nearby(l.t) {
		return
	}
	if in.observer != nil {
		in.observer.show(in.observer.OnSwitch, l.t, in.x)
	}
	in.put(in.frozen, i, l.edge)
	in.put(in.t, i, l.t)
	l.edge, l.searched = math.Inf(1), l.edge
	in.assign(i, scout|prime)
	if in.events != nil {
		in.assign(i, fire)
	}
}
