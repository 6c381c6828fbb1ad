package shadow

import (
	"math"
	"slices"
)

// gaps holds how far each element of one run is from another's, as a share of its size.
type gaps struct {
	elements []*Part
	latest   []float64
}

func newGaps(parts []Part, runs ...[]Checkpoint) gaps {
	elements := elementsOf(parts, slices.Concat(runs...))
	return gaps{elements, make([]float64, len(elements))}
}

// widest takes the two states at the next checkpoint, and returns the widest gap with its element.
// One run may have been reset where the other is just about to be, so a gap in an element that
// jumps counts only as far as it was there at the checkpoint before.
func (g *gaps) widest(x, y []float64) (widest float64, element int) {
	for j, part := range g.elements {
		before := g.latest[j]
		g.latest[j] = math.Abs(x[j]-y[j]) / part.Size
		gap := g.latest[j]
		if part.Jumps {
			gap = min(gap, before)
		}
		if gap > widest {
			widest, element = gap, j
		}
	}
	return widest, element
}

// Gap returns how far apart two runs are at the same times, as a share of a state's size, and in
// which element. It is infinite if one of them has not come as far as the other.
func Gap(parts []Part, a, b []Checkpoint) (gap float64, element int) {
	if a == nil || len(a) != len(b) {
		return math.Inf(1), 0
	}
	g := newGaps(parts, a, b)
	for k := range a {
		if widest, j := g.widest(a[k].State, b[k].State); widest > gap {
			gap, element = widest, j
		}
	}
	return gap, element
}

// elementsOf returns the part of each element, with the largest magnitude that it has in a
// run for its size. A part that is only rounding error beside the others does not count.
func elementsOf(parts []Part, run []Checkpoint) (elements []*Part) {
	const rounding = 1e-10
	parts, largest := slices.Clone(parts), 0.0
	for i := range parts {
		p, peak := &parts[i], 0.0
		for _, c := range run {
			for _, x := range c.State[len(elements):][:p.Length] {
				peak = max(peak, math.Abs(x))
			}
		}
		if p.Size == 0 {
			p.Size = peak
		}
		largest, elements = max(largest, peak), append(elements, slices.Repeat([]*Part{p}, p.Length)...)
	}
	for i := range parts {
		parts[i].Size += rounding*largest + math.SmallestNonzeroFloat64
	}
	return elements
}
