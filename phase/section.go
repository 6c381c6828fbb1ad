package phase

import (
	"context"
	"errors"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// Section returns a Poincaré section: up to so many points at which the run from x takes a scalar graph of the system
// upward through 0. It gives up after two million steps, and so may return none.
func (f *Flow) Section(ctx context.Context, height *expr.Node, x []float64, count int) (*Path, error) {
	if height.Shape.Size() != 1 || len(x) != len(f.scale) {
		return nil, invalid("a section needs one number to cross 0, as in v[0] = 1, and a start of %d numbers", len(f.scale))
	}
	in, err := f.integrator(withCrossing(f.System, expr.Reshape(height, nil)), 1e-9, 1)
	if err != nil {
		return nil, err
	}
	p, elapsed := &Path{}, 0.0
	in.MaxSteps, in.OnEvent = f.mostSteps(), func(_ int, e ode.Event) error {
		if e.Index == len(f.System.Events) && e.T > 0 {
			p.add(elapsed+e.T, in.State(nil, 0))
		}
		if p.Len() >= count {
			return errEnough
		}
		return nil
	}
	for range 16 {
		in.Reset(0, ode.Start{State: x, Inputs: f.inputs})
		err := in.Advance(ctx, forever)
		if errors.Is(err, errEnough) {
			break
		} else if failure, failed := errors.AsType[*ode.Failure](err); !failed || failure.Cause != ode.NoProgress {
			return p, err
		}
		x, elapsed = in.State(nil, 0), elapsed+in.Time(0)
	}
	return p, nil
}

// withCrossing returns the system with a last event, which changes nothing and fires when a graph rises through 0.
func withCrossing(sys *model.System, height *expr.Node) *model.System {
	marked := *sys
	marked.Events = append(slices.Clone(sys.Events), model.Event{Name: "the section", When: expr.Less(expr.Number(0), height)})
	return &marked
}
