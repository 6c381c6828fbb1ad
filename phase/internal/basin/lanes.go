package basin

import (
	"cmp"
	"context"
	"sync"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// An outcome is how far a run has got.
type outcome struct {
	label Label
	doubt Doubt
	state []float64
	// still says that it stopped moving outside every trap, and rests are those by which it was joined to a continuum.
	still bool
	rests [][]float64
	// work is that in ensembles, and alone that of following it afterwards.
	work, alone float64
	// arrival is the time at which it was first seen where it was caught or stopped.
	arrival float64
}

// A lane is what is remembered of a run between looks.
type lane struct {
	outcome
	watch
	last     []float64 // which is empty before the first look
	lastMove float64
	// The interval to the last look, the steps up to it, and the steps up to the start of the latest streak.
	interval          float64
	steps, entrySteps int
}

// An advance takes many runs on in the lanes of an ensemble, each until a trap catches it.
type advance struct {
	*Search
	tolerance flow.Tolerance
	limit     float64 // the work that a run may take
	finders   sync.Pool
}

// advance makes so many runs. It calls start and done from several goroutines at once, and a state is valid only
// during the call.
func (s *Search) advance(ctx context.Context, count int, limit float64, start func(run int, x []float64), done func(run int, e outcome)) error {
	a := &advance{Search: s, tolerance: s.tolerance(), limit: limit, finders: sync.Pool{New: func() any { return newRestFinder(ctx, s.flow) }}}
	ensemble, err := s.flow.Ensemble(a.tolerance)
	if err != nil {
		return err
	}
	lanes := make([]lane, ensemble.Slots(0))
	return ensemble.Run(ctx, ode.Batch{
		Count: count, Start: start, FirstLook: s.firstLook, Horizon: flow.Forever, MaxSteps: 2 * s.flow.Cost.LaneSteps(limit),
		Inputs: func(_ int, values []float64) { copy(values, s.flow.Inputs) },
		Look:   func(o *ode.Outcome) float64 { return a.look(&lanes[o.Slot], o) },
		Done: func(o *ode.Outcome) error {
			l := &lanes[o.Slot]
			a.finish(l, o)
			done(o.Run, l.outcome)
			*l = lane{watch: watch{entry: l.entry}, last: l.last[:0]}
			return nil
		},
	})
}

// look returns the time of the next look at a run, or 0 if nothing more is to be learnt from it. The time between looks
// follows the run's own steps. It grows until the run enters a trap, so that a long one is cheap and can turn to the stiff method.
func (a *advance) look(l *lane, o *ode.Outcome) float64 {
	const ageShare, mostChange, mostTurns = 4, 4.0, 16 // the tolerance grows with an angle, and a steady rotation limits no step
	x, turns := o.Final, a.flow.Turning(o.Final, a.flow.Region.Min)
	o.Moved = a.flow.Wrap(x)
	if l.label = l.look(a.known, x); l.streak == 1 {
		l.arrival, l.entrySteps = o.T, o.Steps
	}
	if l.label != Pending || !a.reach.Within(x, a.flow.Region.Min, 1) {
		return 0
	}
	if l.still = a.stops(l, o.T, x); l.still || a.flow.Cost.OfLane(o.Counts) > a.limit {
		return 0
	}
	wanted := max(leastLookSteps+l.streak, (o.Steps-l.entrySteps)/ageShare) // uneven, so as not to keep step with a cycle
	l.interval = cmp.Or(l.interval, o.T) * min(float64(wanted)/float64(o.Steps-l.steps), mostChange, mostTurns/turns)
	l.steps = o.Steps
	return min(o.T+l.interval, flow.Forever)
}

// stops reports whether a run has moved no further than its errors since the last look, and is not speeding up.
func (a *advance) stops(l *lane, t float64, x []float64) bool {
	before := l.lastMove
	l.lastMove = flow.Far
	if len(l.last) > 0 {
		l.lastMove = a.flow.Distance(x, l.last)
	}
	l.last = append(l.last[:0], x...)
	noise := errorSteps*float64(a.tolerance)*min(a.flow.Norm(x), 1) + float64(flow.Fine) // the tolerance is a relative one
	if l.lastMove > noise && l.streak == 0 {
		l.arrival = t
	}
	return l.lastMove <= before && before <= noise
}

// finish completes the outcome of a run. One that has run out of steps, or of digits in its clock, is left to a classifier.
func (a *advance) finish(l *lane, o *ode.Outcome) {
	l.state, l.work = o.Final, a.flow.Cost.OfLane(o.Counts)
	switch {
	case l.label >= 0 && l.streak > 0: // caught at its last look
	case !a.reach.Within(o.Final, a.flow.Region.Min, 1) && finite.All(o.Final):
		l.label, l.arrival = Diverged, o.T
	case o.Failure != nil:
		l.label, l.doubt = failed(a.flow, o.Final, o.Failure)
		if o.Failure.Cause == ode.NoProgress || o.Failure.Cause == ode.VanishingStep && l.label == Undecided {
			l.label = Pending
		}
	case o.Stopped:
		l.label, l.doubt = Undecided, Doubt(flow.ErrStopped.Error())
	case l.still:
		r := a.finders.Get().(*restFinder)
		before := r.spent()
		l.label, l.rests = a.known.continuumAt(r, o.Final)
		l.work += r.spent() - before
		a.finders.Put(r)
	}
}
