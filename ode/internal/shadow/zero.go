package shadow

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A state that is 0 in theory, such as the difference of two synchronous neurons, holds only the errors of the
// states that it is made of. Its error then counts against its response: how far it moves when they do.

// These are shares of a part's response.
const (
	// mayBeZero is the most that a run shows of such a part: its sixth digit.
	mayBeZero = 1e-6
	// isZero is the most that a run with the finest tolerance shows of it.
	isZero = 1e-9
)

// withZeros returns the parts with their responses for the sizes of those that are 0 in theory. It
// returns nil unless one of them holds the element that goes wrong after checkpoint k.
func withZeros(p Problem, solver Solver, sizes gaps, k, element int) []Part {
	wrong := sizes.partOf(element)
	if !sizes.startsAtZero[wrong] || p.Parts[wrong].zero {
		return nil
	}
	responses := newFollower(p, solver, sizes).responses(k)
	if sizes.parts[wrong].Size > mayBeZero*responses[wrong] {
		return nil
	}
	smallest := math.Inf(1)
	for i, part := range sizes.parts {
		if part.Size <= mayBeZero*responses[i] {
			part.Size = responses[i]
		}
		smallest = min(smallest, part.Size)
	}
	parts := slices.Clone(p.Parts)
	for i, peak := range solver.FinestPeaks(smallest) {
		if sizes.startsAtZero[i] && peak <= isZero*responses[i] {
			parts[i].Size, parts[i].zero = max(parts[i].Size, responses[i]), true
		}
	}
	if !parts[wrong].zero {
		return nil
	}
	return parts
}

// responses returns how far each part moves between two checkpoints, for each unit of a relative perturbation.
// It looks a little past the last reliable one, and at least as far as the crowded ones at the start reach.
func (f *follower) responses(reliable int) []float64 {
	const opening = 1.0 / 8
	share := func(k int) float64 { return (f.Run[k].T - f.Run[0].T) / (f.Run[len(f.Run)-1].T - f.Run[0].T) }
	f.tolerances = []float64{loosest}
	f.startAt(0, nil)
	var moves []Checkpoint
	for k := 1; k < len(f.Run) && (k <= reliable+2 || share(k) < opening); k++ {
		x := f.solver.Advance(f.Run[k].T)
		if x == nil {
			break
		}
		moves = append(moves, Checkpoint{State: floats.SubTo(make([]float64, len(x)), x, f.Run[k].State)})
		copy(x, f.Run[k].State)
		f.history.perturb(x, k, loosest, f.elements)
		f.solver.SetState(x)
	}
	responses := f.peaksOf(moves)
	floats.Scale(1/loosest, responses)
	return responses
}
