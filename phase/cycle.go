package phase

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A cycle is a closed orbit, or a guess at one.
type cycle struct {
	state       []float64
	period      float64
	unit        []float64    // of each element, at the state
	multipliers []complex128 // without the trivial one
	fragile     bool         // whether its period depends on errors as small as the solver's
}

// leading returns the magnitude of the largest multiplier. A cycle of one state has none.
func (c *cycle) leading() float64 {
	if len(c.multipliers) == 0 {
		return 0
	}
	return cmplx.Abs(c.multipliers[0])
}

// neutralBand is how close to 1 a multiplier cannot be told from it.
const neutralBand = 2e-5

func (c *cycle) neutral() bool { return math.Abs(c.leading()-1) <= neutralBand }

// guess returns a cycle through a state of an orbit. An element that is small there but keeps its sign, as near a
// saddle, is measured by its own size.
func (f *Flow) guess(orbit *Path, x []float64, period float64) *cycle {
	c := &cycle{state: slices.Clone(x), period: period, unit: orbit.units(f.scale)}
	low, high := orbit.Range()
	for i, v := range x {
		if low[i]*high[i] > 0 && high[i]-low[i] >= c.unit[i] {
			c.unit[i] = min(c.unit[i], 10*math.Abs(v))
		}
	}
	return c
}

// fastest returns the index of the quickest state from an index on, leaving out those at events, or -1.
func (p *Path) fastest(from int, unit []float64) int {
	best, top := -1, 0.0
	for i := max(from, 1); i < p.Len()-1; i++ {
		smooth := p.Times[i-1] < p.Times[i] && p.Times[i] < p.Times[i+1]
		if speed := p.speed(i+1, unit); smooth && speed > top {
			best, top = i, speed
		}
	}
	return best
}

// cycle looks for a closed orbit, stable or neutral, that a path has come within reach of. It tries the latest returns of the
// path to one of its states, as long as each is much closer than the one before. It also reports whether the path all
// but closes after one turn.
func (s *seeker) cycle(p *Path, reach float64) (found *cycle, nearlyClosed bool) {
	p = p.part(max(p.Len()-1<<14, 0), p.Len())
	unit := p.part(p.Len()/2, p.Len()).units(s.scale)
	end := p.fastest(p.Len()*3/4, unit)
	if end < 0 {
		return nil, false
	}
	x := p.At(end)
	normal := s.normal(x, unit)
	level := floats.Dot(normal, x)
	low, high := slices.Clone(x), slices.Clone(x)
	closest, turns := reach, 0
	for i := end - 1; i > 0 && closest > 1e-4; i-- {
		widen(low, high, p.At(i))
		before, after := floats.Dot(normal, p.At(i-1))-level, floats.Dot(normal, p.At(i))-level
		if before >= 0 || after < 0 || p.Times[i] == p.Times[i-1] {
			continue
		}
		turns++
		share := before / (before - after)
		gap := distance(between(p.At(i-1), p.At(i), share), x, unit) / distance(low, high, unit)
		if gap >= closest {
			continue
		}
		closest, nearlyClosed = gap/2, nearlyClosed || turns == 1 && gap < 2e-3
		period := p.Times[end] - p.Times[i-1] - share*(p.Times[i]-p.Times[i-1])
		if s.thorough && p.Len() < min(s.longest, 1<<14) && s.known.nearCycle(x, period) {
			break // running on into its trap is cheaper than shooting it again
		}
		if c := s.shoot(s.guess(p.part(i-1, end+1), x, period), reach); c != nil {
			return c, nearlyClosed
		}
	}
	return nil, nearlyClosed
}

// normal returns that of the plane through x which the flow crosses at right angles, in the given units.
func (s *seeker) normal(x, unit []float64) []float64 {
	normal := make([]float64, len(x))
	s.field.Rate(normal, x)
	floats.Div(normal, unit)
	floats.Scale(1/floats.Norm(normal, 2), normal)
	floats.Div(normal, unit)
	return normal
}

func (s *seeker) orbit(c *cycle) *Path {
	orbit, _ := s.trace(c.state, c.period, 1<<17, nil) // shooting has just made this run
	return orbit
}

func (s *seeker) limitCycle(c *cycle) *Attractor {
	a := &Attractor{Kind: LimitCycle, State: c.state, Period: c.period, Orbit: s.orbit(c), Floquet: append([]complex128{1}, c.multipliers...)}
	if len(c.state) > mostDirections+1 {
		a.Floquet = a.Floquet[:7] // the rest have not converged
	}
	unit := a.Orbit.units(s.scale)
	// If it attracts weakly, an unstable cycle may be near.
	for radius := 0.03 * (1 - c.leading()); s.thorough && radius > 1e-3; radius /= 2 {
		a.trap = tube(a.Orbit, unit, radius)
		if s.keeps(a, 2*a.Period, 2*radius) {
			return a
		}
	}
	a.trap = tube(a.Orbit, unit, 1e-3)
	return a
}
