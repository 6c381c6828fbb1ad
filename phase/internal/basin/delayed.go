package basin

import (
	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/phase/internal/vector"
)

// A cycle of a delayed system has a whole past for its state, so it is not refined by shooting. The run itself must close.

// delayedCycle returns the cycle on which a path has settled to within its own errors, or nil. It takes the shortest of
// the path's recurrences that comes close, since a run that alternates about a cycle closes sooner after two turns.
func (c *classifier) delayedCycle(p *vector.Path, recurrences []recurrence) *Attractor {
	const errorSteps = 100
	for _, r := range recurrences {
		extent, end := extentOf(r.loop, c.flow.Metric), r.loop.Times[r.loop.Len()-1]
		began, gap := closestApproach(p, end-r.period, r.loop.Last(), extent)
		if gap > narrow {
			continue
		} else if gap > errorSteps*float64(c.tolerance) {
			return nil
		}
		orbit := &vector.Path{}
		orbit.Add(0, p.Interpolate(began))
		for i, t := range r.loop.Times {
			if t <= began {
				continue
			}
			if middle := (began + orbit.Duration() + t) / 2; !r.loop.Jumps(i) { // so that the steps may be taken for straight
				orbit.Add(middle-began, p.Interpolate(middle))
			}
			orbit.Add(t-began, r.loop.At(i))
		}
		return &Attractor{Kind: LimitCycle, Orbit: orbit, Period: end - began, trap: tube(orbit, extent, 3*narrow)}
	}
	return nil
}

// closestApproach returns the time near a guess at which a path is closest to x, by the Gauss-Newton method, and the distance.
func closestApproach(p *vector.Path, t float64, x []float64, metric vector.Metric) (time, distance float64) {
	const iterations, difference = 4, 1e-3 // of the mean step
	h := difference * p.Duration() / float64(p.Len())
	for range iterations {
		at := p.Interpolate(t)
		offset, chord := metric.Difference(at, x), vector.Difference(p.Interpolate(t+h), at)
		floats.Div(offset, metric.Unit)
		floats.Div(chord, metric.Unit)
		t -= h * floats.Dot(offset, chord) / floats.Dot(chord, chord)
	}
	return t, metric.Distance(p.Interpolate(t), x)
}
