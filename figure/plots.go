package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// A Sketch draws one of the plots that a model asks for, other than a spectrum: see [Spectra] for those.
// It serves one goroutine.
type Sketch struct {
	system *model.System
	plot   model.Plot
	paths  [][]path // under each label
}

// NewSketch returns an empty sketch of one of a system's plots.
func NewSketch(system *model.System, plot model.Plot) *Sketch {
	s := &Sketch{system: system, plot: plot}
	for _, q := range plot.Paths {
		s.paths = append(s.paths, make([]path, q.Node.Shape[1]))
	}
	return s
}

// Add records the values of the plot's paths, flat and in order.
func (s *Sketch) Add(values []float64) {
	for _, paths := range s.paths {
		for i := range paths {
			paths[i].add(values[i], values[len(paths)+i])
		}
		values = values[2*len(paths):]
	}
}

// Figure draws the plot of a run that ended at time t in a flat state.
func (s *Sketch) Figure(title string, t float64, state []float64) *Figure {
	value := func(node *expr.Node) *mat.Dense {
		a := s.system.Eval(t, state, node)[0]
		return mat.NewDense(a.Shape[0], len(a.Data)/a.Shape[0], a.Data)
	}
	if s.plot.Images != nil {
		var images []Image
		for _, q := range s.plot.Images {
			images = append(images, Image{q.Name, value(q.Node)})
		}
		return Images(title, 0, images...)
	}
	p := NewPanel(s.plot.Axes[0], s.plot.Axes[1])
	for i, q := range s.plot.Paths {
		var xs, ys, lastX, lastY []float64
		for _, path := range s.paths[i] {
			x, y := path.points()
			xs, ys = append(append(xs, x...), math.NaN()), append(append(ys, y...), math.NaN())
			lastX, lastY = append(lastX, path.last[0]), append(lastY, path.last[1])
		}
		p.Line(q.Name, xs, ys, Stroke(i))
		p.Points("", lastX, lastY, draw.GlyphStyle{Color: Colour(i), Radius: 2.5, Shape: draw.CircleGlyph{}})
	}
	for i, q := range s.plot.Lines {
		pair := value(q.Node)
		p.Line(q.Name, pair.RawRowView(0), pair.RawRowView(1), Stroke(len(s.paths)+i))
	}
	lines := len(p.layers)
	for i, q := range s.plot.Points {
		pair := value(q.Node)
		p.Points(q.Name, pair.RawRowView(0), pair.RawRowView(1), dotFor(pair.RawMatrix().Cols, Colour(len(s.paths)+len(s.plot.Lines)+i)))
	}
	// Points go under the lines, and the functions under both.
	over := slices.Concat(p.layers[lines:], p.layers[:lines])
	p.layers = nil
	s.drawFunctions(p, value)
	p.layers = append(p.layers, over...)
	return New(title, p)
}

func (s *Sketch) drawFunctions(p *Panel, value func(*expr.Node) *mat.Dense) {
	if s.plot.Boundary.Node == nil && s.plot.Contours.Node == nil {
		return
	}
	const samples = 150 // along each axis: a few pixels apart
	x, y := p.fixedGrid(samples)
	sample := func(f *expr.Node) *mat.Dense {
		values := mat.NewDense(len(y), len(x), nil)
		for i := range y {
			row := expr.Const(expr.Array{Shape: expr.Shape{2, len(x)}, Data: slices.Concat(x, slices.Repeat(y[i:i+1], len(x)))})
			values.SetRow(i, value(expr.Batch(len(x), map[*expr.Node]*expr.Node{s.plot.Point: row}, f)[0]).RawMatrix().Data)
		}
		return values
	}
	if f := s.plot.Boundary; f.Node != nil {
		values := sample(f.Node)
		p.regions(x, y, func(i, j int) color.RGBA {
			if values.At(i, j) > 0 {
				return Grey
			}
			return Paper
		})
		p.Swatch(f.Name+" > 0", pale(Grey))
		p.Contour("", x, y, values, 0, boundaryStyle)
	}
	if f := s.plot.Contours; f.Node != nil {
		p.Contours("contours of "+f.Name, x, y, sample(f.Node))
	}
}

var boundaryStyle = draw.LineStyle{Color: Ink, Width: 1}

// fixedGrid fixes the axes a little beyond what the panel holds so far, and returns n positions along each.
func (p *Panel) fixedGrid(n int) (x, y []float64) {
	const beyond = 0.15 // of the range
	along := func(a *Axis) []float64 {
		a.Min, a.Max = widen(a.data.low, a.data.high, beyond)
		return floats.Span(make([]float64, n), a.Min, a.Max)
	}
	return along(&p.X), along(&p.Y)
}

// regions tints the surroundings of each point x[j], y[i] of a grid.
func (p *Panel) regions(x, y []float64, colour func(i, j int) color.RGBA) {
	dx, dy := (x[1]-x[0])/2, (y[1]-y[0])/2
	p.Cells(Box{x[0] - dx, x[len(x)-1] + dx, y[0] - dy, y[len(y)-1] + dy}, len(y), len(x), func(i, j int) color.RGBA { return pale(colour(i, j)) })
}

func pale(c color.RGBA) color.RGBA { return Blend(Paper, c, 0.22) }

// dotFor returns a marker that is the smaller the more points there are.
func dotFor(points int, c color.Color) draw.GlyphStyle {
	dot := Dot(c)
	for more := 40; more < points && dot.Radius > 1.5; more *= 5 {
		dot.Radius *= 0.7
	}
	return dot
}
