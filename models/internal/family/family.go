// Package family holds the steps that the built-in families share when they
// expand a spec. Its methods panic with an *expr.Error, so Expand methods
// start with `defer expr.Catch(&err)`.
package family

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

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

// Constant returns the value of a parameter, unless it changes in time.
func (d Draft) Constant(name string) (value expr.Array, ok bool) {
	value, err := d.Evaluate(model.Of(name))
	if err != nil {
		d.Size(name) // fails if the fault is any other
	}
	return value, err == nil
}

// Positive refuses a value that is not above 0 in any of these parameters.
func (d Draft) Positive(names ...string) {
	for _, name := range names {
		if !d.Has(name) {
			continue
		}
		value, _ := d.Constant(name)
		if i := slices.IndexFunc(value.Data, func(x float64) bool { return x <= 0 }); i >= 0 {
			d.Fail(name, "%s is %g; it must be positive", model.Label(name, value.Shape, i), value.Data[i])
		}
	}
}

// PerNeuron refuses any of these parameters that is neither one number nor a list of n.
func (d Draft) PerNeuron(n int, names ...string) {
	for _, name := range names {
		if !d.Has(name) {
			continue
		}
		value, _ := d.Constant(name)
		if size := d.Size(name); size != 1 && size != n || len(value.Shape) > 1 {
			d.Fail(name, "%s must be one number, or a flat list of one for each of the %d neurons, but has %d values", name, n, size)
		}
	}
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

// RefuseUnused refuses a parameter that nothing mentions and that is not among
// the family's own, since a misspelt one would leave a default in force.
// Call it last.
func (d Draft) RefuseUnused(own ...string) {
	used := map[string]bool{}
	var mention func(v model.Value)
	mention = func(v model.Value) {
		for word := range strings.FieldsFuncSeq(v.Text, func(r rune) bool { return r != '_' && !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
			used[word] = true
		}
		for _, item := range v.Items {
			mention(item)
		}
	}
	mention(d.Time)
	mention(d.Energy)
	defs := slices.Concat(d.Parameters, d.Equations, d.Initial, d.Region, d.Noise)
	for _, event := range d.Events {
		mention(event.When)
		defs = append(defs, event.Set...)
	}
	for _, plot := range d.Plots {
		defs = slices.Concat(defs, plot.Paths, plot.Lines, plot.Points, plot.Images)
	}
	for _, def := range defs {
		mention(def.Value)
	}
	known := slices.Clone(own)
	for _, def := range d.Parameters {
		if used[def.Name] && !slices.Contains(known, def.Name) {
			known = append(known, def.Name)
		}
	}
	for _, def := range d.Parameters {
		if !slices.Contains(known, def.Name) {
			d.Fail(def.Name, "this model has no use for the parameter %.60q; remove or correct it: %s", def.Name, expr.Suggest(def.Name, known))
		}
	}
}

// Given collects the definitions of a typed constructor, leaving out its zero fields.
type Given []model.Def

// List adds a list, unless it is empty. A list of one stands for one number.
func (g *Given) List(name string, values ...float64) {
	if len(values) == 1 {
		*g = append(*g, model.Define(name, values[0]))
	} else if len(values) > 1 {
		*g = append(*g, model.Define(name, values))
	}
}

// Number adds a number, unless it is 0.
func (g *Given) Number(name string, value float64) {
	if value != 0 {
		g.List(name, value)
	}
}

// Until returns the time of a run that ends at end, or no time for 0.
func Until(end float64) model.Value {
	if end == 0 {
		return model.Value{}
	}
	return model.Of(end)
}
