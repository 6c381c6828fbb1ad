package figure

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/models/learning"
	"github.com/dynsim/dynsim/phase"
)

// Losses draws the loss of a learning network against time, on a log scale if it spans orders of magnitude.
func Losses(title string, losses ...Series) *Figure {
	p := TimeSeries("loss", losses...)
	p.Y.Log = p.Y.data.low >= 0 && p.Y.data.high > 30*p.Y.data.low
	return New(title, p)
}

// A trial is a set of examples with what the network makes of them.
type trial struct {
	name string
	learning.Examples
	outputs *mat.Dense
	glyph   func(color.Color) draw.GlyphStyle
	radius  vg.Length
}

func (t trial) marker(c color.Color) draw.GlyphStyle {
	marker := t.glyph(c)
	marker.Radius = t.radius
	return marker
}

// Fit draws what a supervised network or a Boltzmann machine has learned, beside its data. For classes that is
// the decision boundary in the plane, and otherwise the confusion matrix. For values it is the first output
// along the series or the lone input, and otherwise against its target.
func Fit(title string, n *learning.Network) (*Figure, error) {
	rows, inputs := n.Training.Inputs.Dims()
	radius := dotFor(rows, Ink).Radius
	trials := []trial{{name: "training", Examples: n.Training, glyph: Dot, radius: radius}}
	if n.Validation.Inputs != nil {
		trials = append(trials, trial{name: "validation", Examples: n.Validation, glyph: Ring, radius: radius})
	}
	for i := range trials {
		var err error
		if trials[i].outputs, err = n.Predict(trials[i].Inputs); err != nil {
			return nil, err
		}
	}
	var p *Panel
	var err error
	switch classes := n.Classifier(); {
	case n.Kind == learning.Distribution:
		p = probabilities(trials[0])
	case n.Window > 0:
		p = forecast(trials)
	case inputs == 1:
		p, err = curve(n, trials)
	case classes == nil:
		p = agreement(trials)
	case inputs == 2:
		p, err = decisions(n, classes, trials)
	default:
		p = confusion(classes, trials[len(trials)-1])
	}
	return New(title, p), err
}

func decisions(n *learning.Network, classes *learning.Classifier, trials []trial) (*Panel, error) {
	const size = 400
	p := NewPanel("input 0", "input 1")
	p.Aspect = 1
	for _, t := range trials {
		points := make([][2][]float64, len(classes.Labels))
		for i := range t.Inputs.RawMatrix().Rows {
			class := &points[classes.OfTarget(t.Targets.RawRowView(i))]
			class[0], class[1] = append(class[0], t.Inputs.At(i, 0)), append(class[1], t.Inputs.At(i, 1))
		}
		for k, class := range points {
			p.Points("", class[0], class[1], t.marker(Colour(k)))
		}
	}
	for k, name := range classes.Names {
		p.Points("class "+name, nil, nil, Dot(Colour(k)))
	}
	if len(trials) > 1 {
		p.Points("validation", nil, nil, Ring(Ink))
	}
	x, y := p.fixedGrid(size)
	grid := mat.NewDense(size*size, 2, nil)
	for i := range size * size {
		grid.SetRow(i, []float64{x[i%size], y[i/size]})
	}
	outputs, err := n.Predict(grid)
	if err != nil {
		return nil, err
	}
	points := p.layers
	p.layers = nil
	p.regions(x, y, func(i, j int) color.RGBA { return Colour(classes.OfOutput(outputs.RawRowView(i*size + j))) })
	p.layers = append(p.layers, points...)
	return p, nil
}

func confusion(classes *learning.Classifier, t trial) *Panel {
	const mostCounted = 12 // classes, whose cells have room for a number
	n := len(classes.Labels)
	counts := mat.NewDense(n, n, nil)
	for i := range t.Inputs.RawMatrix().Rows {
		counts.RawRowView(classes.OfTarget(t.Targets.RawRowView(i)))[classes.OfOutput(t.outputs.RawRowView(i))]++
	}
	p := NewPanel("predicted class", "true class")
	p.X.Names, p.Y.Names, p.Aspect = classes.Names, classes.Names, 1
	most := mat.Max(counts)
	p.Title = t.name + " rows"
	p.Cells(Box{-0.5, float64(n) - 0.5, -0.5, float64(n) - 0.5}, n, n, func(i, j int) color.RGBA {
		return Blend(Paper, Colour(0), 0.6*math.Sqrt(counts.At(i, j)/most)) // the root lets a few errors show
	})
	if n <= mostCounted {
		p.Add(layerFunc(func(c draw.Canvas, axes *plot.Plot) { writeCounts(c, axes, counts) }))
	}
	return p
}

// writeCounts writes each count that is not 0 in the middle of its cell.
func writeCounts(c draw.Canvas, axes *plot.Plot, counts *mat.Dense) {
	style := textStyle(tickSize)
	style.XAlign, style.YAlign = draw.XCenter, draw.YCenter
	for i := range counts.RawMatrix().Rows {
		for j, count := range counts.RawRowView(i) {
			if at, ok := placer(c, axes)(float64(j), float64(i)); ok && count > 0 {
				c.FillText(style, at, fmt.Sprintf("%.0f", count))
			}
		}
	}
}

func curve(n *learning.Network, trials []trial) (*Panel, error) {
	p := NewPanel("input", "output")
	for i, t := range trials {
		p.Points(t.name, mat.Col(nil, 0, t.Inputs), mat.Col(nil, 0, t.Targets), t.marker(Colour(i+1)))
	}
	x := floats.Span(make([]float64, 500), p.X.data.low, p.X.data.high)
	outputs, err := n.Predict(mat.NewDense(len(x), 1, x))
	if err != nil {
		return nil, err
	}
	p.Line("network", x, mat.Col(nil, 0, outputs), Stroke(0))
	return p, nil
}

func forecast(trials []trial) *Panel {
	p, first := NewPanel("row", "sample"), 0
	for i, t := range trials {
		x := counting(first, t.Inputs.RawMatrix().Rows)
		p.Line("truth", x, mat.Col(nil, 0, t.Targets), draw.LineStyle{Color: Blend(Paper, Grey, 0.6), Width: 2 * lineWidth})
		p.Line("predicted, "+t.name, x, mat.Col(nil, 0, t.outputs), draw.LineStyle{Color: Colour(i), Width: lineWidth / 1.5})
		first += len(x)
	}
	return p
}

func agreement(trials []trial) *Panel {
	p := NewPanel("target", "output")
	p.Aspect = 1
	for i, t := range trials {
		p.Points(t.name, t.Targets.RawMatrix().Data, t.outputs.RawMatrix().Data, t.marker(Colour(i)))
	}
	ends := []float64{p.X.data.low, p.X.data.high}
	p.Line("", ends, ends, boundaryStyle)
	return p
}

// probabilities draws the share of each pattern in the data, in the order of first appearance.
func probabilities(t trial) *Panel {
	const mostNamed = 40 // characters along the axis
	var names []string
	var shares, learned []float64
	place := map[string]int{}
	rows, units := t.Inputs.Dims()
	for i := range rows {
		bits := make([]byte, units)
		for j, x := range t.Inputs.RawRowView(i) {
			bits[j] = '0' + byte(max(x, 0))
		}
		k, seen := place[string(bits)]
		if !seen {
			k = len(names)
			place[string(bits)] = k
			names, shares, learned = append(names, string(bits)), append(shares, 0), append(learned, t.outputs.At(i, 0))
		}
		shares[k] += 1 / float64(rows)
	}
	p := NewPanel("pattern", "probability")
	p.X.Min, p.X.Max, p.X.Whole = -0.5, float64(len(names))-0.5, true
	if len(names)*units <= mostNamed {
		p.X.Names = names
	}
	ring := Ring(Ink)
	ring.Radius *= 1.7
	p.Y.data.add(0)
	p.Points("data", counting(0, len(names)), shares, ring)
	p.Points("machine", counting(0, len(names)), learned, Dot(Colour(0)))
	return p
}

func counting(first, n int) []float64 {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = float64(first + i)
	}
	return numbers
}

// Unfolding draws competitive units, or a Kohonen map with its grid, over the data. Each stage is the matrix w
// at one time. Data of more than two columns is drawn in the plane of its principal components.
func Unfolding(title string, n *learning.Network, stages ...Image) (*Figure, error) {
	rows, columns := n.Training.Inputs.Dims()
	labels := []string{"input 0", "input 1"}
	flatten := func(m mat.Matrix) (x, y []float64) { return mat.Col(nil, 0, m), mat.Col(nil, 1, m) }
	if columns == 1 {
		labels[1] = "unit"
		flatten = func(m mat.Matrix) (x, y []float64) {
			x = mat.Col(nil, 0, m)
			return x, counting(0, len(x))
		}
	} else if columns > 2 {
		plane, err := phase.PrincipalComponents(n.Training.Inputs, 2)
		if err != nil {
			return nil, err
		}
		labels = []string{"component 1", "component 2"}
		flatten = func(m mat.Matrix) (x, y []float64) { return plane.Along(0, m), plane.Along(1, m) }
	}
	f := &Figure{Title: title, Columns: 2, Height: vg.Length((len(stages)+1)/2) * slideWidth / 2}
	dataX, dataY := flatten(n.Training.Inputs)
	if columns == 1 {
		dataY = slices.Repeat([]float64{-1}, rows) // a strip below the units
	}
	for _, stage := range stages {
		p := NewPanel(labels[0], labels[1])
		p.Title, p.Aspect, p.Y.Whole = stage.Title, 1, columns == 1
		p.Points("", dataX, dataY, dotFor(5*rows, Blend(Paper, Grey, 0.6)))
		x, y := flatten(stage.Values)
		p.Line("", threads(x, n.Grid), threads(y, n.Grid), draw.LineStyle{Color: Colour(0), Width: lineWidth / 1.5})
		p.Points("", x, y, dotFor(len(x), Colour(1)))
		f.Panels = append(f.Panels, p)
	}
	return f, nil
}

// threads lists a coordinate of the units along each row of their grid and then each column, with gaps between.
func threads(x []float64, grid [2]int) (line []float64) {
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
