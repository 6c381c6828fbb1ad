package phase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// An Overview shows a state space of any dimension by some runs and what they reach. A [Lens] projects it.
type Overview struct {
	*Basins
	// Runs has one for each start, up to where it comes close to its attractor.
	Runs []*Path
	// Equilibria are those that a short search finds, for up to 12 states.
	Equilibria []equilibrium.Point
}

// Overview follows the initial state and so many random ones in the region. If the region is only a guess, they lie
// around the run from the initial state instead.
func (f *Flow) Overview(ctx context.Context, random int) (*Overview, error) {
	t, err := f.tracer(ctx)
	if err != nil {
		return nil, err
	}
	starts, region := List{f.System.Initial()}, f.Region
	if region.Source == equilibrium.Chosen {
		run, _ := t.trace(starts[0], forever, 1000, func(x []float64) bool { return !within(x, starts[0], f.scale, 2) })
		region.Min, region.Max = run.Range()
		for i, low := range region.Min {
			room := cmp.Or(max(region.Max[i]-low, math.Abs(low))/4, 1)
			region.Min[i], region.Max[i] = low-room, region.Max[i]+room
		}
	}
	for i := range random {
		starts = append(starts, make([]float64, len(f.scale)))
		Random{region, random, f.System.Seed}.At(i, starts[i+1])
	}
	b, err := f.Basins(ctx, starts)
	if err != nil {
		return nil, err
	}
	o := &Overview{Basins: b}
	for i, x := range starts {
		run, _ := t.trace(x, forever, 1000, func(x []float64) bool { // a failure only ends the line
			return catalogue(b.Attractors).holding(x) >= 0 || b.Labels[i] < 0 && !within(x, starts[i], f.scale, 1)
		})
		o.Runs = append(o.Runs, run)
	}
	if len(f.scale) <= 12 {
		found, err := equilibrium.Find(ctx, f.System, quickSearch())
		if err != nil {
			return nil, err
		}
		o.Equilibria = found.Points
	}
	return o, ctx.Err()
}

func quickSearch() *equilibrium.Settings {
	return &equilibrium.Settings{Boxes: 3000, Starts: 100, Time: 2 * time.Second}
}

// A Lens projects states on two or three axes.
type Lens struct {
	Names []string
	// Project returns new coordinates for a flat state. It serves one goroutine.
	Project func(x []float64) []float64
}

// Lens returns the projection on scalar graphs of the flow's system, such as elements of states or outputs.
func (f *Flow) Lens(axes ...model.Quantity) (*Lens, error) {
	lens := &Lens{}
	var nodes []*expr.Node
	for _, axis := range axes {
		if axis.Node.Shape.Size() != 1 {
			return nil, invalid("an axis must be one number, but %.60s has the shape %v; pick an element, as in %.60s[0]", axis.Name, axis.Node.Shape, axis.Name)
		}
		lens.Names, nodes = append(lens.Names, axis.Name), append(nodes, axis.Node)
	}
	compiled, err := newEvaluator(f.System, nodes)
	if err != nil {
		return nil, err
	}
	evaluate := compiled.at(f.inputs)
	lens.Project = func(x []float64) []float64 { return slices.Clone(evaluate(x)) }
	return lens, nil
}

// PrincipalLens returns the projection on the first two principal components of the attractors. If those do not span a
// plane, the runs count too.
func (o *Overview) PrincipalLens() (*Lens, error) {
	var states []float64
	n := 0
	sample := func(p *Path, count int) {
		for k := range count {
			states, n = append(states, p.At(k*p.Len()/count)...), len(p.At(0))
		}
	}
	for _, a := range o.Attractors {
		sample(a.Orbit, max(400/len(o.Attractors), 1))
	}
	if !slices.ContainsFunc(o.Attractors, func(a Attractor) bool { return a.Orbit.Len() > 1 }) && len(o.Attractors) < 3 {
		for _, run := range o.Runs {
			sample(run, 20)
		}
	}
	if n == 0 {
		return nil, errors.New("there are no runs or attractors to project")
	}
	p, err := PrincipalComponents(mat.NewDense(len(states)/n, n, states), 2)
	if err != nil {
		return nil, err
	}
	lens := &Lens{Project: func(x []float64) []float64 {
		state := mat.NewDense(1, n, x)
		return append(p.Along(0, state), p.Along(1, state)...)
	}}
	for k, share := range p.Explained {
		lens.Names = append(lens.Names, fmt.Sprintf("component %d (%.0f%% of the variance)", k+1, 100*share))
	}
	return lens, nil
}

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
