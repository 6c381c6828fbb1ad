package phase

import (
	"cmp"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
)

// rest looks for an equilibrium at the end of a path. A small rate is not enough: it must have a root.
func (s *seeker) rest(p *Path, final bool) (*Attractor, string) {
	const near = 1e-3
	x, root := p.last(), slices.Clone(p.last())
	resting, creep := p.Times[p.Len()-1] >= forever, distance(x, p.At(p.Len()*7/8), s.scale)
	if resting || creep < near {
		if a := s.continuum(x); a != nil {
			return a, ""
		}
	}
	if !resting && creep > 30*near || !s.field.Newton(s.ctx, root) || !within(x, root, s.scale, near) {
		return nil, ""
	}
	point := s.field.Classify(s.ctx, root)
	a := &Attractor{Kind: FixedPoint, State: root, Orbit: &Path{[]float64{0}, root}, Equilibrium: &point}
	if point.Stability == equilibrium.Stable && point.Kind != equilibrium.NonSmooth {
		radius := s.linearRadius(&point, -real(point.Eigenvalues[0]))
		if !within(x, root, s.scale, radius) {
			return nil, ""
		}
		a.trap = newTrap([][]float64{root}, s.scale, radius, 1)
		for a.trap.radius > near && (!s.thorough || !s.keeps(a, -5/real(point.Eigenvalues[0]), a.trap.radius/4)) {
			a.trap.radius /= 2
		}
		s.widenFocus(a)
		return a, ""
	}
	if !resting && (!within(p.At(p.Len()/2), root, s.scale, 1e-8) || !final && leaving(p)) {
		return nil, ""
	}
	// Where the linearisation does not decide, see whether a run from close by comes back.
	returns := func(v []float64, side float64) bool {
		probe, err := s.trace(moved(root, side, v), forever, 1000, nil)
		return err == nil && within(probe.last(), root, s.scale, near/20)
	}
	if point.Stability != equilibrium.Saddle && point.Stability != equilibrium.Unstable && !grows(point.Eigenvalues) &&
		slices.ContainsFunc(s.directions(&point), func(v []float64) bool { return returns(v, near) || returns(v, -near) }) {
		a.trap = newTrap([][]float64{root}, s.scale, near/10, 2)
		return a, ""
	}
	if point.Stability == equilibrium.Saddle {
		return nil, "a run came to rest on a saddle, which is not stable; rounding does that near a heteroclinic cycle"
	}
	return nil, "a run came to rest on an equilibrium that is not stable"
}

// keeps reports whether runs from all around an attractor, from just outside its trap, are within a radius of it after a time.
func (s *seeker) keeps(a *Attractor, duration, radius float64) bool {
	const probes = 32
	goal, random := *a.trap, rand.New(rand.NewPCG(6, 6))
	goal.radius = radius
	offset := make([]float64, len(s.scale))
	for k := range probes {
		for i, u := range goal.unit {
			offset[i] = -offset[i]
			if k%2 == 0 {
				offset[i] = u * min(max(3*random.NormFloat64(), -1), 1)
			}
		}
		p, err := s.trace(moved(a.Orbit.At(k/2*2*a.Orbit.Len()/probes), 1.5*a.trap.radius, offset), duration, 1000+4*a.Orbit.Len(), nil)
		if err != nil || !goal.holds(p.last()) {
			return false
		}
	}
	return true
}

func byFallingRealPart(a, b complex128) int { return cmp.Compare(real(b), real(a)) }

// grows reports whether the leading eigenvalue is plainly positive.
func grows(values []complex128) bool {
	return len(values) > 0 && real(values[0]) > 1e-6*(cmplx.Abs(values[len(values)-1])+1e-3)
}

// directions returns the slowest eigenvectors of an equilibrium and one vector of no special kind, each a scale long.
func (s *seeker) directions(point *equilibrium.Point) [][]float64 {
	all := [][]float64{s.anyDirection()}
	for _, v := range point.Eigenvectors[:min(len(point.Eigenvectors), 4)] {
		re, im := parts(v)
		all = append(all, re, im)
	}
	origin := make([]float64, len(s.scale))
	all = slices.DeleteFunc(all, func(v []float64) bool { return slices.Equal(v, origin) })
	for _, v := range all {
		floats.Scale(1/distance(v, origin, s.scale), v)
	}
	return all
}

func (f *Flow) anyDirection() []float64 {
	random, v := rand.New(rand.NewPCG(5, 5)), slices.Clone(f.scale)
	for i := range v {
		v[i] *= random.NormFloat64()
	}
	return v
}

// widenFocus widens the trap of a weak focus, where the nonlinear terms mostly cancel over a turn. It goes as far as
// they are small beside the turning, and runs from there spiral into the present trap.
func (s *seeker) widenFocus(a *Attractor) {
	if !s.thorough || imag(a.Equilibrium.Eigenvalues[0]) == 0 {
		return
	}
	values, directions := a.Equilibrium.Eigenvalues, s.directions(a.Equilibrium)
	directions = append(directions, s.scale, moved(s.scale, -2, s.scale), slices.Concat([]float64{-s.scale[0]}, s.scale[1:])) // corners
	for radius := s.linearRadius(a.Equilibrium, cmplx.Abs(slices.MinFunc(values, byMagnitude))); radius > 8*a.trap.radius; radius /= 2 {
		if !slices.ContainsFunc(directions, func(v []float64) bool {
			p, _ := s.trace(moved(a.State, 2*radius, v), forever, s.longest, func(x []float64) bool {
				return a.trap.holds(x) || !within(x, a.State, s.scale, 30*radius)
			})
			return !a.trap.holds(p.last())
		}) {
			a.trap.radius = radius
		}
	}
}

// linearRadius returns how far from an equilibrium the nonlinear terms stay well below a rate of decay.
func (s *seeker) linearRadius(point *equilibrium.Point, decay float64) float64 {
	x, limit := point.State, 0.05
	rate, slope := make([]float64, len(x)), make([]float64, len(x))
	least := 1e-7 * max(distance(x, rate, s.scale), 1e-4)
	for _, v := range s.directions(point) {
		s.field.Rate(slope, moved(x, least, v))
		s.field.Rate(rate, moved(x, -least, v))
		floats.Sub(slope, rate)
		for r := 16 * least; r < 2*limit; r *= 2 {
			for _, side := range []float64{r, -r} {
				s.field.Rate(rate, moved(x, side, v))
				if !within(rate, floats.ScaleTo(make([]float64, len(x)), side/(2*least), slope), s.scale, decay*r/4) {
					limit = min(limit, r/2)
				}
			}
		}
	}
	return limit
}
