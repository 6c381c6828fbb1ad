package phase

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/contour"
)

// A Line is points of a view, as x and y. One that follows the flow is in the order of time. It may leave the window.
type Line = [][2]float64

// A Portrait is the flow in a view. That of a slice shows the system of its two elements while the others are held, so
// its equilibria and cycles need not be those of the whole.
type Portrait struct {
	View
	// Names are those of the two elements.
	Names [2]string
	// Rate is the graph of the rate against the state, if there is only one. Then the equilibria are all else there is.
	Rate Line
	// Streamlines are evenly spaced.
	Streamlines []Line
	// Nullclines are where the rate of x, and of y, is 0 or jumps across 0.
	Nullclines [2][]Line
	// Still says which of the two rates are 0 all over the window, and so have no lines.
	Still [2]bool
	// Equilibria are those in the window; see [View.Place]. In a slice they have whole states, but the eigenvalues and
	// eigenvectors of the two elements.
	Equilibria []equilibrium.Point
	// Stable and Unstable are the branches of the saddles' manifolds.
	Stable, Unstable []Line
	Cycles           []Cycle
	// Energy holds contours of the model's energy, spaced by area so that shallow wells show beside steep walls.
	Energy []Contour
}

// A Cycle is a limit cycle in a plane.
type Cycle struct {
	// Lines is one closed line, or the pieces between resets.
	Lines  []Line
	Period float64
	Stable bool
}

// Stability says whether the cycle attracts or repels.
func (c Cycle) Stability() equilibrium.Stability {
	if c.Stable {
		return equilibrium.Stable
	}
	return equilibrium.Unstable
}

// Describe returns "stable cycle" or "unstable cycle".
func (c Cycle) Describe() string { return string(c.Stability()) + " cycle" }

// A Contour is the lines on which a quantity has one value.
type Contour struct {
	Level float64
	Lines []Line
}

// Portrait returns the portrait of a view.
func (f *Flow) Portrait(ctx context.Context, view View) (*Portrait, error) {
	return f.portrait(ctx, view, true)
}

// Sketch returns a portrait without equilibria, manifolds and cycles. It makes no runs, and for a large system has
// rough lines and dashes for the flow, so it is quick for any.
func (f *Flow) Sketch(ctx context.Context, view View) (*Portrait, error) {
	return f.portrait(ctx, view, false)
}

func (f *Flow) portrait(ctx context.Context, view View, skeleton bool) (p *Portrait, err error) {
	if err := f.checkView(view); err != nil {
		return nil, err
	}
	p = &Portrait{View: view, Names: [2]string{f.System.Label(view.X), f.System.Label(view.Y)}}
	d := &draughtsman{Portrait: p, flow: f, x: view.X, y: view.Y, rough: !skeleton && len(f.scale) > 12}
	if len(f.scale) > 2 {
		d.x, d.y = 0, 1
		if d.flow, err = f.slice(view); err != nil {
			return nil, err
		}
	}
	group, inner := errgroup.WithContext(ctx)
	group.Go(func() error { return d.drawField(inner) })
	if skeleton {
		group.Go(func() error { return d.drawSkeleton(inner) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return p, ctx.Err()
}

// A draughtsman fills in a portrait from a flow of one or two states, of which x and y are those of the view.
type draughtsman struct {
	*Portrait
	flow  *Flow
	x, y  int
	rough bool
}

func (d *draughtsman) state(at [2]float64) []float64 {
	state := make([]float64, len(d.flow.scale))
	state[d.y] = at[1]
	state[d.x] = at[0]
	return state
}

// plot is the inverse of state.
func (d *draughtsman) plot(state []float64) [2]float64 { return [2]float64{state[d.x], state[d.y]} }

// lifted returns an equilibrium of the draughtsman's flow with states of the whole system.
func (d *draughtsman) lifted(point equilibrium.Point) equilibrium.Point {
	whole := func(state []float64) []float64 {
		x := slices.Clone(d.Through)
		x[d.X], x[d.Y] = state[d.x], state[d.y]
		return x
	}
	point.State = whole(point.State)
	for i, member := range point.Members {
		point.Members[i] = whole(member)
	}
	return point
}

// drawField finds what comes from the rates and the energy alone.
func (d *draughtsman) drawField(ctx context.Context) error {
	compiled, err := d.flow.survey()
	if err != nil {
		return err
	}
	survey, state, values := compiled.Clone(), make([]float64, 2), []float64(nil)
	if len(d.Through) == 1 {
		for _, x := range floats.Span(make([]float64, 1001), d.Min[0], d.Max[0]) {
			d.Rate = append(d.Rate, [2]float64{x, survey.Append(nil, []float64{x}, d.flow.inputs)[0]})
		}
		return nil
	}
	field := d.flow.field()
	rate := make([]float64, 2)
	rates := func(at [2]float64) [2]float64 {
		if ctx.Err() != nil { // this ends every line at once
			return [2]float64{math.NaN(), math.NaN()}
		}
		state[d.x], state[d.y] = at[0], at[1]
		field.Rate(rate, state)
		return [2]float64{rate[d.x], rate[d.y]}
	}
	size, weave := 240, streamlines
	if d.rough {
		size, weave = 24, dashes
	}
	m := newMesh(&d.View, size)
	grids, energy := [2]*mat.Dense{m.grid(), m.grid()}, m.grid()
	for i, y := range m.y {
		for j, x := range m.x {
			state[d.x], state[d.y] = x, y
			values = survey.Append(values[:0], state, d.flow.inputs)
			grids[0].Set(i, j, values[d.x])
			grids[1].Set(i, j, values[d.y])
			energy.Set(i, j, values[len(state)])
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	for k := range 2 {
		d.Still[k] = !slices.ContainsFunc(grids[k].RawMatrix().Data, func(v float64) bool { return v != 0 })
		d.Nullclines[k] = m.zeros(grids[k], func(at [2]float64) float64 { return rates(at)[k] })
	}
	if d.flow.System.Energy != nil {
		for _, level := range contour.Levels(energy) {
			d.Energy = append(d.Energy, Contour{level, contour.Lines(m.x, m.y, energy, level)})
		}
	}
	d.Streamlines = weave(&d.View, rates)
	return nil
}
