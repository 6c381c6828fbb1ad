package phase

import (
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

// Starts returns those that the census labels.
func (c *Census) Starts() Starts { return c.starts }

// tally sorts the attractors and counts their starts.
func (c *Census) tally(labels []Label) *Basins {
	counts, total := make([]int, len(c.known)+2), float64(len(labels))
	for _, label := range labels {
		counts[label-Undecided]++
	}
	b := &Basins{Starts: c.starts, Labels: labels, Undecided: float64(counts[0]) / total, Diverged: float64(counts[1]) / total}
	if counts[0] > 0 {
		b.Doubts = c.doubts
		if b.Doubts == nil {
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
