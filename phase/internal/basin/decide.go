package basin

import (
	"context"
	"slices"

	"github.com/dynsim/dynsim/phase/internal/flow"
)

// A run is a start on its way to a label.
type run struct {
	ending
	// laneWork is the part of its work that was done in ensembles.
	laneWork float64
}

// Decide finds the fates of some starts in ever larger batches, and tells each. After a batch it goes on only if more
// says so, which gets the number of starts done and the work that they took. That leaves out the first batch, which
// tells what attractors cost to find, and not what starts cost.
func (s *Search) Decide(ctx context.Context, indices []int, tell func(i int, label Label), more func(done int, work float64) bool) error {
	const firstBatch, largestBatch = 8, 512
	c, err := newClassifier(ctx, s.flow, s.known, s.transients, s.reach)
	if err != nil {
		return err
	}
	for done, work := 0, 0.0; done < len(indices) && more(done, work); {
		size := min(max(s.decided, done, firstBatch), largestBatch)
		if len(indices)-done < size*3/2 { // the pace is taken from the last batch, so that must not be a remnant
			size = len(indices) - done
		}
		runs := make([]*run, size)
		for k := range runs {
			runs[k] = &run{ending: ending{label: Pending, state: make([]float64, s.flow.Size())}}
			s.Start(indices[done+k], runs[k].state)
		}
		if err := s.decideBatch(c, runs); err != nil {
			return err
		}
		for k, r := range runs {
			tell(indices[done+k], r.label)
			if done > 0 {
				work += r.work
			}
		}
		done += size
		s.learnFrom(runs)
		if err := s.widenTraps(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// decideBatch advances all runs in an ensemble, and follows what is left one by one. Each that is followed earns those
// which still move some more time in the ensemble, since they may be merely slow, or on their way to what it found.
func (s *Search) decideBatch(c *classifier, runs []*run) error {
	const laneShare = 2 // the work in the ensemble, for each unit of work on single runs
	if s.firstLook == 0 && s.usesLanes() {
		s.firstLook = c.timeScale(runs)
	}
	credit := s.patience * float64(len(runs))
	for k, r := range runs {
		if k == 0 || s.budget > 0 && credit >= s.patience*float64(len(runs)-k) {
			if err := s.advanceRuns(c.ctx, runs[k:], credit); err != nil {
				return err
			}
			credit = 0
		}
		work := s.follow(c, r)
		if credit += laneShare * min(work, c.allowance); r.label == Undecided {
			s.budget -= (1 + laneShare) * work
		}
		if err := c.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// follow decides a run that is pending, and returns the work of that. Without a budget it only examines the state of one
// that has stopped.
func (s *Search) follow(c *classifier, r *run) (work float64) {
	before := c.spent()
	switch {
	case r.label != Pending:
	case s.budget > 0:
		r.label, r.doubt = c.fate(r.state)
	case r.still && !s.flow.Delayed():
		r.label, r.doubt = c.glance(r.state)
	default:
		r.label, r.doubt = Undecided, overBudget
	}
	r.work += c.spent() - before
	return c.spent() - before
}

// advanceRuns shares some work among the runs that still move. A few would leave most lanes idle.
func (s *Search) advanceRuns(ctx context.Context, runs []*run, work float64) error {
	const fewest = 3
	moving := slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.label != Pending || r.still })
	if len(moving) < fewest || !s.usesLanes() {
		return nil
	}
	return s.advance(ctx, len(moving), max(work/float64(max(len(moving), s.flow.Cost.Lanes)), s.patience),
		func(k int, x []float64) { copy(x, moving[k].state) },
		func(k int, e *ending) {
			r := moving[k]
			if !s.flow.Delayed() || e.label != Pending { // without its past, a run must begin again
				copy(r.state, e.state)
			}
			r.label, r.doubt, r.still = e.label, e.doubt, e.still
			if r.laneWork == 0 && e.label >= Diverged {
				r.arrival, r.duration = e.arrival, e.duration
			}
			r.work, r.laneWork = r.work+e.work, r.laneWork+e.work
		})
}

// timeScale returns the shortest time that the first few steps of some runs take.
func (c *classifier) timeScale(runs []*run) float64 {
	shortest := flow.Forever
	for _, r := range runs {
		if p, _ := c.trace(r.state, leastLookSteps, nil); p.Duration() > 0 {
			shortest = min(shortest, p.Duration())
		}
	}
	return shortest
}

// learnFrom sets the pace, the patience, the horizon and the time of the first look by a batch that has been decided.
func (s *Search) learnFrom(runs []*run) {
	const margin = 2 // for runs that are slower than any seen
	s.hits = append(s.hits, make([]int, len(s.known.attractors)-len(s.hits))...)
	var arrivals, durations []float64
	s.Pace = 0
	for _, r := range runs {
		if r.label == Undecided {
			s.doubt(r.doubt)
			if r.doubt != overBudget {
				r.work = min(r.work, s.patience)
			}
			s.Pace += r.work / float64(len(runs))
			continue
		}
		s.decided++
		s.Pace += r.work / float64(len(runs))
		if r.work == r.laneWork {
			s.patience = max(s.patience, min(margin*r.work, allowanceOf(s.flow)))
		}
		if r.label >= 0 {
			s.hits[r.label]++
			if a := &s.known.attractors[r.label]; a.Kind == Continuum && r.work == r.laneWork {
				a.keep(r.state, s.flow.Metric)
			}
		}
		if r.arrival > 0 {
			arrivals, durations = append(arrivals, r.arrival), append(durations, r.duration)
		}
	}
	if slices.Sort(durations); len(durations) > 0 {
		s.horizon = durations[len(durations)*7/8]
	}
	// Most runs are to be in a trap at the first look. They are seen no sooner, so if nearly all are, that was too late.
	if slices.Sort(arrivals); len(arrivals) > 0 && arrivals[len(arrivals)*7/8] > s.firstLook {
		s.firstLook = arrivals[len(arrivals)/2]
	} else if len(arrivals) > 0 {
		s.firstLook /= 2
	}
}
