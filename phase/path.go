package phase

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// trajectory returns a path of the core, whose runs start at time 0, as a run of the system.
func (f *Flow) trajectory(p *vector.Path) *ode.Trajectory {
	run := &ode.Trajectory{System: f.System, Result: &ode.Result{ReliableUntil: math.NaN(), GlobalError: math.NaN()}}
	for i, t := range p.Times {
		run.T, run.Final = f.System.Start+t, p.At(i)[:f.System.Size()]
		run.Times, run.States = append(run.Times, run.T), append(run.States, run.Final)
	}
	return run
}

// A Line is points of a view, as x and y. One that follows the flow is in the order of time. It may leave the window.
type Line = [][2]float64

// Lines returns a run in a plane. It has a piece for each stretch between resets and wraps of angles, where a time appears twice.
func Lines(run *ode.Trajectory, place func(x []float64) [2]float64) []Line {
	return (&vector.Path{Times: run.Times, States: slices.Concat(run.States...)}).Lines(place)
}

func (f *Flow) checkState(x []float64) error {
	if len(x) != f.System.Size() || !finite.All(x) {
		return invalid("a state must be %d finite numbers, not %.4g", f.System.Size(), x[:min(len(x), 10)])
	}
	return nil
}

// Trajectory returns the run from the flat state x for a duration, backward in time and without events if that is
// negative. It ends early after 50,000 steps, fewer for a large system, and where it diverges or cannot go on.
// Like all runs in this package, it has states alone, with their angles wrapped into the region.
func (f *Flow) Trajectory(ctx context.Context, x []float64, duration float64) (*ode.Trajectory, error) {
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
	return f.trajectory(f.core.Wrapped(path)), ctx.Err()
}

// Section returns a Poincaré section: up to so many points at which the run from x takes a scalar graph of the system
// upward through 0. It gives up after the work of some seconds, and so may return none.
func (f *Flow) Section(ctx context.Context, height *expr.Node, x []float64, count int) (*ode.Trajectory, error) {
	if err := f.checkState(x); err != nil {
		return nil, err
	} else if height == nil || height.Shape.Size() != 1 {
		return nil, invalid("a section needs one number to cross 0, as in v[0] - 1")
	}
	compiled, err := field.Compile(f.System, height)
	if err != nil {
		return nil, err
	}
	heightAt := func(t float64, y []float64) float64 { return compiled.Append(nil, f.System.Start+t, y[:len(x)])[0] }
	points, err := f.core.Section(ctx, heightAt, f.core.Start(x), count, 4*flow.Budget)
	return f.trajectory(points), err
}
