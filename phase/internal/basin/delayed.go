package basin

import (
	"slices"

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
		orbit.Add(0, interpolate(p, began))
		for i, t := range r.loop.Times {
			if t <= began {
				continue
			}
			if middle := (began + orbit.Duration() + t) / 2; !r.loop.Jumps(i) { // so that the steps may be taken for straight
				orbit.Add(middle-began, interpolate(p, middle))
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
		at := interpolate(p, t)
		offset, chord := metric.Difference(at, x), vector.Difference(interpolate(p, t+h), at)
		floats.Div(offset, metric.Unit)
		floats.Div(chord, metric.Unit)
		t -= h * floats.Dot(offset, chord) / floats.Dot(chord, chord)
	}
	return t, metric.Distance(interpolate(p, t), x)
}

// interpolate returns the state at a time, by Lagrange's polynomial through the nearest steps on the same side of any reset.
func interpolate(p *vector.Path, t float64) []float64 {
	const side = 4
	next, _ := slices.BinarySearch(p.Times, t)
	next = min(max(next, 1), p.Len()-1)
	first, last := next-1, next
	for first > max(next-side, 0) && !p.Jumps(first) {
		first--
	}
	for last < min(next+side, p.Len())-1 && !p.Jumps(last+1) {
		last++
	}
	x := make([]float64, len(p.Last()))
	for i := first; i <= last; i++ {
		weight := 1.0
		for j := first; j <= last; j++ {
			if j != i {
				weight *= (t - p.Times[j]) / (p.Times[i] - p.Times[j])
			}
		}
		floats.AddScaled(x, weight, p.At(i))
	}
	return x
}
