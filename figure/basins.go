package figure

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase"
)

// attractorColour returns the colour of an attractor. Past the sixth the hues come again, in other shades.
func attractorColour(label phase.Label) color.RGBA {
	const hues = 6
	if label < 0 {
		return grey
	}
	hue, round := Colour(int(label)%hues), int(label)/hues
	return blend(hue, []color.RGBA{white, black}[round%2], math.Mod(0.5*float64((round+1)/2), 0.66))
}

// BasinColour returns the colour in which the starts with a label are painted.
func BasinColour(label phase.Label) color.RGBA {
	switch {
	case label == phase.Diverged:
		return rgb(0xf7f7f7)
	case label < 0:
		return rgb(0xc2c2c2)
	}
	return blend(white, attractorColour(label), 0.42)
}

// reached returns the labels of the attractors that have a basin.
func reached(b *phase.Basins) (labels []phase.Label) {
	for i, a := range b.Attractors {
		if a.Fraction > 0 {
			labels = append(labels, phase.Label(i))
		}
	}
	return labels
}

// A Fate is what becomes of a share of the starts.
type Fate struct {
	Label phase.Label
	Name  string
	Share float64
}

// Fates returns those that some start has, but of the attractors only the commonest so many.
func Fates(b *phase.Basins, most int) (all []Fate) {
	labels := reached(b)
	if len(labels) > most {
		slices.SortStableFunc(labels, func(i, j phase.Label) int { return cmp.Compare(b.Attractors[j].Fraction, b.Attractors[i].Fraction) })
		labels = labels[:most]
		slices.Sort(labels)
	}
	for _, i := range labels {
		all = append(all, Fate{i, b.Attractors[i].Name, b.Attractors[i].Fraction})
	}
	all = append(all, Fate{phase.Diverged, "diverged", b.Diverged}, Fate{phase.Undecided, "undecided", b.Undecided})
	return slices.DeleteFunc(all, func(f Fate) bool { return !(f.Share > 0) })
}

// Basins paints the labels of a [phase.Grid], with the attractors on top. It takes the names of the axes, and panics for other starts.
// A portrait of the same view, if not nil, adds its streamlines and equilibria.
func Basins(axes [2]string, b *phase.Basins, portrait *phase.Portrait) *Panel {
	grid := b.Starts.(phase.Grid)
	p := viewPanel(axes, grid.View)
	if grid.X == grid.Y {
		p.Y, p.Aspect = Axis{Min: -1, Max: 1, Names: []string{}}, 4
	}
	p.NoGrid = true
	p.paint(b, 0)
	if portrait != nil {
		shade := color.NRGBA{A: 70}
		p.lines("", portrait.Streamlines, draw.LineStyle{Color: shade, Width: 0.5})
		p.arrows(portrait.Streamlines, 1, 2.6, blend(grey, black, 0.2))
	}
	for i, a := range b.Attractors {
		if a.Kind == phase.Continuum && portrait != nil {
			continue
		}
		p.attractor("", a, blend(attractorColour(phase.Label(i)), black, 0.35), grid.Place)
	}
	if portrait != nil {
		p.thresholds(portrait)
		p.kinds(portrait.Equilibria, portrait.Copies)
	}
	return p
}

// PortraitOver draws a whole portrait over the basins of a [phase.Grid] of the same view.
func PortraitOver(b *phase.Basins, portrait *phase.Portrait) *Panel {
	p := Portrait(portrait)
	p.beneath(func() { p.paint(b, 0.5) })
	return p
}

// paint fills the panel with the labels of a grid, a fraction of the way to white, and lists them in the legend.
func (p *Panel) paint(b *phase.Basins, pale float64) {
	grid := b.Starts.(phase.Grid)
	colour := func(label phase.Label) color.RGBA { return blend(BasinColour(label), white, pale) }
	p.Add(layerFunc(func(c draw.Canvas, _ placer) {
		drawCells(c, c.Rectangle, grid.Rows, grid.Columns, func(row, column int) color.RGBA {
			return colour(b.Labels[row*grid.Columns+column])
		})
	}))
	const most = 16
	for _, f := range Fates(b, most) {
		p.swatch(fmt.Sprintf("%s: %.3g%%", f.Name, 100*f.Share), colour(f.Label))
	}
	if more := len(reached(b)) - most; more > 0 {
		p.addKey(fmt.Sprintf("and %d more", more), func(*draw.Canvas) {})
	}
}

// attractor draws a point, a closed line, or the tangle of a long run, with its points under any stroboscopic map.
func (p *Panel) attractor(label string, a phase.Attractor, ink color.RGBA, place func([]float64) [2]float64) {
	switch lines := phase.Lines(a.Orbit, place); a.Kind {
	case phase.Continuum:
		for _, member := range a.Equilibrium.Members {
			lines[0] = append(lines[0], place(member))
		}
		p.marks(label, lines[0], disc(ink, 2.5))
	case phase.FixedPoint:
		p.marks(label, lines[0], disc(ink, 4.5))
	case phase.LimitCycle:
		p.lines(label, lines, draw.LineStyle{Color: ink, Width: 2.2})
		p.arrows(lines, 1, 5.5, ink)
	default:
		tangle := ink
		if a.Strobe != nil {
			tangle = blend(ink, white, 0.7)
		}
		p.lines("", lines, draw.LineStyle{Color: tangle, Width: 0.35})
		p.lines(label, []phase.Line{nil}, draw.LineStyle{Color: ink, Width: lineWidth})
	}
	if a.Strobe != nil {
		style := disc(blend(ink, black, 0.4), 0.8)
		if a.Kind == phase.LimitCycle {
			style.Radius = 4.5
		}
		p.marks("", slices.Concat(phase.Lines(a.Strobe, place)...), style)
	}
}

// Attractors adds those of some basins to a panel of a view, under their names.
func (p *Panel) Attractors(b *phase.Basins, view phase.View) {
	for _, label := range reached(b) {
		p.attractor(b.Attractors[label].Name, b.Attractors[label], blend(attractorColour(label), black, 0.35), view.Place)
	}
}

// Courses draws one element of each attractor against time: one period of a cycle, or a stretch of a longer run.
func Courses(b *phase.Basins, element int, name string) *Panel {
	const mostSteps = 3000
	p := NewPanel("t", name)
	for _, label := range reached(b) {
		a := b.Attractors[label]
		var line phase.Line
		for i, t := range a.Orbit.Times[:min(len(a.Orbit.Times), mostSteps)] {
			if i > 0 && t == a.Orbit.Times[i-1] {
				line = append(line, nowhere)
			}
			line = append(line, [2]float64{t - a.Orbit.Times[0], a.Orbit.States[i][element]})
		}
		if len(a.Orbit.Times) == 1 {
			p.marks(a.Name, line, Dot(attractorColour(label)))
		} else {
			p.lines(a.Name, []phase.Line{line}, draw.LineStyle{Color: attractorColour(label), Width: lineWidth})
		}
	}
	return p
}

// Fractions draws the share of the starts that meets each fate, with its error.
func Fractions(b *phase.Basins) *Panel {
	const most = 14
	bars := Fates(b, most)
	p := NewPanel("share of the starts, %", "")
	if len(b.Attractors) > most {
		p.Title = fmt.Sprintf("the %d largest of %d basins", most, len(b.Attractors))
	}
	p.Y = Axis{Min: -0.6, Max: float64(len(bars)) - 0.4, Names: make([]string, len(bars))}
	for k, f := range bars {
		row, label := len(bars)-1-k, f.Label
		p.Y.Names[row] = f.Name
		y, end, spread := float64(row), 100*f.Share, 0.0
		if label >= 0 {
			spread = 100 * b.Attractors[label].Error
		}
		p.X.Max = max(p.X.Max, (1+axisPadding)*(end+spread))
		p.Add(layerFunc(func(c draw.Canvas, place placer) {
			from, _ := place(0, y-0.35)
			to, _ := place(end, y+0.35)
			c.SetColor(blend(BasinColour(label), attractorColour(label), 0.5))
			c.Fill(vg.Rectangle{Min: from, Max: to}.Path())
		}))
		p.lines("", []phase.Line{{{end - spread, y}, {end + spread, y}}}, draw.LineStyle{Color: black, Width: lineWidth})
	}
	return p
}

// Section draws the points of a Poincaré section of each attractor, through a lens of two axes.
func Section(b *phase.Basins, lens *phase.Lens, sections []*ode.Trajectory) *Panel {
	const crowd = 100 // points, which would hide each other at full size
	p := NewPanel(lens.Names[0], lens.Names[1])
	p.Aspect = 1
	for i, section := range sections {
		if section == nil || len(section.Times) == 0 {
			continue
		}
		style := Dot(attractorColour(phase.Label(i)))
		p.addKey(b.Attractors[i].Name, func(c *draw.Canvas) { c.DrawGlyph(Dot(style.Color), c.Center()) })
		if len(section.Times) > crowd {
			style.Radius = 1
		}
		p.marks("", slices.Concat(phase.Lines(section, onPlane(lens))...), style)
	}
	return p
}

// onPlane returns the projection of a lens that has two axes.
func onPlane(lens *phase.Lens) func([]float64) [2]float64 {
	return func(x []float64) [2]float64 { return [2]float64(lens.Project(x)) }
}
