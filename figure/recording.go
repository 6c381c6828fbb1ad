package figure

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

const (
	mostPanels = 6
	mostLines  = 10   // more elements make a heat map
	mostRows   = 1000 // of a heat map, which shows an even sample of a larger array
)

// A Recording keeps what the pictures of one run need, in bounded memory.
type Recording struct {
	system     *model.System
	quantities []model.Quantity
	groups     []*group
	omitted    int      // groups that get no panel
	labels     []string // of the first two elements
	size       int
	plane      path
	begun      bool
}

// A group is the elements that share a panel: as lines if they are few, and otherwise as a heat map.
type group struct {
	name     string
	size     int
	elements []int // the recorded ones, by position in a flat row
	labels   []string
	traces   []Trace
	film     film
}

// NewRecording returns a recording of some quantities of a system, or with none of its states.
func NewRecording(system *model.System, quantities ...model.Quantity) *Recording {
	if len(quantities) == 0 {
		quantities = system.StateQuantities()
	}
	r := &Recording{system: system, quantities: quantities}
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

// Add records the quantities, flat and in order, at a time that is not before the last.
func (r *Recording) Add(t float64, values []float64) {
	r.begun = true
	for _, g := range r.groups {
		if g.traces == nil {
			g.film.add(t, values, g.elements)
		}
		for i := range g.traces {
			g.traces[i].Add(t, values[g.elements[i]])
		}
	}
	if len(values) > 1 && r.groups[0].traces != nil {
		r.plane.add(values[0], values[1])
	}
}

// Empty reports whether nothing was recorded. An empty recording cannot be drawn.
func (r *Recording) Empty() bool { return !r.begun }

// TimeSeries draws each quantity against time, a large one as a heat map.
func (r *Recording) TimeSeries(title string) *Figure {
	var panels []*Panel
	for _, g := range r.groups {
		panels = append(panels, g.panel())
	}
	if r.omitted > 0 {
		title = fmt.Sprintf("%s (%d more not shown)", title, r.omitted)
	}
	return New(title, panels...)
}

func (g *group) panel() *Panel {
	if g.traces == nil {
		values, start, end := g.film.even()
		p := NewPanel("t", "element")
		p.Y.Whole = true
		p.Heat(g.name, values.T(), Box{Left: start, Right: end, Bottom: -0.5, Top: float64(g.size) - 0.5})
		return p
	}
	series := make([]Series, len(g.traces))
	for i := range series {
		series[i] = g.traces[i].Series(g.labels[i])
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
		x, y := r.plane.points()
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
	_, states := g.film.frames()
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
	if r.system.Size() > 1 || r.quantities[0].Node != state.Var || len(r.system.Inputs) > 0 {
		return TimeSeries("", s)
	}
	rates := expr.Batch(len(s.T), map[*expr.Node]*expr.Node{
		r.system.Time: expr.Const(expr.Array{Shape: expr.Shape{len(s.T)}, Data: s.T}),
		state.Var:     expr.Const(expr.Array{Shape: slices.Concat(state.Var.Shape, expr.Shape{len(s.T)}), Data: s.Values}),
	}, state.Rate)
	return Trajectory(s.Name, "d"+s.Name+"/dt", s.Values, r.system.Eval(0, s.Values[:1], rates...)[0].Data)
}

// A film keeps frames of many elements, which it thins evenly in time as a run grows.
type film struct {
	times, values []float64
	latest        []float64 // the frame at end, if it is not among the others
	spacing, end  float64
}

const mostFrames = 1200

func (f *film) add(t float64, row []float64, elements []int) {
	f.end, f.latest = t, f.latest[:0]
	for _, i := range elements {
		f.latest = append(f.latest, row[i])
	}
	if len(f.times) == mostFrames {
		f.spacing = (t - f.times[0]) / (mostFrames / 2)
		times, values := f.times, f.values
		f.times, f.values = times[:0], values[:0]
		for i, earlier := range times {
			f.keep(earlier, values[i*len(elements):][:len(elements)])
		}
	}
	f.keep(t, f.latest)
}

func (f *film) keep(t float64, frame []float64) {
	if n := len(f.times); n == 0 || t > f.times[n-1]+f.spacing {
		f.times, f.values = append(f.times, t), append(f.values, frame...)
	}
}

// frames returns the times and a row for each, the latest included.
func (f *film) frames() ([]float64, *mat.Dense) {
	return append(slices.Clip(f.times), f.end), mat.NewDense(len(f.times)+1, len(f.latest), slices.Concat(f.values, f.latest))
}

// even returns frames at evenly spaced times, interpolated between those kept.
func (f *film) even() (values *mat.Dense, start, end float64) {
	const count = mostFrames / 2
	times, frames := f.frames()
	values = mat.NewDense(count, len(f.latest), nil)
	for i := range count {
		t := times[0] + (float64(i)+0.5)/count*(f.end-times[0])
		next, _ := slices.BinarySearch(times, t)
		next = min(max(next, 1), len(times)-1)
		share := 0.0
		if gap := times[next] - times[next-1]; gap > 0 {
			share = (t - times[next-1]) / gap
		}
		for j, before := range frames.RawRowView(next - 1) {
			values.Set(i, j, before+share*(frames.At(next, j)-before))
		}
	}
	return values, times[0], f.end
}
