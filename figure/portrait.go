package figure

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/phase"
)

func viewPanel(names [2]string, view phase.View) *Panel {
	p := NewPanel(names[0], names[1])
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max, p.Aspect = view.Min[0], view.Max[0], view.Min[1], view.Max[1], 1
	return p
}

// Portrait draws a phase portrait, or the phase line of one state under the graph of its rate.
func Portrait(portrait *phase.Portrait) *Panel {
	background := flowInPlane
	if portrait.Rate != nil {
		background = phaseLine
	}
	p := background(portrait)
	p.thresholds(portrait)
	p.kinds(portrait.Equilibria, portrait.Copies)
	return p
}

func flowInPlane(portrait *phase.Portrait) *Panel {
	p := viewPanel(portrait.Names, portrait.View)
	p.NoGrid = true
	for _, contour := range portrait.Energy {
		p.lines("energy contours", contour.Lines, draw.LineStyle{Color: blend(white, Colour(4), 0.55), Width: 0.8})
	}
	flow := blend(grey, white, 0.1)
	p.lines("flow", portrait.Streamlines, draw.LineStyle{Color: flow, Width: 0.7})
	p.arrows(portrait.Streamlines, 1, 3, flow)
	p.nullclines(portrait)
	p.lines("stable manifold", portrait.Stable, draw.LineStyle{Color: Colour(2), Width: lineWidth})
	p.lines("unstable manifold", portrait.Unstable, draw.LineStyle{Color: Colour(3), Width: lineWidth})
	p.arrows(portrait.Stable, -0.16, 4.5, Colour(2))
	p.arrows(portrait.Unstable, 0.16, 4.5, Colour(3))
	for _, cycle := range portrait.Cycles {
		label, style := "stable cycle", draw.LineStyle{Color: black, Width: 2.2}
		if !cycle.Stable {
			label, style = "unstable cycle", draw.LineStyle{Color: black, Width: lineWidth, Dashes: Dashed}
		}
		p.lines(label, cycle.Lines, style)
		p.arrows(cycle.Lines, 1, 5.5, black)
	}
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
		p.lines(label, lines, draw.LineStyle{Color: Colour(k), Width: 1.9})
		if portrait.Still[k] {
			p.addKey(label+" everywhere", func(*draw.Canvas) {})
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
	const tangle = 12 // panel widths; a longer run shows more in a fine line
	ink := rgb(0x6a1bb0)
	xs, ys := coordinates(line)
	style := draw.LineStyle{Color: ink, Width: 1.8}
	if along := p.distances(xs, ys); len(line) > 0 && along[len(line)-1] > tangle {
		style.Width = 0.6
	}
	p.Line("run", xs, ys, style)
	p.marks("", line[:min(len(line), 1)], disc(ink, 3))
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
			label, style, states := string(point.Stability), stabilityMark(point.Stability), [][]float64{point.State}
			switch {
			case point.Stability != stability:
				continue
			case point.BeyondThreshold:
				label, style = "beyond the threshold", draw.GlyphStyle{Color: black, Radius: 4.5, Shape: draw.CrossGlyph{}}
			case !point.Isolated:
				label, style, states = "set of equilibria", disc(black, 2.5), point.Members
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

// A haloGlyph is another glyph inside a thin ring.
type haloGlyph struct{ inner draw.GlyphDrawer }

func (g haloGlyph) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	c.DrawGlyph(disc(style.Color, 6.5), at)
	c.DrawGlyph(disc(white, 5.7), at)
	c.DrawGlyph(draw.GlyphStyle{Color: style.Color, Radius: 4, Shape: g.inner}, at)
}

// Orbit draws the lines of a cycle over what a plane already shows.
func (p *Panel) Orbit(lines []phase.Line) {
	p.lines("", lines, draw.LineStyle{Color: black, Width: lineWidth})
}

// phaseLine draws the flow of one state, under the graph of its rate.
func phaseLine(portrait *phase.Portrait) *Panel {
	rate := "d" + portrait.Names[0] + "/dt"
	p := NewPanel(portrait.Names[0], rate)
	p.X.Min, p.X.Max = portrait.Min[0], portrait.Max[0]
	p.lines(rate, withoutPoles(portrait.Rate), draw.LineStyle{Color: Colour(0), Width: 1.9})
	p.lines("phase line", []phase.Line{{{p.X.Min, 0}, {p.X.Max, 0}}}, draw.LineStyle{Color: black, Width: 1.2})
	p.arrows(stretches(portrait.Rate), 1, 6, black)
	return p
}

// withoutPoles cuts from the graph of a rate the values that would flatten the rest.
func withoutPoles(graph phase.Line) []phase.Line {
	const far = 5 // times the size that nine tenths of the values stay below
	var sizes []float64
	for _, at := range graph {
		if finite.Is(at[1]) {
			sizes = append(sizes, math.Abs(at[1]))
		}
	}
	slices.Sort(sizes)
	kept := slices.Clone(graph)
	for i, at := range graph {
		if !finite.Is(at[1]) {
			continue
		}
		if usual := sizes[len(sizes)*9/10]; usual > 0 && math.Abs(at[1]) > far*usual {
			kept[i] = nowhere
		}
	}
	return []phase.Line{kept}
}

// stretches returns the parts of the phase line on which the rate keeps its sign, each the way of the flow.
func stretches(graph phase.Line) (parts []phase.Line) {
	for from, to := 0, 0; from < len(graph); from = to {
		sign := graph[from][1]
		var part phase.Line
		for to = from; to < len(graph) && (sign > 0 && graph[to][1] > 0 || sign < 0 && graph[to][1] < 0); to++ {
			part = append(part, [2]float64{graph[to][0], 0})
		}
		if sign < 0 {
			slices.Reverse(part)
		}
		parts, to = append(parts, part), max(to, from+1)
	}
	return parts
}
