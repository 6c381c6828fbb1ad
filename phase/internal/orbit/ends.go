package orbit

import (
	"fmt"
	"math"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// hugeSize is that of a cycle which is taken to grow without bound, in widths of the region.
const hugeSize = 1e4

// nearSaddle is how near to one a cycle must pass at a homoclinic end, as a share of its extent.
// The looser bounds are for a family that cannot be followed so far: round a saddle-focus, or between resets.
const nearSaddle, nearSaddleFocus, nearSaddleByResets = 3e-3, 0.03, 0.09

// shrinksAway ends the family where its cycles have shrunk onto a Hopf point, or grow without bound.
func (w *traversal) shrinksAway(s step) bool {
	const small, tiny = 0.05, 1e-4 // shares of the largest size in the family
	before, size := w.size(s.From.Info), w.size(s.To.Info)
	w.largest = max(w.largest, before, size)
	if size > small*w.largest || size >= before {
		return size > hugeSize
	}
	// The parameter and the period are linear in the square of the size.
	onward := size * size / (before*before - size*size)
	last, period := w.value(s.To.Info), s.To.Info.period()
	remaining := onward * (last - w.value(s.From.Info))
	period += onward * (period - s.From.Info.period())
	for i, hopf := range w.Hopfs {
		const slack, samePeriod, noise = 0.2, 0.01, 1e-7
		if math.Abs(last+remaining-hopf.Value) <= slack*math.Abs(remaining)+noise*(w.Vary.To-w.Vary.From) &&
			math.Abs(hopf.period()/period-1) < samePeriod {
			w.reach(i)
			if c := s.To.Info; !(vector.Metric{Unit: w.widths}).Within(hopf.State, c.low, 2*size) { // the cycle is around an image of the point
				hopf.State = vector.Between(c.low, c.high, 0.5)[:len(c.turns)]
			}
			w.add(w.cycleAt(hopf), 0)
			return true
		}
	}
	return size < tiny*w.largest
}

// endless returns the last cycle if a step has come as near as is useful to an end at which the period is infinite, and
// otherwise nil. It names that end if it can.
func (w *traversal) endless(s step) *cycle {
	const (
		dominant = 0.5 // the share of the tangent that goes into the period
		// These bound the change of the parameter, as a share of its range, while the period grows by a factor of e. The
		// looser one must hold while the period doubles, as the error of the mesh may never let the other be met.
		converged, settled = 1e-7, 1e-5
	)
	p, last := s.To.Info.problem, s.To.Info
	stretch := s.To.Tangent[p.stretchIndex()]
	drift := slope(s.To) / p.weights[len(p.weights)-1] / (w.Vary.To - w.Vary.From) / (stretch / stretchWeight)
	if value, ok := w.foldAhead(last, drift); ok && stretch > dominant {
		w.report(SNIC, value, last)
		return last
	}
	// Along a canard the parameter stands too, but the cycle grows.
	standsSince := func(c *cycle) bool {
		const sameSize = 0.01
		return c != nil && math.Abs(w.share(last)-w.share(c)) < settled && math.Abs(w.size(last)/w.size(c)-1) < sameSize
	}
	if !standsSince(w.settled) {
		w.settled = s.From.Info
	}
	if !standsSince(w.settled) {
		w.settled = nil
		return nil
	}
	stands := stretch > dominant && math.Abs(drift) < converged
	if !stands && last.period() < 2*w.settled.period() {
		return nil
	}
	if end := w.endBeside(s.To); end != nil || w.sys.continuous || !stands {
		return end
	}
	// This is a canard between resets. Shooting cannot resolve the rest of it, which lies at this value too.
	if w.equilibriumPassed(last, nearSaddleByResets) == equilibrium.Saddle {
		w.report(Homoclinic, w.value(last), last)
	}
	return last
}

// endBeside returns the last cycle of a family whose parameter has converged, if that passes by an equilibrium.
func (w *traversal) endBeside(at *point) *cycle {
	switch w.equilibriumPassed(at.Info, nearSaddle) {
	case equilibrium.Saddle:
		last := w.polish(at)
		w.report(Homoclinic, w.value(last), last)
		return last
	case equilibrium.Stable:
		return at.Info
	}
	return nil
}

// staysUnstable ends a family that no run sees before it takes the work which those that attract need.
func (w *traversal) staysUnstable(s step) bool {
	const mostWork, mostInBranching = 0.1, 0.02 // shares of the study's
	if s.From.Info.growth(0) < 0 && s.To.Info.growth(0) < 0 {
		w.folds, w.spentBefore = nil, w.spent()
	}
	work := w.spent() - w.spentBefore
	if s.To.Info.growth(0) < 0 || work < mostInBranching || work < mostWork && w.generation == 0 {
		return false
	}
	w.breakOff("is unstable for long, and was left")
	return true
}

// windsTowardsSaddleFocus ends a family that turns back again and again, as it does without end towards a homoclinic orbit to a
// saddle-focus (Shilnikov). That orbit lies between any two successive folds, and is named if those are close.
func (w *traversal) windsTowardsSaddleFocus(last *cycle) bool {
	const mostFolds, narrow = 12, 1e-4
	if len(w.folds) < mostFolds {
		return false
	}
	before, after := w.folds[len(w.folds)-2], w.folds[len(w.folds)-1]
	if math.Abs(w.Vary.Share(after)-w.Vary.Share(before)) < narrow && w.equilibriumPassed(last, nearSaddleFocus) == equilibrium.Saddle {
		w.report(Homoclinic, (before+after)/2, last)
	} else {
		w.breakOff(fmt.Sprintf("is unstable through %d folds, and was left", mostFolds))
	}
	return true
}

// foldAhead returns the value of a fold of equilibria to which a family converges as the inverse square of the period,
// if it has nearly reached one. That law holds for a saddle-node on an invariant circle, and for nothing else.
func (v *familySearch) foldAhead(c *cycle, drift float64) (value float64, ok bool) {
	const near, slack = 1e-4, 0.1
	for _, fold := range v.Folds {
		if remaining := v.Vary.Share(fold) - v.share(c); math.Abs(remaining) < near && math.Abs(drift/2-remaining) < slack*math.Abs(remaining) {
			return fold, true
		}
	}
	return 0, false
}
