package portrait

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/contour"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// A Plane is a flow of one or two elements, seen in a window. X and Y are the elements on its axes.
type Plane struct {
	Flow *flow.Flow
	X, Y int
	Window
}

func (p *Plane) state(at [2]float64) []float64 {
	state := make([]float64, p.Flow.Own)
	state[p.Y] = at[1]
	state[p.X] = at[0]
	return state
}

// place returns the point at which a state lies.
func (p *Plane) place(state []float64) [2]float64 { return [2]float64{state[p.X], state[p.Y]} }

// Periods returns those of the axes, with 0 for one that is no angle.
func (p *Plane) Periods() (periods [2]float64) {
	if p.Flow.Period != nil {
		periods = p.place(p.Flow.Period)
	}
	if p.X == p.Y {
		periods[1] = 0
	}
	return periods
}

// RateGraph returns the graph of the rate of a single element.
func (p *Plane) RateGraph() (graph Line) {
	const points = 1001
	field, rate := p.Flow.Field(), make([]float64, p.Flow.Size())
	for _, x := range floats.Span(make([]float64, points), p.Min[0], p.Max[0]) {
		field.Rate(rate, p.Flow.Start([]float64{x}))
		graph = append(graph, [2]float64{x, rate[0]})
	}
	return graph
}

// A Field is the lines that come from the rates and the energy alone. With delays, they are those of a constant past.
type Field struct {
	Streamlines []Line
	Nullclines  [2][]Line
	// Still says which of the two rates are 0 all over the window.
	Still [2]bool
	// Contours holds those of the energy at each of the Levels.
	Levels   []float64
	Contours [][]Line
}

// Field returns the lines of a plane of two elements. Rough ones take a hundredth of the evaluations.
func (p *Plane) Field(ctx context.Context, rough bool) (*Field, error) {
	const fineMesh, roughMesh = 240, 24
	shared, err := p.Flow.Survey()
	if err != nil {
		return nil, err
	}
	survey, state, values := shared.Clone(), make([]float64, p.Flow.Size()), []float64(nil)
	survey.Inputs = p.Flow.Inputs
	field, rate := p.Flow.Field(), make([]float64, p.Flow.Size())
	rates := func(at [2]float64) [2]float64 {
		if ctx.Err() != nil { // this ends every line at once
			return [2]float64{math.NaN(), math.NaN()}
		}
		state[p.X], state[p.Y] = at[0], at[1]
		field.Rate(rate, state)
		return p.place(rate)
	}
	m, flowLines := newMesh(p.Window, fineMesh), streamlines
	if rough {
		m, flowLines = newMesh(p.Window, roughMesh), dashes
	}
	grids, energy := [2]*mat.Dense{m.grid(), m.grid()}, m.grid()
	for i := 0; i < len(m.y) && ctx.Err() == nil; i++ {
		for j, x := range m.x {
			state[p.X], state[p.Y] = x, m.y[i]
			values = survey.Append(values[:0], p.Flow.System.Start, state)
			grids[0].Set(i, j, values[p.X])
			grids[1].Set(i, j, values[p.Y])
			energy.Set(i, j, values[len(state)])
		}
	}
	f := &Field{Streamlines: flowLines(p.Window, rates)}
	for k, grid := range grids {
		f.Still[k] = !slices.ContainsFunc(grid.RawMatrix().Data, func(v float64) bool { return v != 0 })
		f.Nullclines[k] = m.zeros(grid, func(at [2]float64) float64 { return rates(at)[k] })
	}
	if p.Flow.System.Energy != nil {
		f.Levels = contour.Levels(energy)
	}
	for _, level := range f.Levels {
		f.Contours = append(f.Contours, contour.Lines(m.x, m.y, energy, level))
	}
	return f, ctx.Err()
}
