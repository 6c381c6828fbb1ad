package figure

import (
	"image/color"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/phase"
)

// BifurcationCurves draws the curves and points of a plane of two parameters, over regions that are shaded and labelled
// by what attracts there. Subcritical Hopf curves are dashed.
func BifurcationCurves(plane *phase.ParameterPlane) *Panel {
	x, y := plane.Parameters[0], plane.Parameters[1]
	p := NewPanel(x.Name, y.Name)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max, p.NoGrid = x.From, x.To, y.From, y.To, true
	p.shadeRegimes(plane)
	for _, curve := range plane.Curves {
		style := draw.LineStyle{Color: bifurcationMarks[curve.Type].Color, Width: 1.8}
		if curve.Criticality == phase.Subcritical {
			style.Dashes = Dashed
		}
		p.lines(strings.TrimSpace(string(curve.Criticality)+" "+curve.Type.Name()), []phase.Line{curve.Points}, style)
	}
	var marks []mark
	for _, point := range plane.Points {
		marks = append(marks, mark{point.Type, point.Type.Name(), false, phase.Line{point.Value}})
	}
	p.labelled(marks, true)
	return p
}

// regimeColour is warmer for more cycles and cooler for more rests, so that a regime looks the same in every picture.
func regimeColour(r phase.Regime) color.RGBA {
	const tint, most = 0.17, 4
	if r.Equilibria+r.Cycles == 0 {
		return blend(white, grey, tint)
	} else if r.Cycles == 0 {
		return blend(white, Colour(0), tint*(min(r.Equilibria, most)-0.75))
	}
	return blend(white, Colour([]int{4, 3, 2}[int(min(r.Equilibria, 2))]), tint*(min(r.Cycles, most)+0.5))
}

func (p *Panel) shadeRegimes(plane *phase.ParameterPlane) {
	const cells, roomForText = 300, 0.05
	x, y := plane.Parameters[0], plane.Parameters[1]
	p.cells(rectangle{x.From, x.To, y.From, y.To}, cells, cells, func(row, column int) color.RGBA {
		k := plane.RegimeAt(x.From+(x.To-x.From)*(float64(column)+0.5)/cells, y.From+(y.To-y.From)*(float64(row)+0.5)/cells)
		if k < 0 {
			return white
		}
		return regimeColour(plane.Regimes[k])
	})
	for _, regime := range plane.Regimes {
		p.swatch(regime.String(), regimeColour(regime))
		if regime.Room >= roomForText {
			p.note(regime.At, vg.Point{}, regime.String(), tickSize, 0)
		}
	}
}
