package figure

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/phase"
)

// Boxes draws the first two features of some clusters, with their boxes. Colours stand for classes, or else for clusters.
func Boxes(title string, clusters []data.Cluster) *Figure {
	const mostPoints, mostNumbered = 5000, 10 // that the eye can tell apart
	p := NewPanel("feature 0", "feature 1")
	p.Aspect = 1
	var classes []string
	points, boxes := 0, 0
	for _, c := range clusters {
		points += len(c.Points)
		if c.Low != nil {
			classes, boxes = append(classes, c.Class), boxes+1
		}
	}
	classes = slices.Compact(slices.Sorted(slices.Values(classes)))
	style := func(j int) (label string, ink color.RGBA) {
		switch c := clusters[j]; {
		case c.Low == nil:
			return "no category", grey
		case c.Class == "":
			return "", Colour(j)
		case len(classes) <= len(palette): // otherwise the colours repeat, so a legend would mislead
			label = "label " + c.Class
		}
		return label, Colour(slices.Index(classes, clusters[j].Class))
	}
	for j, c := range clusters {
		var x, y []float64
		for k := 0; k < len(c.Points); k += 1 + (points-1)/mostPoints {
			x, y = append(x, c.Points[k][0]), append(y, c.Points[k][1])
		}
		if label, ink := style(j); x != nil {
			p.Points(label, x, y, dotFor(points, ink))
		}
	}
	for j, c := range clusters {
		if c.Low == nil {
			continue
		}
		left, right, bottom, top := c.Low[0], c.High[0], c.Low[1], c.High[1]
		_, ink := style(j)
		p.Line("", []float64{left, right, right, left, left}, []float64{bottom, bottom, top, top, bottom}, draw.LineStyle{Color: ink, Width: lineWidth / 2})
		if boxes <= mostNumbered {
			p.Text(left, top, fmt.Sprint(j))
		}
	}
	return New(title+": category boxes", p)
}

// Unfolding draws the units of a vector quantiser over its inputs, joined as a grid of rows and columns unless that
// is zero. Each stage has a row for each unit at one time. Data of more than two columns is drawn in the plane of its
// principal components.
func Unfolding(title string, inputs *mat.Dense, grid [2]int, stages ...Image) (*Figure, error) {
	rows, columns := inputs.Dims()
	labels := []string{"input 0", "input 1"}
	flatten := func(m mat.Matrix) (x, y []float64) { return mat.Col(nil, 0, m), mat.Col(nil, 1, m) }
	if columns == 1 {
		labels[1] = "unit"
		flatten = func(m mat.Matrix) (x, y []float64) {
			x = mat.Col(nil, 0, m)
			return x, counting(0, len(x))
		}
	} else if columns > 2 {
		plane, err := phase.PrincipalComponents(inputs, 2)
		if err != nil {
			return nil, err
		}
		labels = []string{"component 1", "component 2"}
		flatten = func(m mat.Matrix) (x, y []float64) { return plane.Along(0, m), plane.Along(1, m) }
	}
	f := &Figure{Title: title, Columns: 2, Height: vg.Length((len(stages)+1)/2) * slideWidth / 2}
	dataX, dataY := flatten(inputs)
	if columns == 1 {
		dataY = slices.Repeat([]float64{-1}, rows) // a strip below the units
	}
	for _, stage := range stages {
		p := NewPanel(labels[0], labels[1])
		p.Title, p.Aspect, p.Y.Whole = stage.Title, 1, columns == 1
		p.Points("", dataX, dataY, dotFor(5*rows, blend(white, grey, 0.6)))
		x, y := flatten(stage.Values)
		p.lines("", gridLines(x, y, grid), draw.LineStyle{Color: Colour(0), Width: lineWidth / 1.5})
		p.Points("", x, y, dotFor(len(x), Colour(1)))
		f.Panels = append(f.Panels, p)
	}
	return f, nil
}

// gridLines joins the units along each row of their grid, and then along each column.
func gridLines(x, y []float64, grid [2]int) []phase.Line {
	lines := make([]phase.Line, grid[0]+grid[1])
	for unit := range grid[0] * grid[1] {
		for _, k := range []int{unit / grid[1], grid[0] + unit%grid[1]} {
			lines[k] = append(lines[k], [2]float64{x[unit], y[unit]})
		}
	}
	return lines
}
