package orbit

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/phase/internal/vector"
)

// hugeSize is that of a cycle which is taken to grow without bound, in widths of the region.
const hugeSize = 1e4

// vanishes ends the family where its cycles have shrunk onto a Hopf point, or grow without bound.
func (w *walk) vanishes(s step) bool {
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
			w.members = append(w.members, w.memberAt(w.nearestImage(hopf, s.To.Info)))
			return true
		}
	}
	return size < tiny*w.largest
}

// nearestImage returns a Hopf point with the state around which a small cycle turns. A symmetry may have moved that.
func (w *walk) nearestImage(hopf Hopf, c *cycle) Hopf {
	for j, x := range hopf.State {
		if math.Abs(x-c.low[j]) > w.size(c)*w.widths[j]*2 {
			hopf.State = vector.Between(c.low, c.high, 0.5)[:len(c.turns)]
		}
	}
	return hopf
}

// endless returns the last cycle if a step has come as near as is useful to an end at which the period is infinite, and
// otherwise nil. It names that end if it can.
func (w *walk) endless(s step) *cycle {
	const (
		dominant  = 0.5  // the share of the tangent that goes into the period
		converged = 1e-7 // the change of the parameter, as a share of its range, while the period grows by a factor of e
	)
	p := s.To.Info.problem
	stretch := s.To.Tangent[p.stretchIndex()]
	if stretch < dominant {
		return nil
	}
	drift := slope(s.To) / parameterWeight / (stretch / stretchWeight)
	if value, ok := w.foldAhead(s.To.Info, drift); ok {
		w.report(SNIC, value, s.To.Info)
		return s.To.Info
	}
	const settled = 100 * converged // the drift passes through 0 as the family winds towards a saddle-focus
	if math.Abs(drift) > converged || math.Abs(w.share(s.To.Info)-w.share(s.From.Info)) > settled {
		return nil
	}
	const near = 0.03
	switch w.dwelling(s.To.Info, near) {
	case saddle:
		last := w.polish(s.To, nil)
		w.report(Homoclinic, w.value(last), last)
		return last
	case sink:
		return s.To.Info
	}
	return nil
}

// foldAhead returns the value of a fold of equilibria to which a family converges as the inverse square of the period,
// if it has nearly reached one. That law holds for a saddle-node on an invariant circle, and for nothing else.
func (v *survey) foldAhead(c *cycle, drift float64) (value float64, ok bool) {
	const near, slack = 1e-4, 0.1
	at := slices.IndexFunc(v.Folds, func(fold float64) bool {
		remaining := v.Vary.Share(fold) - v.share(c)
		return math.Abs(remaining) < near && math.Abs(drift/2-remaining) < slack*math.Abs(remaining)
	})
	if at < 0 {
		return 0, false
	}
	return v.Folds[at], true
}
