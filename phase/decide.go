package phase

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// decide finds the fates of some starts in ever larger batches, and learns the attractors on the way.
func (c *Census) decide(ctx context.Context, indices []int, tell func(i int, label Label)) error {
	s, err := c.flow.seeker(ctx)
	if err != nil {
		return err
	}
	s.known, s.doubts, s.reach = c.known, c.doubts, c.reach
	rand.New(rand.NewPCG(4, 4)).Shuffle(len(indices), func(i, j int) { indices[i], indices[j] = indices[j], indices[i] })
	allowance := int(c.flow.prompt * max(float64(c.starts.Len())/(1<<16), 1))
	for done, size := 0, max(4, min(len(c.sampled), 128)); done < len(indices); size = min(2*size, 512) {
		batch := indices[done:min(done+size, len(indices))]
		labels, err := c.decideBatch(s, batch, &allowance)
		if err != nil {
			return err
		}
		var decided []int
		for k, i := range batch {
			tell(i, labels[k])
			if labels[k] != Undecided && len(decided) < 16 {
				decided = append(decided, i)
			}
		}
		c.doubts = s.doubts
		early := len(c.sampled) <= 28 && done <= 12 // the first three batches of the sample
		if len(c.sampled) < c.starts.Len() && (c.interval == 0 || early) {
			c.pace(s, decided)
		}
		c.detune()
		done += len(batch)
		if c.Progress != nil {
			c.Progress(float64(done) / float64(len(indices)))
		}
	}
	return ctx.Err()
}

// decideBatch sweeps a batch, and follows what is left one by one. Once that finds nothing new, the rest are likely to
// be merely slow, and first get a longer sweep. Such runs draw on an allowance of steps, and without it are undecided.
func (c *Census) decideBatch(s *seeker, batch []int, allowance *int) ([]Label, error) {
	const alone = 6 // what a step of a single run costs, in steps of a sweep
	labels, x := slices.Repeat([]Label{Pending}, len(batch)), make([]float64, len(s.scale))
	index := func(k int) int { return batch[k] }
	var spent effort
	var err error
	if !c.scattered() || len(batch) > 16 {
		spent, err = c.sweep(s.ctx, labels, index, 1)
		c.cost += spent.cost()
	}
	fruitless, swept := false, false
	for k := 0; k < len(batch) && err == nil; k++ {
		patient := s.wasted < s.patience()
		if labels[k] == Pending && !swept && (fruitless && count(labels, Pending) > 8 || !patient) && *allowance > 0 {
			spent, err = c.sweep(s.ctx, labels, index, 16)
			*allowance, c.cost, swept = *allowance-spent.steps, c.cost+spent.cost(), true
		}
		switch {
		case labels[k] != Pending:
		case !patient || *allowance <= 0:
			labels[k] = Undecided
			s.doubt("the time for slow runs was used up")
		default:
			c.starts.At(batch[k], x)
			labels[k] = s.fate(x)
			fruitless = len(s.known) == len(c.known)
			if fruitless {
				*allowance -= alone * s.spent
				c.cost += s.spent / 3 // a sweep takes longer steps
			}
			c.known, err = s.known, s.ctx.Err()
		}
	}
	return labels, err
}

// pace sets a time between looks at which most runs need only one or two, from some whose fates are known.
func (c *Census) pace(s *seeker, indices []int) {
	var times []float64
	x := make([]float64, len(s.scale))
	for _, i := range indices {
		c.starts.At(i, x)
		last, steps := slices.Clone(x), 0
		p, _ := s.trace(x, forever, min(s.longest, 4096), func(x []float64) bool {
			still := c.known.continuum() >= 0 && steps > 8 && within(x, last, s.scale, 1e-7)
			steps++
			copy(last, x)
			return still || s.leaves(x) || c.known.holding(x) >= 0
		})
		end := p.Len() - 1
		if len(c.known) == 0 && float64(end*c.starts.Len()) > 16*c.flow.prompt {
			continue // it is too dear to follow all runs only to see some diverge
		}
		c.steps = max(c.steps, end)
		if k := c.known.holding(p.last()); k >= 0 && c.known[k].Orbit.Len() > 1 {
			orbit := c.known[k].Orbit // looks must be far enough apart to tell something new
			times = append(times, max(p.Times[end]/2, 0.382*cmp.Or(c.known[k].Period, orbit.Times[min(orbit.Len()-1, 100)]-orbit.Times[0])))
			continue
		}
		times = append(times, p.Times[end])
	}
	if len(times) == 0 {
		return
	}
	slices.Sort(times)
	c.interval = cmp.Or(min(times[len(times)*3/4], 3*times[len(times)/2]), c.interval, times[len(times)-1])
}

// detune lengthens the time between looks if it is close to a whole number of some cycle's periods, or half-periods.
// Each look would then catch a run at the same place, and it would never be seen to travel.
func (c *Census) detune() {
	inStep := func(a Attractor) bool {
		halves := 2 * c.interval / a.Period
		return a.Kind == LimitCycle && halves > 0.5 && math.Abs(math.Remainder(halves, 1)) < 0.15
	}
	for tries := 0; tries < 30 && slices.ContainsFunc(c.known, inStep); tries++ {
		c.interval *= 1.013
	}
}

func count(labels []Label, label Label) int {
	return len(slices.DeleteFunc(slices.Clone(labels), func(l Label) bool { return l != label }))
}
