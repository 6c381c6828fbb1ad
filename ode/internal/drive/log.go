package drive

import (
	"math"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/ode/internal/kernel"
)

// An observer of every step would cost more than a small system's steps do, if each were a round. So the
// kernel takes several and logs them, and the lane then passes through the log, with the machine ahead of it.

// logs reports whether a lane's steps are to be shown from a log. Measures and the past cannot be ahead of it.
func (d *Driver) logs(l *Lane) bool {
	return (l.Watched || l.Crowded) && d.p.Measures == nil && d.p.Past == nil
}

// Logged returns the tracked graphs at the state that is being shown, or nil if that is not from a log.
func (d *Driver) Logged() []float64 {
	if !d.shown {
		return nil
	}
	return d.entry[d.elements : len(d.entry)-1]
}

// strideInView takes a burst of strides, and shows all but the last.
func (d *Driver) strideInView(l *Lane, steps int) {
	first, relaxation, most := l.Steps, d.relaxationFor(steps), steps
	for end := first + steps; l.Steps < end; d.moveOnGrid(l, 1) {
		log, taken := d.logStrides(relaxation, min(most, end-l.Steps))
		failed := !finite.All(d.peek(0))
		if failed && taken > 1 {
			d.rewind(log, 0)
			log, taken = d.logStrides(nil, 1)
			most, failed = 1, !finite.All(d.peek(0))
		}
		if d.err != nil || !d.showLog(l, log, taken, l.Steps > first) {
			return
		}
		if failed {
			d.rewind(log, 0)
			l.FailedStep = d.p.Dt
			d.Retire(0, NoStep)
			return
		}
	}
	d.assign(0, settle)
}

// logStrides takes up to so many, and reads their log.
func (d *Driver) logStrides(r *relaxation, most int) (log kernel.Log, taken int) {
	d.setCounters(0)
	if r != nil {
		log, taken = r.Log, d.relax(r, min(most, r.Length))
	}
	if taken == 0 {
		log = d.p.Log()
		taken = min(most, log.Length)
		d.put(d.p.Entry, 0, 0)
		d.execute(d.p.LoggedStride, taken)
	}
	d.log = d.Read(d.log[:0], 0, log.Values...)
	return log, taken
}

// logsSteps reports whether a lane's adaptive steps are to be shown from a log.
func (d *Driver) logsSteps(l *Lane) bool {
	const worthCompiling = 30_000 // steps whose rounds take as long as that
	return l.Steps >= max(worthCompiling, l.retryFrom) && !l.Sampled && d.logs(l) && !d.p.Fixed() && l.moving() && d.p.Log().Length > 1
}

// stepInView takes adaptive steps until the log is full or the lane waits, and shows all but the last.
func (d *Driver) stepInView(l *Lane) {
	log, first := d.p.Log(), l.Steps
	d.launch(0, false)
	d.put(d.p.Entry, 0, 0)
	if d.execute(d.p.LoggedStep[l.mode], math.MaxInt32); d.err != nil {
		return
	}
	d.log = d.Read(d.log[:0], 0, log.Values...)
	if d.showLog(l, log, int(d.get(d.p.Entry, 0)), false) {
		l.Steps = first
		d.takeBack(0, l, d.count(0, l))
		return
	}
	d.halt(0)
	d.put(d.p.Steps, 0, float64(l.Steps))
	d.put(d.p.Events.Suspect, 0, 0)
	if l.retryFrom = retryAfter * l.Steps; l.Status == Active {
		d.assign(0, prime)
	}
}

// showLog moves the lane to the last entry, and reports whether the observer lets it go on.
func (d *Driver) showLog(l *Lane, log kernel.Log, entries int, firstIsNew bool) bool {
	first := 0
	if entries > 1 && entries == log.Length && !l.Crowded && d.Observer.Skips(d.log[d.elements*entries:len(d.log)-entries]) {
		first = entries - 1
	} else if !firstIsNew {
		first = 1
	}
	for k, at := first, 0; k < entries; k, at = k+1, k {
		if d.goTo(log, k); d.p.Fixed() {
			d.moveOnGrid(l, k-at)
		} else {
			l.T, l.Steps = d.entry[len(d.entry)-1], l.Steps+k-at
		}
		d.shown = true
		d.Observer.Arrived()
		if !d.shown { // the observer has set another state
			return false
		}
		if d.shown = false; l.Status != Active || d.err != nil || k == first && !d.Proceeding() {
			d.rewind(log, k)
			return false
		}
	}
	return true
}

func (r *replay) goTo(log kernel.Log, k int) {
	if log.Length == 1 {
		r.entry = r.log
		return
	}
	entry := r.room[:0]
	for i := k; i < len(r.log); i += log.Length {
		entry = append(entry, r.log[i])
	}
	r.entry, r.room = entry, entry
}

func (d *Driver) rewind(log kernel.Log, k int) {
	d.goTo(log, k)
	d.write(d.entry, 0, d.p.X...)
}
