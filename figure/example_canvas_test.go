package figure_test

import (
	"fmt"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/dynsim/dynsim/figure"
)

// A figure takes the left half of a canvas of your own, and leaves the rest alone.
func ExampleFigure_Draw() {
	panel := &figure.Panel{Bare: true}
	panel.Points("", []float64{0}, []float64{0}, figure.Dot(figure.Colour(0)))

	canvas := vgimg.NewWith(vgimg.UseWH(4*vg.Inch, 2*vg.Inch), vgimg.UseDPI(100))
	figure.New("", panel).Draw(draw.Crop(draw.New(canvas), 0, -2*vg.Inch, 0, 0))
	fmt.Println(canvas.Image().At(100, 100), canvas.Image().At(300, 100))
	// Output: {0 114 178 255} {255 255 255 255}
}

// Any panel, such as a portrait or a map of basins, can be a layer of a gonum plot.
func ExamplePanel_AddTo() {
	panel := figure.NewPanel("v", "w")
	panel.Line("nullcline", []float64{0, 100}, []float64{0, 1}, figure.Stroke(0))

	own := plot.New()
	panel.AddTo(own)
	own.Draw(draw.New(vgimg.New(4*vg.Inch, 3*vg.Inch)))
	fmt.Println(own.X.Label.Text, "from", own.X.Min, "to", own.X.Max)
	// Output: v from -4 to 104
}
