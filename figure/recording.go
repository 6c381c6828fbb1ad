package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

const (
	mostPanels = 6
	mostLines  = 10   // more elements make a heat map
	mostRows   = 1000 // of a heat map, which shows an even sample of a larger array
)

// A Recording keeps what the pictures of one run need, in bounded memory. It serves one goroutine,
// but once the run has ended several may draw it.
type Recording struct {
	system     *model.System
	quantities []model.Quantity
	groups     []*group
	omitted    int      // groups that get no panel
	labels     []string // of the first two elements
	size       int
	plane      path
	periods    []float64 // of each element
	begun      bool
	closes     float64 // when the first of the open spans does
}

// A group is the elements that share a panel: as lines if they are few, and otherwise as a heat map.
type group struct {
	name     string
	size     int
	elements []int // the recorded ones, by position in a flat row
	labels   []string
	traces   []Trace
	history  history
}

// NewRecording returns a recording of some quantities of a system, or with none of its states.
func NewRecording(system *model.System, quantities ...model.Quantity) *Recording {
	if len(quantities) == 0 {
		quantities = system.StateQuantities()
	}
	r := &Recording{system: system, quantities: quantities}
	r.periods = periodsOf(system, quantities)
	var scalars *group // all in one panel, when there are too many for one each
	for _, q := range quantities {
		size := q.Node.Shape.Size()
		g := scalars
		if g == nil || size > 1 {
			g = &group{name: q.Name}
			r.groups = append(r.groups, g)
		}
		if size == 1 && len(quantities) > mostPanels {
			scalars, g.name = g, "value"
		}
		for i, count := 0, min(size, mostRows); i < count; i++ {
			g.elements = append(g.elements, r.size+i*size/count)
			if len(g.labels) < mostLines {
				g.labels = append(g.labels, model.Label(q.Name, q.Node.Shape, i))
			}
			if len(r.labels) < 2 {
				r.labels = append(r.labels, model.Label(q.Name, q.Node.Shape, i))
			}
		}
		g.size, r.size = g.size+size, r.size+size
	}
	r.groups, r.omitted = r.groups[:min(len(r.groups), mostPanels)], max(len(r.groups)-mostPanels, 0)
	for _, g := range r.groups {
		if g.size <= mostLines {
			g.traces = make([]Trace, g.size)
		}
	}
	return r
}

// periodsOf returns the period of each element of some quantities, which is 0 but for states that are angles.
func periodsOf(system *model.System, quantities []model.Quantity) (periods []float64) {
	ofState := map[*expr.Node][]float64{}
	if angles := system.Angles(); angles != nil {
		for i, part := range system.Split(angles) {
			ofState[system.States[i].Var] = part.Data
		}
	}
	for _, q := range quantities {
		own := make([]float64, q.Node.Shape.Size())
		copy(own, ofState[q.Node])
		periods = append(periods, own...)
	}
	return periods
}

// Add records the quantities, flat and in order, at a time that is not before the last.
func (r *Recording) Add(t float64, values []float64) {
	if !r.begun || t >= r.closes {
		r.beginSpans(t, values)
	}
	for _, g := range r.groups {
		if g.traces == nil {
			g.history.add(t, values, g.elements)
		}
		traces := g.traces
		for i, element := range g.elements[:len(traces)] {
			traces[i].extend(reading{t, values[element]})
		}
	}
	if len(values) > 1 && r.groups[0].traces != nil {
		r.plane.add(values[0], values[1])
	}
}

// beginSpans opens a span in each trace whose own has closed, which leaves the loop of Add without a call.
func (r *Recording) beginSpans(t float64, values []float64) {
	r.begun, r.closes = true, math.Inf(1)
	for _, g := range r.groups {
		for i := range g.traces {
			g.traces[i].Add(t, values[g.elements[i]])
			r.closes = min(r.closes, g.traces[i].closes)
		}
	}
}

// Empty reports whether nothing was recorded. An empty recording cannot be drawn.
func (r *Recording) Empty() bool { return !r.begun }

// TimeSeries draws each quantity against time, a large one as a heat map.
func (r *Recording) TimeSeries(title string) *Figure {
	var panels []*Panel
	for _, g := range r.groups {
		panels = append(panels, r.panel(g))
	}
	if r.omitted > 0 {
		title = fmt.Sprintf("%s (%d more not shown)", title, r.omitted)
	}
	return New(title, panels...)
}

func (r *Recording) panel(g *group) *Panel {
	if g.traces == nil {
		values, start, end := g.history.even()
		values.Apply(func(_, j int, x float64) float64 { return vector.Metric{Period: r.periods}.Gap(g.elements[j], x, 0) }, values)
		p := NewPanel("t", "element")
		p.Y.Whole = true
		p.heat(g.name, values.T(), rectangle{Left: start, Right: end, Bottom: -0.5, Top: float64(g.size) - 0.5})
		return p
	}
	series := make([]Series, len(g.traces))
	for i := range series {
		s := g.traces[i].Series(g.labels[i])
		s.T, s.Values = wrapCurve(s.T, s.Values, r.periods[g.elements[i]])
		series[i] = s
	}
	return TimeSeries(g.name, series...)
}

// Phase draws the run in a plane: that of its first two elements, or of the
// principal components if the first quantity is large. A lone element is drawn against its rate.
func (r *Recording) Phase(title string) *Figure {
	var p *Panel
	switch first := r.groups[0]; {
	case first.traces == nil:
		p = first.projection()
	case r.size == 1:
		p = r.againstRate(first.traces[0].Series(r.labels[0]))
	default:
		x, y := coordinates(r.plane.points())
		x, y = wrapCurve(x, y, r.periods[1])
		y, x = wrapCurve(y, x, r.periods[0])
		p = Trajectory(r.labels[0], r.labels[1], x, y)
		if r.size > 2 {
			p.Title = fmt.Sprintf("projection on 2 of %d dimensions", r.size)
		}
		if r.plane.cut {
			p.Title = cmp.Or(p.Title, "trajectory") + ", its start and end only"
		}
	}
	return New(title, p)
}

func (g *group) projection() *Panel {
	_, states := g.history.frames()
	pca, err := phase.PrincipalComponents(states, 2)
	if err != nil {
		return &Panel{Title: err.Error()}
	}
	label := func(i int) string {
		return fmt.Sprintf("component %d (%.3g%% of the variance)", i+1, 100*pca.Explained[i])
	}
	p := Trajectory(label(0), label(1), pca.Along(0, states), pca.Along(1, states))
	p.Title = fmt.Sprintf("projection of %s on its principal components", g.name)
	if len(g.elements) < g.size {
		p.Title += fmt.Sprintf(", from %d of its %d elements", len(g.elements), g.size)
	}
	return p
}

// againstRate draws a system of one element on its phase line, and any other lone quantity against time.
func (r *Recording) againstRate(s Series) *Panel {
	state := r.system.States[0]
	if r.system.Size() > 1 || r.quantities[0].Node != state.Var || len(r.system.Inputs)+len(r.system.Delays) > 0 {
		return TimeSeries("", s)
	}
	rates := expr.Batch(len(s.T), map[*expr.Node]*expr.Node{
		r.system.Time: expr.Const(expr.Array{Shape: expr.Shape{len(s.T)}, Data: s.T}),
		state.Var:     expr.Const(expr.Array{Shape: slices.Concat(state.Var.Shape, expr.Shape{len(s.T)}), Data: s.Values}),
	}, state.Rate)
	rate, x := wrapCurve(r.system.Eval(0, s.Values[:1], rates...)[0].Data, s.Values, r.periods[0])
	return Trajectory(s.Name, "d"+s.Name+"/dt", x, rate)
}

// A history keeps frames of many elements, which it thins evenly in time as a run grows.
type history struct {
	times, values []float64
	latest        []float64 // the frame at end, if it is not among the others
	spacing, end  float64
}

const mostFrames = 1200

func (h *history) add(t float64, row []float64, elements []int) {
	h.end, h.latest = t, h.latest[:0]
	for _, i := range elements {
		h.latest = append(h.latest, row[i])
	}
	if len(h.times) == mostFrames {
		h.spacing = (t - h.times[0]) / (mostFrames / 2)
		times, values := h.times, h.values
		h.times, h.values = times[:0], values[:0]
		for i, earlier := range times {
			h.keep(earlier, values[i*len(elements):][:len(elements)])
		}
	}
	h.keep(t, h.latest)
}

func (h *history) keep(t float64, frame []float64) {
	if n := len(h.times); n == 0 || t > h.times[n-1]+h.spacing {
		h.times, h.values = append(h.times, t), append(h.values, frame...)
	}
}

// frames returns the times and a row for each, the latest included.
func (h *history) frames() ([]float64, *mat.Dense) {
	return append(slices.Clip(h.times), h.end), mat.NewDense(len(h.times)+1, len(h.latest), slices.Concat(h.values, h.latest))
}

// even returns frames at evenly spaced times, interpolated between those kept.
func (h *history) even() (values *mat.Dense, start, end float64) {
	const count = mostFrames / 2
	times, frames := h.frames()
	values = mat.NewDense(count, len(h.latest), nil)
	for i := range count {
		t := times[0] + (float64(i)+0.5)/count*(h.end-times[0])
		next, _ := slices.BinarySearch(times, t)
		next = min(max(next, 1), len(times)-1)
		share := 0.0
		if gap := times[next] - times[next-1]; gap > 0 {
			share = (t - times[next-1]) / gap
		}
		values.SetRow(i, vector.Between(frames.RawRowView(next-1), frames.RawRowView(next), share))
	}
	return values, times[0], h.end
}
