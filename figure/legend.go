package figure

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	keyWidth  vg.Length = 20
	keyHeight vg.Length = 14
	barWidth  vg.Length = 11
)

// A legend stands to the right of a panel.
type legend struct {
	keys []key
	bar  *colourBar
}

// A key is one line of a legend.
type key struct {
	label  string
	sample func(c *draw.Canvas)
}

func (k key) Thumbnail(c *draw.Canvas) { k.sample(c) }

// addKey adds a line to the legend, unless the label is empty or already there.
// sample draws the small picture beside the label, as a [plot.Thumbnailer] does.
func (l *legend) addKey(label string, sample func(c *draw.Canvas)) {
	if label != "" && !slices.ContainsFunc(l.keys, func(k key) bool { return k.label == label }) {
		l.keys = append(l.keys, key{label, sample})
	}
}

// swatch adds a patch of colour to the legend.
func (l *legend) swatch(label string, fill color.Color) {
	l.addKey(label, func(c *draw.Canvas) {
		c.SetColor(fill)
		c.Fill(draw.Crop(*c, 0, 0, 2, -2).Path())
	})
}

// A colourBar explains the colours of a heat map.
type colourBar struct {
	label     string
	ramp      ramp
	low, high float64
}

func (b *colourBar) ticks() []plot.Tick { return roundTicks(b.low, b.high, 4, false) }

func (b *colourBar) width() vg.Length {
	if b == nil {
		return 0
	}
	var labels vg.Length
	for _, tick := range b.ticks() {
		labels = max(labels, textStyle(tickSize).Width(tick.Label))
	}
	return margin + barWidth + gap + labels + gap + labelSize
}

func (b *colourBar) draw(c draw.Canvas) {
	const shades = 128
	strip := vg.Rectangle{Min: c.Min.Add(vg.Point{X: margin}), Max: vg.Point{X: c.Min.X + margin + barWidth, Y: c.Max.Y}}
	drawCells(c, strip, shades, 1, func(row, _ int) color.RGBA { return b.ramp.At(float64(row) / (shades - 1)) })
	style := textStyle(tickSize)
	style.YAlign = draw.YCenter
	for _, tick := range b.ticks() {
		y := c.Y((tick.Value - b.low) / (b.high - b.low))
		c.StrokeLine2(draw.LineStyle{Color: black, Width: pixel}, strip.Max.X, y, strip.Max.X+3, y)
		c.FillText(style, vg.Point{X: strip.Max.X + gap, Y: y + tickSize/5}, tick.Label)
	}
	style = textStyle(labelSize)
	style.XAlign, style.Rotation = draw.XCenter, quarterTurn
	c.FillText(style, vg.Point{X: c.Min.X + b.width() - labelSize/4, Y: c.Center().Y}, fit(b.label, style, c.Size().Y))
}

// keyLabel shortens a label so that the legend leaves most of the cell to the data.
func keyLabel(label string, cell draw.Canvas) string {
	const share = 0.28
	return fit(label, textStyle(tickSize), cell.Size().X*share)
}

func (l *legend) legendWidth(cell draw.Canvas) vg.Length {
	var width vg.Length
	for _, k := range l.shownKeys(cell) {
		width = max(width, margin+keyWidth+gap+textStyle(tickSize).Width(keyLabel(k.label, cell)))
	}
	return l.bar.width() + width
}

// shownKeys returns the keys that fit the cell's height; the last then counts those that do not.
func (l *legend) shownKeys(cell draw.Canvas) []key {
	room := max(int(cell.Size().Y/keyHeight)-1, 2)
	if len(l.keys) <= room {
		return l.keys
	}
	rest := key{fmt.Sprintf("%d more", len(l.keys)-room+1), func(*draw.Canvas) {}}
	return append(slices.Clone(l.keys[:room-1]), rest)
}

func (l *legend) drawLegend(area, cell draw.Canvas) {
	c := draw.Crop(area, area.Size().X, l.legendWidth(cell), 0, 0)
	if l.bar != nil {
		l.bar.draw(c)
	}
	style := textStyle(tickSize)
	style.YAlign = draw.YCenter
	corner := vg.Point{X: c.Min.X + l.bar.width() + margin, Y: c.Max.Y}
	for _, k := range l.shownKeys(cell) {
		corner.Y -= keyHeight
		box := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: keyWidth, Y: keyHeight})}}
		k.sample(&box)
		c.FillText(style, vg.Point{X: box.Max.X + gap, Y: box.Center().Y + tickSize/5}, keyLabel(k.label, cell))
	}
}
