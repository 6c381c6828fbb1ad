package figure

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/phase"
)

var bifurcationMarks = map[phase.Type]draw.GlyphStyle{
	phase.Fold:          {Color: Colour(2), Radius: 4.5, Shape: draw.CircleGlyph{}},
	phase.Hopf:          {Color: Colour(1), Radius: 4.5, Shape: draw.CircleGlyph{}},
	phase.Pitchfork:     {Color: Colour(3), Radius: 6, Shape: draw.PyramidGlyph{}},
	phase.Transcritical: {Color: Colour(4), Radius: 5, Shape: draw.BoxGlyph{}},
	phase.BranchPoint:   {Color: Colour(5), Radius: 5, Shape: draw.BoxGlyph{}},
	phase.Border:        {Color: Grey, Radius: 5, Shape: draw.BoxGlyph{}},
}

// Bifurcations draws one element of the flat state, with the given name, against the parameter. Stable branches are
// solid and the others dashed, and a band shows the range of the stable cycles.
func Bifurcations(d *phase.Diagram, element int, name string) *Panel {
	p := NewPanel(d.Parameter, name)
	p.X.Min, p.X.Max = d.From, d.To
	curve := func(values []float64, states [][]float64) (line phase.Line) {
		for i, value := range values {
			line = append(line, [2]float64{value, states[i][element]})
		}
		return line
	}
	var bounds []phase.Line
	for _, b := range d.Cycles {
		low, high := curve(b.Values, b.Min), curve(b.Values, b.Max)
		slices.Reverse(high)
		p.band("range of stable cycles", slices.Concat(low, high))
		bounds = append(bounds, low, high)
	}
	p.lines("", bounds, draw.LineStyle{Color: Colour(0), Width: lineWidth})
	var stable, unstable []phase.Line
	for _, b := range d.Branches {
		line := curve(b.Values, b.States)
		if b.Stable {
			stable = append(stable, line)
		} else if !slices.ContainsFunc(unstable, func(other phase.Line) bool {
			return p.overlaps(line, other, d.Region.Max[element]-d.Region.Min[element])
		}) {
			unstable = append(unstable, line)
		}
	}
	weight, dashes := vg.Length(1), Ink
	if len(d.Branches) > 60 { // a thicket shows more in fine lines
		weight, dashes = 0.4, Blend(Grey, Paper, 0.3)
	}
	p.lines("stable", []phase.Line{nil}[:min(len(stable), 1)], draw.LineStyle{Color: Ink, Width: 2})
	p.lines("unstable", unstable, draw.LineStyle{Color: dashes, Width: 1.2 * weight, Dashes: Dashed})
	p.lines("", stable, draw.LineStyle{Color: Ink, Width: 2 * weight})
	for _, point := range d.Points {
		label, style := string(point.Type), bifurcationMarks[point.Type]
		if point.Type == phase.Hopf {
			label = "Hopf"
		}
		if point.Criticality != "" {
			label = string(point.Criticality) + " " + label
		}
		if point.Criticality == phase.Subcritical {
			style = Ring(style.Color)
		}
		style.Radius *= max(weight, 0.5)
		p.marks(label, phase.Line{{point.Value, point.State[element]}}, style)
	}
	if len(d.Branches)+len(d.Cycles) == 0 {
		p.Title, p.Y.Min, p.Y.Max = "no equilibrium or stable cycle in the region", d.Region.Min[element], d.Region.Max[element]
	}
	return p
}

// overlaps reports whether two branches look alike, as mirror images may. Drawn twice, their dashes would make a solid line.
func (p *Panel) overlaps(a, b phase.Line, height float64) bool {
	near := func(u, v [2]float64, reach float64) bool {
		return max(u[0]-v[0], v[0]-u[0]) < reach*(p.X.Max-p.X.Min) && max(u[1]-v[1], v[1]-u[1]) < reach*height
	}
	isEnd := func(u [2]float64) bool { return near(u, b[0], 1e-4) || near(u, b[len(b)-1], 1e-4) }
	return isEnd(a[0]) && isEnd(a[len(a)-1]) && slices.ContainsFunc(b, func(v [2]float64) bool { return near(a[len(a)/2], v, 4e-3) })
}

// band fills an outline with a pale colour.
func (p *Panel) band(label string, outline phase.Line) {
	fill := Blend(Paper, Colour(0), 0.18)
	p.Swatch(label, fill)
	p.Add(layerFunc(func(c draw.Canvas, axes *plot.Plot) {
		place, corners := placer(c, axes), make([]vg.Point, len(outline))
		for i, at := range outline {
			corners[i], _ = place(at[0], at[1])
		}
		c.FillPolygon(fill, c.ClipPolygonXY(corners))
	}))
}
