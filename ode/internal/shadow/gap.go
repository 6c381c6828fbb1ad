package shadow

import (
	"cmp"
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// gaps holds how far each element of one run is from another's, as a share of its size.
type gaps struct {
	parts    []Part
	elements []*Part
	latest   []float64
	// startsAtZero says of each part whether it does, but for rounding.
	startsAtZero []bool
}

func newGaps(parts []Part, run []Checkpoint) gaps {
	g := gaps{parts: slices.Clone(parts)}
	for i, p := range parts {
		g.elements = append(g.elements, slices.Repeat([]*Part{&g.parts[i]}, p.Length)...)
	}
	g.latest = make([]float64, len(g.elements))
	peaks := g.peaksOf(run)
	least := rounding(peaks)
	for i, start := range g.peaksOf(run[:1]) {
		g.startsAtZero = append(g.startsAtZero, start <= least && parts[i].Period == 0)
	}
	g.enlarge(peaks)
	return g
}

// sizesSoFar is [newGaps] for the first part of a run, which knows nothing of later peaks.
func sizesSoFar(parts []Part, run []Checkpoint) gaps {
	parts = slices.Clone(parts)
	for i := range parts {
		if !parts[i].zero {
			parts[i].Size = 0
		}
	}
	return newGaps(parts, run)
}

// sizes measures each element against its part.
func (g *gaps) sizes() (m vector.Metric) {
	for _, part := range g.elements {
		m.Unit = append(m.Unit, part.Size)
	}
	return m
}

// peaksOf returns the largest magnitude of each part at some checkpoints.
func (g *gaps) peaksOf(run []Checkpoint) []float64 {
	peaks, first := make([]float64, len(g.parts)), 0
	for i, p := range g.parts {
		for _, c := range run {
			for _, x := range c.State[first:][:p.Length] {
				peaks[i] = max(peaks[i], math.Abs(x))
			}
		}
		first += p.Length
	}
	return peaks
}

// outgrows reports whether some part grows to many times the size that it has had up to checkpoint k.
func (g *gaps) outgrows(run []Checkpoint, k int) bool {
	const manyTimes = 3
	later := g.peaksOf(run)
	for i, peak := range g.peaksOf(run[:k+1]) {
		if g.parts[i].Period == 0 && later[i] > manyTimes*peak {
			return true
		}
	}
	return false
}

// enlarge takes note of magnitudes that the parts reach. A part that is only rounding error beside the others does not count.
func (g *gaps) enlarge(peaks []float64) {
	least := rounding(peaks)
	for i := range g.parts {
		p := &g.parts[i]
		p.Size = cmp.Or(p.Period, max(p.Size, peaks[i], least))
	}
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

// Compare returns how far apart two runs are at the same times, as if the second were right.
// The error is infinite if one of them has failed.
func Compare(parts []Part, a, b []Checkpoint) Estimate {
	if len(a) == 0 || len(a) != len(b) {
		return Estimate{Error: math.Inf(1)}
	}
	g, e := newGaps(parts, slices.Concat(a, b)), Estimate{Until: a[0].T}
	for k := range a {
		if gap, element := g.widest(a[k].State, b[k].State); gap > e.Error {
			e.Error, e.Element = gap, element
		}
		if e.Error <= Reliable {
			e.Until = a[k].T
		}
	}
	return e
}

// An Estimate says how right a run is.
type Estimate struct {
	// Until is the last time at which the error is known to be within [Reliable], and Error the largest up to there.
	Until, Error float64
	// Element is the one that is wrong after that, or -1 if the shadow failed.
	Element int
	// Lasting is how long the run would be reliable with errors smaller by [Gain], if they have
	// been growing exponentially from the start, as in chaos. Otherwise it is +Inf.
	Lasting float64
	// Drifts says that the error has been growing no faster than the cube of the time.
	Drifts bool
}

// rounding returns the magnitude that is only rounding error beside some others.
func rounding(magnitudes []float64) float64 {
	return 1e-10*slices.Max(magnitudes) + math.SmallestNonzeroFloat64
}

// partOf returns the index of the part that holds an element.
func (g *gaps) partOf(element int) int {
	return slices.IndexFunc(g.parts, func(p Part) bool {
		element -= p.Length
		return element < 0
	})
}
