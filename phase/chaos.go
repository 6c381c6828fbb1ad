package phase

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/ode"
)

// wandering returns the torus or the chaotic attractor that a long path fills, or nil. The path must keep to one range
// and contract volumes. It is chaotic if nearby runs part steadily, and a torus if they do not and it is not nearly closed.
func (s *seeker) wandering(p *Path, nearlyClosed bool) *Attractor {
	n, unit := p.Len(), p.units(s.scale)
	low1, high1 := p.part(0, n/2).Range()
	low2, high2 := p.part(n/2, n).Range()
	drift := max(distance(low1, low2, unit), distance(high1, high2, unit))
	if n < s.longest || within(low2, high2, s.scale, 1e-6) || !s.contracts(p) {
		return nil
	}
	duration := p.Times[n-1]
	first, second, ok := s.stretching(p.last(), unit, duration, n/32)
	shown := p.part(max(n-12_000, 0), n)
	a := &Attractor{State: slices.Clone(p.last()), Orbit: &Path{slices.Clone(shown.Times), slices.Clone(shown.States)}}
	switch {
	case ok && min(first, second) > 4 && drift < 0.7:
		a.Kind, a.Exponent = Chaotic, (first+second)/duration
	case ok && math.Abs(second) < 3 && drift < 0.01 && !nearlyClosed:
		a.Kind, a.Exponent = Torus, 2*second/duration
	default:
		return nil
	}
	a.trap = cloud(p, unit)
	if a.Kind == Torus && a.trap.radius > 0.3 {
		return nil // a run on a torus comes back close to where it has been
	}
	return a
}

// contracts reports whether the divergence is negative on average. It is taken to be, for a large system or with events.
func (s *seeker) contracts(p *Path) bool {
	if len(s.scale) > equilibrium.MaxDense || len(s.System.Events) > 0 {
		return true
	}
	var jacobian mat.Dense
	sum, size := 0.0, 0.0
	for i := 1; i < p.Len(); i += 1 + len(s.scale)/4 {
		s.field.Jacobian(&jacobian, p.At(i))
		sum += mat.Trace(&jacobian) * (p.Times[i] - p.Times[i-1])
		size += math.Abs(mat.Trace(&jacobian)) * (p.Times[i] - p.Times[i-1])
	}
	return sum < -0.01*size-1e-9
}

// stretching follows two runs that are kept close, and returns the logarithm of how much they part in each half of a time.
func (s *seeker) stretching(x, unit []float64, duration float64, pieces int) (first, second float64, ok bool) {
	const gap = 1e-6
	runs := [2]*ode.Integrator{s.in.Clone(), s.in.Clone()}
	y := moved(x, 1, s.anyDirection())
	for _, run := range runs {
		run.Reset(0, ode.Start{State: x, Inputs: s.inputs})
	}
	var growth [2]float64
	for k := range pieces {
		runs[1].SetState(0, between(x, y, gap/distance(x, y, unit)))
		if errors.Join(runs[0].AdvanceBy(s.ctx, duration/float64(pieces)), runs[1].AdvanceBy(s.ctx, duration/float64(pieces))) != nil {
			return 0, 0, false
		}
		x, y = runs[0].State(nil, 0), runs[1].State(nil, 0)
		growth[2*k/pieces] += math.Log(distance(x, y, unit) / gap)
	}
	return growth[0], growth[1], true
}

// lasts reports whether many runs from a chaotic set all stay on it for a time. So a transient shows, even if it is a
// hundred times as long as one run.
func (s *seeker) lasts(a *Attractor, duration float64) bool {
	const looks, lastLooks = 32, 12
	template, err := s.coarse()
	if err != nil {
		return false
	}
	in := template.Clone()
	in.MaxSteps = 4 * s.longest
	for i := range in.Lanes() {
		in.Reset(i, ode.Start{State: a.Orbit.At(i * a.Orbit.Len() / in.Lanes()), Inputs: s.inputs})
	}
	seen := make([]bool, in.Lanes())
	for k := range looks {
		if in.AdvanceBy(s.ctx, duration/looks) != nil {
			return false
		}
		for i := 0; i < len(seen) && k >= looks-lastLooks; i++ {
			seen[i] = seen[i] || in.Err(i) == nil && a.trap.holds(in.State(nil, i))
		}
	}
	return !slices.Contains(seen, false)
}
