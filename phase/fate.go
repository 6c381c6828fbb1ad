package phase

import (
	"cmp"
	"context"
	"errors"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/ode"
)

// A Label is the fate of a start: the index of an attractor, or one of the constants.
type Label int32

// The labels that are not attractors.
const (
	// Diverged runs blow up, or go a billion widths of the region away.
	Diverged Label = -1 - iota
	// Undecided runs reached no attractor in the time they were given, or could not go on.
	Undecided
	// Pending runs reached none of the attractors that a [Census] knew. [Census.Merge] decides them.
	Pending
)

// A seeker follows single runs until it knows what they settle on.
type seeker struct {
	*tracer
	field     *equilibrium.Field
	known     catalogue
	longest   int                    // the steps in the last stretch of a run
	thorough  bool                   // whether to look for tori and chaos, and to widen traps
	leaves    func(x []float64) bool // if set, says when a run counts as diverged
	wasted    int                    // steps spent on undecided runs
	spent     int                    // on the last run
	transient bool                   // whether that run is in chaos that will not last
	doubts    []string               // why they were undecided
}

func (f *Flow) seeker(ctx context.Context) (*seeker, error) {
	t, err := f.tracer(ctx)
	return &seeker{tracer: t, field: f.field(), longest: f.mostSteps(), thorough: true}, err
}

// cycleSeeker returns a seeker that gives up early, and on anything more intricate than a cycle.
func (f *Flow) cycleSeeker(ctx context.Context) (*seeker, error) {
	s, err := f.seeker(ctx)
	s.longest, s.thorough = min(s.longest, 4096), false
	s.leaves = func(x []float64) bool { return !within(x, f.Region.Min, f.scale, 1e3) }
	return s, err
}

// fate follows the run from x in ever longer stretches. They are counted in steps, so no time scale need be known,
// and a slow passage costs little.
func (s *seeker) fate(x []float64) Label {
	undecided := func(doubt string) Label {
		s.wasted += s.spent + 2000
		s.doubt(doubt)
		return Undecided
	}
	s.spent, s.transient = 0, false
	for steps := 128; ; steps *= 2 {
		p, err := s.trace(x, forever, min(steps, s.longest), func(x []float64) bool {
			i := s.known.holding(x)
			return i >= 0 && s.known[i].Kind == FixedPoint || s.leaves != nil && s.leaves(x)
		})
		x, s.spent = p.last(), s.spent+p.Len()
		switch {
		case s.diverged(x, err) || s.leaves != nil && s.leaves(x):
			return Diverged
		case err != nil:
			return undecided(doubtOf(err))
		case s.in.Stopped(0):
			return undecided(doubtOf(nil))
		}
		if i := s.known.reached(p); i >= 0 {
			return Label(i)
		}
		a, doubt := s.examine(p, steps >= s.longest)
		if a != nil {
			return Label(s.known.add(a))
		} else if doubt != "" {
			return undecided(doubt)
		}
	}
}

func (s *seeker) doubt(text string) {
	if !slices.Contains(s.doubts, text) {
		s.doubts = append(s.doubts, text)
	}
}

func (f *Flow) diverged(x []float64, err error) bool {
	failure, failed := errors.AsType[*ode.Failure](err)
	return f.escaped(x) || failed && (failure.Cause == ode.BlowUp || !within(x, f.Region.Min, f.scale, 1e3))
}

// doubtOf words why a run ended early.
func doubtOf(err error) string {
	if failure, failed := errors.AsType[*ode.Failure](err); failed {
		return "a run failed (" + failure.Cause.String() + " in " + failure.Name + ")"
	} else if err != nil {
		return err.Error()
	}
	return "an event stopped a run"
}

// examine returns the attractor that a stretch lies on, or why there is none, or neither if more must be seen.
func (s *seeker) examine(p *Path, final bool) (a *Attractor, doubt string) {
	if a, doubt = s.rest(p); a != nil || doubt != "" {
		return a, doubt
	}
	c, recurs := s.cycle(p, 0.03)
	switch {
	case c != nil && c.neutral():
		return nil, "a run is a closed orbit that attracts nothing"
	case c != nil:
		return s.limitCycle(c), ""
	case !final || s.transient && s.spent < 8*s.longest:
		return nil, ""
	case s.transient:
		return nil, "a run was still in a chaotic transient at the end of its time"
	case s.thorough && (len(s.scale) > 2 || len(s.System.Events) > 0):
		if a = s.wandering(p, recurs); a != nil && a.Kind == Chaotic && !s.lasts(a, p.Times[p.Len()-1]) {
			s.transient = true
			return nil, ""
		} else if a != nil {
			return a, ""
		}
	}
	return nil, "a run had not settled at the end of its time"
}

// rest looks for an equilibrium at the end of a path. A small rate is not enough: it must have a root.
func (s *seeker) rest(p *Path) (*Attractor, string) {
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
		radius := s.linearRadius(&point, 0.05)
		if !within(x, root, s.scale, radius) {
			return nil, ""
		}
		a.trap = newTrap([][]float64{root}, s.scale, radius, 1)
		for a.trap.radius > near && (!s.thorough || !s.keeps(a, -5/real(point.Eigenvalues[0]), a.trap.radius/4)) {
			a.trap.radius /= 2
		}
		return a, ""
	}
	if !resting && !within(p.At(p.Len()/2), root, s.scale, 1e-8) {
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
			if offset[i] = -offset[i]; k%2 == 0 {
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

// linearRadius returns how far from a stable equilibrium, up to a limit, the nonlinear terms stay well below the
// slowest decay.
func (s *seeker) linearRadius(point *equilibrium.Point, limit float64) float64 {
	x, decay := point.State, -real(point.Eigenvalues[0])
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
