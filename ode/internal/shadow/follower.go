package shadow

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Solver makes the shadow run, with an adaptive method.
type Solver interface {
	// Restart begins anew from a time and a state, with a relative tolerance and a first step, which may be 0.
	Restart(t float64, x []float64, tolerance, step float64)
	// Advance goes on to a time, and returns the state there, or nil after a failure.
	Advance(t float64) []float64
	// SetState changes the state on the way.
	SetState(x []float64)
	// Work returns the cost of all its runs so far.
	Work() float64
	// Peaks returns the largest magnitude of each part since the restart.
	Peaks() []float64
	// FinestPeaks returns those of a whole run that is as exact as can be for states of some size, or nil if it fails.
	FinestPeaks(size float64) []float64
}

// A Problem is a run whose error is wanted.
type Problem struct {
	// Run begins with the start, and ends with the end.
	Run   []Checkpoint
	Parts []Part
	// Tolerance is the run's, as a share of the states, or 0 if its step is fixed.
	Tolerance float64
	// HasMemory says that a state alone does not determine the future, so a shadow can only begin at the start.
	HasMemory bool
	// Autonomous says that the equations do not change with time.
	Autonomous bool
}

type follower struct {
	Problem
	solver Solver
	gaps
	history *history

	tolerances []float64 // the shadow's, and those that are left to try
	// anchor is the last checkpoint at which every element was near, and offset the shadow's from the run there.
	anchor   int
	offset   []float64
	rescaled bool // whether the shadow began with the offset of a looser one

	x      []float64 // the shadow at the latest checkpoint
	errors []float64 // the estimate at each checkpoint
	// parted is the checkpoint at which the last, looser shadow left the run, and partedAt its state there.
	parted   int
	partedAt []float64
	growing  bool // whether sizes are those up to each time
}

func newFollower(p Problem, solver Solver, g gaps) *follower {
	return &follower{
		Problem: p, solver: solver, gaps: g, history: newHistory(p.Run), tolerances: tolerancesFor(p.Tolerance),
		offset: make([]float64, len(g.elements)), errors: make([]float64, len(p.Run)),
	}
}

// tolerancesFor lists the shadows of a run, from the cheapest. None has nearly the run's own
// tolerance, as it would make the same errors.
func tolerancesFor(own float64) (tolerances []float64) {
	if own == 0 {
		return []float64{FirstForFixedSteps, 1e-6, 1e-9, 10 * finest}
	}
	if own > loosest/10 && own <= loosest {
		return []float64{10 * own, own / 100}
	}
	for tolerance := float64(loosest); tolerance > 5*own; tolerance /= 100 {
		tolerances = append(tolerances, tolerance)
	}
	if own > 5*finest {
		tolerances = append(tolerances, max(own/100, finest))
	}
	return tolerances
}

// magnification is the shadow's offset from the run, over the run's from the truth.
func (f *follower) magnification() float64 {
	if f.Tolerance == 0 {
		return -1
	}
	return f.tolerances[0]/f.Tolerance - 1
}

func (f *follower) perturbation() float64 { return min(f.tolerances[0], loosest) }

// resume starts the shadow at the anchor, which it returns.
func (f *follower) resume() int {
	f.startAt(f.anchor, f.offset)
	return f.anchor
}

func (f *follower) startAt(k int, offset []float64) {
	x := slices.Clone(f.Run[k].State)
	if offset != nil {
		floats.Add(x, offset)
	}
	f.history.perturb(x, k, f.perturbation(), f.elements)
	step := 0.0 // short steps at first show most, and only a costly run needs to spare them
	if here, next := f.Run[k], f.Run[min(k+1, len(f.Run)-1)]; f.Run[len(f.Run)-1].Work > Negligible {
		step = math.Abs(next.T-here.T) / float64(max(next.Steps-here.Steps, 1))
	}
	f.solver.Restart(f.Run[k].T, x, f.tolerances[0], step)
	clear(f.latest)
}

// compare takes the shadow to checkpoint k, and returns the widest gap there with its element.
func (f *follower) compare(k int) (gap float64, element int) {
	if f.x = f.solver.Advance(f.Run[k].T); f.x == nil {
		return math.Inf(1), -1
	}
	if f.growing {
		f.enlarge(f.peaksOf(f.Run[k : k+1]))
	}
	if f.growing || f.Tolerance == 0 { // a fixed step keeps no peaks of its own
		f.enlarge(f.solver.Peaks())
	}
	return f.widest(f.x, f.Run[k].State)
}

// accept notes the gap at checkpoint k, and perturbs the shadow there.
func (f *follower) accept(k int, gap float64) {
	f.errors[k] = gap / math.Abs(f.magnification())
	if floats.Max(f.latest) <= Reliable && !f.HasMemory {
		f.anchor = k
		floats.SubTo(f.offset, f.x, f.Run[k].State)
	}
	f.history.perturb(f.x, k, f.perturbation(), f.elements)
	f.solver.SetState(f.x)
}
