package phase

import (
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/basin"
)

// A Label is the fate of a start: the index of an attractor, or one of the constants.
type Label int32

// The labels that are not attractors.
const (
	// Diverged runs blow up, go a billion widths of the region away, or drift away at a steady pace.
	Diverged = Label(basin.Diverged)
	// Undecided runs reached no attractor in the time they were given, or could not go on.
	Undecided = Label(basin.Undecided)
	// Pending runs reached none of the attractors that a [Census] knew. [Census.Merge] decides them.
	Pending = Label(basin.Pending)
)

// Basins is the fate of every start. Goroutines may share one.
type Basins struct {
	// Attractors are sorted by kind, and then by where they lie. The patterns of a memory come first, then their
	// reverses, their mixtures, and its spurious states by the size of their basins.
	Attractors []Attractor
	Starts     Starts
	// Labels has one entry for each start, and none is [Pending].
	Labels []Label
	// Diverged and Undecided are shares of the starts.
	Diverged, Undecided float64
	// Doubts say why runs were undecided.
	Doubts []string
	// Drifting lists the elements in which runs diverge at a steady pace, as an angle does that is not known to be one.
	Drifting []int
	// Transients are no attractors. The starts that stay on a long one are undecided.
	Transients []Transient

	search *basin.Search
}

// arrange sorts and names the attractors, and numbers the labels to match. It drops any that no start reaches.
func (b *Basins) arrange(f *Flow) {
	memory := model.MemoryOf(f.System)
	if memory != nil && memory.Guessed && !slices.ContainsFunc(b.Attractors, func(a Attractor) bool { a.recall(memory); return a.Name != "" }) {
		memory = nil
	}
	var order []int
	keys := make([][]float64, len(b.Attractors))
	for i := range b.Attractors {
		if a := &b.Attractors[i]; a.Fraction > 0 {
			order, keys[i] = append(order, i), append(a.recall(memory), a.place(f.core.Unit[:len(a.State)])...)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return slices.Compare(keys[i], keys[j]) })
	sorted, renumbered := make([]Attractor, len(order)), make([]Label, len(b.Attractors))
	taken := map[string]bool{}
	for k, i := range order {
		a := b.Attractors[i]
		switch {
		case taken[a.Name]:
			a.Name = fmt.Sprintf("%s (%d)", a.Name, k)
		case a.Name != "":
			taken[a.Name] = true
		case a.Recall != nil:
			a.Name = fmt.Sprint("spurious ", k)
		case len(order) == 1:
			a.Name = string(a.Kind)
		default:
			a.Name = fmt.Sprint(a.Kind, " ", k)
		}
		sorted[k], renumbered[i] = a, Label(k)
	}
	b.Attractors = sorted
	for i, label := range b.Labels {
		if label >= 0 {
			b.Labels[i] = renumbered[label]
		}
	}
}

// recall compares a fixed point with the patterns of a memory, which may be nil. It returns the first keys by which the
// attractor is sorted: named states go in the memory's order, and spurious ones by the size of their basins.
func (a *Attractor) recall(memory *model.Memory) []float64 {
	const named, spurious, other = 0, 1, 2
	if memory == nil || a.Kind != FixedPoint {
		return []float64{other, float64(slices.Index(kinds, a.Kind))}
	}
	a.Recall = new(memory.Recall(a.State))
	name, rank := memory.Name(a.State, *a.Recall)
	if a.Name = name; name == "" {
		return []float64{spurious, -a.Fraction}
	}
	return []float64{named, float64(rank), -a.Fraction}
}

// place returns the lowest corner of an attractor, so coarsely that rounding errors do not decide its order.
func (a *Attractor) place(widths []float64) []float64 {
	const resolution = 1e-6
	var corner []float64
	for j, width := range widths {
		corner = append(corner, math.Round(slices.Min(a.Orbit.Column(j))/width/resolution))
	}
	return corner
}
