package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// A Series is a named quantity: Values[i] at time T[i].
type Series struct {
	Name      string
	T, Values []float64
}

// TimeSeries draws quantities against time. A lone series names the axis; several get a legend.
func TimeSeries(label string, series ...Series) *Panel {
	p := NewPanel("t", label)
	p.X.tight = true
	for i, s := range series {
		if len(series) == 1 && (label == "" || label == s.Name) {
			p.Y.Label, s.Name = s.Name, ""
		}
		p.Line(s.Name, s.T, s.Values, Stroke(i))
	}
	return p
}

// HeatMap draws many quantities against time: a row of values for each, whose columns run evenly from start to end.
func HeatMap(label string, values mat.Matrix, start, end float64) *Panel {
	rows, _ := values.Dims()
	p := NewPanel("t", "element")
	p.Y.Whole = true
	p.heat(label, values, rectangle{Left: start, Right: end, Bottom: -0.5, Top: float64(rows) - 0.5})
	return p
}

// Trajectory draws a path in a plane, with its start, its end and its direction.
func Trajectory(xLabel, yLabel string, x, y []float64) *Panel {
	p := NewPanel(xLabel, yLabel)
	style := Stroke(0)
	p.include(x, y)
	if len(x) == 0 {
		return p
	}
	const tangle = 60 // panel widths; a longer path shows more in a fine line
	travelled, last := p.distances(x, y), len(x)-1
	if travelled[last] > tangle {
		style.Width = lineWidth / 3
	}
	p.Line("", x, y, style)
	for _, fraction := range []float64{0.15, 0.45, 0.75} {
		if i, _ := slices.BinarySearch(travelled, fraction*min(travelled[last], 4)); i > 0 {
			p.arrow((x[i]+x[i-1])/2, (y[i]+y[i-1])/2, x[i]-x[i-1], y[i]-y[i-1], 4, style.Color)
		}
	}
	p.Points("start", x[:1], y[:1], Ring(black))
	p.Points("end", x[last:], y[last:], Dot(Colour(1)))
	return p
}

// distances returns how far along the path each point lies, in widths of the panel.
func (p *Panel) distances(x, y []float64) []float64 {
	left, right, bottom, top := p.DataRange()
	along := make([]float64, len(x))
	for i := 1; i < len(x); i++ {
		along[i] = along[i-1]
		if step := math.Hypot((x[i]-x[i-1])/(right-left), (y[i]-y[i-1])/(top-bottom)); finite.Is(step) {
			along[i] += step
		}
	}
	return along
}

// A train is a named set of events: the i-th happened at time times[i], and is drawn in row rows[i].
type train struct {
	name        string
	times, rows []float64
}

func drawTick(c draw.Canvas, at vg.Point, reach vg.Length, ink color.Color) {
	c.StrokeLine2(draw.LineStyle{Color: ink, Width: 2 * pixel}, at.X, at.Y-reach, at.X, at.Y+reach)
}

// drawTrain paints the ticks into one image, whose cost and size do not grow with their number.
func drawTrain(c draw.Canvas, place placer, train train, rows int, ink color.RGBA) {
	width, height := int(c.Size().X/pixel), int(c.Size().Y/pixel)
	reach := min(max(int(0.4*float64(height)/float64(max(rows, 1))), 1), 40)
	inked := make([]bool, width*height)
	for i, t := range train.times {
		at, ok := place(t, train.rows[i])
		if !ok || !c.Contains(at) {
			continue
		}
		x, y := int((at.X-c.Min.X)/pixel), int((at.Y-c.Min.Y)/pixel)
		for row := max(y-reach, 0); row < min(y+reach, height); row++ {
			inked[row*width+max(x-1, 0)], inked[row*width+min(x, width-1)] = true, true
		}
	}
	drawCells(c, c.Rectangle, height, width, func(row, column int) color.RGBA {
		if inked[row*width+column] {
			return ink
		}
		return color.RGBA{}
	})
}

// Firings keeps the events of one run for their raster, in bounded memory.
type Firings struct {
	system *model.System
	trains []train
	rows   int // the size of the largest condition
	count  int
	latest map[[2]int]float64 // by event and row of pixels, once there are many
}

// NewFirings returns an empty record of a system's events.
func NewFirings(system *model.System) *Firings {
	f := &Firings{system: system, latest: map[[2]int]float64{}}
	for _, event := range system.Events {
		f.trains, f.rows = append(f.trains, train{name: event.Name}), max(f.rows, event.When.Shape.Size())
	}
	return f
}

// Add records an event. Past a large number, it drops those that would fall on a pixel already drawn.
func (f *Firings) Add(e ode.Event) {
	const many, across, down = 100_000, 1200, 600
	if f.count++; f.count > many {
		line := [2]int{e.Index, e.Element * down / f.rows}
		if last, ok := f.latest[line]; ok && e.T-last < (f.system.End-f.system.Start)/across {
			return
		}
		f.latest[line] = e.T
	}
	row := e.Element
	if f.rows == 1 {
		row = e.Index
	}
	train := &f.trains[e.Index]
	train.times, train.rows = append(train.times, e.T), append(train.rows, float64(row))
}

// Raster draws the events up to a time: a row for each element of a population, or else for each kind of event.
func (f *Firings) Raster(title string, end float64) *Figure {
	p, rows := NewPanel("t", "element"), f.rows
	if rows <= 1 {
		p.Y.Label, rows = "", len(f.trains)
	}
	p.X.Min, p.X.Max = f.system.Start, end
	p.Y.Min, p.Y.Max, p.Y.Whole = -0.5, float64(rows)-0.5, true
	for i, train := range f.trains {
		if f.rows > 1 {
			p.addKey(train.name, func(c *draw.Canvas) { drawTick(*c, c.Center(), keyHeight/3, Colour(i)) })
		} else {
			p.Y.Names = append(p.Y.Names, train.name)
		}
		p.Add(layerFunc(func(c draw.Canvas, place placer) { drawTrain(c, place, train, rows, Colour(i)) }))
	}
	return New(title, p)
}
