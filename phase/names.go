package phase

import (
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/models/hopfield"
)

// The groups in which attractors are listed.
const (
	stored = iota
	reversed
	spurious
	other
)

var kinds = []Kind{FixedPoint, Continuum, LimitCycle, Torus, Chaotic}

func (a *Attractor) group() int {
	switch m := a.Recall; {
	case m == nil:
		return other
	case m.Wrong > 0 || math.Abs(m.Overlaps[m.Nearest]) < 1e-6:
		return spurious
	case m.Reversed:
		return reversed
	}
	return stored
}

// rank returns the key by which an attractor is sorted.
func (a *Attractor) rank(scale []float64) []float64 {
	within := float64(slices.Index(kinds, a.Kind))
	switch a.group() {
	case stored, reversed:
		within = float64(a.Recall.Nearest)
	case spurious:
		within = -a.Fraction
	}
	place, _ := a.Orbit.Range()
	for j, unit := range scale {
		place[j] = math.Round(place[j] / unit * 1e6) // so that rounding errors do not decide
	}
	return append([]float64{float64(a.group()), within}, place...)
}

// arrange sorts and names the attractors, and numbers the labels to match. It drops any that no start reaches.
func (b *Basins) arrange(f *Flow) {
	memory := hopfield.MemoryOf(f.System)
	var order []int
	ranks := make([][]float64, len(b.Attractors))
	for i := range b.Attractors {
		a := &b.Attractors[i]
		if memory != nil && a.Kind == FixedPoint {
			a.Recall = new(memory.Match(a.State))
		}
		if a.Fraction > 0 {
			order, ranks[i] = append(order, i), a.rank(f.scale)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return slices.Compare(ranks[i], ranks[j]) })
	sorted, renumbered := make([]Attractor, len(order)), make([]Label, len(b.Attractors))
	for k, i := range order {
		sorted[k], renumbered[i] = b.Attractors[i], Label(k)
		sorted[k].Name = sorted[k].name(k, len(order))
	}
	b.Attractors = sorted
	for i, label := range b.Labels {
		if label >= 0 {
			b.Labels[i] = renumbered[label]
		}
	}
}

func (a *Attractor) name(index, total int) string {
	switch group := a.group(); {
	case group == stored:
		return fmt.Sprintf("pattern %d", a.Recall.Nearest)
	case group == reversed:
		return fmt.Sprintf("reverse of %d", a.Recall.Nearest)
	case group == spurious:
		return fmt.Sprintf("spurious %d", index)
	case total == 1:
		return string(a.Kind)
	}
	return fmt.Sprintf("%s %d", a.Kind, index)
}
