package drive

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A stride is a whole fixed step, with no test in its kernel. Go looks for NaN after a burst of
// them, and puts back the lanes that were to wait.

// stride takes as many whole steps as all moving lanes have room for, or else gives a
// short step to those that need one.
func (d *Driver) stride() {
	shared := math.Inf(1)
	for i := range d.Lanes {
		if l := &d.Lanes[i]; l.moving() {
			room := d.placeOnGrid(l)
			if d.p.Past != nil {
				room = min(room, d.strideRoom(i, l))
			}
			if room == 0 {
				d.setCounters(i)
				d.launch(i, true)
			}
			shared = min(shared, room)
		}
	}
	if shared == 0 {
		d.stepLaunched()
		return
	}
	if math.IsInf(shared, 1) {
		return
	}
	steps := int(min(shared, d.p.BurstOfStrides()))
	if l := &d.Lanes[0]; d.logs(l) {
		d.strideInView(l, steps)
		return
	}
	d.eachLane(func(i int, _ *Lane) {
		d.save(i)
		d.setCounters(i)
	})
	d.burst(steps - d.relax(d.relaxationFor(steps), steps))
	d.findFailures(steps)
	d.eachLane(func(i int, l *Lane) {
		if !l.moving() {
			d.restore(i)
			return
		}
		d.moveOnGrid(l, steps)
		d.assign(i, settle)
	})
}

// placeOnGrid finds the point that a lane is at or past, and returns how many whole steps it can take.
func (d *Driver) placeOnGrid(l *Lane) (room float64) {
	l.index = math.Floor((l.T + d.Slack(l.T) - d.origin) / d.p.Dt)
	if l.Sampled || l.T-d.gridTime(l.index) > d.Slack(l.T) { // a stride keeps no interpolant
		return 0
	}
	goal := min(l.until(), l.Pause)
	if l.Crowded && d.logs(l) {
		goal = l.until()
	}
	room = math.Floor((goal + d.Slack(goal) - d.gridTime(l.index)) / d.p.Dt)
	if l.Watched && !d.logs(l) {
		return min(room, 1)
	}
	return room
}

// burst takes whole steps in every lane.
func (d *Driver) burst(steps int) {
	if d.p.Past != nil {
		d.rememberStrides(steps)
		return
	}
	if d.inGo == nil {
		d.execute(d.p.Stride, steps)
		return
	}
	d.eachLane(func(i int, l *Lane) {
		if l.moving() {
			x, index := d.peek(i), d.get(d.p.Index, i)
			d.inGo(x, index, steps)
			d.write(x, i, d.p.X...)
			d.put(d.p.Index, i, index+float64(steps))
		}
	})
}

// findFailures replays a burst step by step if it left a lane without numbers.
func (d *Driver) findFailures(steps int) {
	var broken []int
	d.eachLane(func(i int, l *Lane) {
		if l.moving() && !finite.All(d.peek(i)) {
			broken = append(broken, i)
		}
	})
	if broken == nil {
		return
	}
	d.eachLane(func(i int, _ *Lane) {
		d.restore(i)
		d.setCounters(i)
	})
	for ; steps > 0 && len(broken) > 0; steps-- {
		d.burst(1)
		broken = slices.DeleteFunc(broken, func(i int) (failed bool) {
			if steps > 1 && finite.All(d.peek(i)) {
				d.save(i)
				d.moveOnGrid(&d.Lanes[i], 1)
				return false
			}
			d.restore(i)
			d.Lanes[i].FailedStep = d.p.Dt
			d.Retire(i, NoStep)
			return true
		})
	}
	d.burst(steps)
}

func (d *Driver) save(i int)    { d.Lanes[i].saved = d.Read(d.Lanes[i].saved[:0], i, d.carried...) }
func (d *Driver) restore(i int) { d.write(d.Lanes[i].saved, i, d.carried...) }
