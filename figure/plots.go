package figure

import (
	"image/color"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/contour"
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
		return imageGrid(title, 0, images...)
	}
	p := NewPanel(s.plot.Axes[0], s.plot.Axes[1])
	for i, q := range s.plot.Paths {
		var lines [][][2]float64
		var ends [][2]float64
		for _, path := range s.paths[i] {
			lines, ends = append(lines, path.points()), append(ends, path.last)
		}
		p.lines(q.Name, lines, Stroke(i))
		p.marks("", ends, disc(Colour(i), 2.5))
	}
	for i, q := range s.plot.Lines {
		pair := value(q.Node)
		p.Line(q.Name, pair.RawRowView(0), pair.RawRowView(1), Stroke(len(s.paths)+i))
	}
	p.beneath(func() {
		for i, q := range s.plot.Points {
			pair, colour := value(q.Node), Colour(len(s.paths)+len(s.plot.Lines)+i)
			p.Points(q.Name, pair.RawRowView(0), pair.RawRowView(1), dotFor(pair.RawMatrix().Cols, colour))
		}
	})
	p.beneath(func() { s.drawFunctions(p, value) })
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
				return pale(grey)
			}
			return white
		})
		p.swatch(f.Name+" > 0", pale(grey))
		p.lines("", contour.Lines(x, y, values, 0), boundaryStyle)
	}
	if f := s.plot.Contours; f.Node != nil {
		p.contours("contours of "+f.Name, x, y, sample(f.Node))
	}
}
