// Package model turns the description of a dynamical system into graphs.
//
// A [Spec] is what a user writes, in a model file or in Go. [Spec.Build] checks
// it and gives a [System], which the solvers and analyses take. [FuncSpec]
// makes a System of a plain Go function.
//
// [Cached], [Find], [Defaults] and the methods of a System that return
// graphs are for those who write a family or an analysis.
package model

import (
	"errors"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
)

// Spec describes a system as a model file does. Definitions may come in any order.
type Spec struct {
	Name string
	// Pos is the place of the model as a whole, for errors that have no other.
	Pos        expr.Pos
	Parameters []Def
	// Equations are named "dv/dt" or "v'" for a state, "phi(u)" for a function,
	// and plainly for an output.
	Equations []Def
	// Initial gives each state its start and its shape; left out, it is the
	// scalar 0. A name of a state in it means that state's initial value.
	Initial []Def
	// Time is the end, or a list of the start and the end.
	Time   Value
	Solver Solver
	// MethodPos is where the solver's method is named, for errors.
	MethodPos expr.Pos
	// Energy is the candidate Lyapunov function.
	Energy Value
	// Region gives states a list of a lower and an upper bound.
	Region []Def
	// Angles gives states their period. It is needed only where the equations do not show it.
	Angles []Def
	// History gives states a formula in t for the time before the start, which delays read.
	History []Def
	Events  []EventSpec
	// Noise adds its value times dB to a state (Itô).
	Noise []Def
	Seed  uint64
	// Plots are pictures of a run, beyond those that every model gets.
	Plots []PlotSpec
	// Labels replaces names in the headings of tables and on the axes of pictures.
	Labels map[string]string
	// Table holds the examples that a learning family learns from, in place of parameters.
	Table *data.Examples
	// Family, if set, supplies equations and defaults.
	Family Family
	// Load reads the data file named in load("...").
	Load func(path string) (expr.Array, error)

	rate *goRate
}

// Solver holds the settings of a solver. Zero values leave the choice to dynsim.
type Solver struct {
	Method                string
	Dt, Rtol, Atol, MaxDt float64
}

// EventSpec describes an event, which fires when its condition turns true.
type EventSpec struct {
	Name string
	Pos  expr.Pos
	When Value
	// Set gives states new values, all computed from those before the event.
	Set  []Def
	Stop bool
}

// A Family is a built-in model: ordinary equations under a name. Other
// packages look for further methods on [System.Family].
type Family interface {
	// Expand checks the user's spec, and adds equations and defaults to it.
	// evaluate computes a value from the parameters that the spec holds by then.
	Expand(spec *Spec, evaluate func(Value) (expr.Array, error)) error
}

// Def gives a name a value.
type Def struct {
	Name  string
	Pos   expr.Pos
	Value Value
}

// Value is an expression, a list of values, or an array of numbers. At most one
// of these is set; the zero Value means "not given".
type Value struct {
	Pos   expr.Pos
	Text  string
	Items []Value
	Array *expr.Array
}

// IsZero reports whether the value is not given.
func (v Value) IsZero() bool { return v.Text == "" && v.Items == nil && v.Array == nil }

// Given is what Go code can give as a value. A string is an expression.
type Given interface {
	string | int | float64 | []float64 | [][]float64 | *mat.Dense | expr.Array | Value
}

// Of makes a [Value]. It copies slices and matrices. An [expr.Array] is shared, and must not change afterwards.
func Of[T Given](given T) Value {
	switch x := any(given).(type) {
	case string:
		return Value{Text: x}
	case int:
		return Of(float64(x))
	case float64:
		return Of(expr.Array{Data: []float64{x}})
	case []float64:
		return Of(expr.Array{Shape: expr.Shape{len(x)}, Data: slices.Clone(x)})
	case [][]float64:
		return Value{Items: lists.Map(x, Of[[]float64])}
	case *mat.Dense:
		rows, columns := x.Dims()
		return Of(expr.Array{Shape: expr.Shape{rows, columns}, Data: mat.DenseCopyOf(x).RawMatrix().Data})
	case expr.Array:
		return Value{Array: &x}
	}
	return any(given).(Value)
}

// Define makes a [Def].
func Define[T Given](name string, given T) Def { return Def{Name: name, Value: Of(given)} }

// Defs reads definitions written as "name: expression" or "name = expression",
// one to a line or separated by semicolons. A # starts a comment.
func Defs(text string) []Def {
	var defs []Def
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		for statement := range strings.SplitSeq(line, ";") {
			name, value := statement, ""
			if i := strings.IndexAny(statement, ":="); i >= 0 {
				name, value = statement[:i], statement[i+1:]
			}
			if strings.TrimSpace(statement) != "" {
				defs = append(defs, Define(strings.TrimSpace(name), strings.TrimSpace(value)))
			}
		}
	}
	return defs
}

// Find returns the definition of a name, or nil.
func Find(defs []Def, name string) *Def {
	if i := slices.IndexFunc(defs, func(d Def) bool { return d.Name == name }); i >= 0 {
		return &defs[i]
	}
	return nil
}

// Defaults returns defs, followed by those defaults whose names it lacks.
func Defaults(defs []Def, defaults ...Def) []Def {
	defs = slices.Clone(defs)
	for _, d := range defaults {
		if Find(defs, d.Name) == nil {
			defs = append(defs, d)
		}
	}
	return defs
}

func (v Value) syntax(owner string, fallback expr.Pos) *expr.Syntax {
	pos := v.Pos
	if pos == (expr.Pos{}) {
		pos = fallback
	}
	if pos == (expr.Pos{}) {
		pos.File = owner // a spec written in Go has no lines, so its errors name the definition
	}
	switch {
	case v.IsZero():
		failAt(pos, "%s has no value; give it a number or an expression", owner)
	case v.Array != nil:
		if v.Array.Shape.Size() == 0 || v.Array.Shape.Size() != len(v.Array.Data) {
			failAt(pos, "%s has %d numbers for the shape %v; it needs one for each element, and at least one", owner, len(v.Array.Data), v.Array.Shape)
		}
		return expr.Literal(expr.Const(*v.Array), pos)
	case v.Items != nil:
		return expr.List(lists.Map(v.Items, func(item Value) *expr.Syntax { return item.syntax(owner, pos) }), pos)
	}
	syntax, err := expr.Parse(v.Text, pos)
	if fault, ok := errors.AsType[*expr.Error](err); ok {
		fault.Within(owner)
	}
	return must(syntax, err)
}

// The builder reports faults by panicking with an *expr.Error, which the
// exported functions catch.

func failAt(pos expr.Pos, format string, args ...any) { panic(expr.Errorf(pos, format, args...)) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// PlotSpec describes a picture of a run. It has images; or spectra and autocorrelations; or any of the other layers.
type PlotSpec struct {
	Name string
	Pos  expr.Pos
	Axes [2]string // their labels
	// Each of these is a pair [x, y] of numbers or of lists, under its label.
	// Paths are followed through the run; lines and points are taken at its end.
	Paths, Lines, Points []Def
	// Contours and Boundary name functions of a point [x, y]. The boundary is where one is 0.
	Contours, Boundary Value
	// Images are matrices, taken at the end.
	Images []Def
	// Spectra and Autocorrelations are those of expressions over the run, less a Transient at its start.
	Spectra, Autocorrelations []Def
	Transient                 Value
}

// goRate is the rate of a spec that has no formula for it.
type goRate struct {
	routine    *expr.Routine // of t, x and, if there are any, the parameters
	autonomous bool
}
