package phase

import (
	"cmp"
	"math"
	"slices"
)

// A stage is a stable cycle at one share of the parameter's range.
type stage struct {
	share     float64
	orbit     *Path
	period    float64
	low, high []float64
}

// followCycles looks for stable cycles at some values, and follows each that is new both ways. It starts runs beside
// the unstable equilibria, and from a few states across the region.
func (c *continuation) followCycles() error {
	const values = 32
	var shares []float64
	for k := range values {
		shares = append(shares, (float64(k)+0.45)/values)
	}
	for _, point := range c.Points {
		if at := (point.Value - c.From) / (c.To - c.From); point.Type == Hopf || point.Type == Fold && len(c.Points) < 20 {
			shares = append(shares, max(at-0.003, 0), min(at+0.003, 1))
		}
	}
	var families [][]stage
	for k, share := range shares {
		s, err := c.flow.With(c.inputsAt(share)...).cycleSeeker(c.ctx)
		if err != nil {
			return err
		}
		for _, x := range c.cycleSeeds(share, k) {
			if s.wasted < 4*s.longest && c.ctx.Err() == nil {
				s.fate(x)
			}
		}
		for _, a := range s.known {
			if a.Kind != LimitCycle {
				continue
			}
			first := newStage(share, a.Orbit, a.Period)
			if !slices.ContainsFunc(families, func(family []stage) bool { return c.holds(family, first, &a) }) {
				below := c.track(first, -1)
				slices.Reverse(below)
				families = append(families, slices.Concat(below, []stage{first}, c.track(first, 1)))
			}
		}
	}
	for _, family := range families {
		var b CycleBranch
		for _, s := range family {
			b.Values, b.Periods = append(b.Values, c.value(s.share)), append(b.Periods, s.period)
			b.Min, b.Max = append(b.Min, s.low), append(b.Max, s.high)
		}
		c.Cycles = append(c.Cycles, b)
	}
	return nil
}

func newStage(share float64, orbit *Path, period float64) stage {
	low, high := orbit.Range()
	return stage{share, orbit, period, low, high}
}

func (c *continuation) cycleSeeds(share float64, round int) [][]float64 {
	const random, beside = 3, 8
	var seeds [][]float64
	for _, curve := range c.curves {
		for i := 1; i < len(curve) && len(seeds) < beside; i++ {
			a, b := curve[i-1], curve[i]
			if (a.u[c.n] < share) != (b.u[c.n] < share) && a.unstable > 1 {
				seeds = append(seeds, moved(c.state(a.u), 0.01, c.flow.anyDirection()))
			}
		}
	}
	seeds = append(seeds, c.flow.System.Initial())
	for k := range random {
		x := make([]float64, c.n)
		Random{Region: c.Region}.At(random*round+k, x)
		seeds = append(seeds, x)
	}
	return seeds
}

// holds reports whether a family passes through a cycle.
func (c *continuation) holds(family []stage, at stage, a *Attractor) bool {
	if at.share < family[0].share || at.share > family[len(family)-1].share {
		return false
	}
	nearest := slices.MinFunc(slices.DeleteFunc(slices.Clone(family), func(s stage) bool { return s.orbit == nil }), func(a, b stage) int {
		return cmp.Compare(math.Abs(a.share-at.share), math.Abs(b.share-at.share))
	})
	there, ok := c.carry(nearest, at.share)
	return ok && math.Abs(there.period-at.period) < 1e-5*at.period && a.trap.holds(there.orbit.At(0))
}

// carry returns what a cycle becomes at another share of the range, if it is still there and stable. A few turns bring
// the run close to it, and shooting does the rest.
func (c *continuation) carry(from stage, share float64) (to stage, ok bool) {
	s, err := c.flow.With(c.inputsAt(share)...).cycleSeeker(c.ctx)
	if err != nil {
		return to, false
	}
	p, err := s.trace(from.orbit.At(0), 6*from.period, 1<<16, nil)
	if err != nil {
		return to, false
	}
	found, _ := s.cycle(p, 0.3)
	if found == nil || found.neutral() || found.fragile {
		return to, false
	}
	return newStage(share, s.orbit(found), found.period), true
}

// track follows a cycle up or down the range, in steps that halve where it changes quickly or ends.
func (c *continuation) track(last stage, sense float64) (stages []stage) {
	const longest, shortest = 1.0 / 100, 1e-5
	for h := longest; h > shortest && c.ctx.Err() == nil && len(stages) < 2000; {
		share := min(max(last.share+sense*h, 0), 1)
		if share == last.share {
			return stages
		}
		next, ok := c.carry(last, share)
		unit := last.orbit.units(c.flow.scale)
		if !ok || max(distance(next.low, last.low, unit), distance(next.high, last.high, unit), math.Abs(next.period/last.period-1)/2) > 0.12 {
			h /= 2
			continue
		}
		stages, last, h = append(stages, next), next, min(1.3*h, longest)
	}
	// A family that has shrunk around a Hopf point ends in it.
	for _, point := range c.Points {
		share := (point.Value - c.From) / (c.To - c.From)
		if point.Type == Hopf && math.Abs(share-last.share) < 2e-3 && sense*(share-last.share) > 0 && math.Abs(last.period*point.Omega/(2*math.Pi)-1) < 0.05 &&
			within(point.State, between(last.low, last.high, 0.5), last.orbit.units(c.flow.scale), 0.2) {
			return append(stages, stage{share, nil, 2 * math.Pi / point.Omega, point.State, point.State})
		}
	}
	return stages
}
