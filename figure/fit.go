package figure

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/data"
)

// Losses draws losses against time, on a log scale if they span orders of magnitude.
func Losses(title string, losses ...Series) *Figure {
	const wideRatio = 30
	p := TimeSeries("loss", losses...)
	p.Y.Log = p.Y.data.low >= 0 && p.Y.data.high > wideRatio*p.Y.data.low
	return New(title, p)
}

// A Predictor is a trained model.
type Predictor interface {
	// Fits returns what it makes of its examples, with those of its training first.
	Fits() ([]data.Fit, error)
	Predict(rows *mat.Dense) (*mat.Dense, error)
	PredictClasses(rows *mat.Dense) ([]string, error)
}

// Fit draws what a model has learned, beside its data. For classes that is the decision boundary in the plane,
// and otherwise the confusion matrix. For values it is the first output along the series or the lone input, and
// otherwise against its target. Without targets, the outputs are taken for the probabilities of binary patterns.
func Fit(title string, network Predictor) (*Figure, error) {
	fits, err := network.Fits()
	if err != nil {
		return nil, err
	}
	var p *Panel
	switch _, inputs := fits[0].Inputs.Dims(); {
	case fits[0].Targets == nil:
		p = probabilities(fits[0])
	case fits[0].Series:
		p = forecast(fits)
	case inputs == 1:
		p, err = curve(network, fits)
	case fits[0].Classes == nil:
		p = agreement(fits)
	case inputs == 2:
		p, err = decisions(network, fits)
	default:
		p = confusion(fits[len(fits)-1])
	}
	return New(title, p), err
}

// markerOf returns dots for the first of the fits, and rings of the same size for the others.
func markerOf(fits []data.Fit, i int, c color.Color) draw.GlyphStyle {
	marker := dotFor(fits[0].Inputs.RawMatrix().Rows, c)
	if i > 0 {
		marker.Shape = Ring(c).Shape
	}
	return marker
}

func decisions(network Predictor, fits []data.Fit) (*Panel, error) {
	const size = 400 // points along each axis
	p, classes := NewPanel("input 0", "input 1"), fits[0].Classes
	p.Aspect = 1
	for k, f := range fits {
		xs, ys := make([][]float64, len(classes)), make([][]float64, len(classes))
		for i, class := range f.True {
			xs[class], ys[class] = append(xs[class], f.Inputs.At(i, 0)), append(ys[class], f.Inputs.At(i, 1))
		}
		for class := range classes {
			p.Points("", xs[class], ys[class], markerOf(fits, k, Colour(class)))
		}
	}
	for k, name := range classes {
		p.Points("class "+name, nil, nil, Dot(Colour(k)))
	}
	for _, f := range fits[1:] {
		p.Points(f.Name, nil, nil, Ring(black))
	}
	x, y := p.fixedGrid(size)
	grid := mat.NewDense(size*size, 2, nil)
	for i := range size * size {
		grid.SetRow(i, []float64{x[i%size], y[i/size]})
	}
	predicted, err := network.PredictClasses(grid)
	if err != nil {
		return nil, err
	}
	colour := func(i, j int) color.RGBA { return pale(Colour(slices.Index(classes, predicted[i*size+j]))) }
	p.beneath(func() { p.regions(x, y, colour) })
	return p, nil
}

func confusion(f data.Fit) *Panel {
	const mostCounted = 12 // classes, whose cells have room for a number
	n, counts := len(f.Classes), f.Confusion()
	p := NewPanel("predicted class", "true class")
	p.X.Names, p.Y.Names, p.Aspect = f.Classes, f.Classes, 1
	most := mat.Max(counts)
	p.Title = f.Name + " rows"
	p.cells(rectangle{-0.5, float64(n) - 0.5, -0.5, float64(n) - 0.5}, n, n, func(i, j int) color.RGBA {
		return blend(white, Colour(0), 0.6*math.Sqrt(counts.At(i, j)/most)) // the root lets a few errors show
	})
	for k, count := range counts.RawMatrix().Data {
		if n <= mostCounted && count > 0 {
			p.note([2]float64{float64(k % n), float64(k / n)}, vg.Point{}, fmt.Sprintf("%.0f", count), tickSize, 0)
		}
	}
	return p
}

func curve(network Predictor, fits []data.Fit) (*Panel, error) {
	const samples = 500
	p := NewPanel("input", "output")
	for i, f := range fits {
		p.Points(f.Name, mat.Col(nil, 0, f.Inputs), mat.Col(nil, 0, f.Targets), markerOf(fits, i, Colour(i+1)))
	}
	x := floats.Span(make([]float64, samples), p.X.data.low, p.X.data.high)
	outputs, err := network.Predict(mat.NewDense(len(x), 1, x))
	if err != nil {
		return nil, err
	}
	p.Line("network", x, mat.Col(nil, 0, outputs), Stroke(0))
	return p, nil
}

func forecast(fits []data.Fit) *Panel {
	p, first := NewPanel("row", "sample"), 0
	for i, f := range fits {
		x := counting(first, f.Inputs.RawMatrix().Rows)
		p.Line("truth", x, mat.Col(nil, 0, f.Targets), draw.LineStyle{Color: blend(white, grey, 0.6), Width: 2 * lineWidth})
		p.Line("predicted, "+f.Name, x, mat.Col(nil, 0, f.Outputs), draw.LineStyle{Color: Colour(i), Width: lineWidth / 1.5})
		first += len(x)
	}
	return p
}

func agreement(fits []data.Fit) *Panel {
	p := NewPanel("target", "output")
	p.Aspect = 1
	for i, f := range fits {
		p.Points(f.Name, f.Targets.RawMatrix().Data, f.Outputs.RawMatrix().Data, markerOf(fits, i, Colour(i)))
	}
	ends := []float64{p.X.data.low, p.X.data.high}
	p.Line("", ends, ends, boundaryStyle)
	return p
}

// probabilities draws the share of each pattern in the data, in the order of first appearance.
func probabilities(f data.Fit) *Panel {
	const mostNamed = 40 // characters along the axis
	var names []string
	var shares, learned []float64
	place := map[string]int{}
	rows, units := f.Inputs.Dims()
	for i := range rows {
		bits := make([]byte, units)
		for j, x := range f.Inputs.RawRowView(i) {
			bits[j] = '0' + byte(max(x, 0))
		}
		k, seen := place[string(bits)]
		if !seen {
			k = len(names)
			place[string(bits)] = k
			names, shares, learned = append(names, string(bits)), append(shares, 0), append(learned, f.Outputs.At(i, 0))
		}
		shares[k] += 1 / float64(rows)
	}
	p := NewPanel("pattern", "probability")
	p.X.Min, p.X.Max, p.X.Whole = -0.5, float64(len(names))-0.5, true
	if len(names)*units <= mostNamed {
		p.X.Names = names
	}
	ring := Ring(black)
	ring.Radius *= 1.7
	p.Y.data.add(0)
	p.Points("data", counting(0, len(names)), shares, ring)
	p.Points("machine", counting(0, len(names)), learned, Dot(Colour(0)))
	return p
}
