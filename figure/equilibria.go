package figure

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/phase"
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
	var sets phase.Line
	isolated := map[equilibrium.Stability]phase.Line{}
	for _, point := range points {
		if point.Isolated {
			isolated[point.Stability] = append(isolated[point.Stability], [2]float64(point.State))
			continue
		}
		for _, member := range point.Members {
			sets = append(sets, [2]float64(member))
		}
	}
	p.marks("set of equilibria", sets, setMark)
	for _, stability := range stabilities {
		p.marks(string(stability), isolated[stability], stabilityMark(stability))
	}
}

// Eigenvalues draws those of the equilibria in the complex plane, each with the marker of its equilibrium.
func Eigenvalues(points []equilibrium.Point) *Panel {
	p := NewPanel("real part", "imaginary part")
	for _, stability := range stabilities {
		var values phase.Line
		for _, point := range points {
			if point.Stability == stability {
				values = append(values, inPlane(point.Eigenvalues)...)
			}
		}
		p.marks(string(stability), values, stabilityMark(stability))
	}
	p.beneath(p.imaginaryAxis)
	return p
}

func inPlane(values []complex128) (points phase.Line) {
	for _, v := range values {
		points = append(points, [2]float64{real(v), imag(v)})
	}
	return points
}

// imaginaryAxis draws it so long that the panel's eigenvalues, if they are real, do not make a flat picture.
func (p *Panel) imaginaryAxis() {
	reach := max(-p.X.data.low/2, p.X.data.high/2, -p.Y.data.low, p.Y.data.high)
	p.Line("", []float64{0, 0}, []float64{-1.1 * reach, 1.1 * reach}, draw.LineStyle{Color: grey, Width: 1})
}

// FixedPoints draws the equilibria and slow points of a network in their principal components, over the runs that the
// search made, and their eigenvalues. Each is marked by its number of unstable directions.
func FixedPoints(title string, r *equilibrium.Result) *Figure {
	classes := classesOf(r)
	var panels []*Panel
	if states := statesToProject(r, classes); states != nil {
		pca, err := phase.PrincipalComponents(states, 3)
		if err != nil {
			return New(title, &Panel{Title: err.Error()})
		}
		panels = append(panels, inComponents(pca, 0, r.Runs, classes), inComponents(pca, 1, r.Runs, classes))
	}
	f := New(title, append(panels, spectra(classes), growthRates(classes))...)
	f.Columns, f.Width, f.Height = 2, 10*vg.Inch, 7.5*vg.Inch
	return f
}

// A pointClass holds the points that share a marker.
type pointClass struct {
	label       string
	style       draw.GlyphStyle
	states      [][]float64
	eigenvalues [][]complex128
}

// classesOf sorts the points by their number of unstable directions, with the rest after them.
func classesOf(r *equilibrium.Result) (sorted []*pointClass) {
	const many, undecided, sets, slow = 5, 6, 7, 8
	shapes := []draw.GlyphDrawer{halfGlyph{}, draw.PyramidGlyph{}, draw.BoxGlyph{}, ringGlyph{}, draw.PlusGlyph{}}
	classes := map[int]*pointClass{}
	add := func(key int, label string, style draw.GlyphStyle, states [][]float64, eigenvalues []complex128) {
		c := cmp.Or(classes[key], &pointClass{label: label, style: style})
		c.states, c.eigenvalues, classes[key] = append(c.states, states...), append(c.eigenvalues, eigenvalues), c
	}
	for _, p := range r.Points {
		count, known := p.UnstableDirections()
		states := [][]float64{p.State}
		switch {
		case !p.Isolated:
			add(sets, "set of equilibria", setMark, p.Members, p.Eigenvalues)
		case p.Attracts():
			add(0, "stable", stabilityMark(equilibrium.Stable), states, p.Eigenvalues)
		case count == 0 || !known && count < many:
			add(undecided, "other", stabilityMark(equilibrium.Undecided), states, p.Eigenvalues)
		default:
			count = min(count, many)
			label := fmt.Sprintf("%d unstable", count)
			if count == many {
				label = fmt.Sprintf("%d or more unstable", many)
			}
			add(count, label, draw.GlyphStyle{Color: Colour(count - 1), Radius: 4.5, Shape: shapes[count-1]}, states, p.Eigenvalues)
		}
	}
	for _, p := range r.Slow {
		add(slow, "slow point", draw.GlyphStyle{Color: Colour(5), Radius: 4.5, Shape: draw.CrossGlyph{}}, [][]float64{p.State}, p.Eigenvalues)
	}
	for _, key := range slices.Sorted(maps.Keys(classes)) {
		sorted = append(sorted, classes[key])
	}
	return sorted
}

// settled returns a run from where its start, which is random in every direction, has been forgotten.
func settled(run *mat.Dense) *mat.Dense {
	rows, columns := run.Dims()
	return run.Slice(rows/2, rows, 0, columns).(*mat.Dense)
}

// statesToProject returns the points, with the runs too if they are too few to span three axes, or nil if that leaves one.
func statesToProject(r *equilibrium.Result, classes []*pointClass) *mat.Dense {
	const enough = 4
	var states [][]float64
	for _, c := range classes {
		states = append(states, c.states...)
	}
	if len(states) < enough {
		for _, run := range r.Runs {
			late := settled(run)
			for i := range late.RawMatrix().Rows {
				states = append(states, late.RawRowView(i))
			}
		}
	}
	if len(states) < 2 {
		return nil
	}
	return rowsOf(states)
}

func rowsOf(states [][]float64) *mat.Dense {
	return mat.NewDense(len(states), len(states[0]), slices.Concat(states...))
}

// inComponents draws one component against the next.
func inComponents(pca *phase.Projection, axis int, runs []*mat.Dense, classes []*pointClass) *Panel {
	label := func(i int) string {
		return fmt.Sprintf("component %d (%.3g%%)", i+1, 100*pca.Explained[i])
	}
	p := NewPanel(label(axis), label(axis+1))
	p.Title = fmt.Sprintf("Principal components %d and %d", axis+1, axis+2)
	key := func(label string) string { // one legend serves both panels
		if axis == 0 {
			return ""
		}
		return label
	}
	for _, run := range runs {
		p.Line(key("runs"), pca.Along(axis, settled(run)), pca.Along(axis+1, settled(run)), draw.LineStyle{Color: grey, Width: 0.6})
	}
	for _, c := range classes {
		p.Points(key(c.label), pca.Along(axis, rowsOf(c.states)), pca.Along(axis+1, rowsOf(c.states)), c.style)
	}
	return p
}

// small returns the class's marker at the size for eigenvalues, which are many.
func (c *pointClass) small() draw.GlyphStyle {
	style := c.style
	style.Radius /= 2
	return style
}

func spectra(classes []*pointClass) *Panel {
	p := NewPanel("real part", "imaginary part")
	p.Title = "Eigenvalues"
	for _, c := range slices.Backward(classes) {
		p.marks("", inPlane(slices.Concat(c.eigenvalues...)), c.small())
	}
	p.imaginaryAxis()
	return p
}

// growthRates gives each point a column of its own, with the real parts of its leading eigenvalues.
func growthRates(classes []*pointClass) *Panel {
	const leading = 6
	p := NewPanel("point", "real part")
	p.Title, p.X.Whole = "The leading ones of each", true
	column := 0.0
	for _, c := range classes {
		var x, y []float64
		for _, values := range c.eigenvalues {
			column++
			for _, v := range values[:min(len(values), leading)] {
				x, y = append(x, column), append(y, real(v))
			}
		}
		p.Points("", x, y, c.small())
	}
	p.Line("", []float64{0, column + 1}, []float64{0, 0}, draw.LineStyle{Color: grey, Width: 1})
	return p
}
