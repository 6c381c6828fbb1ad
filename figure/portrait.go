package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/phase"
)

// Tall returns a figure of one panel on a page that suits a square picture with its legend.
func Tall(title string, panel *Panel) *Figure {
	return &Figure{Title: title, Panels: []*Panel{panel}, Height: 6 * vg.Inch}
}

// lines draws polylines in one style, under one label.
func (p *Panel) lines(label string, lines []phase.Line, style draw.LineStyle) {
	var xs, ys []float64
	for _, line := range lines {
		for _, point := range line {
			xs, ys = append(xs, point[0]), append(ys, point[1])
		}
		xs, ys = append(xs, math.NaN()), append(ys, math.NaN())
	}
	if xs != nil {
		p.Line(label, xs, ys, style)
	}
}

// arrows puts a head on each line that shows enough of itself: halfway along, but no further from its start than a
// number of panel widths, or from its end if that is negative.
func (p *Panel) arrows(lines []phase.Line, reach float64, size vg.Length, fill color.Color) {
	left, right := p.X.limits()
	bottom, top := p.Y.limits()
	for _, line := range lines {
		along := make([]float64, max(len(line), 1))
		for i := 1; i < len(line); i++ {
			along[i] = along[i-1]
			if at := line[i]; at[0] >= left && at[0] <= right && at[1] >= bottom && at[1] <= top {
				along[i] += math.Hypot((at[0]-line[i-1][0])/(right-left), (at[1]-line[i-1][1])/(top-bottom))
			}
		}
		length := along[len(along)-1]
		if !(length > 0.07) || !finite.Is(length) {
			continue
		}
		where := min(length/2, math.Abs(reach))
		if reach < 0 {
			where = length - where
		}
		i, _ := slices.BinarySearch(along, where)
		dx, dy := line[i][0]-line[i-1][0], line[i][1]-line[i-1][1]
		back := (along[i] - where) / (along[i] - along[i-1])
		p.arrow(line[i][0]-back*dx, line[i][1]-back*dy, dx, dy, size, fill)
	}
}

func viewPanel(names [2]string, view phase.View) *Panel {
	p := NewPanel(names[0], names[1])
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max, p.Aspect = view.Min[0], view.Max[0], view.Min[1], view.Max[1], 1
	return p
}

// Portrait draws a phase portrait, or the phase line of one state under the graph of its rate.
func Portrait(portrait *phase.Portrait) *Panel {
	if portrait.Rate != nil {
		return phaseLine(portrait)
	}
	p := viewPanel(portrait.Names, portrait.View)
	p.NoGrid = true
	for _, contour := range portrait.Energy {
		p.lines("energy contours", contour.Lines, draw.LineStyle{Color: Blend(Paper, Colour(4), 0.55), Width: 0.8})
	}
	flow := Blend(Grey, Paper, 0.1)
	p.lines("flow", portrait.Streamlines, draw.LineStyle{Color: flow, Width: 0.7})
	p.arrows(portrait.Streamlines, 1, 3, flow)
	p.nullclines(portrait)
	p.lines("stable manifold", portrait.Stable, draw.LineStyle{Color: Colour(2), Width: lineWidth})
	p.lines("unstable manifold", portrait.Unstable, draw.LineStyle{Color: Colour(3), Width: lineWidth})
	p.arrows(portrait.Stable, -0.16, 4.5, Colour(2))
	p.arrows(portrait.Unstable, 0.16, 4.5, Colour(3))
	for _, cycle := range portrait.Cycles {
		label, style := "stable cycle", draw.LineStyle{Color: Ink, Width: 2.2}
		if !cycle.Stable {
			label, style = "unstable cycle", draw.LineStyle{Color: Ink, Width: lineWidth, Dashes: Dashed}
		}
		p.lines(label, cycle.Lines, style)
		p.arrows(cycle.Lines, 1, 5.5, Ink)
	}
	p.thresholds(portrait)
	p.kinds(portrait.Equilibria, portrait.Copies)
	return p
}

// Nullclines draws those of a portrait alone. Like any panel, it can be added to another plot by [Panel.AddTo].
func Nullclines(portrait *phase.Portrait) *Panel {
	p := viewPanel(portrait.Names, portrait.View)
	p.nullclines(portrait)
	return p
}

func (p *Panel) nullclines(portrait *phase.Portrait) {
	for k, lines := range portrait.Nullclines {
		label := "d" + portrait.Names[k] + "/dt = 0"
		if p.lines(label, lines, draw.LineStyle{Color: Colour(k), Width: 1.9}); portrait.Still[k] {
			p.Key(label+" everywhere", func(*draw.Canvas) {})
		}
	}
}

// thresholds draws where runs are reset, and where they go.
func (p *Panel) thresholds(portrait *phase.Portrait) {
	ink := Colour(5)
	if portrait.Rate != nil {
		p.marks("threshold", slices.Concat(portrait.Thresholds...), draw.GlyphStyle{Color: ink, Radius: 5, Shape: draw.BoxGlyph{}})
		p.marks("reset", slices.Concat(portrait.Resets...), draw.GlyphStyle{Color: ink, Radius: 5, Shape: draw.SquareGlyph{}})
		return
	}
	p.lines("threshold", portrait.Thresholds, draw.LineStyle{Color: ink, Width: 2.2})
	p.lines("reset", portrait.Resets, draw.LineStyle{Color: ink, Width: lineWidth, Dashes: Dashed})
}

// Run adds a run to a portrait, with a dot at its start. A backward one has its arrow the way of the flow too.
func (p *Panel) Run(line phase.Line, backward bool) {
	ink := rgb(0x6a1bb0)
	xs, ys := make([]float64, len(line)), make([]float64, len(line))
	for i, at := range line {
		xs[i], ys[i] = at[0], at[1]
	}
	style := draw.LineStyle{Color: ink, Width: 1.8}
	if along := p.distances(xs, ys); len(line) > 0 && along[len(line)-1] > 12 { // a tangle shows more in a fine line
		style.Width = 0.6
	}
	p.Line("run", xs, ys, style)
	p.marks("", line[:min(len(line), 1)], draw.GlyphStyle{Color: ink, Radius: 3, Shape: draw.CircleGlyph{}})
	if gap := slices.IndexFunc(xs, math.IsNaN); gap >= 0 {
		line = line[:gap]
	}
	if backward {
		line = slices.Clone(line)
		slices.Reverse(line)
	}
	p.arrows([]phase.Line{line}, 0.5, 4.5, ink)
}

// kinds marks equilibria by their stability, and rings a focus.
func (p *Panel) kinds(points []equilibrium.Point, places func([]float64) phase.Line) {
	groups, styles := map[string]phase.Line{}, map[string]draw.GlyphStyle{}
	var labels []string
	for _, stability := range stabilities {
		for _, point := range points {
			label, style, states := string(point.Stability), Mark(point.Stability), [][]float64{point.State}
			switch {
			case point.Stability != stability:
				continue
			case point.BeyondThreshold:
				label, style = "beyond the threshold", draw.GlyphStyle{Color: Ink, Radius: 4.5, Shape: draw.CrossGlyph{}}
			case !point.Isolated:
				label, style, states = "set of equilibria", draw.GlyphStyle{Color: Ink, Radius: 2.5, Shape: draw.CircleGlyph{}}, point.Members
			case point.Kind == equilibrium.Focus || point.Kind == equilibrium.SaddleFocus:
				label, style.Shape = label+" focus", haloGlyph{style.Shape}
			case len(point.State) > 1 && point.Kind != equilibrium.NonSmooth && (stability == equilibrium.Stable || stability == equilibrium.Unstable):
				label += " node"
			}
			if groups[label] == nil {
				labels, styles[label] = append(labels, label), style
			}
			for _, state := range states {
				groups[label] = append(groups[label], places(state)...)
			}
		}
	}
	for _, label := range labels {
		p.marks(label, groups[label], styles[label])
	}
}

func (p *Panel) marks(label string, points phase.Line, style draw.GlyphStyle) {
	xs, ys := make([]float64, len(points)), make([]float64, len(points))
	for i, point := range points {
		xs[i], ys[i] = point[0], point[1]
	}
	if len(points) > 0 {
		p.Points(label, xs, ys, style)
	}
}

// A haloGlyph is another glyph inside a thin ring.
type haloGlyph struct{ inner draw.GlyphDrawer }

func (g haloGlyph) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	c.DrawGlyph(draw.GlyphStyle{Color: style.Color, Radius: 6.5, Shape: draw.CircleGlyph{}}, at)
	c.DrawGlyph(draw.GlyphStyle{Color: Paper, Radius: 5.7, Shape: draw.CircleGlyph{}}, at)
	c.DrawGlyph(draw.GlyphStyle{Color: style.Color, Radius: 4, Shape: g.inner}, at)
}

func phaseLine(portrait *phase.Portrait) *Panel {
	rate := "d" + portrait.Names[0] + "/dt"
	p := NewPanel(portrait.Names[0], rate)
	p.X.Min, p.X.Max = portrait.Min[0], portrait.Max[0]
	var sizes []float64
	for _, point := range portrait.Rate {
		if finite.Is(point[1]) {
			sizes = append(sizes, math.Abs(point[1]))
		}
	}
	slices.Sort(sizes)
	graph, stretches := []phase.Line{nil}, []phase.Line{nil}
	for i, point := range portrait.Rate {
		before := portrait.Rate[max(i-1, 0)][1]
		if (point[1] > 0) != (before > 0) || (point[1] < 0) != (before < 0) {
			stretches = append(stretches, nil)
		}
		if point[1] > 0 || point[1] < 0 {
			last := &stretches[len(stretches)-1]
			*last = append(*last, [2]float64{point[0], 0})
			if point[1] < 0 { // the line runs the way of the flow
				*last = slices.Concat((*last)[len(*last)-1:], (*last)[:len(*last)-1])
			}
		}
		if finite.Is(point[1]) && math.Abs(point[1]) > 5*sizes[len(sizes)*9/10] && sizes[len(sizes)*9/10] > 0 { // a pole would flatten the rest
			graph = append(graph, nil)
		} else {
			graph[len(graph)-1] = append(graph[len(graph)-1], point)
		}
	}
	p.lines(rate, graph, draw.LineStyle{Color: Colour(0), Width: 1.9})
	p.lines("phase line", []phase.Line{{{p.X.Min, 0}, {p.X.Max, 0}}}, draw.LineStyle{Color: Ink, Width: 1.2})
	p.arrows(stretches, 1, 6, Ink)
	p.thresholds(portrait)
	p.kinds(portrait.Equilibria, portrait.Copies)
	return p
}
