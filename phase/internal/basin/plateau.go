package basin

import (
	"errors"

	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/flow"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// On a plateau, such as the tail of a Gaussian, rates are exponentially small. A run there is not at rest, though no fixed
// time is enough for it to cross, and what comes next is too quick for a clock that has counted so far.

// A crawl is a single run that may have plateaus to cross.
type crawl struct {
	*classifier
	// began is the classifier's work before the run, and limit the work that the run may take.
	began, limit float64
	age          float64
}

// extend is [classifier.stretch], begun anew for as long as it ends only for want of time or of digits in the time.
func (r *crawl) extend(x []float64, steps int) (*vector.Path, Label, error) {
	const (
		slowdown    = 10 // how many times longer than all before a stretch lasts on a plateau; at a steady pace it is 1
		plateauRuns = 32 // how many times more work such a run gets, as each element may have its own to cross
	)
	f := r.flow
	for {
		p, label, err := r.stretch(x, steps, steps > shortestStretch && f.Delayed())
		if label != Pending || f.Jumps || f.Delayed() || len(f.System.Events) > 0 { // these can rest where the rates are not 0
			return p, label, err
		}
		if p.Len() > settlingRun && p.Duration() > slowdown*r.age {
			r.limit = plateauRuns * r.allowance
		}
		r.age += p.Duration()
		if x = r.restart(p, err); x == nil || r.spent()-r.began > r.limit {
			return p, label, err
		}
	}
}

// restart returns the state from which a stretch that the clock has ended goes on, or nil.
func (r *crawl) restart(p *vector.Path, err error) []float64 {
	failure, failed := errors.AsType[*ode.Failure](err)
	switch {
	case failed && failure.Cause == ode.VanishingStep && !r.flow.Within(p.At(0), p.Last(), narrow): // at a singularity, a new clock gains next to nothing
		return p.Last()
	case err == nil && p.Duration() >= flow.Forever:
		return r.crossPlateau(p.Last())
	}
	return nil
}

// crossPlateau follows the path from x by its length, with the midpoint rule, to where the solver can take over. Rates
// that balance are left out, since their rounding errors would swamp the rest. It returns nil if x is at rest, or if
// the path does not speed up again.
func (r *rests) crossPlateau(x []float64) []float64 {
	const (
		mostSteps = 4 / narrow
		brisk     = 1e9 / flow.Forever // the speed at which the clock has digits to spare
	)
	for step := range int(mostSteps) {
		rate := r.imbalance(x)
		speed := r.flow.Norm(rate)
		if speed > brisk && step > 0 {
			return x
		} else if !(speed > 0) || underflows(speed) {
			return nil
		}
		middle := r.imbalance(vector.Moved(x, narrow/2/speed, rate))
		if ahead := r.flow.Norm(middle); ahead > 0 && ahead <= brisk {
			rate, speed = middle, ahead
		}
		x = vector.Moved(x, narrow/speed, rate)
	}
	return nil
}
