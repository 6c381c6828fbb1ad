// Package shadow estimates the global error of a run, by following it with a second run
// that has another tolerance and is perturbed by that tolerance as it goes.
//
// The errors of an adaptive method are about proportional to its tolerance (Shampine,
// Numerical Solution of Ordinary Differential Equations, 1994), so a loose and cheap shadow
// shows those of the run magnified. Where the two part, the shadow's tolerance and the gap
// are scaled down together, until a shadow that is tighter than the run measures the error
// itself. The perturbations reveal what both runs would lose alike, to rounding.
//
// The package works on numbers alone, and its types serve one goroutine.
package shadow

import (
	"math"
	"slices"
)

// A Checkpoint is a run at one time, with what it has cost until then.
type Checkpoint struct {
	T     float64
	State []float64
	Steps int
	Work  float64
}

// A Part is some neighbouring elements of the state, whose errors are measured against one size.
type Part struct {
	Length int
	// Size is the part's size if that is known, as of an angle, and otherwise 0.
	Size float64
	// Jumps says that events reset it, and Steady that nothing else changes it.
	Jumps, Steady bool
}

// Times returns when a run from start to end, with a state of some size, should have its
// checkpoints. They crowd at the start, so that an early loss is placed well.
func Times(start, end float64, size int) (times []float64) {
	const (
		evenly, perDoubling = 64, 11
		earliest            = 1e-7
		largest             = 16_000 // size that gets them all, in 32 MB
		// Being irrational, the shares do not meet the round times at which inputs switch and events fire.
		last = 1 - math.Pi*1e-5
	)
	density := min(1, largest/float64(size))
	widest, ratio := 1/max(4, evenly*density), math.Exp2(-1/max(0.125, perDoubling*density))
	for share := last; share > earliest; share = max(share-widest, share*ratio) {
		times = append(times, start+share*(end-start))
	}
	slices.Reverse(times)
	return times
}

// thinned leaves some steps between checkpoints, since the shadow has to land on each. It keeps
// the first and the last, and of a cheap run also those that are far apart in time.
func thinned(run []Checkpoint) []Checkpoint {
	const stepsOfACostlyRun = 24 // in which a loose shadow takes about five
	last := run[len(run)-1]
	steps, duration := 1, (last.T-run[0].T)/100
	if last.Work > Negligible {
		steps, duration = min(stepsOfACostlyRun, last.Steps/8+1), last.T-run[0].T
	}
	kept := run[:1:1]
	for _, c := range run[1 : len(run)-1] {
		if before := kept[len(kept)-1]; c.Steps-before.Steps >= steps || (c.T-before.T)/duration >= 1 {
			kept = append(kept, c)
		}
	}
	return append(kept, last)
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
