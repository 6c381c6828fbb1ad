package phase

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/phase/internal/flow"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// A Path is a run, step by step. Angles are wrapped into the region. Where an event resets the state or an angle wraps, a
// time appears twice. Goroutines may share one.
type Path struct {
	Times []float64
	// States holds the flat states one after another.
	States []float64
}

// Len returns the number of states.
func (p *Path) Len() int { return len(p.Times) }

// At returns a flat state, which shares the path's memory.
func (p *Path) At(i int) []float64 { return (*vector.Path)(p).At(i) }

// Range returns the least and the greatest value of each element.
func (p *Path) Range() (low, high []float64) { return (*vector.Path)(p).Range() }

// Lines returns the path in a plane, in a piece for each stretch between resets and wraps.
func (p *Path) Lines(place func(x []float64) [2]float64) []Line {
	return (*vector.Path)(p).Lines(place)
}

func (f *Flow) checkState(x []float64) error {
	if len(x) != f.System.Size() || !finite.All(x) {
		return invalid("a state must be %d finite numbers, not %.4g", f.System.Size(), x[:min(len(x), 10)])
	}
	return nil
}

// Trajectory returns the run from the flat state x for a duration, backward in time and without events if that is
// negative. It ends early after 50,000 steps, fewer for a large system, and where it diverges or cannot go on.
func (f *Flow) Trajectory(ctx context.Context, x []float64, duration float64) (*Path, error) {
	const mostSteps = 50_000
	core, err := f.core, f.checkState(x)
	switch {
	case err != nil:
	case math.IsNaN(duration):
		err = invalid("the duration of a trajectory must be a number")
	case duration < 0 && f.core.Delayed():
		err = invalid("a system with delays cannot be run backward in time")
	case duration < 0:
		core, err = core.Reversed()
	}
	if err != nil {
		return nil, err
	}
	tracer, err := core.Tracer(flow.Fine)
	if err != nil {
		return nil, err
	}
	path, _ := tracer.Trace(ctx, f.core.Start(x), min(math.Abs(duration), flow.Forever), min(mostSteps, core.MostSteps()), nil)
	if duration < 0 {
		floats.Scale(-1, path.Times[1:])
	}
	return f.path(path), ctx.Err()
}

// Section returns a Poincaré section: up to so many points at which the run from x takes a scalar graph of the system
// upward through 0. It gives up after two million steps, fewer for a large system, and so may return none.
func (f *Flow) Section(ctx context.Context, height *expr.Node, x []float64, count int) (*Path, error) {
	if err := f.checkState(x); err != nil {
		return nil, err
	} else if height == nil || height.Shape.Size() != 1 {
		return nil, invalid("a section needs one number to cross 0, as in v[0] - 1")
	}
	clock := expr.Add(f.System.Time, expr.Number(f.System.Start)) // the core's runs start at 0
	height = expr.Substitute(map[*expr.Node]*expr.Node{f.System.Time: clock}, height)[0]
	points, err := f.core.Section(ctx, expr.Reshape(height, nil), f.core.Start(x), count)
	if err != nil {
		return nil, err
	}
	section := &vector.Path{}
	for i, t := range points.Times {
		section.Add(t, points.At(i)[:len(x)])
	}
	return (*Path)(section), nil
}
