package figure

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// drawFootnotes lists short texts at the bottom of c, in as many lines as they need, and returns the space above them.
func drawFootnotes(c draw.Canvas, notes []string) draw.Canvas {
	const separator = ";  "
	style, width := textStyle(tickSize), c.Size().X
	var lines []string
	for _, note := range notes {
		if last := len(lines) - 1; last >= 0 && style.Width(lines[last]+separator+note) <= width {
			lines[last] += separator + note
		} else {
			lines = append(lines, note)
		}
	}
	for _, line := range slices.Backward(lines) {
		c.FillText(style, vg.Point{X: c.Min.X, Y: c.Min.Y}, fit(line, style, width))
		c.Min.Y += tickSize + gap
	}
	return c
}
