package sweep

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// A variant is one build of the model, for the runs that agree on the rebuilt axes.
type variant struct {
	*Plan
	sys      *model.System
	measures *measureSet
	defaults []float64 // of the inputs
	bindings []binding

	ensemble *ode.Ensemble
	readout  *readout  // nil without final measures
	initial  []float64 // of the system with its measures
	scatter  []int     // the column of each element of the flat state, or nil if they are all there in order
}

// A binding gives an axis's value to some of the flat inputs.
type binding struct {
	*axis
	from, to int
}

func (p *Plan) newVariant(value func(*axis) float64) (v *variant, err error) {
	v = &variant{Plan: p}
	if v.sys, err = p.systemAt(value); err != nil {
		return nil, err
	}
	if starts := p.study.Starts; starts != nil && starts.RawMatrix().Cols != v.sys.Size() {
		return nil, invalid(misfitStart, starts.RawMatrix().Cols, v.sys.Size())
	}
	for _, input := range v.sys.Inputs {
		for _, a := range p.axes {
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
	v.measures, err = newMeasureSet(v.sys, &p.study)
	return v, err
}

func (p *Plan) variantOf(run int) (*variant, error) {
	return p.newVariant(func(a *axis) float64 { return a.in(run) })
}

// inputsOf writes the flat inputs of a run.
func (v *variant) inputsOf(run int, values []float64) {
	copy(values, v.defaults)
	for _, f := range v.bindings {
		fill(values[f.from:f.to], f.in(run))
	}
}

func (v *variant) compile() (err error) {
	if err := v.placeStates(); err != nil {
		return err
	}
	if v.ensemble, err = ode.NewEnsemble(v.measures.sys, &ode.Settings{Measures: v.measures.running}, v.perVariant); err != nil {
		return err
	}
	v.diagnostics.warn(v.ensemble.Warnings()...)
	if v.study.Starts != nil {
		v.initial = v.measures.sys.Initial()
	}
	if v.measures.finals != nil {
		v.readout, err = newReadout(v.sys, v.measures.finals)
	}
	return err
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
