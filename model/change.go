package model

import (
	"errors"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

var errNoEquations = errors.New("this system is not built from equations, so it has no parameters to change; build it from a model.Spec")

// With returns the system built anew with other values of parameters, or other
// initial values of states. What is defined in terms of them follows.
func (s *System) With(changes ...Def) (*System, error) {
	if s.source == nil {
		return nil, errNoEquations
	}
	spec := *s.source
	for _, change := range changes {
		switch {
		case Find(s.Spec.Parameters, change.Name) != nil:
			spec.Parameters = replaced(spec.Parameters, change)
		case slices.ContainsFunc(s.States, func(state State) bool { return state.Name == change.Name }):
			spec.Initial = replaced(spec.Initial, s.keepingShape(change))
		default:
			return nil, s.unknown(change)
		}
	}
	return s.rebuilt(&spec, nil)
}

// Free returns the system with the named parameters as [Input] values, so that
// one compiled program serves all their values. A state's name frees its
// initial value. A parameter that sets a shape cannot be freed.
func (s *System) Free(names ...string) (*System, error) {
	if s.source == nil {
		return nil, errNoEquations
	}
	for _, name := range names {
		if s.Lookup(name) == nil || slices.ContainsFunc(s.Outputs, func(q Quantity) bool { return q.Name == name }) {
			return nil, s.unknown(Def{Name: name})
		}
	}
	return s.rebuilt(s.source, names)
}

// rebuilt keeps the inputs, and the time and solver if a caller has changed them.
func (s *System) rebuilt(spec *Spec, names []string) (*System, error) {
	var free []string
	for _, input := range s.Inputs {
		free = append(free, input.Name)
	}
	for _, name := range names {
		if !slices.Contains(free, name) {
			free = append(free, name)
		}
	}
	system, err := spec.build(free)
	if err != nil {
		return nil, err
	}
	if s.Solver != s.Spec.Solver {
		system.Solver = s.Solver
	}
	if span := (Range{s.Start, s.End}); span != s.span {
		system.Start, system.End = s.Start, s.End
	}
	return system, nil
}

// keepingShape makes one number fill an array state.
func (s *System) keepingShape(change Def) Def {
	shape := s.Lookup(change.Name).Shape
	if value, err := newBuilder(s.Spec).evaluate(change.Value); err == nil && len(value.Shape) == 0 && len(shape) > 0 {
		change.Value = Of(expr.Array{Shape: shape, Data: slices.Repeat(value.Data, shape.Size())})
	}
	return change
}

func replaced(defs []Def, change Def) []Def {
	defs = Defaults(defs, change)
	*Find(defs, change.Name) = change
	return defs
}

func (s *System) unknown(d Def) error {
	var known []string
	for _, parameter := range s.Parameters {
		known = append(known, parameter.Name)
	}
	for _, state := range s.States {
		known = append(known, state.Name)
	}
	return expr.Errorf(d.Pos, "%.60q is neither a parameter nor a state; %s", d.Name, expr.Suggest(d.Name, known))
}
