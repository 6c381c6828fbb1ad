package figure

import (
	"slices"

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
	phase.Border:         {Color: grey, Radius: 5, Shape: draw.BoxGlyph{}},
	phase.FoldOfCycles:   {Color: Colour(0), Radius: 4.5, Shape: draw.BoxGlyph{}},
	phase.PeriodDoubling: {Color: Colour(4), Radius: 5, Shape: draw.PyramidGlyph{}},
	phase.NeimarkSacker:  {Color: Colour(5), Radius: 5, Shape: draw.PyramidGlyph{}},
	phase.BranchOfCycles: {Color: Colour(2), Radius: 5, Shape: draw.PyramidGlyph{}},
	phase.Homoclinic:     {Color: Colour(3), Radius: 4.5, Shape: draw.CircleGlyph{}},
	phase.SNIC:           {Color: Colour(5), Radius: 4.5, Shape: draw.BoxGlyph{}},
	phase.Cusp:           {Color: black, Radius: 5, Shape: draw.PyramidGlyph{}},
	phase.BogdanovTakens: {Color: black, Radius: 3.5, Shape: draw.CircleGlyph{}},
	phase.Bautin:         {Color: black, Radius: 4, Shape: draw.BoxGlyph{}},
	phase.ZeroHopf:       {Color: grey, Radius: 4, Shape: draw.CircleGlyph{}},
	phase.DoubleHopf:     {Color: grey, Radius: 4, Shape: draw.BoxGlyph{}},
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

// clearance is about the radius of a mark.
const clearance = 4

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
	p.Add(layerFunc(func(c draw.Canvas, place placer) {
		var taken []vg.Rectangle
		for _, m := range marks {
			at, _ := place(m.places[0][0], m.places[0][1])
			taken = append(taken, vg.Rectangle{Min: at.Sub(vg.Point{X: clearance, Y: clearance}), Max: at.Add(vg.Point{X: clearance, Y: clearance})})
		}
		for i, m := range marks {
			at, ok := place(m.places[0][0], m.places[0][1])
			repeated := i > 0 && marks[i-1].kind == m.kind && overlap(taken[i-1], taken[i])
			if ok && !repeated && len(marks) <= crowd {
				taken = writeBeside(c, at, m.kind.Abbreviation(), taken)
			}
		}
	}))
}

// writeBeside writes a label at the first corner of a point where it is within the canvas and clear of the boxes that
// are taken, and adds its own.
func writeBeside(c draw.Canvas, at vg.Point, label string, taken []vg.Rectangle) []vg.Rectangle {
	style := textStyle(tickSize)
	size := vg.Point{X: style.Width(label), Y: tickSize}
	for _, offset := range []vg.Point{{X: clearance, Y: clearance}, {X: -clearance - size.X, Y: clearance}, {X: clearance, Y: -clearance - size.Y}, {X: -clearance - size.X, Y: -clearance - size.Y}} {
		box := vg.Rectangle{Min: at.Add(offset), Max: at.Add(offset).Add(size)}
		covers := func(other vg.Rectangle) bool { return overlap(box, other) }
		if c.Contains(box.Min) && c.Contains(box.Max) && !slices.ContainsFunc(taken, covers) {
			c.FillText(style, box.Min, label)
			return append(taken, box)
		}
	}
	return taken
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}
