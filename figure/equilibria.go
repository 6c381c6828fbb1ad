package figure

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/equilibrium"
)

var stabilities = []equilibrium.Stability{
	equilibrium.Stable, equilibrium.Saddle, equilibrium.Unstable, equilibrium.NonHyperbolic, equilibrium.Undecided,
}

// stabilityMark returns the textbook's marker for an equilibrium: filled if stable, hollow if unstable, half filled for a saddle.
func stabilityMark(stability equilibrium.Stability) draw.GlyphStyle {
	switch stability {
	case equilibrium.Stable:
		return disc(black, 4.5)
	case equilibrium.Unstable:
		return Ring(black)
	case equilibrium.Saddle:
		return draw.GlyphStyle{Color: black, Radius: 4.5, Shape: halfGlyph{}}
	case equilibrium.NonHyperbolic:
		return draw.GlyphStyle{Color: Colour(3), Radius: 5, Shape: draw.BoxGlyph{}}
	}
	return draw.GlyphStyle{Color: grey, Radius: 5.5, Shape: draw.PyramidGlyph{}}
}

var setMark = disc(Colour(3), 2.5)

type halfGlyph struct{}

func (halfGlyph) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	ringGlyph{}.DrawGlyph(c, style, at)
	var half vg.Path
	half.Move(at.Add(vg.Point{Y: 0.9 * style.Radius}))
	half.Arc(at, 0.9*style.Radius, math.Pi/2, math.Pi)
	half.Close()
	c.SetColor(style.Color)
	c.Fill(half)
}

// Equilibria marks points by their stability, at the first two elements of their states.
func (p *Panel) Equilibria(points []equilibrium.Point) {
	mark := func(label string, style draw.GlyphStyle, states [][]float64) {
		var places [][2]float64
		for _, state := range states {
			places = append(places, [2]float64(state))
		}
		p.marks(label, places, style)
	}
	isolated := map[equilibrium.Stability][][]float64{}
	for _, point := range points {
		if point.Isolated {
			isolated[point.Stability] = append(isolated[point.Stability], point.State)
		} else {
			mark("set of equilibria", setMark, point.Members)
		}
	}
	for _, stability := range stabilities {
		mark(string(stability), stabilityMark(stability), isolated[stability])
	}
}

// Eigenvalues draws those of the equilibria in the complex plane, each with the marker of its equilibrium.
func Eigenvalues(points []equilibrium.Point) *Panel {
	p := NewPanel("real part", "imaginary part")
	var eigenvalues []equilibrium.Point
	var values []complex128
	for _, point := range points {
		for _, v := range point.Eigenvalues {
			eigenvalues = append(eigenvalues, equilibrium.Point{State: []float64{real(v), imag(v)}, Stability: point.Stability, Isolated: true})
			values = append(values, v)
		}
	}
	p.imaginaryAxis(values)
	p.Equilibria(eigenvalues)
	return p
}

// imaginaryAxis draws it long enough that real eigenvalues do not make a flat picture.
func (p *Panel) imaginaryAxis(eigenvalues []complex128) {
	reach := 0.0
	for _, v := range eigenvalues {
		reach = max(reach, math.Abs(real(v))/2, math.Abs(imag(v)))
	}
	p.Line("", []float64{0, 0}, []float64{-1.1 * reach, 1.1 * reach}, draw.LineStyle{Color: grey, Width: 1})
}
