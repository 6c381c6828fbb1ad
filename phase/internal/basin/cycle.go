package basin

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/phase/internal/orbit"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// cycleReach is how close a path must come to closing, in its own extent, for a cycle to be sought.
const cycleReach = 0.03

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
	const closed = 1e-4  // a gap that a longer loop need not improve on
	const chatter = 1e-6 // a size in the region, below which a path across a jump is the solver's own
	extent := extentOf(p.Tail(p.Len()/2+1), c.flow.Metric)
	end := fastest(p, p.Len()*3/4, extent)
	if end < 0 || c.flow.Jumps && c.flow.Norm(extent.Unit) < chatter {
		return nil
	}
	x, normal := p.At(end), vector.Difference(p.At(end+1), p.At(end-1))
	floats.Div(normal, floats.MulTo(make([]float64, len(x)), extent.Unit, extent.Unit))
	height := func(i int) float64 { return floats.Dot(normal, extent.Difference(p.At(i), x)) }
	low, high := slices.Clone(x), slices.Clone(x)
	closest, turns, after := cycleReach, 0, height(end-1)
	for i := end - 1; i > 0 && closest > closed; i-- {
		vector.Widen(low, high, p.At(i))
		before, above := height(i-1), after
		if after = before; before >= 0 || above < 0 || p.Jumps(i) {
			continue
		}
		turns++
		share := before / (before - above)
		gap := extent.Distance(vector.Between(p.At(i-1), p.At(i), share), x) / min(extent.Norm(vector.Difference(high, low)), 1)
		if gap < closest {
			period := p.Times[end] - p.Times[i-1] - share*(p.Times[i]-p.Times[i-1])
			found, closest = append(found, recurrence{p.Part(i-1, end+1), period, gap, turns}), gap/2
		}
	}
	return found
}

// fastest returns the index of the quickest state from an index on, or -1. It prefers one between steps of like
// length, which is clear of any reset.
func fastest(p *vector.Path, from int, metric vector.Metric) int {
	best, top := -1, 0.0
	for i := max(from, 1); i < p.Len()-1; i++ {
		before, after := p.Times[i]-p.Times[i-1], p.Times[i+1]-p.Times[i]
		if speed := p.Speed(i+1, metric) * min(before, after) / max(before, after); speed > top {
			best, top = i, speed
		}
	}
	return best
}

// cycle looks for a closed orbit that a path has come within reach of. It also reports whether the path closes much
// better than one on a torus, whose gap falls only as the inverse of its turns.
func (c *classifier) cycle(p *vector.Path, final bool) (a *Attractor, doubt Doubt, nearlyClosed bool) {
	const (
		longestLoop = 1 << 14 // steps
		neutralBand = 2e-5    // how close to 1 a multiplier cannot be told from it
	)
	recurrences := c.recurrences(p.Tail(longestLoop))
	nearlyClosed = slices.ContainsFunc(recurrences, func(r recurrence) bool { return r.gap*float64(r.turns) < 2*narrow })
	if c.flow.Delayed() {
		return c.delayedCycle(p, recurrences), "", nearlyClosed
	}
	for _, r := range recurrences {
		if !final && p.Len() < longestLoop && slices.ContainsFunc(c.known.attractors, r.resembles) {
			break // running on into its trap is cheaper than refining it again
		}
		found, err := c.refine(r)
		if err != nil || found.Leading() > 1+neutralBand {
			continue
		}
		path := c.closedRun(found)
		switch {
		case path == nil && c.dwellsNearSaddle(p):
			return nil, nearSaddles, nearlyClosed
		case path == nil:
			continue
		case found.Leading() > 1-neutralBand:
			return nil, neutralOrbit, nearlyClosed
		}
		a = &Attractor{Kind: LimitCycle, Orbit: path, Period: found.Period, Multipliers: found.Multipliers}
		a.trap = tube(path, extentOf(path, c.flow.Metric), narrow)
		a.widest = cycleReach * (1 - found.Leading()) // an unstable cycle may be near one that attracts weakly
		return a, "", nearlyClosed
	}
	return nil, "", nearlyClosed
}

// resembles reports whether a known attractor is a cycle of about that period which passes nearby.
func (r recurrence) resembles(a Attractor) bool {
	return a.Kind == LimitCycle && math.Abs(r.period/a.Period-1) < cycleReach && a.trap.distance(r.loop.Last()) < 3*cycleReach
}

func (c *classifier) refine(r recurrence) (*orbit.Cycle, error) {
	evaluations := 0
	found, err := c.flow.Orbits.Refine(c.ctx, orbit.Guess{
		State: r.loop.Last(), Period: r.period, Inputs: c.flow.Inputs, Work: &evaluations,
		Scale: extentOf(r.loop, c.flow.Metric).Unit, Reach: 10 * cycleReach,
	})
	c.work += float64(evaluations) * c.flow.Cost.Single
	return found, err
}

// closedRun checks a cycle by a plain run, whose errors differ from those of the refinement, and returns that run or nil.
// If the cycle passes a saddle so closely that such errors decide its period, the run does not come back on time.
func (c *classifier) closedRun(found *orbit.Cycle) *vector.Path {
	const periodError = 1e-3
	extent := extentOf(found.Path, c.flow.Metric)
	start := fastest(found.Path, 0, extent)
	if start < 0 {
		return nil
	}
	x := found.Path.At(start)
	run, err := c.tracer.Period(c.ctx, x, found.Period)
	if err != nil || !extent.Within(run.Last(), x, min(periodError*found.Period*found.Path.Speed(start+1, extent), cycleReach)) {
		return nil
	}
	return run
}
