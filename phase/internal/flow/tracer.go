package flow

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/ode"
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
func (f *Flow) MostSteps() int { return min(max(1<<22/f.Size(), 2*ShortRun), 1<<17) }

// Trace returns the run from x for a duration, or for so many steps, or until it has escaped or stop, if not nil, says
// so. If x is nil it resumes the last run, with its past. The path has at least its start, also with an error.
func (t *Tracer) Trace(ctx context.Context, x []float64, duration float64, steps int, stop func(x []float64) bool) (*vector.Path, error) {
	const lookAhead = 1e4 // how many times further on a resumed run is aimed, as the solver gives up on an end that is out of reach
	if x == nil {
		duration = min(lookAhead*t.in.Time(0), duration)
	}
	return t.trace(ctx, x, duration, 1, steps, stop)
}

// Period is Trace for one period of a cycle, in steps that are short enough to be taken for straight.
func (t *Tracer) Period(ctx context.Context, x []float64, period float64) (*vector.Path, error) {
	return t.trace(ctx, x, period, ShortRun, t.flow.MostSteps(), nil)
}

// wrap keeps the integrator's angles small, since its tolerance grows with them.
func (t *Tracer) wrap() {
	x := t.in.State(nil, 0)
	floats.Add(t.turns, x)
	if t.flow.Wrap(x) {
		t.in.SetState(0, x)
	}
	floats.Sub(t.turns, x)
}

// trace goes on for a duration, in at least so many pieces. The path's time begins at 0.
func (t *Tracer) trace(ctx context.Context, x []float64, duration, pieces float64, steps int, stop func(x []float64) bool) (*vector.Path, error) {
	const mostTurns = 2
	if x != nil {
		t.turns = make([]float64, len(x))
		t.in.Reset(0, ode.Start{State: x, Inputs: t.flow.Inputs})
		t.wrap()
	}
	f, p, state := t.flow, &vector.Path{}, vector.Moved(t.in.State(nil, 0), 1, t.turns)
	began := t.in.Time(0)
	before := f.Cost.OfSingle(t.in.Counts(0))
	work := func() float64 { return f.Cost.OfSingle(t.in.Counts(0)) - before }
	p.Add(0, state)
	enough, previous := false, t.in.State(nil, 0)
	t.in.OnStep = func(row *ode.Row) error {
		f.extend(p, row.T-began, floats.AddTo(state, row.State, t.turns), 2*steps)
		defer copy(previous, row.State)
		enough = enough || p.Len() > steps || t.RunLimit > 0 && work() > t.RunLimit || stop != nil && stop(state) || f.escaped(state)
		switch {
		case !enough && f.Turning(row.State, f.Region.Min) <= mostTurns:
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

// Section returns up to so many points at which the run from x takes a function upward through 0. It gives up after so much work.
func (f *Flow) Section(ctx context.Context, height func(t float64, x []float64) float64, x []float64, count int, work float64) (*vector.Path, error) {
	points, began := &vector.Path{}, 0.0
	t, err := f.Tracer(f.ToleranceFor(f.MostSteps()))
	if err != nil {
		return points, err
	}
	for steps, from := ShortRun, f.Admitted(x); err == nil && points.Len() < count && t.Work < work && began < Forever; steps, from = min(2*steps, f.MostSteps()), nil {
		var p *vector.Path
		p, err = t.Trace(ctx, from, Forever, steps, nil)
		floats.AddConst(began, p.Times)
		rises := p.Rises(height)
		for i, time := range rises.Times[:min(rises.Len(), count-points.Len())] {
			f.Wrap(rises.At(i))
			points.Add(time, rises.At(i))
		}
		if began += p.Duration(); f.escaped(p.Last()) || errors.Is(err, ErrStopped) {
			return points, nil
		}
	}
	return points, err
}

// extend adds a step to a path of at most so many, unless it is empty. A steady rotation puts no limit on a step, so
// one is cut into arcs.
func (f *Flow) extend(p *vector.Path, t float64, x []float64, most int) {
	const arcsInTurn = 8
	from, began := p.Last(), p.Times[p.Len()-1]
	arcs := math.Ceil(arcsInTurn * f.Turning(from, x))
	for k := 1.0; k < arcs && t > began && p.Len() <= most; k++ {
		p.Add(began+(t-began)*k/arcs, vector.Between(from, x, k/arcs))
	}
	if p.Len() <= most && (t > began || !slices.Equal(from, x)) {
		p.Add(t, x)
	}
}
