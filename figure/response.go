package figure

import (
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/phase"
)

// Response draws one period of some elements of the flat state, each beside its phase response. The names are those of
// all the elements.
func Response(title string, r *phase.Response, names []string, elements ...int) *Figure {
	f := New(title)
	f.Columns = 2
	for k, element := range elements {
		course, advance := overPhases("", names[element]), overPhases("", "Z for "+names[element])
		if k == 0 {
			course.Title, advance.Title = "the cycle", "the advance for a unit kick"
		}
		if k == len(elements)-1 {
			course.X.Label, advance.X.Label = "phase", "phase"
		}
		course.Line("", r.Phases, mat.Col(nil, element, r.States), Stroke(k))
		zeroLine(advance)
		advance.Line("", r.Phases, mat.Col(nil, element, r.Advances), Stroke(k))
		f.Panels = append(f.Panels, course, advance)
	}
	return f
}

// Interaction draws the interaction function, and under it the drift of the lag with the locked phases.
func Interaction(title string, in *phase.Interaction) *Figure {
	const lag = "lag of the other cell, in cycles"
	h, drift := overPhases(lag, "H"), overPhases(lag, "drift of the lag")
	zeroLine(h)
	zeroLine(drift)
	h.Line("", in.Lags, in.H, Stroke(0))
	drift.Line("", in.Lags, in.Drift, Stroke(1))
	for _, lock := range in.Locks {
		stability := equilibrium.Unstable
		if lock.Stable {
			stability = equilibrium.Stable
		}
		drift.marks(string(stability), phase.Line{{lock.Lag, 0}}, stabilityMark(stability))
	}
	return New(title, h, drift)
}

func overPhases(x, y string) *Panel {
	const margin = 0.01 // for a marker at 0
	p := NewPanel(x, y)
	p.X.Min, p.X.Max = -margin, 1+margin
	return p
}

func zeroLine(p *Panel) {
	p.Line("", []float64{0, 1}, []float64{0, 0}, draw.LineStyle{Color: grey, Width: 0.8})
}
