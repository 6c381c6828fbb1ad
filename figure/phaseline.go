package figure

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/phase"
)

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
