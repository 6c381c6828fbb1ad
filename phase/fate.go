package phase

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/ode"
)

// A Label is the fate of a start: the index of an attractor, or one of the constants.
type Label int32

// The labels that are not attractors.
const (
	// Diverged runs blow up, go a billion widths of the region away, or drift away at a steady pace.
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
	longest   int       // the steps in the last stretch of a run
	thorough  bool      // whether to look for tori and chaos, and to widen traps
	reach     []float64 // how far each element may go from the region before a run counts as diverged
	wasted    int       // steps spent on undecided runs
	spent     int       // on the last run
	transient bool      // whether that run is in chaos that will not last
	doubts    []string  // why they were undecided
}

func (f *Flow) seeker(ctx context.Context) (*seeker, error) {
	t, err := f.tracer(ctx)
	return &seeker{tracer: t, field: f.field(), longest: f.mostSteps(), thorough: true, reach: scaled(far, f.scale)}, err
}

// cycleSeeker returns a seeker that gives up early, and on anything more intricate than a cycle.
func (f *Flow) cycleSeeker(ctx context.Context) (*seeker, error) {
	s, err := f.seeker(ctx)
	s.longest, s.thorough, s.reach = min(s.longest, 4096), false, scaled(1e3, f.scale)
	return s, err
}

func (s *seeker) leaves(x []float64) bool { return !within(x, s.Region.Min, s.reach, 1) }

// driftReach is the reach, in widths of the region, of an element that has been seen to drift.
const driftReach = 30

// drifts reports whether a long path takes an element far away and does not slow down, as a turning angle does. If the
// pace is steady, later runs are not followed so far in that element.
func (s *seeker) drifts(p *Path) bool {
	const pieces = 8
	for j, width := range s.scale {
		away := p.last()[j] - s.Region.Min[j]
		if math.Abs(away) < 2*driftReach*width {
			continue
		}
		paces := make([]float64, pieces)
		for k := range paces {
			piece := p.part(k*p.Len()/pieces, (k+1)*p.Len()/pieces)
			paces[k] = (piece.last()[j] - piece.At(0)[j]) / away / piece.duration()
		}
		if slices.Min(paces) > 0.9*paces[0] && paces[0]*p.duration() > 0.25 {
			if slices.Max(paces) < 1.1*paces[0] {
				s.reach[j] = driftReach * width
			}
			return true
		}
	}
	return false
}

// fate follows the run from x in ever longer stretches. They are counted in steps, so no time scale need be known,
// and a slow passage costs little.
func (s *seeker) fate(x []float64) Label {
	implicit := 0 // steps, which form a Jacobian
	undecided := func(doubt string) Label {
		s.wasted += s.spent + implicit*(len(x)/8) + 2000
		s.doubt(doubt)
		return Undecided
	}
	s.spent, s.transient = 0, false
	lost := make([]bool, len(x))
	for steps := 128; ; steps *= 2 {
		p, err := s.trace(x, forever, min(steps, s.longest), func(x []float64) bool {
			return s.known.pointHolding(x) >= 0 || s.leaves(x)
		})
		x, s.spent = p.last(), s.spent+p.Len()
		implicit += s.in.Counts(0).Jacobians
		switch {
		case revives(p, lost):
			return undecided(saddleDoubt)
		case s.diverged(x, err) || s.leaves(x):
			return Diverged
		case err != nil:
			return undecided(doubtOf(err))
		case s.in.Stopped(0):
			return undecided(doubtOf(nil))
		}
		if i := s.known.reached(p); i >= 0 {
			return Label(i)
		}
		final := steps >= s.longest
		if final && s.drifts(p) {
			return Diverged
		}
		a, doubt := s.examine(p, final)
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
	a, doubt = s.rest(p, final)
	if a != nil || doubt != "" {
		return a, doubt
	}
	c, recurs := s.cycle(p, 0.03)
	switch {
	case c != nil && c.fragile:
		return nil, saddleDoubt
	case c != nil && c.neutral():
		return nil, "a run is a closed orbit that attracts nothing"
	case c != nil:
		return s.limitCycle(c), ""
	case !final || s.transient && s.spent < 8*s.longest:
		return nil, ""
	case s.transient:
		return nil, "a run was still in a chaotic transient at the end of its time"
	case s.haunts(p):
		return nil, saddleDoubt
	case s.thorough && (len(s.scale) > 2 || len(s.System.Events) > 0):
		a = s.wandering(p, recurs)
		if a != nil && a.Kind == Chaotic && !s.lasts(a, p.Times[p.Len()-1]) {
			s.transient = true
			return nil, ""
		} else if a != nil {
			return a, ""
		}
	}
	return nil, "a run had not settled at the end of its time"
}
