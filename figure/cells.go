package figure

import (
	"image/color"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A rectangle is a rectangle in the coordinates of the data.
type rectangle struct{ Left, Right, Bottom, Top float64 }

// cells tiles the box with a grid of colours, whose row 0 is at the bottom.
// The cells are evenly spaced on the page, also along a log axis.
func (p *Panel) cells(box rectangle, rows, columns int, colour func(row, column int) color.RGBA) {
	p.include([]float64{box.Left, box.Right}, []float64{box.Bottom, box.Top})
	p.X.tight, p.Y.tight = true, true
	p.Add(layerFunc(func(c draw.Canvas, place placer) {
		from, ok := place(box.Left, box.Bottom)
		if to, also := place(box.Right, box.Top); ok && also {
			drawCells(c, vg.Rectangle{Min: from, Max: to}, rows, columns, colour)
		}
	}))
}

// heat tiles the box with the values, row 0 at the bottom, and adds a labelled
// colour bar. Values of both signs get a scale that is white at 0.
func (p *Panel) heat(label string, values mat.Matrix, box rectangle) {
	rows, columns := values.Dims()
	var span extent
	span.addMatrix(values)
	bar := &colourBar{label: label, ramp: viridis}
	if reach := max(-span.low, span.high); min(-span.low, span.high) > reach/10 {
		bar.ramp, span.low, span.high = diverging, -reach, reach
	}
	bar.low, bar.high = widen(span.low, span.high, 0)
	p.bar = bar
	p.cells(box, rows, columns, func(row, column int) color.RGBA {
		return bar.ramp.At((values.At(row, column) - bar.low) / (bar.high - bar.low))
	})
}

// An Image is a pattern to be shown as a picture, row 0 at the top.
type Image struct {
	Title  string
	Values mat.Matrix
}

// imageGrid returns a grid of pictures with the given number of columns, or with 0
// as many as suit a slide. They share one scale, from white for the lowest value
// to black for the highest. An image without values leaves its cell empty.
func imageGrid(title string, columns int, images ...Image) *Figure {
	if columns <= 0 {
		columns = max(min(len(images), int(math.Ceil(math.Sqrt(2*float64(len(images)))))), 1)
	}
	f := &Figure{Title: title, Columns: columns, Panels: make([]*Panel, len(images))}
	var span extent
	var low, high float64
	for i, picture := range images {
		if picture.Values == nil {
			continue
		}
		height, width := picture.Values.Dims()
		span.addMatrix(picture.Values)
		p := &Panel{Title: picture.Title, Bare: true, Aspect: min(float64(width)/float64(height), 8)}
		p.cells(rectangle{Right: 1, Bottom: 1}, height, width, func(row, column int) color.RGBA {
			return greys.At((picture.Values.At(row, column) - low) / (high - low))
		})
		f.Panels[i] = p
	}
	low, high = widen(span.low, span.high, 0)
	rows, _ := f.grid()
	side := min(slideWidth/vg.Length(columns), 2.5*vg.Inch)
	f.Height = vg.Length(rows)*(side+labelSize) + 2*titleSize
	return f
}

// fixedGrid fixes the axes a little beyond what the panel holds so far, and returns n positions along each.
func (p *Panel) fixedGrid(n int) (x, y []float64) {
	const beyond = 0.15 // of the range
	along := func(a *Axis) []float64 {
		a.Min, a.Max = widen(a.data.low, a.data.high, beyond)
		return floats.Span(make([]float64, n), a.Min, a.Max)
	}
	return along(&p.X), along(&p.Y)
}

// regions paints the surroundings of each point x[j], y[i] of a grid.
func (p *Panel) regions(x, y []float64, colour func(i, j int) color.RGBA) {
	dx, dy := (x[1]-x[0])/2, (y[1]-y[0])/2
	p.cells(rectangle{x[0] - dx, x[len(x)-1] + dx, y[0] - dy, y[len(y)-1] + dy}, len(y), len(x), colour)
}

func (e *extent) addMatrix(values mat.Matrix) {
	rows, columns := values.Dims()
	row := make([]float64, columns)
	for i := range rows {
		e.add(mat.Row(row, i, values)...)
	}
}
