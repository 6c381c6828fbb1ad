package figure

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/data"
)

// Boxes draws the first two features of some clusters, with their boxes. Colours stand for classes, or else for clusters.
func Boxes(title string, clusters []data.Cluster) *Figure {
	const mostPoints, mostNumbered = 5000, 10 // that the eye can tell apart
	p := NewPanel("feature 0", "feature 1")
	p.Aspect = 1
	var classes []string
	points, boxes := 0, 0
	for _, c := range clusters {
		points += len(c.Points)
		if c.Low != nil {
			classes, boxes = append(classes, c.Class), boxes+1
		}
	}
	classes = slices.Compact(slices.Sorted(slices.Values(classes)))
	style := func(j int) (label string, ink color.RGBA) {
		switch c := clusters[j]; {
		case c.Low == nil:
			return "no category", grey
		case c.Class == "":
			return "", Colour(j)
		case len(classes) <= len(palette): // otherwise the colours repeat, so a legend would mislead
			label = "label " + c.Class
		}
		return label, Colour(slices.Index(classes, clusters[j].Class))
	}
	for j, c := range clusters {
		var x, y []float64
		for k := 0; k < len(c.Points); k += 1 + (points-1)/mostPoints {
			x, y = append(x, c.Points[k][0]), append(y, c.Points[k][1])
		}
		if label, ink := style(j); x != nil {
			p.Points(label, x, y, dotFor(points, ink))
		}
	}
	for j, c := range clusters {
		if c.Low == nil {
			continue
		}
		left, right, bottom, top := c.Low[0], c.High[0], c.Low[1], c.High[1]
		_, ink := style(j)
		p.Line("", []float64{left, right, right, left, left}, []float64{bottom, bottom, top, top, bottom}, draw.LineStyle{Color: ink, Width: lineWidth / 2})
		if boxes <= mostNumbered {
			p.Text(left, top, fmt.Sprint(j))
		}
	}
	return New(title+": category boxes", p)
}
