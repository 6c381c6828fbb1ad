package figure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/phase"
)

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
		p.Line("", gridLines(x, grid), gridLines(y, grid), draw.LineStyle{Color: Colour(0), Width: lineWidth / 1.5})
		p.Points("", x, y, dotFor(len(x), Colour(1)))
		f.Panels = append(f.Panels, p)
	}
	return f, nil
}

// gridLines lists a coordinate of the units along each row of their grid and then each column, with gaps between.
func gridLines(x []float64, grid [2]int) (line []float64) {
	for i := range grid[0] {
		line = append(append(line, x[i*grid[1]:][:grid[1]]...), math.NaN())
	}
	for j := range grid[1] {
		for i := range grid[0] {
			line = append(line, x[i*grid[1]+j])
		}
		line = append(line, math.NaN())
	}
	return line
}
