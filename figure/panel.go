package figure

import (
	"cmp"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A Panel is one pair of axes with what is drawn on them, in the order it was
// added. Its legend and colour bar stand to the right, where they hide nothing.
// A panel keeps the slices that it is given, and reads them when it is drawn.
// It serves one goroutine at a time.
type Panel struct {
	Title string
	X, Y  Axis

	// Aspect is the width of the data area over its height. With 0 the area fills its cell.
	Aspect float64
	// Bare leaves out the axes and the grid.
	Bare bool
	// NoGrid leaves out the grid alone.
	NoGrid bool

	layers []plot.Plotter
	legend
}

// NewPanel returns an empty panel with labelled axes.
func NewPanel(xLabel, yLabel string) *Panel {
	return &Panel{X: Axis{Label: xLabel}, Y: Axis{Label: yLabel}}
}

// Add draws any gonum plotter. One that is a [plot.DataRanger] widens the axes.
func (p *Panel) Add(layer plot.Plotter) {
	if ranger, ok := layer.(plot.DataRanger); ok {
		left, right, bottom, top := ranger.DataRange()
		p.X.data.add(left, right)
		p.Y.data.add(bottom, top)
	}
	p.layers = append(p.layers, layer)
}

// beneath puts what a function adds to the panel under all that it already holds.
func (p *Panel) beneath(add func()) {
	over := p.layers
	p.layers = nil
	add()
	p.layers = append(p.layers, over...)
}

// Plot draws the panel's data on other axes, which makes a panel a [plot.Plotter]. See also [Panel.AddTo].
func (p *Panel) Plot(c draw.Canvas, axes *plot.Plot) {
	c = adapted(c)
	for _, layer := range p.layers {
		layer.Plot(c, axes)
	}
}

// DataRange returns the ranges of the panel's own axes, which makes it a [plot.DataRanger].
func (p *Panel) DataRange() (left, right, bottom, top float64) {
	left, right = p.X.limits()
	bottom, top = p.Y.limits()
	return left, right, bottom, top
}

// AddTo adds the panel's data to a gonum plot and its keys to that plot's legend, and labels the
// axes that have no label. The colour bar and logarithmic scales are left out.
func (p *Panel) AddTo(to *plot.Plot) {
	to.Add(p)
	to.X.Label.Text, to.Y.Label.Text = cmp.Or(to.X.Label.Text, p.X.Label), cmp.Or(to.Y.Label.Text, p.Y.Label)
	for _, k := range p.keys {
		to.Legend.Add(k.label, k)
	}
}

// A placer maps data to the page. It reports false for a point that has no place.
type placer func(x, y float64) (vg.Point, bool)

// layerFunc is a function as a plot.Plotter.
type layerFunc func(c draw.Canvas, place placer)

func (f layerFunc) Plot(c draw.Canvas, axes *plot.Plot) {
	const far = 1e6 // in widths of the panel; clipping is inexact beyond
	xAxis, yAxis := &axes.X, &axes.Y
	f(c, func(x, y float64) (vg.Point, bool) {
		u, v := xAxis.Scale.Normalize(xAxis.Min, xAxis.Max, x), yAxis.Scale.Normalize(yAxis.Min, yAxis.Max, y)
		at := vg.Point{X: c.X(min(max(u, -far), far)), Y: c.Y(min(max(v, -far), far))}
		return at, finite.Is(x) && finite.Is(y) && !math.IsNaN(u) && !math.IsNaN(v)
	})
}

// A frame is a panel's settled axes, and the room they and the legend need around the data.
type frame struct {
	axes                     *plot.Plot
	left, right, bottom, top vg.Length
	xLabel, yLabel           string
}

// withheld takes the label from an axis, and leaves a blank to keep its room. Gonum would shrink the data
// area to fit the label around the arithmetic mean of the limits, which on a log axis is near the end.
func withheld(a *plot.Axis) (label string) {
	if label = a.Label.Text; label != "" {
		a.Label.Text = " "
	}
	return label
}

func (f frame) drawLabels(area draw.Canvas) {
	style := textStyle(labelSize)
	style.XAlign = draw.XCenter
	area.FillText(style, vg.Point{X: area.Center().X, Y: area.Min.Y - f.bottom + style.FontExtents().Descent}, f.xLabel)
	style.Rotation = quarterTurn
	area.FillText(style, vg.Point{X: area.Min.X - f.left + style.Height(f.yLabel) - style.FontExtents().Descent, Y: area.Center().Y}, f.yLabel)
}

// frame spaces the ticks for a legend of the width widest, so that stacked panels get the same.
func (p *Panel) frame(cell draw.Canvas, widest vg.Length) frame {
	axes := plot.New()
	axes.BackgroundColor = nil
	legend := p.legendWidth(cell)
	size := cell.Size()
	size.X -= widest
	if p.Aspect > 0 {
		size.X = min(size.X, size.Y*vg.Length(p.Aspect))
	}
	const (
		dataWidth, dataHeight      = 0.9, 0.85 // the shares of a cell that the labels leave, roughly
		xTickSpacing, yTickSpacing = 70, 36    // points
	)
	p.X.apply(&axes.X, size.X*dataWidth, xTickSpacing)
	p.Y.apply(&axes.Y, size.Y*dataHeight, yTickSpacing)
	if p.Bare {
		return frame{axes: axes, right: legend}
	}
	xLabel, yLabel := withheld(&axes.X), withheld(&axes.Y)
	area := axes.DataCanvas(cell)
	return frame{
		axes: axes, xLabel: xLabel, yLabel: yLabel,
		left: area.Min.X - cell.Min.X, right: cell.Max.X - area.Max.X + legend,
		bottom: area.Min.Y - cell.Min.Y, top: cell.Max.Y - area.Max.Y,
	}
}

// draw fills the cell, leaving the given room to the left and right of the data.
func (p *Panel) draw(cell draw.Canvas, f frame, left, right vg.Length) {
	var heading vg.Length
	if p.Title != "" {
		heading = 1.5 * labelSize
	}
	area := draw.Crop(cell, left, -right, f.bottom, -f.top-heading)
	size := area.Size()
	if size.X < 1 || size.Y < 1 {
		return
	}
	if aspect := vg.Length(p.Aspect); aspect > 0 {
		spareX, spareY := max(size.X-size.Y*aspect, 0)/2, max(size.Y-size.X/aspect, 0)/2
		area = draw.Crop(area, spareX, -spareX, spareY, -spareY)
	}
	reach := min(area.Min.X-cell.Min.X, cell.Max.X-area.Max.X)
	drawHeading(draw.Crop(area, -reach, reach, 0, heading), p.Title, labelSize)
	if !p.Bare && !p.NoGrid {
		drawGrid(area, f.axes)
	}
	p.Plot(area, f.axes)
	if !p.Bare {
		f.axes.Draw(draw.Crop(area, -f.left, f.right-p.legendWidth(cell), -f.bottom, f.top))
		f.drawLabels(area)
	}
	p.drawLegend(area, cell)
}

func drawGrid(c draw.Canvas, axes *plot.Plot) {
	style := draw.LineStyle{Color: lightGrey, Width: pixel}
	x, y := axes.Transforms(&c)
	for _, tick := range axes.X.Tick.Marker.Ticks(axes.X.Min, axes.X.Max) {
		c.StrokeLine2(style, x(tick.Value), c.Min.Y, x(tick.Value), c.Max.Y)
	}
	for _, tick := range axes.Y.Tick.Marker.Ticks(axes.Y.Min, axes.Y.Max) {
		c.StrokeLine2(style, c.Min.X, y(tick.Value), c.Max.X, y(tick.Value))
	}
}
