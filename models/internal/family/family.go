// Package family holds the steps that the built-in families share when they
// expand a spec. Its methods panic with an *expr.Error, so Expand methods
// start with `defer expr.Catch(&err)`.
package family

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// A Draft is a spec that a family is filling in.
type Draft struct {
	*model.Spec
	Evaluate func(model.Value) (expr.Array, error)
}

// Has reports whether there is a parameter of that name.
func (d Draft) Has(name string) bool { return model.Find(d.Parameters, name) != nil }

// Fail refuses the model, at the place of the named parameter or initial value if it has one.
func (d Draft) Fail(name, format string, args ...any) {
	pos := d.Pos
	if def := model.Find(slices.Concat(d.Initial, d.Parameters), name); def != nil && def.Pos != (expr.Pos{}) {
		pos = def.Pos
	}
	panic(expr.Errorf(pos, format, args...))
}

// Default adds those of the parameters, written as for [model.Defs], that the user left out.
func (d Draft) Default(parameters string) {
	d.Parameters = model.Defaults(d.Parameters, d.placed(parameters)...)
}

// Define adds a parameter from a Go value, unless the user gave one of that name.
func (d Draft) Define(def model.Def) { d.Parameters = model.Defaults(d.Parameters, def) }

// FromTable adds the inputs of the spec's table of examples, if it has one, as a parameter.
func (d Draft) FromTable(name string) bool {
	t := d.Table
	if t == nil {
		return false
	}
	isNoClass := func(x float64) bool { return !(x >= 0 && x < float64(len(t.Classes))) }
	if t.Inputs == nil || t.Inputs.IsEmpty() || t.Classes != nil && slices.ContainsFunc(t.Targets, isNoClass) {
		d.Fail("", "Table needs Inputs, and Targets that are positions among any Classes; data.LoadExamples makes one")
	}
	d.Supply(model.Define(name, t.Inputs))
	return true
}

// Supply adds a parameter that comes from the table.
func (d Draft) Supply(def model.Def) {
	if d.Has(def.Name) {
		d.Fail(def.Name, "the table of examples gives %s; remove this parameter, or the table", def.Name)
	}
	d.Define(def)
}

// OfferEnergy sets the energy, unless the user gave another or the formula is empty.
func (d Draft) OfferEnergy(formula string) {
	if d.Energy.IsZero() && formula != "" {
		d.Energy = model.Of(formula)
	}
}

// Start adds those of the initial values that the user left out.
func (d Draft) Start(initial string) { d.Initial = model.Defaults(d.Initial, d.placed(initial)...) }

// Write puts equations before any that the user gave, and before those of an earlier call.
func (d Draft) Write(equations string) { d.Equations = append(d.placed(equations), d.Equations...) }

// placed reads definitions whose errors point to the line that names the family.
func (d Draft) placed(text string) []model.Def {
	defs := model.Defs(text)
	for i := range defs {
		defs[i].Pos = expr.Pos{File: d.Pos.File, Line: d.Pos.Line}
	}
	return defs
}

// Value computes an expression of the parameters, which must be constant.
func (d Draft) Value(text string) expr.Array {
	value, err := d.Evaluate(model.Of(text))
	if fault, ok := errors.AsType[*expr.Error](err); ok {
		panic(fault)
	} else if err != nil {
		d.Fail(text, "%v", err)
	}
	return value
}

// Size returns how many elements a parameter has, even if it changes in time.
func (d Draft) Size(name string) int { return int(d.Value("len(outer(" + name + ", 1))").Data[0]) }

// Constant returns the value of a parameter, unless it changes in time. One that is left out has no elements.
func (d Draft) Constant(name string) (value expr.Array, ok bool) {
	if !d.Has(name) {
		return value, true
	}
	value, err := d.Evaluate(model.Of(name))
	if err != nil {
		d.Size(name) // fails if the fault is any other
	}
	return value, err == nil
}

// InitialValue returns the initial value that the user gave a state, if it is known before the model is built.
func (d Draft) InitialValue(state string) (value expr.Array, ok bool) {
	def := model.Find(d.Initial, state)
	if def == nil {
		return value, false
	}
	value, err := d.Evaluate(def.Value)
	return value, err == nil
}

// Shape gives a state its shape. An initial value that is left out is 0, and one number fills the shape.
func (d Draft) Shape(state string, shape ...int) {
	zeros := "0"
	if len(shape) > 0 {
		zeros = "zeros" + expr.Shape(shape).String()
	}
	d.Start(state + ": " + zeros)
	def := model.Find(d.Initial, state)
	switch value, known := d.InitialValue(state); {
	case !known || value.Shape.Equal(shape):
	case len(value.Shape) > 0:
		d.Fail(state, "the initial value of %s has shape %v, but this model needs %v; give that, or one number for all", state, value.Shape, expr.Shape(shape))
	case def.Value.Text != "":
		def.Value.Text = fmt.Sprintf("%s + (%s)", zeros, def.Value.Text)
	default:
		def.Value = model.Of(expr.Array{Shape: shape, Data: slices.Repeat(value.Data, expr.Shape(shape).Size())})
	}
}
