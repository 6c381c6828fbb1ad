package basin

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// A trap is a neighbourhood of an attractor: the union of balls around some of its points.
type trap struct {
	centres [][]float64
	metric  vector.Metric
	radius  float64
	// A run is caught when it has been inside at so many looks in a row, and has travelled so far meanwhile.
	// Without the travel, a small basin right beside a cycle would be lost.
	looks  int
	travel float64
}

// Lengths, in widths of the region or of a path. Most follow from the tolerances of runs.
const (
	// errorSteps is how many times its tolerance a run that has settled may be off.
	errorSteps = 10
	// tight is the error of one step in the roughest ensemble. narrow, the radius of a trap that needs no trial, holds its runs.
	tight  = float64(flow.Rough)
	narrow = errorSteps * tight
	// unmoved is the most that a single run moves if only its errors move it.
	unmoved = errorSteps * float64(flow.Fine)
	// speck is the size below which a path may be the solver's own, as chatter across a jump is.
	speck = float64(flow.Medium)
	// nearby is how close a path must come to resting or to closing for Newton's method to be tried.
	nearby = 0.03
	// stride is the length of a step along a continuum, and so the gap at which two are told apart.
	stride = 1.0 / 64
	// across is a good way across a path, though from its middle. A run must travel so far in the trap of an attractor that
	// moves, and a cycle or a torus that misses a run by more is not the one that it is on.
	across = 0.3
)

// tube returns a trap around an orbit, which is a ball for a state at rest.
func tube(orbit *vector.Path, metric vector.Metric, radius float64) *trap {
	t := &trap{centres: [][]float64{orbit.At(0)}, metric: metric, radius: radius}
	if orbit.Len() > 1 {
		t.travel = across
	}
	for i := 1; i < orbit.Len(); i++ {
		from, to := orbit.At(i-1), orbit.At(i)
		pieces := math.Ceil(metric.Distance(from, to) / radius)
		for k := 1.0; k < pieces && !orbit.Jumps(i); k++ {
			t.centres = append(t.centres, vector.Between(from, to, k/pieces))
		}
		t.centres = append(t.centres, to)
	}
	return t
}

// cloud returns the trap around the first half of a long run that is just wide enough to hold most of the second. In
// many dimensions a run never comes back close to where it has been, so the trap is wide, and runs must stay for longer.
func cloud(run *vector.Path, metric vector.Metric) *trap {
	const (
		mostCentres, probes, held = 20_000, 100, 90
		margin                    = 1.2 // in many dimensions all gaps are nearly equal, so this takes in the rest
		leastLooks, looksPerWidth = 4, 16
	)
	half, random := run.Len()/2, rand.New(rand.NewPCG(2, 2))
	t := &trap{metric: metric, travel: across}
	for i := 0; i < half; i += 1 + half/mostCentres {
		// After a reset the steps fall on the same places each time, so the ends alone would leave gaps.
		t.centres = append(t.centres, run.Interpolate(run.Times[i]+random.Float64()*(run.Times[i+1]-run.Times[i])))
	}
	gaps := make([]float64, probes)
	for k := range gaps {
		// Runs are looked at by the clock, and steps crowd where the rates change quickly.
		gaps[k] = t.distance(run.Interpolate(run.Times[half] + run.Tail(half).Duration()*random.Float64()))
	}
	slices.Sort(gaps)
	t.radius = max(margin*gaps[held], narrow)
	t.looks = leastLooks + int(looksPerWidth*min(t.radius, 1))
	return t
}

// distance returns that from x to the nearest centre.
func (t *trap) distance(x []float64) float64 {
	return t.metric.Distance(x, nearest(t.centres, x, t.metric))
}

func nearest(points [][]float64, x []float64, metric vector.Metric) (best []float64) {
	best, least := points[0], math.Inf(1)
	for _, point := range points {
		if metric.Within(x, point, least) {
			best, least = point, metric.Distance(x, point)
		}
	}
	return best
}

// extentOf returns the metric in which a path is 1 across. No two values of an angle are further apart than half a turn.
// An element that hardly varies gets a share of its width in the region, in proportion to those that do not go round.
func extentOf(p *vector.Path, region vector.Metric) vector.Metric {
	const leastShare = 0.05
	extent, size := vector.Metric{Unit: p.Extent(), Period: region.Period}, 0.0
	for i, width := range region.Unit {
		if region.PeriodOf(i) > 0 && extent.Unit[i] > width/2 {
			extent.Unit[i] = width / 2
		} else {
			size = max(size, extent.Unit[i]/width)
		}
	}
	if region.Period != nil {
		size = max(size, leastShare)
	}
	for i, width := range region.Unit {
		extent.Unit[i] = max(extent.Unit[i], leastShare*min(max(size, float64(flow.Fine)), 1)*width)
	}
	return extent
}
