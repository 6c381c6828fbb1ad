package drive

import (
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/ode/internal/kernel"
)

// fire applies the events that are due, and then those that their resets bring about.
func (d *Driver) fire() {
	for events := d.p.Events; d.pending&fire != 0 && d.err == nil; {
		d.serve(fire, events.Fire)
		for _, i := range d.queue {
			l := &d.Lanes[i]
			if l.Status == Idle || d.get(events.Firing, i) == 0 {
				continue
			}
			for d.err == nil && d.get(events.Backlog, i) != 0 {
				d.repeat(events.NextTurn, 1)
			}
			if d.reportFirings(i, l); l.Status == Active {
				d.assign(i, fire|prime)
			}
		}
	}
}

func (d *Driver) reportFirings(i int, l *Lane) {
	for index, event := range d.p.Events.List {
		if d.blame(i, PileUp, index, event.Verdict, kernel.FiredTooSoon) {
			return
		}
		for element, verdict := range d.verdicts {
			if verdict == kernel.Quiet {
				continue
			}
			l.Firings[index]++
			if len(event.Set) > 0 && d.p.Past != nil {
				d.markReset(i)
			}
			if event.Stop {
				l.Status = Stopped
			}
			if d.OnFiring != nil && d.err == nil {
				d.OnFiring(i, index, element)
			}
		}
	}
	if !finite.All(d.peek(i)) {
		d.Retire(i, BadReset)
	} else if d.Observer != nil {
		d.Observer.Changed()
	}
}

// blame fails a lane if an element of an event's variable has a value, and reports whether it did.
// It leaves the variable in d.verdicts.
func (d *Driver) blame(i int, s Status, event int, v kernel.Variable, value float64) bool {
	d.verdicts = d.Read(d.verdicts[:0], i, v)
	element := slices.Index(d.verdicts, value)
	if element >= 0 {
		d.Lanes[i].Event, d.Lanes[i].Element = event, element
		d.Retire(i, s)
	}
	return element >= 0
}
