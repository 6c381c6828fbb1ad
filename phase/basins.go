package phase

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Basins is the fate of every start.
type Basins struct {
	// Attractors are sorted by kind, and then by where they lie. A Hopfield network's patterns come first, then their
	// reverses, and then its spurious states by the size of their basins.
	Attractors []Attractor
	Starts     Starts
	// Labels has one entry for each start, and none is [Pending].
	Labels []Label
	// Diverged and Undecided are shares of the starts.
	Diverged, Undecided float64
	// Doubts say why runs were undecided.
	Doubts []string
	// Drifting lists the elements in which runs diverge at a steady pace, as a turning angle does.
	Drifting []int
}

// Basins finds the attractors that the starts reach, on all cores. It is a [Census] in one go.
func (f *Flow) Basins(ctx context.Context, starts Starts) (*Basins, error) {
	c, err := f.Census(ctx, starts)
	if err != nil {
		return nil, err
	}
	labels := make([]Label, starts.Len())
	if err := c.Label(ctx, 0, labels); err != nil {
		return nil, err
	}
	return c.Merge(ctx, labels)
}

// A Census labels starts range by range, so that the work can be divided among processes.
//
// It first follows a fixed sample of the starts, and so knows the same attractors wherever it is made. A label then
// depends on the number of its start alone: not on the ranges, their order or the threads. Runs that reach any other
// attractor are [Pending] until [Census.Merge].
type Census struct {
	// Progress, if set, is told the share of its pending starts that Merge has decided.
	Progress func(done float64)

	flow     *Flow
	starts   Starts
	known    catalogue
	interval float64 // between two looks at a run, or 0 if no run has yet met a fate
	steps    int     // that a run usually takes to its fate
	sampled  map[int]Label
	doubts   []string
	reach    []float64 // as the seeker's
	cost     int       // the steps that the sample took, without those that found attractors
}

// Census prepares to label the starts.
func (f *Flow) Census(ctx context.Context, starts Starts) (*Census, error) {
	if err := f.checkStarts(starts); err != nil {
		return nil, err
	}
	n, random := starts.Len(), rand.New(rand.NewPCG(3, 3))
	sample := make([]int, min(n/64+min(n, 16), 1<<14, n))
	_, shuffled := starts.(Random)
	for i := range sample {
		sample[i] = i // the first random starts are as good as any, and Thin keeps them
		if !shuffled {
			sample[i] = i*n/len(sample) + random.IntN(n/len(sample))
		}
	}
	c := &Census{flow: f, starts: starts, sampled: map[int]Label{}, reach: scaled(far, f.scale)}
	return c, c.decide(ctx, sample, func(i int, label Label) { c.sampled[i] = label })
}

// Label fills labels with those of the starts from the one numbered first, on all cores. A run stops as soon as it is
// seen close to an attractor. Label may be called from several goroutines at once.
func (c *Census) Label(ctx context.Context, first int, labels []Label) error {
	if first < 0 || first+len(labels) > c.starts.Len() {
		return fmt.Errorf("starts %d to %d are not among the %d", first, first+len(labels)-1, c.starts.Len())
	}
	for i := range labels {
		labels[i] = Pending
	}
	for i, label := range c.sampled {
		if i >= first && i-first < len(labels) {
			labels[i-first] = label
		}
	}
	_, err := c.sweep(ctx, labels, func(i int) int { return first + i }, 1)
	return err
}

// Merge takes the labels of all starts, follows the pending ones to the end, and counts each attractor once. It keeps
// the slice, and numbers its labels anew.
func (c *Census) Merge(ctx context.Context, labels []Label) (*Basins, error) {
	if len(labels) != c.starts.Len() || slices.Max(labels) >= Label(len(c.known)) || slices.Min(labels) < Pending {
		return nil, fmt.Errorf("these are not the labels of the %d starts of this census", c.starts.Len())
	}
	var pending []int
	for i, label := range labels {
		if label == Pending {
			pending = append(pending, i)
		}
	}
	whole := *c
	whole.known, whole.doubts, whole.reach = slices.Clone(c.known), slices.Clone(c.doubts), slices.Clone(c.reach)
	if err := whole.decide(ctx, pending, func(i int, label Label) { labels[i] = label }); err != nil {
		return nil, err
	}
	return whole.tally(labels), nil
}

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
			if tell(i, labels[k]); labels[k] != Undecided && len(decided) < 16 {
				decided = append(decided, i)
			}
		}
		if c.doubts = s.doubts; len(c.sampled) < c.starts.Len() && (c.interval == 0 || len(c.sampled) <= 28 && done <= 12) {
			c.pace(s, decided)
		}
		c.detune()
		if done += len(batch); c.Progress != nil {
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
	if allNew := len(c.known) >= max(len(c.sampled), 4); !allNew || len(batch) > 16 {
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
			if fruitless = len(s.known) == len(c.known); fruitless {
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
	if len(indices) == 0 {
		return
	}
	var times []float64
	x := make([]float64, len(s.scale))
	for _, i := range indices {
		c.starts.At(i, x)
		last, steps := slices.Clone(x), 0
		p, _ := s.trace(x, forever, min(s.longest, 4096), func(x []float64) bool {
			still := c.known.continuum() >= 0 && steps > 8 && within(x, last, s.scale, 1e-7)
			steps++
			copy(last, x)
			return still || c.known.holding(x) >= 0
		})
		end := p.Len() - 1
		c.steps = max(c.steps, end)
		if k := c.known.holding(p.last()); k >= 0 && c.known[k].Orbit.Len() > 1 {
			orbit := c.known[k].Orbit // looks must be far enough apart to tell something new
			times = append(times, max(p.Times[end]/2, 0.382*cmp.Or(c.known[k].Period, orbit.Times[min(orbit.Len()-1, 100)]-orbit.Times[0])))
			continue
		}
		times = append(times, p.Times[end])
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

// Starts returns those that the census labels.
func (c *Census) Starts() Starts { return c.starts }

func count(labels []Label, label Label) int {
	return len(slices.DeleteFunc(slices.Clone(labels), func(l Label) bool { return l != label }))
}

// tally sorts the attractors and counts their starts.
func (c *Census) tally(labels []Label) *Basins {
	counts, total := make([]int, len(c.known)+2), float64(len(labels))
	for _, label := range labels {
		counts[label-Undecided]++
	}
	b := &Basins{Starts: c.starts, Labels: labels, Undecided: float64(counts[0]) / total, Diverged: float64(counts[1]) / total}
	if counts[0] > 0 {
		if b.Doubts = c.doubts; b.Doubts == nil {
			b.Doubts = []string{"a run failed, or an event stopped it"}
		}
	}
	for j, reach := range c.reach {
		if reach == driftReach*c.flow.scale[j] {
			b.Drifting = append(b.Drifting, j)
		}
	}
	b.Attractors = c.known
	for i := range b.Attractors {
		a := &b.Attractors[i]
		a.Fraction = float64(counts[i+2]) / total
		a.Error = math.Sqrt(a.Fraction * (1 - a.Fraction) / total)
	}
	if grid, ok := c.starts.(Grid); ok {
		for i, cells := range grid.edges(labels, len(b.Attractors)) {
			b.Attractors[i].Error = float64(cells) / 2 / total
		}
	}
	b.arrange(c.flow)
	return b
}
