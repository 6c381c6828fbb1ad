package figure

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/phase"
)

// Overview draws runs, attractors and equilibria through a lens: on a plane, or in a box if it has three axes.
func Overview(o *phase.Overview, lens *phase.Lens) *Panel {
	p := NewPanel(lens.Names[0], lens.Names[1])
	p.Aspect = 1
	place, shows := onPlane(lens), func([]float64) bool { return true }
	if len(lens.Names) == 3 {
		b := newCube(o, lens)
		b.draw(p)
		place = func(x []float64) [2]float64 { return b.place(lens.Project(x)) }
		shows = func(x []float64) bool { return b.holds(lens.Project(x)) }
	}
	p.transients(o, func(x []float64) [2]float64 {
		if !shows(x) {
			return nowhere
		}
		return place(x)
	})
	p.commonestAttractors(o.Basins, place)
	hidden := func(e equilibrium.Point) bool { return !shows(e.State) || isNeedless(e, o, place) }
	p.kinds(slices.DeleteFunc(slices.Clone(o.Equilibria), hidden), func(x []float64) phase.Line { return phase.Line{place(x)} })
	return p
}

// transients draws the runs of an overview, in the colours of their attractors if there are several.
func (p *Panel) transients(o *phase.Overview, place func([]float64) [2]float64) {
	var openings []phase.Line
	for i, run := range o.Runs {
		if k := o.Labels[i]; k >= 0 && (o.Attractors[k].Kind == phase.Chaotic || o.Attractors[k].Kind == phase.Torus) {
			continue // it would only blur the attractor
		}
		shade := blend(grey, white, 0.2)
		if len(o.Attractors) > 1 {
			shade = blend(attractorColour(o.Labels[i]), white, 0.45)
		}
		lines := phase.Lines(run, place)
		p.lines("", lines, draw.LineStyle{Color: shade, Width: 0.7})
		openings = append(openings, lines[0])
	}
	if len(openings) > 0 {
		p.lines("runs", []phase.Line{nil}, draw.LineStyle{Color: grey, Width: 0.7})
	}
	p.arrows(openings, 0.25, 3, grey)
}

// commonestAttractors draws those in colour and under their names, and the others in grey.
func (p *Panel) commonestAttractors(b *phase.Basins, place func([]float64) [2]float64) {
	const most = 12
	commonest := Fates(b, most)
	var others phase.Line
	for i, a := range b.Attractors {
		switch label := phase.Label(i); {
		case slices.ContainsFunc(commonest, func(f Fate) bool { return f.Label == label }):
			p.attractor(a.Name, a, attractorColour(label), place)
		case len(a.Orbit.Times) > 1:
			p.attractor("", a, grey, place)
		default:
			others = append(others, place(a.State))
		}
	}
	p.marks(fmt.Sprintf("%d more", len(others)), others, disc(grey, 2.5))
}

// isNeedless reports whether an equilibrium is drawn as an attractor already, or is one of a crowd that are not stable.
func isNeedless(e equilibrium.Point, o *phase.Overview, place func([]float64) [2]float64) bool {
	const crowd, coincide = 40, 1e-7
	if e.Stability != equilibrium.Stable {
		return len(o.Equilibria) > crowd
	}
	at := place(e.State)
	return slices.ContainsFunc(o.Attractors, func(a phase.Attractor) bool {
		there := place(a.State)
		return math.Hypot(at[0]-there[0], at[1]-there[1]) < coincide
	})
}
