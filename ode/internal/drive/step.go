package drive

import (
	"math"

	"github.com/dynsim/dynsim/ode/internal/kernel"
)

// launch lets the kernel of a lane's mode step it, once or until it needs Go.
func (d *Driver) launch(i int, once bool) {
	p, l := d.p, &d.Lanes[i]
	pause := l.Pause
	if once {
		pause = math.Inf(-1)
	}
	l.stepping = true
	d.put(p.T, i, l.T)
	d.put(p.Active, i, l.mode.Code())
	d.put(p.Until, i, l.until())
	d.put(p.Pause, i, pause)
}

// stepLaunched runs the kernel of each mode in use, and takes back the lanes that wait.
func (d *Driver) stepLaunched() {
	var inUse [kernel.Modes]bool
	launched := 0
	for i := range d.Lanes {
		if l := &d.Lanes[i]; l.stepping {
			inUse[l.mode], launched = true, launched+1
		}
	}
	d.runSteps(&inUse, launched)
	for i := range d.Lanes {
		if l := &d.Lanes[i]; l.stepping {
			if moved := d.count(i, l); d.get(d.p.Active, i) == 0 {
				d.takeBack(i, l, moved)
			}
		}
	}
}

// runSteps repeats the kernels until the steps that waiting lanes would miss cost as much as a round, which
// makes the sum of the two least.
func (d *Driver) runSteps(inUse *[kernel.Modes]bool, launched int) {
	const roundCost, most = 2, 64 // in steps
	for taken, missed := 0, 0; taken < most && missed < roundCost*launched; {
		burst := 1 + taken/8 // long runs need few looks
		for m, used := range inUse {
			if used {
				d.repeat(d.p.Step[m], burst)
			}
		}
		active := countSet(d.inLanes(d.p.Active))
		if active == 0 || len(d.Lanes) == 1 { // whose kernel repeats itself
			return
		}
		taken, missed = taken+burst, missed+burst*(launched-active)
	}
}

// count brings a lane's time and counts up to date, and reports whether it took a step.
func (d *Driver) count(i int, l *Lane) bool {
	p := d.p
	steps, rejected := int(d.get(p.Steps, i)), int(d.get(p.Rejected, i))
	tried, moved := steps+rejected-l.tried(), steps > l.Steps
	m := p.MethodIn(l.mode)
	l.Evaluations += tried * m.Evaluations
	deferred := p.Last != nil && p.Last.Deferred(l.mode)
	if moved {
		l.incomplete = deferred
	}
	if p.Last != nil && !deferred || p.Measures != nil || p.Past != nil {
		l.Evaluations += tried * m.ForInterpolant
	}
	if l.mode&kernel.Implicit != 0 {
		l.Jacobians += tried
	}
	l.T, l.Steps, l.Rejected = d.get(p.T, i), steps, rejected
	return moved
}

// takeBack finds out why a lane has come to wait.
func (d *Driver) takeBack(i int, l *Lane, moved bool) {
	p := d.p
	l.stepping = false
	for index, event := range p.Events.List {
		if event.Lost.Slot != nil && d.blame(i, Undefined, index, event.Lost, 1) {
			return
		}
	}
	if moved && p.Past != nil {
		d.rememberStep(i, l)
	}
	if moved || !p.Fixed() {
		d.assign(i, settle)
	}
	if suspect := d.get(p.Events.Suspect, i) != 0; suspect && p.Events.Located {
		d.assign(i, locate|fire)
	} else if suspect {
		d.assign(i, fire)
	}
	if !p.Fixed() {
		d.examine(i, l)
	} else if l.Rejected > 0 {
		l.FailedStep = p.Dt
		d.Retire(i, NoStep)
	}
}
