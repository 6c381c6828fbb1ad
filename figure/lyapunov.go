package figure

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/internal/numeric/contour"
	"github.com/dynsim/dynsim/lyapunov"
)

// Lyapunov draws an analysis in the plane: the contours of V over the flow, where V rises, the proven regions of
// attraction, and the equilibria.
func Lyapunov(xLabel, yLabel string, a *lyapunov.Analysis, s *lyapunov.Survey) *Panel {
	p, size := NewPanel(xLabel, yLabel), len(s.X)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max, p.Aspect = s.X[0], s.X[size-1], s.Y[0], s.Y[size-1], 1
	attracted, rising := blend(white, Colour(0), 0.25), blend(white, Colour(1), 0.25)
	p.regions(s.X, s.Y, func(i, j int) color.RGBA {
		switch {
		case s.Outside.At(i, j) < 0:
			return attracted
		case s.Rate != nil && s.Rate.At(i, j) > 0:
			return rising
		}
		return white
	})
	p.directions(s)
	if s.V != nil {
		p.contours("contours of V", s.X, s.Y, s.V)
		if slices.ContainsFunc(s.Rate.RawMatrix().Data, func(rate float64) bool { return rate > 0 }) {
			p.swatch("V rises", rising)
		}
	}
	if slices.ContainsFunc(a.Regions, func(r lyapunov.Attraction) bool { return r.Proven }) {
		p.swatch("proven to be attracted", attracted)
		p.lines("", contour.Lines(s.X, s.Y, s.Outside, 0), Stroke(0))
	}
	p.Equilibria(a.Equilibria.Points)
	if a.Energy != nil && a.Energy.Counterexample != nil {
		x := a.Energy.Counterexample.State
		p.Points("counterexample", x[:1], x[1:], Dot(Colour(1)))
	}
	return p
}

// directions draws arrows of one length along the flow.
func (p *Panel) directions(s *lyapunov.Survey) {
	const count = 17
	size, shade := len(s.X), blend(grey, black, 0.3)
	width, height := p.X.Max-p.X.Min, p.Y.Max-p.Y.Min
	var strokes [][][2]float64
	for k := range count * count {
		i, j := (2*(k/count)+1)*size/(2*count), (2*(k%count)+1)*size/(2*count)
		dx, dy := s.DX.At(i, j), s.DY.At(i, j)
		scale := 0.3 / count / math.Hypot(dx/width, dy/height)
		dx, dy = scale*dx, scale*dy
		tip := [2]float64{s.X[j] + dx, s.Y[i] + dy}
		strokes = append(strokes, [][2]float64{{s.X[j] - dx, s.Y[i] - dy}, tip})
		for _, turn := range []float64{0.4, -0.4} {
			strokes = append(strokes, [][2]float64{tip, {s.X[j] + 0.3*dx - turn*dy*width/height, s.Y[i] + 0.3*dy + turn*dx*height/width}})
		}
	}
	p.lines("", strokes, draw.LineStyle{Color: shade, Width: 0.7})
}

// Convergence draws how the first few exponents settle as the run goes on, each within its final error.
func Convergence(title string, s *lyapunov.Spectrum) *Figure {
	const most = 6
	f := New(title)
	// The first estimates swing so widely that they would flatten the rest.
	from, _ := slices.BinarySearch(s.Times, s.Transient+(s.Time-s.Transient)/50)
	for k, history := range s.History[:min(len(s.History), most)] {
		if math.IsInf(s.Exponents[k], 0) {
			continue
		}
		p := NewPanel("t", fmt.Sprintf("exponent %d", k+1))
		ends := []float64{s.Times[from], s.Time, math.NaN(), s.Times[from], s.Time}
		low, high := s.Exponents[k]-s.Errors[k], s.Exponents[k]+s.Errors[k]
		p.Line(fmt.Sprintf("%.4g", s.Exponents[k]), s.Times[from:], history[from:], Stroke(k))
		p.Line(fmt.Sprintf("± %.2g", s.Errors[k]), ends, []float64{low, low, math.NaN(), high, high}, draw.LineStyle{Color: grey, Width: 0.8, Dashes: Dashed})
		f.Panels = append(f.Panels, p)
	}
	return f
}
