package figure

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"

	"github.com/dynsim/dynsim/models/art"
)

// Search draws one presentation of an ART network: F1, F2, the mismatch, the resets and the resonance.
func Search(title string, s *art.Search) *Figure {
	rows := len(s.T)
	for rows > 2 && s.Resonance[rows-2] > 0.995 { // nothing more is to be seen
		rows--
	}
	end := s.T[rows-1]
	signal := func(name string, values []float64) Series { return Series{name, s.T[:rows], values[:rows]} }
	layer := func(activity [][]float64) mat.Matrix {
		return mat.NewDense(rows, len(activity[0]), slices.Concat(activity[:rows]...)).T()
	}
	f1 := HeatMap("x", layer(s.F1), 0, end)
	f1.Y.Label = "F1 unit"
	f2 := HeatMap("y", layer(s.F2), 0, end)
	f2.Y.Label = "F2 node"
	var when, which []float64
	for node := range s.Latched[0] {
		if i := slices.IndexFunc(s.Latched, func(z []float64) bool { return z[node] > 0.5 }); i >= 0 {
			when, which = append(when, s.T[i]), append(which, float64(node))
		}
	}
	if len(when) > 0 {
		f2.Points("reset", when, which, Ring(Colour(1)))
	}
	match := TimeSeries("match", signal("|x| / |I|", s.Match), signal("vigilance", s.Vigilance))
	signals := TimeSeries("activity", signal("mismatch M", s.Mismatch), signal("reset r", s.Reset), signal("resonance q", s.Resonance))
	f1.X.Label, f2.X.Label, match.X.Label, signals.X.Label = "", "", "", "t since the pattern came on"
	f := New(fmt.Sprintf("%s: the search for %s (resets: %d, category: %d)", title, s.Name, s.Resets, s.Category), f1, f2, match, signals)
	f.Height = 7.5 * vg.Inch
	return f
}

// Templates draws the first few dozen templates of an ART network as pictures, or all of them
// as the rows of one if its patterns are no pictures. Complement coding puts the half for
// absent features under the half for present ones.
func Templates(title string, r *art.Result) *Figure {
	const most = 32
	templates := r.Templates[:r.Committed]
	inputs := len(templates[0])
	if _, features := r.Features.Dims(); r.Width == features || r.Coding == art.Thermometer {
		p := HeatMap("weight", mat.NewDense(len(templates), inputs, slices.Concat(templates...)), -0.5, float64(inputs)-0.5)
		p.X.Label, p.X.Whole, p.Y.Label = "input", true, "category"
		return New(title+": templates", p)
	}
	images := make([]Image, min(len(templates), most))
	for j := range images {
		images[j] = Image{fmt.Sprint(j), mat.NewDense(inputs/r.Width, r.Width, templates[j])}
		if r.Map {
			images[j].Title += fmt.Sprintf(" (label %s)", r.Table.ClassName(r.NodeLabels[j]))
		}
	}
	title += ": templates"
	if len(templates) > most {
		title += fmt.Sprintf(" (the first %d of %d)", most, len(templates))
	}
	return Images(title, 0, images...)
}

// Boxes draws complement-coded patterns of two features, and the box that each category's
// template spans. Colours stand for categories, or in ARTMAP for labels.
func Boxes(title string, r *art.Result) *Figure {
	raw := func(feature int, u float64) float64 {
		if r.Range == nil {
			return u
		}
		return r.Range.At(0, feature) + u*(r.Range.At(1, feature)-r.Range.At(0, feature))
	}
	p := NewPanel("feature 0", "feature 1")
	p.Aspect = 1
	labels := slices.Compact(slices.Sorted(slices.Values(r.NodeLabels)))
	style := func(category int) (string, color.RGBA) {
		switch {
		case category < 0:
			return "no category", Grey
		case !r.Map:
			return "", Colour(category)
		case len(labels) > 7: // the colours repeat, so a legend would mislead
			return "", Colour(slices.Index(labels, r.NodeLabels[category]))
		}
		return "label " + r.Table.ClassName(r.NodeLabels[category]), Colour(slices.Index(labels, r.NodeLabels[category]))
	}
	// Show the last epoch, or with none the test patterns, thinned to what the eye can tell apart.
	const most = 5000
	first, last := max(len(r.Training())-r.Patterns, 0), len(r.Training())
	if last == 0 {
		last = len(r.Responses)
	}
	xs, ys := make([][]float64, r.Committed+1), make([][]float64, r.Committed+1)
	for k := first; k < last; k += 1 + (last-first-1)/most {
		i, u := r.Responses[k].Category+1, r.Features.RawRowView(r.Row(k))
		xs[i], ys[i] = append(xs[i], raw(0, u[0])), append(ys[i], raw(1, u[1]))
	}
	for i := range xs {
		if label, ink := style(i - 1); len(xs[i]) > 0 {
			dot := Dot(ink)
			dot.Radius = min(dot.Radius, vg.Points(max(0.7, 30/math.Sqrt(float64(last-first)))))
			p.Points(label, xs[i], ys[i], dot)
		}
	}
	for j, t := range r.Templates[:r.Committed] {
		left, right, bottom, top := raw(0, t[0]), raw(0, 1-t[2]), raw(1, t[1]), raw(1, 1-t[3])
		line := Stroke(0)
		_, line.Color = style(j)
		line.Width /= 2
		p.Line("", []float64{left, right, right, left, left}, []float64{bottom, bottom, top, top, bottom}, line)
		if r.Committed <= 10 {
			p.Text(left, top, fmt.Sprint(j))
		}
	}
	return New(title+": category boxes", p)
}
