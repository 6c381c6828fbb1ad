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

	flow *Flow
	in   *ode.Integrator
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
	return t.trace(ctx, x, duration, 1, steps, stop)
}

// Period returns the run from x for one period of a cycle, in steps that are short enough to be taken for straight.
func (t *Tracer) Period(ctx context.Context, x []float64, period float64) (*vector.Path, error) {
	const leastSteps = 256
	return t.trace(ctx, x, period, leastSteps, t.flow.MostSteps(), nil)
}

func (t *Tracer) trace(ctx context.Context, x []float64, duration, pieces float64, steps int, stop func(x []float64) bool) (*vector.Path, error) {
	const arcsInTurn, mostTurns = 8, 2
	f, p := t.flow, &vector.Path{}
	p.Add(0, x)
	// The solver's tolerance grows with an angle, so it is given wrapped ones. The path gets back the turns.
	wrapped, turns, state := slices.Clone(x), make([]float64, len(x)), make([]float64, len(x))
	t.in.OnStep = func(row *ode.Row) error {
		floats.AddTo(state, row.State, turns)
		from, began := p.Last(), p.Times[p.Len()-1]
		arcs := math.Ceil(arcsInTurn * f.turning(from, state)) // a steady rotation puts no limit on the step
		for k := 1.0; k < arcs && row.T > began && p.Len() <= steps; k++ {
			p.Add(began+(row.T-began)*k/arcs, vector.Between(from, state, k/arcs))
		}
		if row.T > 0 && p.Len() <= steps && (row.T > began || !slices.Equal(from, state)) {
			p.Add(row.T, state)
		}
		spent := t.RunLimit > 0 && f.Cost.OfSingle(t.in.Counts(0)) > t.RunLimit
		if p.Len() > steps || spent || f.Escaped(state) || stop != nil && stop(state) {
			return errEnough
		} else if f.turning(row.State, f.Region.Min) > mostTurns {
			return errTurned
		}
		return nil
	}
	f.Wrap(wrapped)
	floats.SubTo(turns, x, wrapped)
	t.in.Reset(0, ode.Start{State: wrapped, Inputs: f.Inputs})
	var err error
	for piece := 1.0; piece <= pieces && err == nil && !t.in.Stopped(0); {
		if err = t.in.Advance(ctx, duration*(piece/pieces)); !errors.Is(err, errTurned) {
			piece++
			continue
		}
		wrapped, err = t.in.State(wrapped[:0], 0), nil
		floats.Add(turns, wrapped)
		f.Wrap(wrapped)
		floats.Sub(turns, wrapped)
		t.in.SetState(0, wrapped)
	}
	t.Work += t.flow.Cost.OfSingle(t.in.Counts(0))
	switch {
	case errors.Is(err, errEnough):
		return p, nil
	case t.in.Stopped(0):
		return p, ErrStopped
	}
	return p, err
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
	err = in.Advance(ctx, Forever)
	if failure, failed := errors.AsType[*ode.Failure](err); errors.Is(err, errEnough) || failed && failure.Cause == ode.NoProgress {
		return p, nil
	}
	return p, err
}
