package drive

import (
	"math"

	"github.com/dynsim/dynsim/ode/internal/kernel"
)

// search looks through a range in every lane that has the job, until it is over or cancelled.
func (d *Driver) search(k kernel.Kernel, j job, within func(i int, l *Lane) (from, to float64)) {
	s := d.p.Search
	d.eachDue(j, func(i int, l *Lane) {
		from, to := within(i, l)
		d.put(s.From, i, from)
		d.put(s.Low, i, from)
		d.put(s.Guess, i, from)
		d.put(s.High, i, math.Inf(1))
		d.put(s.Limit, i, to)
		d.put(s.Creep, i, 0)
		d.put(s.Open, i, 1)
	})
	const fewestRounds = 5 // that nearly every search takes
	for rounds := fewestRounds; countSet(d.inLanes(s.Open)) > 0 && d.Proceeding(); rounds = 1 {
		d.repeat(k, rounds)
	}
}

// nearby returns how close to t a switch or the target must be to count as reached.
func (d *Driver) nearby(t float64) float64 { return flag(d.p.Fixed()) * d.Slack(t) }

// findSwitches finds the next switch of the lanes that need one.
func (d *Driver) findSwitches() {
	if d.pending&findSwitch == 0 {
		return
	}
	d.search(d.p.FindSwitch, findSwitch, func(_ int, l *Lane) (from, to float64) { return l.searched, l.target + d.nearby(l.target) })
	if d.err != nil {
		return
	}
	d.eachDue(findSwitch, func(i int, l *Lane) {
		l.edge, l.searched = d.get(d.p.Search.High, i), d.get(d.p.Search.Low, i)
		if l.edge <= l.T+d.nearby(l.T) { // too close for a step
			l.edge = max(l.edge, l.T)
			l.T = l.until()
			d.assign(i, settle)
		}
	})
	d.discharge(findSwitch)
}

// crossSwitch begins a lane's next segment.
func (d *Driver) crossSwitch(i int) {
	l := &d.Lanes[i]
	if d.Observer != nil {
		d.Observer.Switched()
	}
	d.markBreakpoint(i, 1)
	d.put(d.p.Frozen, i, l.edge)
	l.edge, l.searched = math.Inf(1), l.edge
	d.assign(i, findSwitch)
	d.noteJump(i)
}

// locate cuts the last step of each lane that suspects an event at the first crossing in it.
func (d *Driver) locate() {
	if d.pending&locate == 0 {
		return
	}
	s := d.p.Search
	d.search(d.p.FindCrossing, locate, func(i int, l *Lane) (from, to float64) { return d.get(d.p.Last.T, i), l.T })
	d.eachDue(locate, func(i int, l *Lane) {
		if d.err != nil { // the search was cancelled, so keep what it has cleared
			d.put(s.High, i, d.get(s.Low, i))
		}
		if found := d.get(s.High, i); found < l.T {
			l.T = found
			d.assign(i, prime)
		}
	})
	d.serve(locate, d.p.Cut)
}
