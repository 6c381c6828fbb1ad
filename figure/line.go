package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/internal/numeric/contour"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// Line draws the curve through the points (x[i], y[i]), clipped to the axes.
// A label puts it in the legend. A line of any length is quick to draw, since
// points that share a column of pixels are reduced to their extremes.
func (p *Panel) Line(label string, x, y []float64, style draw.LineStyle) {
	p.include(x, y)
	p.addKey(label, func(c *draw.Canvas) { c.StrokeLine2(style, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y) })
	p.Add(layerFunc(func(c draw.Canvas, place placer) {
		run := envelope{dashed: len(style.Dashes) > 0}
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
	p.addKey(label, func(c *draw.Canvas) { c.DrawGlyph(style, c.Center()) })
	p.Add(layerFunc(func(c draw.Canvas, place placer) {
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

// errorBars draws a bar from y[i] - errors[i] to y[i] + errors[i] at each x[i].
func (p *Panel) errorBars(x, y, errors []float64, colour color.Color) {
	const capWidth vg.Length = 2.5
	low, high := floats.SubTo(make([]float64, len(y)), y, errors), floats.AddTo(make([]float64, len(y)), y, errors)
	p.include(x, low)
	p.include(x, high)
	p.Add(layerFunc(func(c draw.Canvas, place placer) {
		side := vg.Point{X: capWidth}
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

// arrow draws an arrowhead at (x, y) that points along (dx, dy).
func (p *Panel) arrow(x, y, dx, dy float64, size vg.Length, fill color.Color) {
	p.Add(layerFunc(func(c draw.Canvas, place placer) {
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
	p.Add(layerFunc(func(c draw.Canvas, place placer) {
		at, ok := place(x, y)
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

// note centres a text at an offset from a point.
func (p *Panel) note(at [2]float64, offset vg.Point, text string, size vg.Length, rotation float64) {
	p.Add(layerFunc(func(c draw.Canvas, place placer) {
		style := textStyle(size)
		style.XAlign, style.YAlign, style.Rotation = draw.XCenter, draw.YCenter, rotation
		if point, ok := place(at[0], at[1]); ok {
			c.FillText(style, point.Add(offset).Add(vg.Point{Y: size / 5}), fit(text, style, c.Size().X*0.4))
		}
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

func counting(first, n int) []float64 {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = float64(first + i)
	}
	return numbers
}

// contours draws about a dozen level lines of values whose entry (i, j) is at x[j], y[i].
// They are spaced by area, so that shallow wells show beside steep walls.
func (p *Panel) contours(label string, x, y []float64, values *mat.Dense) {
	for _, level := range contour.Levels(values) {
		p.lines(label, contour.Lines(x, y, values, level), draw.LineStyle{Color: grey, Width: 0.6})
	}
}

// lines draws polylines in one style, under one label.
func (p *Panel) lines(label string, lines [][][2]float64, style draw.LineStyle) {
	var points [][2]float64
	for _, line := range lines {
		points = append(points, line...)
		points = append(points, nowhere)
	}
	if points != nil {
		x, y := coordinates(points)
		p.Line(label, x, y, style)
	}
}

// marks is Points for pairs. Without any, it leaves the label out of the legend.
func (p *Panel) marks(label string, points [][2]float64, style draw.GlyphStyle) {
	if len(points) > 0 {
		x, y := coordinates(points)
		p.Points(label, x, y, style)
	}
}

// nowhere is a point that leaves a gap in a line.
var nowhere = [2]float64{math.NaN(), math.NaN()}

func coordinates(points [][2]float64) (x, y []float64) {
	x, y = make([]float64, len(points)), make([]float64, len(points))
	for i, at := range points {
		x[i], y[i] = at[0], at[1]
	}
	return x, y
}

// arrows puts a head on each line that shows enough of itself: halfway along, but no further from its start than a
// number of panel widths, or from its end if that is negative.
func (p *Panel) arrows(lines [][][2]float64, reach float64, size vg.Length, fill color.Color) {
	const shortest = 0.07 // in panel widths
	left, right, bottom, top := p.DataRange()
	for _, line := range lines {
		along := make([]float64, max(len(line), 1))
		for i := 1; i < len(line); i++ {
			along[i] = along[i-1]
			if at := line[i]; at[0] >= left && at[0] <= right && at[1] >= bottom && at[1] <= top {
				along[i] += math.Hypot((at[0]-line[i-1][0])/(right-left), (at[1]-line[i-1][1])/(top-bottom))
			}
		}
		length := along[len(along)-1]
		if !(length > shortest) || !finite.Is(length) {
			continue
		}
		where := min(length/2, math.Abs(reach))
		if reach < 0 {
			where = length - where
		}
		i, _ := slices.BinarySearch(along, where)
		dx, dy := line[i][0]-line[i-1][0], line[i][1]-line[i-1][1]
		back := (along[i] - where) / (along[i] - along[i-1])
		p.arrow(line[i][0]-back*dx, line[i][1]-back*dy, dx, dy, size, fill)
	}
}

// An envelope collects a line, keeping of each stay in one column of pixels only the first, lowest, highest and
// last points (M4: Jugel and others, 2014). Where the line swings to and fro in the column, one stroke does for it.
type envelope struct {
	dashed          bool // one dashed stroke would leave gaps
	kept            []vg.Point
	column          float64
	low, high, last vg.Point
	highFirst       bool
	travelled       float64 // up and down, in this column
	follows         bool    // whether the line came from a neighbouring column
}

func (e *envelope) add(at vg.Point) {
	column := math.Floor(float64(at.X / pixel))
	if len(e.kept) == 0 || column != e.column {
		follows := len(e.kept) > 0 && math.Abs(column-e.column) == 1
		e.closeColumn(follows)
		e.kept = append(e.kept, at)
		e.column, e.follows, e.travelled = column, follows, 0
		e.low, e.high, e.last = at, at, at
	}
	e.travelled += math.Abs(float64(at.Y - e.last.Y))
	switch {
	case at.Y < e.low.Y:
		e.low, e.highFirst = at, true
	case at.Y > e.high.Y:
		e.high, e.highFirst = at, false
	}
	e.last = at
}

func (e *envelope) closeColumn(followed bool) {
	if len(e.kept) == 0 {
		return
	}
	points := []vg.Point{e.low, e.high, e.last}
	if swings := e.travelled > 2*float64(e.high.Y-e.low.Y); swings && !e.dashed && e.follows && followed {
		e.kept, points = e.kept[:len(e.kept)-1], points[:2]
		e.highFirst = e.kept[len(e.kept)-1].Y > (e.low.Y+e.high.Y)/2
	}
	if e.highFirst {
		points[0], points[1] = e.high, e.low
	}
	for _, at := range points {
		if end := e.kept[len(e.kept)-1]; math.Abs(float64(at.Y-end.Y)) > float64(pixel)/2 || math.Abs(float64(at.X-end.X)) > float64(pixel) {
			e.kept = append(e.kept, at)
		}
	}
}

// take returns the line so far and starts a new one.
func (e *envelope) take() []vg.Point {
	e.closeColumn(false)
	line := e.kept
	e.kept = nil
	return line
}
