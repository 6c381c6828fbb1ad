package figure

import (
	"image/color"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// Line draws the curve through the points (x[i], y[i]), clipped to the axes.
// A label puts it in the legend. A line of any length is quick to draw, since
// points that share a column of pixels are reduced to their extremes.
func (p *Panel) Line(label string, x, y []float64, style draw.LineStyle) {
	p.include(x, y)
	p.Key(label, func(c *draw.Canvas) { c.StrokeLine2(style, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y) })
	p.Add(layerFunc(func(c draw.Canvas, axes *plot.Plot) {
		place := placer(c, axes)
		var run envelope
		for i := range x {
			if at, ok := place(x[i], y[i]); ok {
				run.add(at)
			} else {
				c.StrokeLines(style, c.ClipLinesXY(run.take())...)
			}
		}
		c.StrokeLines(style, c.ClipLinesXY(run.take())...)
	}))
}

// Points marks each point (x[i], y[i]) that lies within the axes. A label puts the marker in the legend.
func (p *Panel) Points(label string, x, y []float64, style draw.GlyphStyle) {
	p.include(x, y)
	p.Key(label, func(c *draw.Canvas) { c.DrawGlyph(style, c.Center()) })
	p.Add(layerFunc(func(c draw.Canvas, axes *plot.Plot) {
		place := placer(c, axes)
		drawn := map[[2]int]bool{} // a second marker on one pixel adds nothing
		for i := range x {
			at, ok := place(x[i], y[i])
			if spot := [2]int{int(at.X / pixel), int(at.Y / pixel)}; ok && !drawn[spot] {
				drawn[spot] = true
				c.DrawGlyph(style, at)
			}
		}
	}))
}

// ErrorBars draws a bar from y[i] - errors[i] to y[i] + errors[i] at each x[i].
func (p *Panel) ErrorBars(x, y, errors []float64, colour color.Color) {
	const capWidth vg.Length = 2.5
	low, high := floats.SubTo(make([]float64, len(y)), y, errors), floats.AddTo(make([]float64, len(y)), y, errors)
	p.include(x, low)
	p.include(x, high)
	p.Add(layerFunc(func(c draw.Canvas, axes *plot.Plot) {
		place, side := placer(c, axes), vg.Point{X: capWidth}
		for i := range x {
			from, ok := place(x[i], low[i])
			if to, also := place(x[i], high[i]); ok && also {
				bar := [][]vg.Point{{from, to}, {from.Sub(side), from.Add(side)}, {to.Sub(side), to.Add(side)}}
				for _, line := range bar {
					c.StrokeLines(draw.LineStyle{Color: colour, Width: 1}, c.ClipLinesXY(line)...)
				}
			}
		}
	}))
}

// Arrow draws an arrowhead at (x, y) that points along (dx, dy).
func (p *Panel) Arrow(x, y, dx, dy float64, fill color.Color) { p.arrow(x, y, dx, dy, 4, fill) }

func (p *Panel) arrow(x, y, dx, dy float64, size vg.Length, fill color.Color) {
	p.Add(layerFunc(func(c draw.Canvas, axes *plot.Plot) {
		place := placer(c, axes)
		at, ok := place(x, y)
		ahead, _ := place(x+dx, y+dy)
		along := ahead.Sub(at)
		length := math.Hypot(float64(along.X), float64(along.Y))
		if !ok || !c.Contains(at) || !(length > 0) {
			return
		}
		along = along.Scale(size / vg.Length(length))
		across, back := vg.Point{X: -along.Y, Y: along.X}.Scale(0.75), at.Sub(along)
		c.FillPolygon(fill, []vg.Point{at.Add(along), back.Add(across), back.Sub(across)})
	}))
}

// Text writes a short note just above and to the right of (x, y).
func (p *Panel) Text(x, y float64, note string) {
	p.Add(layerFunc(func(c draw.Canvas, axes *plot.Plot) {
		at, ok := placer(c, axes)(x, y)
		if !ok || !c.Contains(at) {
			return
		}
		style := textStyle(tickSize)
		shown := fit(note, style, c.Size().X/2)
		at.X = min(at.X+gap, c.Max.X-style.Width(shown))
		at.Y = min(at.Y+gap, c.Max.Y-tickSize)
		c.FillText(style, at, shown)
	}))
}

// include widens the axes to hold the points.
func (p *Panel) include(x, y []float64) {
	if len(x) != len(y) {
		panic("figure: x and y differ in length")
	}
	p.X.data.add(x...)
	p.Y.data.add(y...)
}

// placer returns the map from data to the page. It reports false for a point that has no place.
func placer(c draw.Canvas, axes *plot.Plot) func(x, y float64) (vg.Point, bool) {
	const far = 1e6 // in widths of the panel; clipping is inexact beyond
	xAxis, yAxis := &axes.X, &axes.Y
	return func(x, y float64) (vg.Point, bool) {
		u, v := xAxis.Scale.Normalize(xAxis.Min, xAxis.Max, x), yAxis.Scale.Normalize(yAxis.Min, yAxis.Max, y)
		at := vg.Point{X: c.X(min(max(u, -far), far)), Y: c.Y(min(max(v, -far), far))}
		return at, finite.Is(x) && finite.Is(y) && !math.IsNaN(u) && !math.IsNaN(v)
	}
}

// An envelope collects a line, keeping of each stay in one column of pixels
// only the first, lowest, highest and last points.
type envelope struct {
	kept            []vg.Point
	column          float64
	low, high, last vg.Point
	highFirst       bool
}

func (e *envelope) add(at vg.Point) {
	column := math.Floor(float64(at.X / pixel))
	switch {
	case len(e.kept) == 0 || column != e.column:
		e.closeColumn()
		e.kept = append(e.kept, at)
		e.column, e.low, e.high = column, at, at
	case at.Y < e.low.Y:
		e.low, e.highFirst = at, true
	case at.Y > e.high.Y:
		e.high, e.highFirst = at, false
	}
	e.last = at
}

func (e *envelope) closeColumn() {
	if len(e.kept) == 0 {
		return
	}
	points := [...]vg.Point{e.low, e.high, e.last}
	if e.highFirst {
		points[0], points[1] = e.high, e.low
	}
	for _, at := range points {
		if math.Abs(float64(at.Y-e.kept[len(e.kept)-1].Y)) > float64(pixel)/2 {
			e.kept = append(e.kept, at)
		}
	}
}

// take returns the line so far and starts a new one.
func (e *envelope) take() []vg.Point {
	e.closeColumn()
	line := e.kept
	e.kept = nil
	return line
}
