package phase

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/ode"
)

// A Path is a run, step by step. Where an event resets the state, a time appears twice.
type Path struct {
	Times []float64
	// States holds the flat states one after another.
	States []float64
}

// Len returns the number of states.
func (p *Path) Len() int { return len(p.Times) }

// At returns a flat state, which shares the path's memory.
func (p *Path) At(i int) []float64 {
	n := len(p.States) / len(p.Times)
	return p.States[i*n : (i+1)*n : (i+1)*n]
}

func (p *Path) last() []float64 { return p.At(p.Len() - 1) }

func (p *Path) duration() float64 { return p.Times[p.Len()-1] - p.Times[0] }

// speed returns that of the step which ends at an index. It is not finite at a reset.
func (p *Path) speed(i int, unit []float64) float64 {
	return distance(p.At(i), p.At(i-1), unit) / (p.Times[i] - p.Times[i-1])
}

func (p *Path) add(t float64, x []float64) {
	p.Times, p.States = append(p.Times, t), append(p.States, x...)
}

// part returns the states from one index up to another.
func (p *Path) part(from, to int) *Path {
	n := len(p.At(0))
	return &Path{p.Times[from:to], p.States[from*n : to*n]}
}

// Range returns the least and the greatest value of each element.
func (p *Path) Range() (low, high []float64) {
	low, high = slices.Clone(p.At(0)), slices.Clone(p.At(0))
	for i := range p.Len() {
		widen(low, high, p.At(i))
	}
	return low, high
}

func widen(low, high, x []float64) {
	for j, v := range x {
		if v < low[j] {
			low[j] = v
		} else if v > high[j] {
			high[j] = v
		}
	}
}

// units returns the size of a path in each element. One that hardly varies gets a share of its scale.
func (p *Path) units(scale []float64) []float64 {
	low, high := p.Range()
	size := min(max(distance(low, high, scale), 1e-12), 1)
	for i := range high {
		high[i] = max(high[i]-low[i], 0.05*size*scale[i])
	}
	return high
}

// Lines returns the path in a plane, in a piece for each stretch between resets.
func (p *Path) Lines(place func(x []float64) [2]float64) []Line {
	lines := []Line{nil}
	for i := range p.Len() {
		if i > 0 && p.Times[i] == p.Times[i-1] {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], place(p.At(i)))
	}
	return lines
}

const (
	forever = 1e15 // a time that only a run at rest reaches
	far     = 1e9  // in widths of the region: a run that gets so far has diverged
)

var errEnough = errors.New("enough of the run was seen")

// A tracer makes single runs on one goroutine.
type tracer struct {
	*Flow
	ctx context.Context
	in  *ode.Integrator
}

func (f *Flow) tracer(ctx context.Context) (*tracer, error) {
	in, err := f.fine()
	if err != nil {
		return nil, err
	}
	return &tracer{f, ctx, in.Clone()}, nil
}

// trace returns the run from x for a duration, or for so many steps, or until stop, if not nil, says so. The path has
// at least its start, also when the error is an [*ode.Failure] or a cancellation.
func (t *tracer) trace(x []float64, duration float64, steps int, stop func(x []float64) bool) (*Path, error) {
	p := &Path{}
	p.add(0, x)
	t.in.OnStep = func(row *ode.Row) error {
		if row.T > 0 {
			p.add(row.T, row.State)
		}
		if p.Len() > steps || t.escaped(row.State) || stop != nil && stop(row.State) {
			return errEnough
		}
		return nil
	}
	t.in.Reset(0, ode.Start{State: x, Inputs: t.inputs})
	if err := t.in.Advance(t.ctx, duration); !errors.Is(err, errEnough) {
		return p, err
	}
	return p, nil
}

func (f *Flow) escaped(x []float64) bool { return !within(x, f.Region.Min, f.scale, far) }

// Trajectory returns the run from the flat state x for a duration, backward in time and without events if that is
// negative. It ends early after 50,000 steps, fewer for a large system, and where it diverges or cannot go on.
func (f *Flow) Trajectory(ctx context.Context, x []float64, duration float64) (path *Path, err error) {
	if len(x) != len(f.scale) || !finite.All(x) || math.IsNaN(duration) {
		return nil, invalid("a trajectory needs a start of %d finite numbers, and a duration", len(f.scale))
	}
	if duration < 0 {
		if f, err = f.reversed(); err != nil {
			return nil, err
		}
	}
	t, err := f.tracer(ctx)
	if err != nil {
		return nil, err
	}
	path, _ = t.trace(x, min(math.Abs(duration), forever), min(50_000, f.mostSteps()), nil)
	if duration < 0 {
		floats.Scale(-1, path.Times[1:])
	}
	return path, ctx.Err()
}
