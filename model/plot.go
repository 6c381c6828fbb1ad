package model

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/dynsim/dynsim/expr"
)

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
		image := expr.Fold(b.anonymous(d.Name, d.Value, d.Pos))[0]
		if len(image.Shape) != 2 {
			failAt(d.Pos, "the image %.60q must be a matrix, but has shape %v; give it rows with reshape", d.Name, image.Shape)
		}
		p.Images = append(p.Images, Quantity{d.Name, image})
	}
	p.Spectra, p.Autocorrelations = b.signals(spec.Spectra), b.signals(spec.Autocorrelations)
	pairs, signals := len(p.Paths)+len(p.Lines)+len(p.Points), len(p.Spectra)+len(p.Autocorrelations)
	kinds := min(pairs, 1) + min(signals, 1) + min(len(p.Images), 1)
	if kinds != 1 || pairs == 0 && (p.Contours.Node != nil || p.Boundary.Node != nil) {
		failAt(spec.Pos, "the plot %s needs paths, lines or points, which set the range of its axes; or images alone; "+
			"or a spectrum and an autocorrelation alone", spec.Name)
	}
	if !spec.Transient.IsZero() {
		node := expr.Fold(b.anonymous("transient", spec.Transient, spec.Pos))[0]
		transient, known := node.Uniform() // or else it follows an input, as in a sweep, which draws no plots
		if signals == 0 || known && !(transient >= 0) || node.DependsOn(append(b.system.Vars(), b.system.Time)...) {
			failAt(spec.Pos, "the transient of the plot %s must be a time of 0 or more, beside a spectrum or an autocorrelation", spec.Name)
		}
		p.Transient = transient
	}
	return p
}

func (b *builder) signals(defs []Def) (signals []Quantity) {
	for _, d := range defs {
		signals = append(signals, Quantity{d.Name, expr.Fold(b.anonymous(d.Name, d.Value, d.Pos))[0]})
	}
	return signals
}

func (b *builder) pairs(defs []Def, most int) (pairs []Quantity) {
	for _, d := range defs {
		pair := expr.Fold(b.anonymous(d.Name, d.Value, d.Pos))[0]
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
