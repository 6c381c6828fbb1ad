package figure

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/sweep"
)

// Sweep draws each quantity of a study: as a curve against one varied value, or as a heat map
// over two. Where several runs share a place it shows their mean, and a curve also their extremes.
// Repeats give error bars instead, and a curve for each of a few values of the second. A map of
// locking ratios shows Arnold tongues. If runs failed, a last panel shows where.
func Sweep(title string, s *sweep.Summary) *Figure {
	quantities := slices.Clip(s.Quantities)
	if quantities == nil || slices.ContainsFunc(s.Failed.Cells, func(c sweep.Cell) bool { return c.Sum > 0 }) {
		share := sweep.Quantity{Name: s.Failed.Name, Cells: slices.Clone(s.Failed.Cells)}
		for i := range share.Cells { // its extremes say nothing
			share.Cells[i].Min = share.Cells[i].Max
		}
		quantities = append(quantities, share)
	}
	asCurves := len(s.Scales) == 1 || s.Repeated && len(s.Scales[1].Centres) <= len(palette)
	var panels []*Panel
	for _, q := range quantities {
		switch {
		case asCurves && s.Repeated:
			panels = append(panels, sweepMeans(s.Scales, q))
		case asCurves:
			panels = append(panels, sweepCurve(s.Scales[0], q))
		case q.Kind == sweep.Locking:
			panels = append(panels, tongues(s.Scales[0], s.Scales[1], q))
		default:
			panels = append(panels, sweepMap(s.Scales[0], s.Scales[1], q))
		}
	}
	if asCurves {
		return New(title, panels...)
	}
	const rowOfMaps = 0.7 * slideHeight
	f := &Figure{Title: title, Panels: panels, Columns: min(len(panels), 2)}
	if rows, _ := f.grid(); rows > 1 {
		f.Height = rowOfMaps * vg.Length(rows)
	}
	return f
}

// mostMarked is the most points of a curve that get a marker each.
const mostMarked = 60

func smallDot(c color.Color) draw.GlyphStyle { return disc(c, 2) }

func curvePanel(scale sweep.Scale, q sweep.Quantity) *Panel {
	p := NewPanel(scale.Name, q.Name)
	p.X.Log = scale.Log
	p.X.Whole = !scale.Log && !slices.ContainsFunc(scale.Centres, func(x float64) bool { return x != math.Trunc(x) })
	p.X.data.add(scale.Centres...)
	return p
}

// sweepMeans draws the means over repeats, each with a bar of one standard error to either side.
func sweepMeans(scales []sweep.Scale, q sweep.Quantity) *Panel {
	p, x := curvePanel(scales[0], q), scales[0].Centres
	for k, cells := range slices.Collect(slices.Chunk(q.Cells, len(x))) {
		label := "mean ± s.e."
		if len(scales) > 1 {
			label = fmt.Sprintf("%s = %.6g", scales[1].Name, scales[1].Centres[k])
		}
		var means, errors []float64
		for _, c := range cells {
			means, errors = append(means, c.Mean()), append(errors, c.StandardError())
		}
		p.ErrorBars(x, means, errors, Colour(k))
		p.Line(label, x, means, Stroke(k))
		p.Points("", x, means, smallDot(Colour(k)))
	}
	return p
}

func sweepCurve(scale sweep.Scale, q sweep.Quantity) *Panel {
	p := curvePanel(scale, q)
	var x, mean, low, high []float64
	for i, c := range q.Cells {
		if c.Count == 0 {
			c.Min, c.Max = math.NaN(), math.NaN()
		}
		x, mean, low, high = append(x, scale.Centres[i]), append(mean, c.Mean()), append(low, c.Min), append(high, c.Max)
	}
	label, small := "", smallDot(Colour(0))
	if pooled(q) {
		label = "mean"
		p.Points("extremes", slices.Concat(x, x), slices.Concat(low, high), smallDot(blend(Colour(0), white, 0.6)))
	}
	if scale.Sampled {
		p.Points(label, x, mean, small)
		return p
	}
	p.Line(label, x, mean, Stroke(0))
	if len(x) <= mostMarked {
		p.Points("", x, mean, Dot(Colour(0)))
	} else if slices.ContainsFunc(mean, math.IsNaN) { // a line misses a point between two gaps
		p.Points("", x, mean, small)
	}
	return p
}
