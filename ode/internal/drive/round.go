package drive

import "math"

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
