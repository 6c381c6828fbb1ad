package basin

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/dynsim/dynsim/internal/numeric/vector"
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

// Label labels those of some starts that reach a known attractor. It calls set from several goroutines at once.
func (s *Search) Label(ctx context.Context, indices []int, set func(i int, label Label)) error {
	if s.decided == 0 || s.firstLook == 0 || len(indices) == 0 {
		return ctx.Err()
	}
	return s.advance(ctx, len(indices), s.laneLimit,
		func(run int, x []float64) { s.Start(indices[run], x) },
		func(run int, e outcome) { set(indices[run], e.label) })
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

// probes is the number of runs that try a wider trap.
const probes = 64

// widenTraps gives the widest trap that passes its trial to each attractor that is expected to catch more runs than the trials take.
func (s *Search) widenTraps(ctx context.Context) error {
	const trials = 4
	changed := false
	for i := range s.known.attractors {
		a := &s.known.attractors[i]
		worthwhile := a.hits > 1 && a.hits*s.count >= trials*probes*s.decided && s.firstLook > 0
		for ; worthwhile && a.widest >= 2*a.trap.radius; a.widest /= 2 {
			if ok, err := s.returnsFrom(ctx, a, 2*a.widest); err != nil {
				return err
			} else if ok {
				a.trap, changed = tube(a.Orbit, a.trap.metric, a.widest), true
			}
		}
	}
	if changed {
		*s.known = *catalogueOf(s.known.attractors...)
	}
	return nil
}

// returnsFrom reports whether runs from all around an attractor, at a distance, reach its present trap. They start in
// opposite pairs, mostly at the corners of the ball.
func (s *Search) returnsFrom(ctx context.Context, a *Attractor, distance float64) (bool, error) {
	const cornerBias = 3
	trial := *s
	trial.known = catalogueOf(*a)
	var lost atomic.Bool
	err := trial.advance(ctx, probes, max(s.laneLimit, allowanceOf(s.flow)/probes), func(k int, x []float64) {
		random := rand.New(rand.NewPCG(uint64(k/2), 6))
		for i, unit := range a.trap.metric.Unit {
			x[i] = unit * min(max(cornerBias*random.NormFloat64(), -1), 1)
		}
		side := float64(1 - 2*(k%2))
		start := vector.Moved(a.Orbit.At(k/2*2*a.Orbit.Len()/probes), side*distance, x)
		copy(x, s.flow.Admitted(start))
	}, func(_ int, e outcome) {
		if e.label != 0 {
			lost.Store(true)
		}
	})
	return !lost.Load(), err
}

// Finish makes the checks that need all starts to have been seen. It returns the final label for each attractor:
// an earlier one for part of a continuum, and Undecided for chaos that turns out to be a long transient. That test is
// dear, and is left out if many starts have shown nowhere to escape to.
func (s *Search) Finish(ctx context.Context, otherFates bool) ([]Label, error) {
	const fewStarts = 16
	labels := make([]Label, len(s.known.attractors))
	var chaotic []int
	for i, a := range s.known.attractors {
		if labels[i] = Label(i); a.Kind == Chaotic && (a.Escapes > 0 || otherFates || len(labels) > 1 || s.count < fewStarts) {
			chaotic = append(chaotic, i)
		}
	}
	s.known.joinContinua(newRestFinder(ctx, s.flow), labels)
	for _, i := range chaotic {
		a := &s.known.attractors[i]
		if err := countEscapes(ctx, s.flow, a, flow.Budget/float64(len(chaotic))); err != nil {
			return nil, err
		}
		if a.Escapes > 0 {
			labels[i] = Undecided
			s.transients.append(*a)
			s.doubt(longTransient)
		}
	}
	return labels, ctx.Err()
}
