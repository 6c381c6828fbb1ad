// Package shadow estimates the global error of a run, by following it with a second run
// that has another tolerance and is perturbed by that tolerance as it goes.
//
// The errors of an adaptive method are about proportional to its tolerance (Shampine,
// Numerical Solution of Ordinary Differential Equations, 1994), so a loose and cheap shadow
// shows those of the run magnified. Where the two part, the shadow's tolerance and the gap
// are scaled down together, until a shadow that is tighter than the run measures the error
// itself. The perturbations reveal what both runs would lose alike, to rounding. At a stable rest or on
// a stable cycle, the future is known without following it to the end.
//
// The package works on numbers alone, and its types serve one goroutine.
package shadow

import (
	"math"
	"slices"
)

const (
	// Reliable is the error, as a share of a state's size, up to which a run counts as right.
	Reliable = 0.01
	// Negligible is the work of about 10 ms, which a check may always take.
	Negligible = 1e8
	// Gain is by how much the tightest tolerance that can be checked is below the default.
	Gain = 1e4
	// FirstForFixedSteps is the tolerance of the first shadow of such a run.
	FirstForFixedSteps = Reliable / 10
)

// loosest leaves room for a perturbation to grow before it counts as a gap, and finest is about rounding.
const loosest, finest = Reliable / 100, 1e-14

// A Checkpoint is a run at one time, with what it has cost until then.
type Checkpoint struct {
	T                  float64
	State              []float64
	Steps, Evaluations int
	Work               float64
}

// A Part is some neighbouring elements of the state, whose errors are measured against one size.
type Part struct {
	Length int
	// Size is the largest magnitude that it is known to have between the checkpoints.
	Size float64
	// Period, if not 0, is that of an angle, and stands for its size.
	Period float64
	// Jumps says that events reset it, and Steady that nothing else changes it.
	Jumps, Steady bool

	zero bool // whether it is 0 in theory, and Size is its response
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

// A Record gathers the checkpoints of a run.
type Record struct {
	Checkpoints []Checkpoint
	// Times are those that are still to come, and Span is the length of the run.
	Times []float64
	Span  float64

	added int
}

// Wants reports whether the next time tells anything new, once the run has taken so many steps.
func (r *Record) Wants(steps int) bool {
	last := r.Checkpoints[len(r.Checkpoints)-1]
	return steps > last.Steps || math.Abs(r.Times[0]-last.T) > math.Abs(r.Span)/100
}

// HasRoom reports whether a checkpoint beyond those planned may be added, and counts it.
func (r *Record) HasRoom() bool {
	r.added++
	return r.added <= len(r.Times)/2
}

// thinned leaves some work between the checkpoints of a costly run, since the shadow has to land on each.
func thinned(run []Checkpoint) []Checkpoint {
	const enough, leastIntervals = 300, 8 // for so many evaluations of the run, a loose shadow takes a few steps
	last := run[len(run)-1]
	if last.Work <= Negligible {
		return run
	}
	kept := run[:1:1]
	for _, c := range run[1 : len(run)-1] {
		before := kept[len(kept)-1]
		if c.Evaluations-before.Evaluations >= enough || (c.T-before.T)/(last.T-run[0].T) > 1.0/leastIntervals {
			kept = append(kept, c)
		}
	}
	return append(kept, last)
}

// halfwayTo returns the first checkpoint that is more than halfway in time to checkpoint k.
func halfwayTo(run []Checkpoint, k int) int {
	return slices.IndexFunc(run, func(c Checkpoint) bool { return 2*math.Abs(c.T-run[0].T) > math.Abs(run[k].T-run[0].T) })
}
