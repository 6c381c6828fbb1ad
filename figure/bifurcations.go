package figure

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/phase"
)

var bifurcationMarks = map[phase.Type]draw.GlyphStyle{
	phase.Fold:           {Color: Colour(2), Radius: 4.5, Shape: draw.CircleGlyph{}},
	phase.Hopf:           {Color: Colour(1), Radius: 4.5, Shape: draw.CircleGlyph{}},
	phase.Pitchfork:      {Color: Colour(3), Radius: 6, Shape: draw.PyramidGlyph{}},
	phase.Transcritical:  {Color: Colour(4), Radius: 5, Shape: draw.BoxGlyph{}},
	phase.BranchPoint:    {Color: Colour(5), Radius: 5, Shape: draw.BoxGlyph{}},
	phase.Border:         {Color: Grey, Radius: 5, Shape: draw.BoxGlyph{}},
	phase.FoldOfCycles:   {Color: Colour(0), Radius: 4.5, Shape: draw.BoxGlyph{}},
	phase.PeriodDoubling: {Color: Colour(4), Radius: 5, Shape: draw.PyramidGlyph{}},
	phase.NeimarkSacker:  {Color: Colour(5), Radius: 5, Shape: draw.PyramidGlyph{}},
	phase.BranchOfCycles: {Color: Colour(2), Radius: 5, Shape: draw.PyramidGlyph{}},
	phase.Homoclinic:     {Color: Colour(3), Radius: 4.5, Shape: draw.CircleGlyph{}},
	phase.SNIC:           {Color: Colour(5), Radius: 4.5, Shape: draw.BoxGlyph{}},
	phase.Cusp:           {Color: Ink, Radius: 5, Shape: draw.PyramidGlyph{}},
	phase.BogdanovTakens: {Color: Ink, Radius: 3.5, Shape: draw.CircleGlyph{}},
	phase.Bautin:         {Color: Ink, Radius: 4, Shape: draw.BoxGlyph{}},
	phase.ZeroHopf:       {Color: Grey, Radius: 4, Shape: draw.CircleGlyph{}},
	phase.DoubleHopf:     {Color: Grey, Radius: 4, Shape: draw.BoxGlyph{}},
}

// Bifurcations draws one element of a diagram's states, with the given name, against the parameter: the equilibria,
// the least and greatest values on the cycles, and the labelled bifurcations. What is stable is solid, and the rest is
// dashed. A branch with copies is drawn for them all, or for the two outermost if they are many.
func Bifurcations(d *phase.Diagram, element int, name string) *Panel {
	p := NewPanel(d.Parameter, name)
	p.X.Min, p.X.Max = d.From, d.To
	cycles, equilibria := map[bool][]phase.Line{}, map[bool][]phase.Line{}
	for _, b := range d.Cycles {
		cycles[b.Stable] = append(cycles[b.Stable], course(b.Values, b.Min, element), course(b.Values, b.Max, element))
	}
	for _, b := range d.Branches {
		equilibria[b.Stable] = append(equilibria[b.Stable], copies(d, b, element)...)
	}
	p.byStability("equilibria", equilibria, draw.LineStyle{Color: Ink, Width: 2})
	p.byStability("cycles", cycles, draw.LineStyle{Color: Colour(0), Width: 2})
	var marks []mark
	for _, point := range d.Points {
		marks = append(marks, markOf(point, point.State[element]))
	}
	for _, point := range d.CyclePoints {
		marks = append(marks, mark{point.Type, point.Type.Name(), false, phase.Line{{point.Value, point.Max[element]}, {point.Value, point.Min[element]}}})
	}
	p.labelled(marks, true)
	if len(d.Branches)+len(d.Cycles) == 0 {
		p.Title, p.Y.Min, p.Y.Max = "no equilibrium or cycle in the region", 0, 1
	}
	return p
}

// Frequencies draws the frequency of a diagram's cycles against the parameter. For a neuron and its input, that is the f-I curve.
func Frequencies(d *phase.Diagram) *Panel {
	p := NewPanel(d.Parameter, "frequency")
	p.X.Min, p.X.Max = d.From, d.To
	p.Y.data.add(0, 0)
	var marks []mark
	for _, point := range d.Points {
		isEnd := func(b phase.CycleBranch) bool { return slices.Contains(b.Values, point.Value) }
		if point.Type == phase.Hopf && slices.ContainsFunc(d.Cycles, isEnd) {
			marks = append(marks, markOf(point, point.Omega/(2*math.Pi)))
		}
	}
	endless := map[float64][2]float64{} // the end that a family nears, by the period of its last cycle
	for _, point := range d.CyclePoints {
		at := [2]float64{point.Value, 1 / point.Period}
		if point.Type == phase.Homoclinic || point.Type == phase.SNIC {
			at[1] = 0
			endless[point.Period] = at
		}
		marks = append(marks, mark{point.Type, point.Type.Name(), false, phase.Line{at}})
	}
	lines := map[bool][]phase.Line{}
	for _, b := range d.Cycles {
		var line phase.Line
		for i, period := range b.Periods {
			at, ends := endless[period]
			if !ends {
				at = [2]float64{b.Values[i], 1 / period}
			}
			line = append(line, at)
		}
		lines[b.Stable] = append(lines[b.Stable], line)
	}
	p.byStability("cycles", lines, draw.LineStyle{Color: Colour(0), Width: 2})
	p.labelled(marks, false)
	return p
}

func course(values []float64, states [][]float64, element int) (line phase.Line) {
	for i, value := range values {
		line = append(line, [2]float64{value, states[i][element]})
	}
	return line
}

// copies returns the courses of an element along a branch and its images.
func copies(d *phase.Diagram, b phase.Branch, element int) []phase.Line {
	const many = 8
	if b.Copies <= 1 {
		return []phase.Line{course(b.Values, b.States, element)}
	}
	var rows [][]float64
	for _, x := range b.States {
		values := d.Images(element, x)
		if len(values) > many {
			values = []float64{slices.Min(values), slices.Max(values)}
		}
		rows = append(rows, values)
	}
	lines := make([]phase.Line, len(rows[0]))
	for k := range lines {
		lines[k] = course(b.Values, rows, k)
	}
	return lines
}

// byStability draws the stable lines solid, over the others dashed.
func (p *Panel) byStability(what string, lines map[bool][]phase.Line, solid draw.LineStyle) {
	const thicket = 60 // so many lines show more if they are fine
	var distinct []phase.Line
	for _, line := range lines[false] {
		if !slices.ContainsFunc(distinct, func(other phase.Line) bool { return alike(line, other) }) {
			distinct = append(distinct, line)
		}
	}
	dashed := draw.LineStyle{Color: solid.Color, Width: 0.6 * solid.Width, Dashes: Dashed}
	p.lines("stable "+what, []phase.Line{nil}[:min(len(lines[true]), 1)], solid)
	if len(distinct)+len(lines[true]) > thicket {
		solid.Width, dashed.Width, dashed.Color = 0.4*solid.Width, 0.4*dashed.Width, Blend(Grey, Paper, 0.3)
	}
	p.lines("unstable "+what, distinct, dashed)
	p.lines("", lines[true], solid)
}

// alike reports whether two lines look the same, as mirror images may. Drawn twice, their dashes could make a solid line.
func alike(a, b phase.Line) bool {
	const fine, coarse = 1e-3, 3e-2
	width, height := math.Abs(a[0][0]-a[len(a)-1][0]), 0.0
	for _, at := range a {
		height = max(height, math.Abs(at[1]-a[0][1]), 1e-9*math.Abs(at[1]))
	}
	near := func(u, v [2]float64, reach float64) bool {
		return math.Abs(u[0]-v[0]) <= reach*width && math.Abs(u[1]-v[1]) <= reach*height
	}
	isEnd := func(u [2]float64) bool { return near(u, b[0], fine) || near(u, b[len(b)-1], fine) }
	return isEnd(a[0]) && isEnd(a[len(a)-1]) && slices.ContainsFunc(b, func(v [2]float64) bool { return near(a[len(a)/2], v, coarse) })
}

// A mark shows a bifurcation at some places, and has its label at the first.
type mark struct {
	kind   phase.Type
	name   string
	hollow bool
	places phase.Line
}

func markOf(b phase.Bifurcation, height float64) mark {
	return mark{b.Type, b.String(), b.Criticality == phase.Subcritical, phase.Line{{b.Value, height}}}
}

// labelled draws marks, and writes their abbreviations where those cover no other.
func (p *Panel) labelled(marks []mark, inLegend bool) {
	const crowd = 40
	for _, m := range marks {
		style, label := bifurcationMarks[m.kind], ""
		if m.hollow {
			style = Ring(style.Color)
		}
		if inLegend {
			label = m.name
		}
		if len(marks) > crowd {
			style.Radius /= 2
		}
		p.marks(label, m.places, style)
	}
	p.Add(layerFunc(func(c draw.Canvas, axes *plot.Plot) {
		var taken []vg.Rectangle
		for _, m := range marks {
			if at, ok := placer(c, axes)(m.places[0][0], m.places[0][1]); ok && len(marks) <= crowd {
				taken = writeBeside(c, at, m.kind.Abbreviation(), taken)
			}
		}
	}))
}

// writeBeside writes a label at the first corner of a point where it is within the canvas and clear of the boxes that
// are taken, and adds its own.
func writeBeside(c draw.Canvas, at vg.Point, label string, taken []vg.Rectangle) []vg.Rectangle {
	const clear = 4
	style := textStyle(tickSize)
	size := vg.Point{X: style.Width(label), Y: tickSize}
	for _, offset := range []vg.Point{{X: clear, Y: clear}, {X: -clear - size.X, Y: clear}, {X: clear, Y: -clear - size.Y}, {X: -clear - size.X, Y: -clear - size.Y}} {
		box := vg.Rectangle{Min: at.Add(offset), Max: at.Add(offset).Add(size)}
		covers := func(other vg.Rectangle) bool {
			return box.Min.X < other.Max.X && other.Min.X < box.Max.X && box.Min.Y < other.Max.Y && other.Min.Y < box.Max.Y
		}
		if c.Contains(box.Min) && c.Contains(box.Max) && !slices.ContainsFunc(taken, covers) {
			c.FillText(style, box.Min, label)
			return append(taken, box)
		}
	}
	return taken
}
