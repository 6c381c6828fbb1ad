package figure

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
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
		p.errorBars(x, means, errors, Colour(k))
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

// tongues draws a map of locking ratios, with a colour for each of the commonest.
func tongues(across, up sweep.Scale, q sweep.Quantity) *Panel {
	area := map[float64]int{}
	for _, c := range q.Cells {
		if c.Count > 0 && c.Min == c.Max {
			area[c.Min]++
		}
	}
	ratios := slices.SortedFunc(maps.Keys(area), func(a, b float64) int { return cmp.Or(area[b]-area[a], cmp.Compare(a, b)) })
	ratios = ratios[:min(len(ratios), len(palette))]
	slices.Sort(ratios)

	p, box := mapPanel(across, up, q)
	other := blend(grey, white, 0.4)
	p.cells(box, len(up.Centres), len(across.Centres), func(row, column int) color.RGBA {
		c := q.Cells[row*len(across.Centres)+column]
		switch i := slices.Index(ratios, c.Min); {
		case c.Count == 0:
			return white
		case i >= 0 && c.Min == c.Max:
			return Colour(i)
		}
		return other
	})
	for i, ratio := range ratios {
		p.swatch(ratioName(ratio), Colour(i))
	}
	p.swatch("other ratios", other)
	p.NoGrid = true
	return p
}

// ratioName words a fraction as firings to periods of the drive, as in "3:2".
func ratioName(ratio float64) string {
	const mostPeriods, rounding = 1000, 1e-9
	for periods := 1.0; periods <= mostPeriods; periods++ {
		if firings := math.Round(ratio * periods); math.Abs(ratio*periods-firings) < rounding {
			return fmt.Sprintf("%g:%g", firings, periods)
		}
	}
	return fmt.Sprintf("%.4g", ratio)
}

func mapPanel(across, up sweep.Scale, q sweep.Quantity) (p *Panel, box rectangle) {
	p = &Panel{Title: q.Name}
	p.X, box.Left, box.Right = mapAxis(across)
	p.Y, box.Bottom, box.Top = mapAxis(up)
	return p, box
}

// mapAxis returns the axis of a scale, and the outer edges of its first and last cells.
func mapAxis(s sweep.Scale) (axis Axis, from, to float64) {
	axis, last := Axis{Label: s.Name, Log: s.Log}, len(s.Centres)-1
	switch {
	case s.Listed: // they may be unevenly spaced
		for _, value := range s.Centres {
			axis.Names = append(axis.Names, strconv.FormatFloat(value, 'g', 6, 64))
		}
		return axis, -0.5, float64(last) + 0.5
	case s.Log:
		half := math.Sqrt(s.Centres[1] / s.Centres[0])
		return axis, s.Centres[0] / half, s.Centres[last] * half
	}
	half := (s.Centres[1] - s.Centres[0]) / 2
	return axis, s.Centres[0] - half, s.Centres[last] + half
}

func sweepMap(across, up sweep.Scale, q sweep.Quantity) *Panel {
	p, box := mapPanel(across, up, q)
	means := make([]float64, len(q.Cells))
	for i, c := range q.Cells {
		means[i] = c.Mean()
	}
	label := ""
	if pooled(q) {
		label = "mean"
	}
	if slices.ContainsFunc(means, math.IsNaN) {
		label = strings.TrimSpace(label + " (grey: no value)")
	}
	p.heat(label, mat.NewDense(len(up.Centres), len(across.Centres), means), box)
	return p
}

func pooled(q sweep.Quantity) bool {
	return slices.ContainsFunc(q.Cells, func(c sweep.Cell) bool { return c.Min != c.Max })
}
