package branch

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// excesses returns how far each element of a position is beyond its range, as a share of that. It is negative within.
func (f *Family) excesses(position []float64) []float64 {
	const margin = 1e-6 // a branch may lie on an edge of the box, as a population of 0 does
	beyond := make([]float64, len(position))
	for i, unit := range f.unit {
		x := position[i] * unit
		beyond[i] = max(f.low[i]-x, x-f.high[i])/(f.high[i]-f.low[i]) - margin
	}
	for k, share := range position[f.n:] {
		beyond[f.n+k] = max(-share, share-1)
	}
	return beyond
}

func (f *Family) outside(position []float64) float64 { return slices.Max(f.excesses(position)) }

// exit returns a function for [continuation.Settings.Outside]. Once a point is outside, it measures only the excess that
// was largest there, so that an edge along which the curve runs does not hide the root.
func exit(excesses func(*point) []float64) func(*point) float64 {
	edge := -1
	return func(p *point) float64 {
		beyond := excesses(p)
		if largest := floats.MaxIdx(beyond); edge < 0 && beyond[largest] <= 0 {
			return beyond[largest]
		} else if edge < 0 {
			edge = largest
		}
		return beyond[edge]
	}
}

// settings returns those for a curve of equilibria or of their bifurcations.
func (f *Family) settings() continuation.Settings[*node] {
	const (
		longest = 0.02 // and the bend make a smooth line in a picture
		bend    = 0.12
	)
	s := continuation.Settings[*node]{
		First: 3 * near, Longest: longest, Shortest: 1e-8, Bend: bend, Tolerance: continuation.Tight, Steps: 50_000, Loops: true,
		Outside: exit(func(p *point) []float64 { return f.excesses(p.Info.position) }),
	}
	if f.n > MaxDense || f.delays != nil { // each spectrum is costly
		s.Longest, s.Bend = 2*longest, 2*bend
	}
	return s
}

// wrapped returns a state with its angles within their ranges.
func (f *Family) wrapped(x []float64) []float64 {
	for i, turn := range f.turns {
		if turn > 0 {
			x[i] -= turn * math.Floor((x[i]-f.low[i])/turn)
		}
	}
	return x
}

// beyondThreshold reports whether a reset would fire at a position, so that no run can rest there.
func (f *Family) beyondThreshold(position []float64) bool {
	if f.thresholds == nil {
		return false
	}
	x := f.at(position)
	f.thresholds.SetInputs(f.inputs...)
	return f.thresholds.BeyondThreshold(x)
}

// BeyondThreshold reports whether a state is past the threshold of a reset, at a share of the range of the one parameter.
func (f *Family) BeyondThreshold(state []float64, share float64) bool {
	return f.beyondThreshold(f.position(state, share))
}

// untilThreshold cuts a step where it passes a threshold, and reports whether it does.
func (f *Family) untilThreshold(st step) (step, bool) {
	passes := func(part step) bool {
		return f.beyondThreshold(part.From.Info.position) != f.beyondThreshold(part.To.Info.position)
	}
	if parts := st.Changes(passes, same/1e3); len(parts) > 0 {
		return step{From: st.From, To: parts[0].From}, true
	}
	return st, false
}
