package phase

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
)

// Bifurcations follows the equilibria in the region while a scalar parameter goes from one value to another, and the
// stable cycles with them. It takes up to [equilibrium.MaxDense] states.
//
// Branches start from the equilibria at 25 values across the range, and from each branch point. So an isolated loop
// that lies wholly between two of those values is missed.
func Bifurcations(ctx context.Context, sys *model.System, parameter string, from, to float64) (*Diagram, error) {
	if from > to {
		from, to = to, from
	}
	if !finite.Is(to-from) || !(to-from > 1e-9*max(to, -from)) {
		return nil, invalid("the range of %.60s must have two different finite ends, not %g and %g", parameter, from, to)
	}
	if sys.Size() > equilibrium.MaxDense {
		return nil, invalid("branches are followed for up to %d states, and the model has %d; try a sweep", equilibrium.MaxDense, sys.Size())
	}
	free, err := sys.Free(parameter)
	if err != nil {
		return nil, err
	}
	for i, state := range sys.States {
		free.States[i].Region = state.Region // in case the caller has changed it
	}
	c := &continuation{Diagram: &Diagram{Parameter: parameter, From: from, To: to}, ctx: ctx, n: sys.Size()}
	if err := c.prepare(free); err != nil {
		return nil, err
	}
	if err := c.sow(); err != nil {
		return nil, err
	}
	for ; len(c.seeds) > 0 && ctx.Err() == nil; c.seeds = c.seeds[1:] {
		c.grow(c.seeds[0])
	}
	c.sortPoints()
	if err := c.followCycles(); err != nil {
		return nil, err
	}
	return c.Diagram, ctx.Err()
}

// A continuation works on vectors u: the state in widths of the region, and then the share of the parameter's range.
type continuation struct {
	*Diagram
	ctx      context.Context
	n        int
	flow     *Flow
	field    *equilibrium.Field
	inputs   []float64
	position int // of the parameter among the inputs

	seeds  [][]float64
	curves [][]*knot
	knots  int
}

func (c *continuation) prepare(sys *model.System) error {
	for _, input := range sys.Inputs {
		if input.Name == c.Parameter {
			c.position = len(c.inputs)
		}
		c.inputs = append(c.inputs, input.Default...)
		if input.Name == c.Parameter && (len(input.Default) != 1 || !slices.ContainsFunc(sys.States, func(s model.State) bool { return s.Rate.DependsOn(input.Var) })) {
			return invalid("%.60s must be one number that the rates depend on; to vary an array, write it in terms of a new parameter", c.Parameter)
		}
	}
	for _, share := range []float64{0.47, 0, 1} {
		flow, err := Compile(c.ctx, withInputs(sys, c.inputsAt(share)))
		if err != nil {
			return err
		}
		if c.Region.Min == nil {
			c.Region = flow.Region
		} else if flow.Region.Source == c.Region.Source { // an end of the range may be singular, as tau = 0 is
			widen(c.Region.Min, c.Region.Max, flow.Region.Min)
			widen(c.Region.Min, c.Region.Max, flow.Region.Max)
		}
	}
	var err error
	if c.flow, err = compile(sys, c.Region); err == nil {
		c.field = c.flow.field()
	}
	return err
}

// sortPoints orders the points by value, and by state where symmetry leaves only rounding between their values.
func (c *continuation) sortPoints() {
	slices.SortStableFunc(c.Points, func(a, b Bifurcation) int { return cmp.Compare(a.Value, b.Value) })
	for first, i := 0, 1; i <= len(c.Points); i++ {
		if i == len(c.Points) || c.Points[i].Value-c.Points[first].Value > 1e-8*(c.To-c.From) {
			slices.SortStableFunc(c.Points[first:i], func(a, b Bifurcation) int { return slices.Compare(a.State, b.State) })
			first = i
		}
	}
}

func (c *continuation) value(share float64) float64 { return c.From + share*(c.To-c.From) }

func (c *continuation) inputsAt(share float64) []float64 {
	c.inputs[c.position] = c.value(share)
	return c.inputs
}

func (c *continuation) state(u []float64) []float64 {
	x := make([]float64, c.n)
	for i := range x {
		x[i] = u[i] * c.flow.scale[i]
	}
	return x
}

func (c *continuation) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.Warnings, text) && len(c.Warnings) < 10 {
		c.Warnings = append(c.Warnings, text)
	}
}

// sow finds the equilibria at values that avoid round numbers, where bifurcations like to lie.
func (c *continuation) sow() error {
	const values = 25
	for k := range values {
		share := 1.3e-5 + 0.99996*(float64(k)+0.11*math.Sin(math.Pi*float64(k)/(values-1)))/(values-1)
		settings := quickSearch()
		settings.Starts = 30
		if k%(values-1) == 0 {
			settings.Boxes, settings.Starts = 30_000, 200
		}
		if c.n > 12 {
			settings.Boxes, settings.Starts = -1, settings.Starts/6
		}
		found, err := equilibrium.Find(c.ctx, confined(withInputs(c.flow.System, c.inputsAt(share)), c.Region.Min, c.Region.Max), settings)
		if err != nil {
			return err
		}
		for _, point := range found.Points {
			if !point.Isolated {
				c.warn("some equilibria are not isolated, and are left out; a conserved quantity does that, so replace one state by it")
			} else if point.Kind != equilibrium.ZeroEigenvalue {
				u := append(slices.Clone(point.State), share)
				for i, width := range c.flow.scale {
					u[i] /= width
				}
				c.seeds = append(c.seeds, u)
			}
		}
		if !found.Complete && k%(values-1) == 0 {
			c.warn("the equilibria that branches start from are not proven to be all, so a branch that is joined to no other may be missing")
		}
	}
	return nil
}
