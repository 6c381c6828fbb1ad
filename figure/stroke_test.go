package figure

import (
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The peer is the rasteriser of vgimg, which computes the area of each pixel that a line covers.
func TestStrokesAgreeWithVgimg(t *testing.T) {
	const side = 200 * pixel
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range 200 {
		style := draw.LineStyle{Color: color.NRGBA{A: 255 >> (trial % 2)}, Width: vg.Length(1+4*random.Float64()) * pixel}
		if trial%3 == 0 {
			style.Dashes = Dashed
		}
		var line []vg.Point
		for range 3 {
			line = append(line, vg.Point{X: side * vg.Length(1.2*random.Float64()-0.1), Y: side * vg.Length(1.2*random.Float64()-0.1)})
		}
		if trial%5 == 0 {
			line[1].Y, line[2].X = line[0].Y, line[1].X
		}
		ours, theirs := newPNGPage(side, side), newPNGPage(side, side)
		for _, page := range []vg.Canvas{ours, theirs.Canvas} {
			c := draw.NewCanvas(page, side, side)
			c.SetLineStyle(style)
			c.Push()
			c.SetColor(white)
			c.Pop()
			c.Translate(vg.Point{X: 3})
			c.Stroke(vg.Path{{Type: vg.MoveComp, Pos: line[0]}, {Type: vg.LineComp, Pos: line[1]}, {Type: vg.LineComp, Pos: line[2]}})
		}
		var ink, difference float64
		for i, level := range theirs.pixels.Pix {
			ink += 255 - float64(level)
			difference += math.Abs(float64(level) - float64(ours.pixels.Pix[i]))
		}
		if difference > 0.1*ink {
			t.Errorf("%v in the style %v differs by %.2f of its ink", line, style, difference/ink)
		}
	}
}

func TestASwingingLineFillsItsBand(t *testing.T) {
	var run envelope
	const columns, perColumn = 100, 10
	for i := range columns * perColumn {
		run.add(vg.Point{X: (vg.Length(i) + 0.5) / perColumn * pixel, Y: vg.Length(i%2) * 50 * pixel})
	}
	kept := run.take()
	if len(kept) > 2*columns+4 {
		t.Errorf("%d points for %d columns", len(kept), columns)
	}
	page := newPNGPage(columns*pixel, 50*pixel)
	c := draw.NewCanvas(page, columns*pixel, 50*pixel)
	c.StrokeLines(Stroke(0), kept)
	for i := range columns * 50 {
		if got := page.pixels.RGBAAt(i%columns, i/columns); got != Colour(0) {
			t.Fatalf("pixel %d, %d is %v", i%columns, i/columns, got)
		}
	}
}
