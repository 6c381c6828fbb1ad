package drive

import (
	"math"
	"math/rand/v2"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// Reset begins a run in a lane at the time t. A nil state stands for the system's own.
func (d *Driver) Reset(i int, t float64, run int, state, inputs []float64) {
	p, l := d.p, &d.Lanes[i]
	*l = Lane{
		Status: Active, T: t, target: t, edge: math.Inf(1), Pause: math.Inf(1), searched: t, mode: p.FirstMode(),
		saved: l.saved, past: past{rows: l.rows}, Firings: append(l.Firings[:0], make([]int, len(p.Events.List))...),
	}
	d.shown = false
	d.halt(i)
	d.put(p.Origin, i, d.origin)
	d.put(p.Frozen, i, t)
	d.put(p.Run, i, float64(run))
	d.put(p.Steps, i, 0)
	d.put(p.Rejected, i, 0)
	if p.Fixed() {
		d.put(p.Index, i, math.Round((t-d.origin)/p.Dt))
	}
	if p.Noisy() {
		d.put(p.Key, i, float64(rand.NewPCG(p.System.Seed, uint64(run)).Uint64()>>11))
	}
	for _, m := range p.Measures {
		d.put(m.Duration, i, 0)
		d.put(m.Value, i, m.Empty())
	}
	d.write(inputs, i, p.Inputs...)
	if p.Past != nil {
		d.startPast(i)
	}
	switch {
	case state != nil:
		d.SetState(i, state)
	case p.Initial != nil:
		d.SetState(i, p.Initial)
	default:
		d.assign(i, begin|prime)
	}
}

// State appends a lane's flat state to dst.
func (d *Driver) State(dst []float64, i int) []float64 {
	if d.shown {
		return append(dst, d.entry[:d.elements]...)
	}
	d.begin()
	return d.Read(dst, i, d.p.X...)
}

// SetState overwrites a lane's state. No event fires for the change.
func (d *Driver) SetState(i int, x []float64) {
	if d.p.Past != nil && d.Lanes[i].Steps == 0 {
		d.write(x, i, d.p.Past.Starts...)
	} else {
		d.markBreakpoint(i, 0)
	}
	d.Nudge(i, x)
}

// Nudge is [Driver.SetState] for a change within the tolerance, which makes no breakpoint.
func (d *Driver) Nudge(i int, x []float64) {
	d.write(x, i, d.p.X...)
	d.shown = false
	d.Lanes[i].todo &^= begin
	d.assign(i, prime)
	if !finite.All(x) {
		d.Retire(i, BadStart)
	}
}

// Transform applies a linear map to a lane's state and to its past.
func (d *Driver) Transform(i int, transform func(x []float64)) {
	x := d.State(nil, i)
	transform(x)
	d.Nudge(i, x)
	if d.p.Past != nil {
		d.transformPast(i, x, transform)
	}
}

// Aim gives a lane a time to reach.
func (d *Driver) Aim(i int, target float64) {
	l := &d.Lanes[i]
	if l.Status != Active {
		return
	}
	l.target = max(target, l.T)
	if d.p.Switches() && math.IsInf(l.edge, 1) && l.searched < target {
		d.assign(i, findSwitch)
	}
	if l.stepping { // an earlier advance was cancelled
		d.halt(i)
	}
}

// Round moves the lanes on, and reports whether any has further to go.
func (d *Driver) Round() (more bool) {
	if d.p.Past != nil {
		d.makeRoom()
	}
	if d.Prepare(); !d.Proceeding() {
		return false
	}
	d.emptyQueue()
	if d.p.Strides() {
		d.stride()
	} else {
		d.step()
	}
	d.locate()
	d.eachDue(settle, d.settle)
	d.discharge(settle)
	d.fire()
	for i := range d.Lanes {
		more = more || d.Lanes[i].Busy()
	}
	return more && d.err == nil
}

// Prepare does the jobs that come before a step.
func (d *Driver) Prepare() {
	d.begin()
	d.findSwitches()
	if d.pending&prime == 0 || d.err != nil {
		return
	}
	if d.p.Strides() { // which remember nothing
		d.discharge(prime)
		return
	}
	d.eachDue(prime, func(i int, l *Lane) {
		d.put(d.p.T, i, l.T)
		d.put(d.p.Fresh, i, flag(!l.primed))
		if !d.p.Fixed() {
			l.Evaluations++
			if !l.primed {
				d.startController(i)
			}
		}
		l.primed = true
	})
	d.serve(prime, d.p.Prime)
	if l := &d.Lanes[0]; l.FirstStep > 0 {
		d.put(d.p.Controller.H, 0, l.FirstStep)
		l.FirstStep = 0
	}
}

func (d *Driver) begin() {
	if d.pending&begin == 0 {
		return
	}
	var begun []int
	d.eachDue(begin, func(i int, _ *Lane) { begun = append(begun, i) })
	d.serve(begin, d.p.Begin)
	for _, i := range begun {
		d.SetState(i, d.peek(i))
	}
}

func (d *Driver) step() {
	if l := &d.Lanes[0]; d.logsSteps(l) {
		d.stepInView(l)
		return
	}
	d.eachLane(func(i int, l *Lane) {
		if l.moving() && !l.stepping {
			d.launch(i, l.Watched || d.p.Past != nil)
		}
	})
	d.stepLaunched()
}

// Skip holds the state of the only lane until its next switch or its target.
func (d *Driver) Skip() {
	l := &d.Lanes[0]
	d.halt(0)
	l.T = l.until()
	d.settle(0, l)
}

// settle shows the observer where a lane has come to, and takes it over a switch.
func (d *Driver) settle(i int, l *Lane) {
	if l.arrived != 0 {
		d.arrive(i, l)
	}
	if until := l.until(); math.Abs(until-l.T) <= d.nearby(until) {
		l.T = until
	}
	if d.Observer != nil {
		d.Observer.Arrived()
	}
	if l.edge <= l.T+d.nearby(l.T) {
		d.crossSwitch(i)
	}
}
