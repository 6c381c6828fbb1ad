package basin

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/orbit"
)

// longestLoop is the most steps in which a path may close.
const longestLoop = 1 << 14

// A recurrence is a stretch of a path that ends near where it began.
type recurrence struct {
	loop   *vector.Path
	period float64
	gap    float64
	turns  int
}

// recurrences returns the latest returns of a path to the plane across its fastest late state, as long as each is at
// most half as far from that state as the one before.
func (c *classifier) recurrences(p *vector.Path) (found []recurrence) {
	if c.flow.Resets && !c.flow.Delayed() && fastest(p, c.flow.Metric) < 0 { // an exact method takes one step from reset to reset
		p, _ = c.tracer.Period(c.ctx, c.flow.Admitted(p.Last()), p.Tail(2*shortestStretch).Duration())
	}
	extent := extentOf(p.Tail(p.Len()/2+1), c.flow.Metric)
	end := fastest(p, extent)
	if end < 0 || c.flow.Jumps && c.flow.Norm(extent.Unit) < speck {
		return nil
	}
	x, normal := p.At(end), vector.Difference(p.At(end+1), p.At(end-1))
	floats.Div(normal, floats.MulTo(make([]float64, len(x)), extent.Unit, extent.Unit))
	height := func(_ float64, y []float64) float64 { return floats.Dot(normal, extent.Difference(y, x)) }
	low, high := slices.Clone(x), slices.Clone(x)
	closest, turns, after := nearby, 0, height(0, p.At(end-1))
	for i := end - 1; i > 0 && closest > tight; i-- { // a longer loop need not improve on that
		vector.Widen(low, high, p.At(i))
		before, above := height(0, p.At(i-1)), after
		if after = before; before >= 0 || above < 0 || p.Jumps(i) {
			continue
		}
		turns++
		size := min(extent.Norm(vector.Difference(high, low)), 1)
		if extent.Distance(vector.Between(p.At(i-1), p.At(i), before/(before-above)), x) < closest*size {
			t, y := p.Root(i, height)
			found = append(found, recurrence{p.Part(i-1, end+1), p.Times[end] - t, extent.Distance(y, x) / size, turns})
			closest = min(closest, found[len(found)-1].gap) / 2
		}
	}
	return found
}

// fastest returns the index of the quickest state in the last quarter of a path, or -1. It prefers one between steps of like
// length, which is clear of any reset.
func fastest(p *vector.Path, metric vector.Metric) int {
	best, top := -1, 0.0
	for i := max(p.Len()*3/4, 1); i < p.Len()-1; i++ {
		before, after := p.Times[i]-p.Times[i-1], p.Times[i+1]-p.Times[i]
		if speed := p.Speed(i+1, metric) * min(before, after) / max(before, after); speed > top {
			best, top = i, speed
		}
	}
	return best
}

// cycle looks for a closed orbit that a path has come within reach of.
func (c *classifier) cycle(recurrences []recurrence) (a *Attractor, doubt Doubt) {
	const neutralBand = 2e-5 // how close to 1 a multiplier cannot be told from it
	if c.flow.Delayed() {
		return c.delayedCycle(recurrences), ""
	}
	for _, r := range recurrences {
		guess := orbit.Guess{State: r.loop.Last(), Period: r.period, Inputs: c.flow.Inputs, Scale: extentOf(r.loop, c.flow.Metric).Unit, Reach: across}
		found, evaluations, err := c.flow.Orbits.Refine(c.ctx, guess)
		c.work += float64(evaluations) * c.flow.Cost.Single
		if err != nil || found.Leading() > 1+neutralBand {
			continue
		}
		path := c.closedRun(found)
		if path == nil {
			continue
		} else if found.Leading() > 1-neutralBand {
			return nil, neutralOrbit
		}
		a = &Attractor{Kind: LimitCycle, Orbit: path, Period: found.Period, Cycle: found}
		a.trap = tube(path, extentOf(path, c.flow.Metric), narrow)
		a.widest = nearby * (1 - found.Leading()) // an unstable cycle may be near one that attracts weakly
		return a, ""
	}
	return nil, ""
}

// delayedCycle returns the cycle on which the run has settled to within its own errors, or nil. Its state is a whole past,
// so it is not refined by shooting. The shortest recurrence that comes close decides, since a run that alternates about a
// cycle closes sooner after two turns.
func (c *classifier) delayedCycle(recurrences []recurrence) *Attractor {
	const closed = errorSteps * errorSteps // tolerances: the past is interpolated, and its errors come back
	first := slices.IndexFunc(recurrences, func(r recurrence) bool { return r.gap < narrow })
	if first < 0 || recurrences[first].gap > closed*float64(c.tolerance) {
		return nil
	}
	path, err := c.long.Period(c.ctx, nil, recurrences[first].period)
	if err != nil {
		return nil
	}
	return &Attractor{Kind: LimitCycle, Orbit: path, Period: path.Duration(), trap: tube(path, extentOf(path, c.flow.Metric), 3*narrow)}
}

// closedRun checks a cycle by a plain run, whose errors differ from those of the refinement, and returns that run or nil.
// If the cycle passes a saddle so closely that such errors decide its period, the run does not come back on time.
func (c *classifier) closedRun(found *orbit.Cycle) *vector.Path {
	extent, x := extentOf(found.Path, c.flow.Metric), found.Path.At(0)
	run, err := c.tracer.Period(c.ctx, x, found.Period)
	if err != nil || !extent.Within(run.Last(), x, min(narrow*found.Period*found.Path.Speed(1, extent), nearby)) {
		return nil
	}
	return run
}
