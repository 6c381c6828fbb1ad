package figure

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/dynsim/dynsim/phase"
)

// Bifurcations draws one element of a diagram's states, with the given name, against the parameter: the equilibria,
// the least and greatest values on the cycles, and the labelled bifurcations. What is stable is solid, and the rest is
// dashed. A branch with copies is drawn for them all, or for the two outermost if they are many.
func Bifurcations(d *phase.Diagram, element int, name string) *Panel {
	p := NewPanel(d.Parameter, name)
	p.X.Min, p.X.Max = d.From, d.To
	cycles, equilibria := map[bool][]phase.Line{}, map[bool][]phase.Line{}
	for _, b := range d.Cycles {
		cycles[b.Stable] = append(cycles[b.Stable], smoothed(course(b.Values, b.Min, element)), smoothed(course(b.Values, b.Max, element)))
	}
	for _, b := range d.Branches {
		equilibria[b.Stable] = append(equilibria[b.Stable], copies(d, b, element)...)
	}
	p.byStability("equilibria", equilibria, draw.LineStyle{Color: black, Width: 2})
	p.byStability("cycles", cycles, draw.LineStyle{Color: Colour(0), Width: 2})
	var marks []mark
	for _, point := range d.Points {
		height := point.State[element]
		if point.Copies > 1 {
			height = slices.Max(d.Images(element, point.State))
		}
		marks = append(marks, markOf(point, height))
	}
	for _, point := range d.CyclePoints {
		marks = append(marks, mark{point.Type, point.Type.Name(), false, phase.Line{{point.Value, point.Max[element]}, {point.Value, point.Min[element]}}})
	}
	p.labelled(marks, true)
	if len(d.Branches)+len(d.Cycles) == 0 {
		p.Title, p.Y.Min, p.Y.Max = "no equilibrium or cycle in the region", 0, 1
	}
	return p
}

// BifurcationDiagram returns a page with [Bifurcations] and, if there are cycles, their [Frequencies] below.
func BifurcationDiagram(title string, d *phase.Diagram, element int, name string) *Figure {
	if len(d.Cycles) == 0 {
		return New(title, Bifurcations(d, element, name))
	}
	f := New(title, Bifurcations(d, element, name), Frequencies(d))
	f.Height = slideHeight * 4 / 3
	return f
}

// Frequencies draws the frequency of a diagram's cycles against the parameter. For a neuron and its input, that is the f-I curve.
func Frequencies(d *phase.Diagram) *Panel {
	p := NewPanel(d.Parameter, "frequency")
	p.X.Min, p.X.Max = d.From, d.To
	p.Y.data.add(0, 0)
	var marks []mark
	for _, point := range d.Points {
		isEnd := func(b phase.CycleBranch) bool { return slices.Contains(b.Values, point.Value) }
		if point.Type == phase.Hopf && slices.ContainsFunc(d.Cycles, isEnd) {
			marks = append(marks, markOf(point, point.Omega/(2*math.Pi)))
		}
	}
	endless := map[float64][2]float64{} // the end that a family nears, by the period of its last cycle
	for _, point := range d.CyclePoints {
		at := [2]float64{point.Value, 1 / point.Period}
		if point.Type == phase.Homoclinic || point.Type == phase.SNIC {
			at[1] = 0
			endless[point.Period] = at
		}
		marks = append(marks, mark{point.Type, point.Type.Name(), false, phase.Line{at}})
	}
	lines := map[bool][]phase.Line{}
	for _, b := range d.Cycles {
		var line phase.Line
		for i, period := range b.Periods {
			at, ends := endless[period]
			if !ends {
				at = [2]float64{b.Values[i], 1 / period}
			}
			line = append(line, at)
		}
		lines[b.Stable] = append(lines[b.Stable], smoothed(line))
	}
	p.byStability("cycles", lines, draw.LineStyle{Color: Colour(0), Width: 2})
	p.labelled(marks, false)
	return p
}

func course(values []float64, states [][]float64, element int) (line phase.Line) {
	for i, value := range values {
		line = append(line, [2]float64{value, states[i][element]})
	}
	return line
}

// smoothed fills in a line whose points are far apart, by monotone cubics (Fritsch and Butland), which never overshoot.
func smoothed(line phase.Line) phase.Line {
	const pieces = 6
	across, up := coordinates(line)
	width, height := slices.Max(across)-slices.Min(across), slices.Max(up)-slices.Min(up)
	lengths, xs, ys := []float64{0}, []float64{line[0][0]}, []float64{line[0][1]}
	for i, at := range line[1:] {
		length := lengths[len(lengths)-1] + math.Hypot((at[0]-line[i][0])/width, (at[1]-line[i][1])/height)
		if length > lengths[len(lengths)-1] {
			lengths, xs, ys = append(lengths, length), append(xs, at[0]), append(ys, at[1])
		}
	}
	var x, y interp.FritschButland
	if len(lengths) < 3 || x.Fit(lengths, xs) != nil || y.Fit(lengths, ys) != nil {
		return line
	}
	smooth := phase.Line{line[0]}
	for i := 1; i < len(lengths); i++ {
		for _, s := range floats.Span(make([]float64, pieces+1), lengths[i-1], lengths[i])[1:] {
			smooth = append(smooth, [2]float64{x.Predict(s), y.Predict(s)})
		}
	}
	return smooth
}

// copies returns the courses of an element along a branch and its images.
func copies(d *phase.Diagram, b phase.Branch, element int) []phase.Line {
	const many = 8
	if b.Copies <= 1 {
		return []phase.Line{course(b.Values, b.States, element)}
	}
	var rows [][]float64
	for _, x := range b.States {
		values := d.Images(element, x)
		if len(values) > many {
			values = []float64{slices.Min(values), slices.Max(values)}
		}
		rows = append(rows, values)
	}
	lines := make([]phase.Line, len(rows[0]))
	for k := range lines {
		lines[k] = course(b.Values, rows, k)
	}
	return lines
}

// byStability draws the stable lines solid, over the others dashed.
func (p *Panel) byStability(what string, lines map[bool][]phase.Line, solid draw.LineStyle) {
	const thicket = 60 // so many lines show more if they are fine
	distinct := uncovered(lines[false])
	dashed := draw.LineStyle{Color: solid.Color, Width: 0.6 * solid.Width, Dashes: Dashed}
	p.lines("stable "+what, []phase.Line{nil}[:min(len(lines[true]), 1)], solid)
	if len(distinct)+len(lines[true]) > thicket {
		solid.Width, dashed.Width, dashed.Color = 0.4*solid.Width, 0.4*dashed.Width, blend(grey, white, 0.3)
	}
	p.lines("unstable "+what, distinct, dashed)
	p.lines("", lines[true], solid)
}

// uncovered returns the lines that do not lie along a wider one, as mirror images may. Drawn twice, their dashes could
// make a solid line.
func uncovered(lines []phase.Line) (kept []phase.Line) {
	const fine = 2e-3 // of the height of them all
	low, high := math.Inf(1), math.Inf(-1)
	for _, at := range slices.Concat(lines...) {
		low, high = min(low, at[1]), max(high, at[1])
	}
	reach := fine*(high-low) + 1e-9*max(high, -low, 1)
	passes := func(line phase.Line, at [2]float64) bool {
		for i, b := range line[1:] {
			if share := (at[0] - line[i][0]) / (b[0] - line[i][0]); share >= -fine && share <= 1+fine && math.Abs(line[i][1]+share*(b[1]-line[i][1])-at[1]) <= reach {
				return true
			}
		}
		return false
	}
	width := func(line phase.Line) float64 { return math.Abs(line[0][0] - line[len(line)-1][0]) }
	slices.SortStableFunc(lines, func(a, b phase.Line) int { return cmp.Compare(width(b), width(a)) })
	for _, line := range lines {
		covers := func(other phase.Line) bool {
			return !slices.ContainsFunc(line, func(at [2]float64) bool { return !passes(other, at) })
		}
		if !slices.ContainsFunc(kept, covers) {
			kept = append(kept, line)
		}
	}
	return kept
}

// BifurcationCurves draws the curves and points of a plane of two parameters, over regions that are shaded and labelled
// by what attracts there. Subcritical Hopf curves are dashed.
func BifurcationCurves(plane *phase.ParameterPlane) *Panel {
	x, y := plane.Parameters[0], plane.Parameters[1]
	p := NewPanel(x.Name, y.Name)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max, p.NoGrid = x.From, x.To, y.From, y.To, true
	p.shadeRegimes(plane)
	for _, curve := range plane.Curves {
		style := draw.LineStyle{Color: bifurcationMarks[curve.Type].Color, Width: 1.8}
		if curve.Criticality == phase.Subcritical {
			style.Dashes = Dashed
		}
		p.lines(strings.TrimSpace(string(curve.Criticality)+" "+curve.Type.Name()), []phase.Line{curve.Points}, style)
	}
	var marks []mark
	for _, point := range plane.Points {
		marks = append(marks, mark{point.Type, point.Type.Name(), false, phase.Line{point.Value}})
	}
	p.labelled(marks, true)
	return p
}

// regimeColour is warmer for more cycles and cooler for more rests, so that a regime looks the same in every picture.
func regimeColour(r phase.Regime) color.RGBA {
	const tint, most = 0.17, 4
	if r.Equilibria+r.Cycles == 0 {
		return blend(white, grey, tint)
	} else if r.Cycles == 0 {
		return blend(white, Colour(0), tint*(min(r.Equilibria, most)-0.75))
	}
	return blend(white, Colour([]int{4, 3, 2}[int(min(r.Equilibria, 2))]), tint*(min(r.Cycles, most)+0.5))
}

func (p *Panel) shadeRegimes(plane *phase.ParameterPlane) {
	const cells, roomForText = 300, 0.05
	x, y := plane.Parameters[0], plane.Parameters[1]
	p.cells(rectangle{x.From, x.To, y.From, y.To}, cells, cells, func(row, column int) color.RGBA {
		k := plane.RegimeAt(x.From+(x.To-x.From)*(float64(column)+0.5)/cells, y.From+(y.To-y.From)*(float64(row)+0.5)/cells)
		if k < 0 {
			return white
		}
		return regimeColour(plane.Regimes[k])
	})
	for _, regime := range plane.Regimes {
		p.swatch(regime.String(), regimeColour(regime))
		if regime.Room >= roomForText {
			p.note(regime.At, vg.Point{}, regime.String(), tickSize, 0)
		}
	}
}
