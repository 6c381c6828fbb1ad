package sweep

import (
	"slices"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// A variant is one build of the model, for the runs that agree on the rebuilt axes.
type variant struct {
	*layout
	sys      *model.System
	measures *measureSet
	defaults []float64 // of the inputs
	bindings []binding

	ensemble  *ode.Ensemble
	firstPass *ode.Ensemble // nil without rhythms
	finals    sync.Pool     // of the compiled final measures
	scatter   []int         // the column of each element of the flat state, or nil if they are all there in order
}

// A binding gives an axis's value to some of the flat inputs.
type binding struct {
	*axis
	from, to int
}

func (l *layout) newVariant(value func(*axis) float64) (v *variant, err error) {
	v = &variant{layout: l}
	if v.sys, err = l.systemAt(l.sys, value); err != nil {
		return nil, err
	}
	if starts := l.study.Starts; starts != nil && starts.RawMatrix().Cols != v.sys.Size() {
		return nil, invalid(misfitStart, starts.RawMatrix().Cols, v.sys.Size())
	}
	for _, input := range v.sys.Inputs {
		for _, a := range l.axes {
			if a.name != input.Name {
				continue
			}
			from, to, err := a.cells(input.Var.Shape)
			if err != nil {
				return nil, err
			}
			v.bindings = append(v.bindings, binding{a, len(v.defaults) + from, len(v.defaults) + to})
		}
		v.defaults = append(v.defaults, input.Default...)
	}
	v.measures, err = newMeasureSet(v.sys, &l.study)
	return v, err
}

func (l *layout) variantOf(run int) (*variant, error) {
	return l.newVariant(func(a *axis) float64 { return a.in(run) })
}

// inputsOf writes the flat inputs of a run.
func (v *variant) inputsOf(run int, values []float64) {
	copy(values, v.defaults)
	for _, f := range v.bindings {
		fill(values[f.from:f.to], f.in(run))
	}
}

// startOf returns the start of a run that is made alone, with the noise of a stream.
func (v *variant) startOf(run, stream int) ode.Start {
	from := ode.Start{Run: stream, Inputs: make([]float64, len(v.defaults))}
	v.inputsOf(run, from.Inputs)
	if v.study.Starts != nil {
		from.State = v.study.Starts.RawRowView(v.start.level(run))
	}
	return from
}

func (v *variant) compile() (err error) {
	if err := v.placeStates(); err != nil {
		return err
	}
	if v.ensemble, err = v.measures.compile(v.perVariant); err != nil {
		return err
	}
	for _, warning := range v.ensemble.Warnings() {
		v.diagnostics.warn(warning)
	}
	if r := v.measures.rhythms; r != nil {
		if v.firstPass, err = r.firstPass.compile(v.perVariant); err != nil {
			return err
		}
	}
	if v.measures.finals != nil {
		function, err := field.Compile(v.measures.sys, v.measures.finals...)
		if err != nil {
			return err
		}
		v.finals.New = func() any { return function.Clone() }
	}
	return nil
}

// finalsOf computes the graphs that the measures read at the end of a run.
func (v *variant) finalsOf(o *ode.Outcome, run int) []float64 {
	if v.measures.finals == nil {
		return nil
	}
	function := v.finals.Get().(*field.Function)
	defer v.finals.Put(function)
	v.inputsOf(run, function.Inputs)
	function.Run = float64(o.Run)
	return function.Append(nil, o.T, o.Final)
}

// placeStates finds the columns of states that are smaller here than in other runs.
func (v *variant) placeStates() error {
	if v.study.NoStates || slices.EqualFunc(v.sys.States, v.shapes, func(s model.State, shape expr.Shape) bool { return s.Var.Shape.Equal(shape) }) {
		return nil
	}
	misfit := invalid("a state is larger within a varied range than at its ends, so the runs do not fit one table; list the values")
	if len(v.sys.States) != len(v.shapes) {
		return misfit
	}
	offset := 0
	for i, state := range v.sys.States {
		for element := range state.Var.Shape.Size() {
			column, _, err := (&axis{element: state.Var.Shape.Index(element)}).cells(v.shapes[i])
			if err != nil {
				return misfit
			}
			v.scatter = append(v.scatter, offset+column)
		}
		offset += v.shapes[i].Size()
	}
	return nil
}

func fill(values []float64, value float64) {
	for i := range values {
		values[i] = value
	}
}

const misfitStart = "a start has %d values, but the model's state has %d; give a row for each start, with the states in the order of their equations"
