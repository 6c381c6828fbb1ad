package basin

import (
	"context"
	"slices"

	"github.com/dynsim/dynsim/phase/internal/flow"
)

// Decide finds the fates of some starts in ever larger batches, and tells each. After a batch it goes on only if more
// says so, which gets the number of starts done and the work that they took. That leaves out the first batch, which
// tells what attractors cost to find, and not what starts cost.
func (s *Search) Decide(ctx context.Context, indices []int, tell func(i int, label Label), more func(done int, work float64) bool) error {
	const firstBatch, largestBatch = 8, 512
	c, err := newClassifier(ctx, s.flow, s.known, s.transients, s.reach)
	for done, work := 0, 0.0; err == nil && done < len(indices) && more(done, work); {
		size := min(max(s.decided, done, firstBatch), largestBatch)
		if len(indices)-done < size*3/2 { // the pace is taken from the last batch, so that must not be a remnant
			size = len(indices) - done
		}
		runs := make([]outcome, size)
		for k := range runs {
			runs[k] = outcome{label: Pending, state: make([]float64, s.flow.Size())}
			s.Start(indices[done+k], runs[k].state)
		}
		if err := s.decideBatch(c, runs); err != nil {
			return err
		}
		for k, r := range runs {
			tell(indices[done+k], r.label)
		}
		if s.learnFrom(runs); done > 0 {
			work += s.Pace * float64(size)
		}
		done += size
		err = s.widenTraps(ctx)
	}
	return err
}

// decideBatch advances all runs in an ensemble, and follows what is left one by one. Each that is followed earns those
// which still move some more time in the ensemble, since they may be merely slow, or on their way to what it found.
// Without a budget, a run is followed only if it has stopped, and only briefly.
func (s *Search) decideBatch(c *classifier, runs []outcome) error {
	const laneShare = 2 // the work in the ensemble, for each unit of work on single runs
	credit := s.laneLimit * float64(len(runs))
	for k := range runs {
		if (k == 0 || s.budget > 0) && credit >= s.laneLimit*float64(len(runs)-k) {
			if err := s.advanceMoving(c, runs[k:], credit); err != nil {
				return err
			}
			credit = 0
		}
		r, before := &runs[k], c.spent()
		if r.label == Pending && (s.budget > 0 || r.still && !s.flow.Delayed()) {
			r.label, r.doubt = c.fate(r.state, s.budget <= 0)
		} else if r.label == Pending {
			r.label, r.doubt = Undecided, overBudget
		}
		r.alone = c.spent() - before
		credit += laneShare * min(r.alone, c.allowance)
		if r.label == Undecided && s.budget > 0 { // the budget pays for what does not grow with the starts
			s.budget -= (1 + laneShare) * r.alone
			r.alone, r.work = 0, min(r.work, s.laneLimit)
		}
	}
	return c.ctx.Err()
}

// advanceMoving shares some work among the runs that still move. A few would leave most lanes idle.
func (s *Search) advanceMoving(c *classifier, runs []outcome, work float64) error {
	const fewest = 3
	var moving []*outcome
	for k, r := range runs {
		if r.label == Pending && !r.still {
			moving = append(moving, &runs[k])
		}
	}
	if len(moving) < fewest || !s.usesLanes() {
		return nil
	}
	if s.firstLook == 0 {
		s.firstLook = flow.Forever
		for _, r := range moving {
			if scale := 1 / max(c.fastestRate(r.state), s.flow.Norm(c.rate(r.state))); scale > 0 && scale < s.firstLook {
				s.firstLook = scale
			}
		}
	}
	return s.advance(c.ctx, len(moving), max(work/float64(max(len(moving), s.flow.Cost.Lanes)), s.laneLimit),
		func(k int, x []float64) { copy(x, moving[k].state) },
		func(k int, end outcome) {
			r := moving[k]
			if !s.flow.Delayed() || end.label != Pending { // without its past, a run must begin again
				copy(r.state, end.state)
			}
			if r.work > 0 || end.label < Diverged { // only a whole run tells how long runs take
				end.arrival = 0
			}
			end.state, end.work = r.state, r.work+end.work
			*r = end
		})
}

// learnFrom sets the pace, and what runs in an ensemble are given, by a batch that has been decided.
func (s *Search) learnFrom(runs []outcome) {
	const margin = 2 // for runs that are slower than any seen
	var arrivals []float64
	s.Pace = 0
	for _, r := range runs {
		if s.Pace += (r.work + r.alone) / float64(len(runs)); r.label == Undecided {
			s.doubt(r.doubt)
			continue
		}
		if s.decided++; r.label >= 0 {
			s.known.attractors[r.label].hits++
		}
		if r.alone > 0 {
			continue
		}
		s.laneLimit = max(s.laneLimit, min(margin*r.work, allowanceOf(s.flow)))
		s.known.addMembers(r.label, r.rests)
		if r.arrival > 0 {
			arrivals = append(arrivals, r.arrival)
		}
	}
	// Most runs are to be in a trap at the first look. They are seen no sooner, so if nearly all are, that was too late.
	if slices.Sort(arrivals); len(arrivals) > 0 && arrivals[len(arrivals)*7/8] > s.firstLook {
		s.firstLook = arrivals[len(arrivals)/2]
	} else if len(arrivals) > 0 {
		s.firstLook /= 2
	}
}
