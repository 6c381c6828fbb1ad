package phase

import (
	"context"
	"errors"
	"slices"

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
