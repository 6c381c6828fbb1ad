package explore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/png"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/phase"
)

// basins returns those of a grid, with each attractor described, and numbered by its colour. So some entries are empty.
func (v *view) basins(ctx context.Context, cells int) (*phase.Basins, palette, error) {
	b, err := v.settling.Basins(ctx, v.plane.Grid(cells))
	if err != nil || len(b.Attractors) == 0 {
		return b, v.Palette, err
	}
	colours, next := v.colours(b.Attractors)
	byColour := make([]phase.Attractor, slices.Max(colours)+1)
	for i, a := range b.Attractors {
		a.Name = v.describe(a)
		byColour[colours[i]] = a
	}
	for i, label := range b.Labels {
		if label >= 0 {
			b.Labels[i] = colours[label]
		}
	}
	b.Attractors = byColour
	return b, next, nil
}

// describe tells an attractor from others of its kind.
func (v *view) describe(a phase.Attractor) string {
	switch {
	case a.Recall != nil && v.system.Size() > 2:
		return a.Name
	case a.Locking != nil:
		return fmt.Sprintf("%d:%d cycle through %s", a.Locking.Responses, a.Locking.Periods, v.coordinates(a.State))
	case a.Kind == phase.LimitCycle:
		return "cycle of period " + brief(a.Period)
	case a.Kind == phase.FixedPoint:
		return "rest at " + v.coordinates(a.State)
	}
	return string(a.Kind)
}

// coordinates writes a point of the plane to about a hundredth of the window.
func (v *view) coordinates(state []float64) string {
	const digits = 2
	var texts []string
	for k, x := range v.plane.Place(state) {
		decimals := digits - int(math.Floor(math.Log10(v.plane.Max[k]-v.plane.Min[k])))
		texts = append(texts, brief(scalar.Round(x, decimals)))
	}
	if len(state) == 1 {
		return texts[0]
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

// orbits draws the attractors that the portrait does not show.
func (v *view) orbits(attractors []phase.Attractor) drawing {
	d := drawing{}
	for _, a := range attractors {
		switch {
		case !v.projected() || a.Orbit == nil:
		case a.Kind == phase.LimitCycle:
			d.add("stable-cycle", phase.Lines(a.Orbit, v.plane.Place)...)
		case a.Kind == phase.FixedPoint:
			d.add("dots", phase.Line{v.plane.Place(a.State)})
		case a.Strobe == nil:
			d.add("aperiodic", phase.Lines(a.Orbit, v.plane.Place)...)
		}
		for i := 0; a.Strobe != nil && i < len(a.Strobe.Times); i++ {
			d.add("dots", phase.Line{v.plane.Place(a.Strobe.States[i])})
		}
	}
	return d
}

// A basinMap is basins as the page draws them.
type basinMap struct {
	Cells   int           `json:"cells"`
	Window  [2][2]float64 `json:"window"`
	PNG     []byte        `json:"png"`
	Lines   drawing       `json:"lines"`
	Fates   []fate        `json:"fates"`
	Palette palette       `json:"palette"`
}

type fate struct {
	Name   string  `json:"name"`
	Colour string  `json:"colour"`
	Share  float64 `json:"share"`
}

func (v *view) basinMap(ctx context.Context, cells int) (*basinMap, error) {
	b, colours, err := v.basins(ctx, cells)
	if err != nil {
		return nil, err
	}
	grid := b.Starts.(phase.Grid)
	picture := image.NewRGBA(image.Rect(0, 0, grid.Columns, grid.Rows))
	for i, label := range b.Labels {
		picture.SetRGBA(i%grid.Columns, grid.Rows-1-i/grid.Columns, figure.BasinColour(label))
	}
	var encoded bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, picture)
	p := &basinMap{Cells: cells, Window: [2][2]float64{grid.Min, grid.Max}, PNG: encoded.Bytes(), Lines: v.orbits(b.Attractors), Palette: colours}
	for _, f := range figure.Fates(b, len(b.Attractors)) {
		c := figure.BasinColour(f.Label)
		p.Fates = append(p.Fates, fate{f.Name, fmt.Sprintf("rgb(%d %d %d)", c.R, c.G, c.B), f.Share})
	}
	slices.SortStableFunc(p.Fates, func(a, b fate) int { return cmp.Compare(b.Share, a.Share) })
	return p, err
}
