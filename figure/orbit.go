package figure

import (
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/phase"
)

// Orbit draws the lines of a cycle over what a plane already shows.
func (p *Panel) Orbit(lines []phase.Line) {
	p.lines("", lines, draw.LineStyle{Color: Ink, Width: lineWidth})
}
