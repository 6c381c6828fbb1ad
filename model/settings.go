package model

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dynsim/dynsim/expr"
)

// resolveSettings builds all that is not an equation.
func (b *builder) resolveSettings() {
	s, spec := b.system, b.spec
	s.span = b.span()
	s.Start, s.End = s.span.Min, s.span.Max
	if !spec.Energy.IsZero() {
		if s.Energy = b.anonymous("energy", spec.Energy, spec.Energy.Pos); s.Energy.Shape.Size() != 1 {
			failAt(spec.Energy.Pos, "the energy must be one number, but has shape %v; take its sum(...)", s.Energy.Shape)
		}
		s.Energy = expr.Reshape(s.Energy, nil)
	}
	b.eachState(spec.Noise, "noise", func(i int, d Def) { s.States[i].Noise = b.forState(i, "noise", d) })
	b.eachState(spec.Region, "region", func(i int, d Def) {
		bounds := b.numbers("the region of "+d.Name, d.Value, d.Pos)
		if len(bounds) != 2 || bounds[0] >= bounds[1] {
			failAt(d.Pos, "the region of %s must be a lower and a higher bound, such as [-2, 2]", d.Name)
		}
		s.States[i].Region = &Range{bounds[0], bounds[1]}
	})
	b.eachState(spec.Angles, "angles", func(i int, d Def) {
		period := b.numbers("the period of "+d.Name, d.Value, d.Pos)
		if len(period) != 1 || period[0] <= 0 {
			failAt(d.Pos, "the period of %s must be one positive number, such as 2*pi", d.Name)
		}
		s.States[i].Period = period[0]
	})
	for i, event := range spec.Events {
		if event.Name == "" {
			event.Name = fmt.Sprintf("event%d", i+1)
		}
		s.Events = append(s.Events, b.event(event))
	}
	for _, plot := range spec.Plots {
		s.Plots = append(s.Plots, b.plot(plot))
	}
}

// resolveDelays comes last, when every formula that may hold a delay has been read.
func (b *builder) resolveDelays() {
	s := b.system
	b.eachState(b.spec.History, "history", func(i int, d Def) {
		s.States[i].History = b.atStart(b.forState(i, "history", d), false)
	})
	s.Delays = b.scope.Delays()
	for _, delay := range s.Delays {
		for _, state := range s.States {
			if state.Initial.DependsOn(delay.Var) || state.History != nil && state.History.DependsOn(delay.Var) {
				failAt(delay.Pos, "the start of %s cannot use a delay; write its past under history, as a formula in t", state.Name)
			}
		}
	}
}

func (b *builder) event(spec EventSpec) Event {
	event := Event{Name: spec.Name, When: b.anonymous("the condition of "+spec.Name, spec.When, spec.Pos), Stop: spec.Stop}
	if event.When.Is("eq") || event.When.Is("ne") || !isCondition(event.When) {
		failAt(spec.Pos, "the event %s needs a condition that a state or t can cross, such as v > 30", spec.Name)
	}
	b.eachState(spec.Set, "set", func(i int, d Def) {
		shape := b.system.States[i].Var.Shape
		if len(shape) > 0 && !fits(event.When.Shape, shape) {
			failAt(d.Pos, "the condition of %s has shape %v, which does not fit the shape %v of %s; amax(...) makes it one condition", spec.Name, event.When.Shape, shape, d.Name)
		}
		event.Set = append(event.Set, Reset{i, b.forState(i, "new value", d)})
	})
	return event
}

// isCondition reports whether a node can rest at 0 and then jump.
func isCondition(when *expr.Node) bool {
	return slices.ContainsFunc(expr.Order(when), func(n *expr.Node) bool { return n.Op == expr.OpApply && n.Func.Jump })
}

// maxPaths limits the paths under one label of a plot.
const maxPaths = 200

func (b *builder) plot(spec PlotSpec) Plot {
	unfit := func(r rune) bool { return r != '_' && r != '-' && !unicode.In(r, unicode.L, unicode.N) }
	if spec.Name == "" || len(spec.Name) > 60 || strings.ContainsFunc(spec.Name, unfit) {
		failAt(spec.Pos, "the plot %.60q names a file, so use up to 60 letters, digits, _ and -", spec.Name)
	}
	p := Plot{
		Name: spec.Name, Axes: spec.Axes, Point: expr.Var("point", expr.Shape{2}),
		Paths: b.pairs(spec.Paths, maxPaths), Lines: b.pairs(spec.Lines, expr.MaxSize), Points: b.pairs(spec.Points, expr.MaxSize),
	}
	point := fmt.Sprint("point_of_plot_", len(b.system.Plots))
	check(b.scope.Define(expr.Definition{Name: point, Pos: spec.Pos, Body: expr.Literal(p.Point, spec.Pos)}))
	p.Contours, p.Boundary = b.ofPoint(spec.Contours, point), b.ofPoint(spec.Boundary, point)
	for _, d := range spec.Images {
		image := b.quantity(d).Node
		if len(image.Shape) != 2 {
			failAt(d.Pos, "the image %.60q must be a matrix, but has shape %v; give it rows with reshape", d.Name, image.Shape)
		}
		p.Images = append(p.Images, Quantity{d.Name, image})
	}
	for _, d := range spec.Spectra {
		p.Spectra = append(p.Spectra, b.quantity(d))
	}
	for _, d := range spec.Autocorrelations {
		p.Autocorrelations = append(p.Autocorrelations, b.quantity(d))
	}
	pairs, signals := len(p.Paths)+len(p.Lines)+len(p.Points), len(p.Spectra)+len(p.Autocorrelations)
	kinds := min(pairs, 1) + min(signals, 1) + min(len(p.Images), 1)
	if kinds != 1 || pairs == 0 && (p.Contours.Node != nil || p.Boundary.Node != nil) {
		failAt(spec.Pos, "the plot %s needs paths, lines or points, which set the range of its axes; or images alone; "+
			"or a spectrum and an autocorrelation alone", spec.Name)
	}
	if !spec.Transient.IsZero() {
		node := b.quantity(Def{"transient", spec.Pos, spec.Transient}).Node
		transient, known := node.Uniform() // or else it follows an input, as in a sweep, which draws no plots
		if signals == 0 || known && !(transient >= 0) || node.DependsOn(append(b.system.Vars(), b.system.Time)...) {
			failAt(spec.Pos, "the transient of the plot %s must be a time of 0 or more, beside a spectrum or an autocorrelation", spec.Name)
		}
		p.Transient = transient
	}
	return p
}

func (b *builder) quantity(d Def) Quantity {
	return Quantity{d.Name, expr.Fold(b.anonymous(d.Name, d.Value, d.Pos))[0]}
}

func (b *builder) pairs(defs []Def, most int) (pairs []Quantity) {
	for _, d := range defs {
		pair := b.quantity(d).Node
		if len(pair.Shape) == 0 || len(pair.Shape) > 2 || pair.Shape[0] != 2 {
			failAt(d.Pos, "%.60q must be a pair [x, y] of numbers or of lists, but has shape %v; for a table of two columns, write its transpose", d.Name, pair.Shape)
		}
		n := pair.Shape.Size() / 2
		if n > most {
			failAt(d.Pos, "%.60q has %d paths, past the limit of %d; take a slice", d.Name, n, most)
		}
		pairs = append(pairs, Quantity{d.Name, expr.Reshape(pair, expr.Shape{2, n})})
	}
	return pairs
}

// ofPoint calls the function that v names, if it is given.
func (b *builder) ofPoint(v Value, point string) Quantity {
	if v.IsZero() {
		return Quantity{}
	}
	for _, d := range b.spec.Equations {
		if h := parseHeading(d); h.name == v.Text && len(h.parameters) == 1 {
			if value := b.anonymous(v.Text, Value{Pos: v.Pos, Text: v.Text + "(" + point + ")"}, v.Pos); value.Shape.Size() == 1 {
				return Quantity{v.Text, expr.Fold(expr.Reshape(value, nil))[0]}
			}
		}
	}
	failAt(v.Pos, "name a function that gives one number for a point [x, y], such as J after the equation \"J(w): sum(w^2)\"")
	return Quantity{}
}
