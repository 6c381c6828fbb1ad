package figure

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// ShadeAfter shades each panel whose x axis is time, from t on, as not reliable. Give it
// the ReliableUntil of a run that was not right to its end.
func (f *Figure) ShadeAfter(t float64) {
	shade := color.NRGBA{R: grey.R, G: grey.G, B: grey.B, A: 0x60}
	var label string // an axis without one shares that of the panel below
	var top *Panel
	for i := len(f.Panels) - 1; i >= 0; i-- {
		p := f.Panels[i]
		if p != nil && (p.X.Label != "" || f.Columns > 1) {
			label = p.X.Label
		}
		if p == nil || label != "t" {
			continue
		}
		top = p
		p.Add(layerFunc(func(c draw.Canvas, axes *plot.Plot) {
			x, _ := axes.Transforms(&c)
			c.Min.X = min(max(x(t), c.Min.X), c.Max.X)
			c.SetColor(shade)
			c.Fill(c.Path())
		}))
	}
	if top != nil {
		top.swatch("not reliable", shade)
	}
}
