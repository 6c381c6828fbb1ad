package model

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

var errNoEquations = errors.New("this system was put together by hand, so it has no parameters to change; build it from a model.Spec or a model.FuncSpec")

// With returns the system with other values of parameters, or other initial values of states.
// What is defined in terms of them follows. If [System.Free] has left them all open, the result
// shares the system's graphs and compiled programs, so that a loop over values is fast.
func (s *System) With(changes ...Def) (changed *System, err error) {
	defer expr.Catch(&err)
	if s.source == nil {
		return nil, errNoEquations
	}
	spec := *s.source
	for _, change := range changes {
		if !s.isParameter(change.Name) {
			if !slices.ContainsFunc(s.States, func(state State) bool { return state.Name == change.Name }) {
				return nil, s.unknown(change)
			}
			change = s.keepingShape(change)
		}
		*s.definitionIn(&spec, change.Name) = change
	}
	if same := s.withSameGraphs(&spec, changes); same != nil {
		return same, nil
	}
	return s.rebuilt(&spec, nil)
}

// withSameGraphs returns the system of the changed spec if only defaults of inputs differ, and otherwise nil.
func (s *System) withSameGraphs(spec *Spec, changes []Def) *System {
	changed, expected := *s, *s.expanded
	changed.Inputs = slices.Clone(s.Inputs)
	for _, change := range changes {
		i, value := slices.Index(s.freed, change.Name), change.Value.Array
		if i < 0 || s.linked || value == nil || !value.Shape.Equal(s.Inputs[i].Var.Shape) || len(value.Data) != value.Shape.Size() || !finite.All(value.Data) {
			return nil
		}
		changed.Inputs[i].Default = value.Data
		*s.definitionIn(&expected, change.Name) = change
	}
	b, err := spec.expanded() // a family checks the new values, and may write other equations for them
	if err != nil || !sameDefinitions(*b.spec, expected) {
		return nil
	}
	if changed.source, changed.expanded = spec, b.spec; s.Spec != nil {
		changed.Spec = b.spec
	}
	return &changed
}

func (s *System) isParameter(name string) bool { return Find(s.expanded.Parameters, name) != nil }

// definitionIn returns the definition of a parameter or an initial value, to be changed. It adds one if
// need be, and first copies the list, which the spec may share with others.
func (s *System) definitionIn(spec *Spec, name string) *Def {
	defs := &spec.Initial
	if s.isParameter(name) {
		defs = &spec.Parameters
	}
	*defs = Defaults(*defs, Def{Name: name})
	return Find(*defs, name)
}

func sameDefinitions(a, b Spec) bool {
	a.Load, b.Load = nil, nil // functions never compare equal
	for _, defs := range []*[]Def{&a.Parameters, &b.Parameters, &a.Initial, &b.Initial} {
		*defs = slices.SortedFunc(slices.Values(*defs), func(d, e Def) int { return strings.Compare(d.Name, e.Name) })
	}
	return reflect.DeepEqual(a, b)
}

// WithInputs returns the system with other defaults for its inputs, flat and in order. It builds and
// checks nothing, and panics if the number of values is wrong.
func (s *System) WithInputs(values ...float64) *System {
	if len(values) != len(s.Defaults()) {
		panic("model: the values do not match the inputs of the system")
	}
	changed := *s
	changed.Inputs, values = slices.Clone(s.Inputs), slices.Clone(values)
	for i, input := range s.Inputs {
		size := len(input.Default)
		changed.Inputs[i].Default, values = values[:size:size], values[size:]
	}
	if len(s.freed) == 0 {
		return &changed
	}
	source := *s.source // so that the values survive With and Free
	for _, input := range changed.Inputs[:len(s.freed)] {
		s.definitionIn(&source, input.Name).Value = Value{Array: &expr.Array{Shape: input.Var.Shape, Data: input.Default}}
	}
	changed.source = &source
	return &changed
}

// WithSeed returns the system built anew from another seed, so that uniform and normal draw other numbers.
func (s *System) WithSeed(seed uint64) (*System, error) {
	if s.source == nil {
		return nil, errNoEquations
	}
	spec := *s.source
	spec.Seed = seed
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

// rebuilt keeps the inputs and the derivations, and the time and solver if a caller has changed them.
func (s *System) rebuilt(spec *Spec, names []string) (system *System, err error) {
	defer expr.Catch(&err)
	free := slices.Clone(s.freed)
	for _, name := range names {
		if !slices.Contains(free, name) {
			free = append(free, name)
		}
	}
	if system, err = spec.build(free); err != nil {
		return nil, err
	}
	for _, change := range s.derivations {
		system = system.Derive(change)
	}
	if s.Solver != s.expanded.Solver {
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
	if value, err := newBuilder(s.expanded).evaluate(change.Value); err == nil && len(value.Shape) == 0 && len(shape) > 0 {
		change.Value = Of(expr.Array{Shape: shape, Data: slices.Repeat(value.Data, shape.Size())})
	}
	return change
}

func (s *System) unknown(d Def) error {
	known := lists.Map(slices.Concat(s.Parameters, s.StateQuantities()), func(q Quantity) string { return q.Name })
	return expr.Errorf(d.Pos, "%.60q is neither a parameter nor a state; %s", d.Name, expr.Suggest(d.Name, known))
}
