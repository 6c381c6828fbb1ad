package flow

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// A Tracer records single runs. It serves one goroutine.
type Tracer struct {
	// Work is that of all its runs so far.
	Work float64
	// RunLimit, unless it is 0, ends each run after so much work.
	RunLimit float64

	flow  *Flow
	in    *ode.Integrator
	turns []float64 // by which the path is ahead of the integrator
}

var (
	errEnough = errors.New("enough of the run was seen")
	errTurned = errors.New("an angle is to be wrapped")
)

// ErrStopped says that one of the system's events ended a run.
var ErrStopped = errors.New("an event stopped a run")

// Tracer returns a tracer for one goroutine.
func (f *Flow) Tracer(t Tolerance) (*Tracer, error) {
	in, err := f.integrators[t]()
	if err != nil {
		return nil, err
	}
	return &Tracer{flow: f, in: in.Clone()}, nil
}

// MostSteps is the length of the longest path that is kept: 32 MB, or enough for the statistics of chaos.
func (f *Flow) MostSteps() int { return min(max(1<<22/f.Size(), 512), 1<<17) }

// Trace returns the run from x for a duration, or for so many steps, or until it has escaped or stop, if not nil, says
// so. The path has at least its start, also with an error.
func (t *Tracer) Trace(ctx context.Context, x []float64, duration float64, steps int, stop func(x []float64) bool) (*vector.Path, error) {
	t.reset(x)
	return t.trace(ctx, duration, 1, steps, stop)
}

// Period returns the run from x for one period of a cycle, in steps that are short enough to be taken for straight.
func (t *Tracer) Period(ctx context.Context, x []float64, period float64) (*vector.Path, error) {
	const leastSteps = 256
	t.reset(x)
	return t.trace(ctx, period, leastSteps, t.flow.MostSteps(), nil)
}

// lookAhead is how many times further on a long run is aimed. The solver gives up on an end that is out of reach.
const lookAhead = 1e4

// Resume is Trace for the last run, from where that was left and with its past.
func (t *Tracer) Resume(ctx context.Context, steps int, stop func(x []float64) bool) (*vector.Path, error) {
	return t.trace(ctx, min(lookAhead*t.in.Time(0), Forever), 1, steps, stop)
}

func (t *Tracer) reset(x []float64) {
	wrapped := slices.Clone(x)
	t.flow.Wrap(wrapped)
	t.turns = vector.Difference(x, wrapped)
	t.in.Reset(0, ode.Start{State: wrapped, Inputs: t.flow.Inputs})
}

// wrap keeps the integrator's angles small, since its tolerance grows with them.
func (t *Tracer) wrap() {
	x := t.in.State(nil, 0)
	floats.Add(t.turns, x)
	t.flow.Wrap(x)
	floats.Sub(t.turns, x)
	t.in.SetState(0, x)
}

// trace goes on for a duration, in at least so many pieces. The path's time begins at 0.
func (t *Tracer) trace(ctx context.Context, duration, pieces float64, steps int, stop func(x []float64) bool) (*vector.Path, error) {
	const mostTurns = 2
	f, p, state := t.flow, &vector.Path{}, vector.Moved(t.in.State(nil, 0), 1, t.turns)
	began := t.in.Time(0)
	before := f.Cost.OfSingle(t.in.Counts(0))
	work := func() float64 { return f.Cost.OfSingle(t.in.Counts(0)) - before }
	p.Add(0, state)
	enough, previous := false, t.in.State(nil, 0)
	t.in.OnStep = func(row *ode.Row) error {
		f.extend(p, row.T-began, floats.AddTo(state, row.State, t.turns), 2*steps)
		defer copy(previous, row.State)
		enough = enough || p.Len() > steps || t.RunLimit > 0 && work() > t.RunLimit || f.Escaped(state) || stop != nil && stop(state)
		switch {
		case !enough && f.turning(row.State, f.Region.Min) <= mostTurns:
			return nil
		case p.Len() <= 2*steps && (p.Jumps(p.Len()-1) || f.fires(previous, row.State)): // an interruption could lose or repeat the event
			return nil
		case enough:
			return errEnough
		}
		return errTurned
	}
	var err error
	for piece := 1.0; piece <= pieces && err == nil && !t.in.Stopped(0); {
		if err = t.in.Advance(ctx, began+duration*(piece/pieces)); errors.Is(err, errTurned) {
			t.wrap()
			previous, err = t.in.State(previous[:0], 0), nil
		} else {
			piece++
		}
	}
	t.Work += work()
	switch {
	case errors.Is(err, errEnough):
		return p, nil
	case t.in.Stopped(0):
		return p, ErrStopped
	}
	return p, err
}

// Strobed returns the run of a driven flow from x, from a phase 0 on, with a step at each later one. It covers one
// period of a cycle, or else some thousands of the drive, if that is 0.
func (f *Flow) Strobed(ctx context.Context, x []float64, period float64) (*vector.Path, error) {
	const mostPeriods, stepsInPeriod = 4000, 256
	t, err := f.Tracer(f.ToleranceFor(f.MostSteps()))
	if err != nil {
		return nil, err
	}
	x = slices.Clone(x)
	f.Admit(x)
	const early = 1e-10 // so as to come before any event at phase 0
	if _, err := t.Trace(ctx, x, (math.Ceil(x[f.Own])+1-early-x[f.Own])*f.Drive(), f.MostSteps(), nil); err != nil {
		return nil, err
	}
	if periods := math.Round(period / f.Drive()); periods > 0 {
		return t.trace(ctx, periods*f.Drive(), periods*stepsInPeriod, f.MostSteps(), nil)
	}
	t.RunLimit = Budget / 8
	return t.trace(ctx, mostPeriods*f.Drive(), mostPeriods, 4*f.MostSteps(), nil)
}

// Section returns up to so many points at which the run from x takes a scalar graph upward through 0.
func (f *Flow) Section(ctx context.Context, height *expr.Node, x []float64, count int) (*vector.Path, error) {
	const stretches = 16 // of MostSteps each, after which a run is taken to cross no more
	crossing := model.Event{Name: "the section", When: expr.Less(expr.Number(0), height)}
	in, err := ode.NewIntegrator(f.solvedAt(Fine, "").WithEvent(func(*model.System) model.Event { return crossing }), nil, 1)
	if err != nil {
		return nil, err
	}
	p := &vector.Path{}
	in.MaxSteps = min(stretches*f.MostSteps(), max(int(Budget/f.Cost.Single), stretches*512))
	in.OnEvent = func(_ int, e ode.Event) error {
		if e.Index == len(f.System.Events) && e.T > 0 {
			point := in.State(nil, 0)
			f.Wrap(point)
			p.Add(e.T, point)
		}
		if p.Len() >= count {
			return errEnough
		}
		return nil
	}
	in.Reset(0, ode.Start{State: x, Inputs: f.Inputs})
	for until := 1.0; until < lookAhead*Forever && err == nil; until *= lookAhead {
		err = in.Advance(ctx, until)
	}
	if failure, failed := errors.AsType[*ode.Failure](err); errors.Is(err, errEnough) || failed && failure.Cause == ode.NoProgress {
		return p, nil
	}
	return p, err
}
