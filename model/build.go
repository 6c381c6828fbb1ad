package model

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
)

// Build checks the spec and returns its system. A fault in the spec is an
// [*expr.Error] with its place.
func (spec Spec) Build() (*System, error) { return spec.withOwnLists().build(nil) }

func (spec Spec) build(free []string) (system *System, err error) {
	defer expr.Catch(&err)
	b, err := spec.expanded()
	if err != nil {
		return nil, err
	}
	expanded := b.spec
	if len(free) > 0 {
		b = newBuilder(expanded) // the family has seen constants in place of the inputs
	}
	b.defineParameters()
	b.system = &System{
		Name: expanded.Name, Time: b.scope.Time, Run: b.scope.Run, Solver: expanded.Solver, Seed: expanded.Seed,
		Family: spec.Family, Spec: expanded, Labels: expanded.Labels, Inputs: make([]Input, len(free)),
		expanded: expanded, source: &spec, freed: free, places: b.scope.Places(), cache: &cache{},
	}
	b.defineEquations()
	b.resolveEquations()
	if spec.rate != nil {
		spec.rate.install(b.system)
	}
	b.resolveSettings()
	b.resolveDelays()
	b.fold()
	b.system.wrapDeclaredAngles()
	return b.system, nil
}

// expanded returns a builder whose spec has all that the family adds.
func (spec Spec) expanded() (*builder, error) {
	expanded := spec.withOwnLists()
	b := newBuilder(&expanded)
	if spec.Family != nil {
		return b, spec.Family.Expand(&expanded, b.evaluate)
	}
	return b, nil
}

// withOwnLists returns a spec that shares no list of definitions with this one.
func (spec Spec) withOwnLists() Spec {
	for _, defs := range []*[]Def{&spec.Parameters, &spec.Equations, &spec.Initial, &spec.Region, &spec.Noise, &spec.Angles, &spec.History} {
		*defs = slices.Clone(*defs)
	}
	spec.Events, spec.Plots, spec.Labels = slices.Clone(spec.Events), slices.Clone(spec.Plots), maps.Clone(spec.Labels)
	for i, event := range spec.Events {
		spec.Events[i].Set = slices.Clone(event.Set)
	}
	return spec
}

// evaluate computes a value that depends only on parameters and functions.
func (b *builder) evaluate(v Value) (array expr.Array, err error) {
	defer expr.Catch(&err)
	b.defineParameters()
	pos := v.Pos
	if d := Find(b.spec.Parameters, v.Text); d != nil {
		pos = d.Pos
	}
	node := must(b.scope.Build(expr.Definition{Name: "value", Body: v.syntax("a value", b.spec.Pos), Draws: true}))
	return constant(node, pos, "this value"), nil
}

// install makes the function the rate of a system's one state.
func (g *goRate) install(s *System) {
	x := s.States[0].Var
	args := []*expr.Node{s.Time, x}
	if g.autonomous {
		args[0] = expr.Number(0)
	}
	if len(s.Parameters) > 0 {
		args = append(args, expr.Flatten(lists.Map(s.Parameters, func(q Quantity) *expr.Node { return q.Node })...))
	}
	s.States[0].Rate, s.Spec = expr.Call(g.routine, x.Shape, args...), nil
}

// Expression returns the graph of an expression in the system's names. It may
// use "energy" too, unless the model defines that name otherwise.
func (s *System) Expression(text string) (node *expr.Node, err error) {
	defer expr.Catch(&err)
	b := newBuilder(&Spec{})
	if s.Spec != nil {
		b = newBuilder(s.Spec)
		for _, d := range s.Spec.functions() {
			b.defineFunction(d)
		}
	}
	b.scope.Time, b.scope.Run = s.Time, s.Run
	all := s.quantities()
	if s.Energy != nil && s.Lookup("energy") == nil {
		all = append(all, Quantity{"energy", s.Energy})
	}
	for _, quantity := range all {
		check(b.scope.Define(expr.Definition{Name: quantity.Name, Body: expr.Literal(quantity.Node, expr.Pos{})}))
	}
	node = b.anonymous(fmt.Sprintf("%.60q", text), Of(text), expr.Pos{})
	if delays := b.scope.Delays(); len(delays) > 0 {
		failAt(delays[0].Pos, "a delay must be part of the model; give it a name under equations, and use that name here")
	}
	return expr.Fold(node)[0], nil
}
