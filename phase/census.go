package phase

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/basin"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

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

// Attractor returns the one that the run from a flat state reaches, or an error that says why there is none.
func (f *Flow) Attractor(ctx context.Context, x []float64) (*Attractor, error) {
	b, err := f.Basins(ctx, List{x})
	switch {
	case err != nil:
		return nil, err
	case b.Diverged > 0:
		return nil, errors.New("the run diverges")
	case b.Undecided > 0:
		return nil, fmt.Errorf("the run reaches no attractor: %s", strings.Join(b.Doubts, "; "))
	}
	return &b.Attractors[0], nil
}

// A Census labels starts range by range, so that the work can be divided among processes.
//
// It first follows a fixed sample of the starts, and so knows the same attractors wherever it is made. A label then
// depends on the number of its start alone: not on the ranges, their order or the threads. Runs that reach any other
// attractor are [Pending] until [Census.Merge].
type Census struct {
	// Progress, if set, is told the share of its pending starts that Merge has decided.
	Progress func(done float64)

	flow    *Flow
	starts  Starts
	search  *basin.Search
	sampled map[int]Label // by the number of the start
}

// Census prepares to label the starts.
func (f *Flow) Census(ctx context.Context, starts Starts) (*Census, error) {
	starts, err := f.own(starts)
	if err != nil {
		return nil, err
	}
	c := &Census{flow: f, starts: starts, search: basin.NewSearch(f.core, starts.Len(), starts.At), sampled: map[int]Label{}}
	err = c.search.Decide(ctx, sampleOf(starts),
		func(i int, label basin.Label) { c.sampled[i] = Label(label) },
		func(_ int, work float64) bool { return work < flow.Budget/2 })
	if err != nil {
		return nil, err
	}
	if len(c.search.Attractors()) > 0 { // a run may have been given up on its way to one that was found later
		maps.DeleteFunc(c.sampled, func(_ int, label Label) bool { return label == Undecided })
	}
	return c, nil
}

// sampleOf returns the numbers of some starts from all over the set. The first random ones are as good as any, and
// remain when those are thinned.
func sampleOf(starts Starts) []int {
	const least, share, most = 16, 64, 1 << 14
	n, random := starts.Len(), rand.New(rand.NewPCG(3, 3))
	sample := vector.Indices(min(least+n/share, most, n))
	if _, isRandom := starts.(Random); isRandom {
		return sample
	}
	for i := range sample {
		sample[i] = i*n/len(sample) + random.IntN(n/len(sample))
	}
	return shuffled(sample)
}

func shuffled(indices []int) []int {
	rand.New(rand.NewPCG(4, 4)).Shuffle(len(indices), func(i, j int) { indices[i], indices[j] = indices[j], indices[i] })
	return indices
}

// Starts returns those that the census labels.
func (c *Census) Starts() Starts { return c.starts }

// Known returns the kind and a state of each attractor that the sample reached, in the order of the labels before Merge.
func (c *Census) Known() (known []Attractor) {
	for _, a := range c.search.Attractors() {
		known = append(known, Attractor{Kind: kinds[a.Kind], State: c.flow.state(a.Orbit.At(0))})
	}
	return known
}

// Thin makes a [Grid] coarser, or [Random] starts fewer, if the sample shows that they would take more than a few seconds.
// It must come before Label.
func (c *Census) Thin() {
	const fewest, roundTo, slack = 16, 10, 1.8
	affordable := max(flow.Budget/c.search.Pace, fewest)
	if slack*affordable > float64(c.starts.Len()) {
		return
	}
	switch s := c.starts.(type) {
	case Grid:
		for float64(s.Len()) > slack*affordable {
			s.Columns, s.Rows = (s.Columns+1)/2, (s.Rows+1)/2
		}
		c.starts, c.sampled = s, nil
	case Random:
		s.Count = max(int(affordable)/roundTo*roundTo, len(c.sampled), fewest)
		c.starts = s
	}
	c.search = c.search.Clone(c.starts.Len(), c.starts.At)
}

// Label fills labels with those of the starts from the one numbered first, on all cores. A run stops as soon as it is
// seen close to an attractor. Label may be called from several goroutines at once.
func (c *Census) Label(ctx context.Context, first int, labels []Label) error {
	const block = 1 << 16 // starts, so that their list stays small
	if first < 0 || first+len(labels) > c.starts.Len() {
		return fmt.Errorf("starts %d to %d are not among the %d", first, first+len(labels)-1, c.starts.Len())
	}
	for part := range slices.Chunk(labels, block) {
		var unknown []int
		for k := range part {
			var known bool
			if part[k], known = c.sampled[first+k]; !known {
				part[k], unknown = Pending, append(unknown, first+k)
			}
		}
		if err := c.search.Label(ctx, unknown, func(i int, label basin.Label) { part[i-first] = Label(label) }); err != nil {
			return err
		}
		first += len(part)
	}
	return nil
}

// Merge takes the labels of all starts, follows the pending ones to the end, and counts each attractor once. It keeps
// the slice, and numbers its labels anew.
func (c *Census) Merge(ctx context.Context, labels []Label) (*Basins, error) {
	if len(labels) != c.starts.Len() || int(slices.Max(labels)) >= len(c.search.Attractors()) || slices.Min(labels) < Pending {
		return nil, fmt.Errorf("these are not the labels of the %d starts of this census", c.starts.Len())
	}
	var pending []int
	for i, label := range labels {
		if label == Pending {
			pending = append(pending, i)
		}
	}
	search := c.search.Clone(c.starts.Len(), c.starts.At)
	err := search.Decide(ctx, shuffled(pending), func(i int, label basin.Label) { labels[i] = Label(label) }, func(done int, _ float64) bool {
		if c.Progress != nil {
			c.Progress(float64(done) / float64(len(pending)))
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	final, err := search.Finish(ctx, slices.Contains(labels, Diverged))
	if err != nil {
		return nil, err
	}
	for i, label := range labels {
		if label >= 0 {
			labels[i] = Label(final[label])
		}
	}
	return c.tally(ctx, search, labels)
}

// tally counts the starts of each attractor, and sorts them.
func (c *Census) tally(ctx context.Context, search *basin.Search, labels []Label) (*Basins, error) {
	counts, total := make([]float64, len(search.Attractors())-int(Undecided)), float64(len(labels))
	for _, label := range labels {
		counts[label-Undecided]++
	}
	share := func(label Label) float64 { return counts[label-Undecided] / total }
	b := &Basins{Starts: c.starts, Labels: labels, Undecided: share(Undecided), Diverged: share(Diverged), Drifting: search.Drifting(), search: search}
	if b.Undecided > 0 {
		b.Doubts = slices.Clone(search.Doubts)
	}
	if b.Undecided > 0 && b.Doubts == nil {
		b.Doubts = []string{"a run failed, or an event stopped it"}
	}
	for i, found := range search.Attractors() {
		a, err := c.flow.attractor(ctx, found)
		if err != nil {
			return nil, err
		}
		a.Fraction = share(Label(i))
		a.Error = math.Sqrt(a.Fraction * (1 - a.Fraction) / total)
		b.Attractors = append(b.Attractors, a)
	}
	if grid, ok := c.starts.(Grid); ok {
		for i, cells := range grid.edges(labels, len(b.Attractors)) {
			b.Attractors[i].Error = float64(cells) / 2 / total
		}
	}
	for _, set := range search.Transients() {
		state := c.flow.state(set.Orbit.Last())
		b.Transients = append(b.Transients, Transient{state, set.Exponent, set.Held / float64(set.Escapes), set.Escapes})
	}
	b.arrange(c.flow)
	return b, nil
}

func (f *Flow) attractor(ctx context.Context, found basin.Attractor) (Attractor, error) {
	a := Attractor{Kind: kinds[found.Kind], Orbit: f.trajectory(f.core.Wrapped(found.Orbit)), Period: found.Period, Exponent: found.Exponent, Held: found.Held}
	a.State = slices.Clone(a.Orbit.States[0])
	if a.cycle = found.Cycle; a.cycle != nil {
		a.Floquet = append([]complex128{1}, a.cycle.Multipliers...)
	}
	if found.Equilibrium != nil {
		a.Equilibrium = new(*found.Equilibrium)
		a.Equilibrium.State = slices.Clone(a.State)
		for _, member := range found.Members {
			a.Equilibrium.Members = append(a.Equilibrium.Members, f.state(member))
		}
	}
	if f.Drive() > 0 {
		return a, f.strobe(ctx, &a, found.Orbit)
	}
	if a.Kind == Continuum && len(a.State) <= basin.Small {
		return a, f.Spectra(ctx, []Attractor{a})
	}
	return a, nil
}

// edges counts the cells of each of so many attractors that have a neighbour with another label.
func (g Grid) edges(labels []Label, attractors int) []int {
	counts := make([]int, attractors)
	for row := range g.Rows {
		for column := range g.Columns {
			i := row*g.Columns + column
			own := labels[i]
			if own >= 0 && (column > 0 && labels[i-1] != own || column+1 < g.Columns && labels[i+1] != own ||
				row > 0 && labels[i-g.Columns] != own || row+1 < g.Rows && labels[i+g.Columns] != own) {
				counts[own]++
			}
		}
	}
	return counts
}
