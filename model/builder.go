package model

import (
	"maps"
	"reflect"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A builder carries one spec through the steps of Build.
type builder struct {
	spec    *Spec
	scope   *expr.Scope
	system  *System
	states  map[string]int
	rates   []Def // of each state
	outputs []string
	defined []Def // the parameters and functions in the scope
}

func newBuilder(spec *Spec) *builder {
	return &builder{spec: spec, scope: expr.NewScope(spec.Seed, spec.Load), states: map[string]int{}}
}

func (b *builder) definition(name string, d Def) expr.Definition {
	if d.Pos == (expr.Pos{}) {
		d.Pos.File = d.Name
	}
	return expr.Definition{Name: name, Pos: d.Pos, Body: d.Value.syntax(d.Name, d.Pos)}
}

func (b *builder) anonymous(role string, v Value, pos expr.Pos) *expr.Node {
	return must(b.scope.Build(b.definition(role, Def{role, pos, v})))
}

// defineParameters brings the scope's parameters and functions up to date with the spec. As
// long as a family only adds to them, no value is computed twice.
func (b *builder) defineParameters() {
	all := slices.Concat(b.spec.Parameters, b.spec.functions())
	if slices.ContainsFunc(b.defined, func(d Def) bool { return !d.among(all) }) {
		*b = *newBuilder(b.spec)
	}
	earlier := b.defined
	for i, d := range all {
		switch {
		case d.among(earlier):
			continue
		case i < len(b.spec.Parameters):
			b.defineParameter(d)
		default:
			b.defineFunction(d)
		}
		b.defined = append(b.defined, d)
	}
}

func (d Def) among(defs []Def) bool {
	return slices.ContainsFunc(defs, func(other Def) bool { return other.Name == d.Name && reflect.DeepEqual(other, d) })
}

func (b *builder) defineParameter(d Def) {
	definition := b.definition(d.Name, d)
	definition.Draws = true
	definition.Finish = func(node *expr.Node) *expr.Node {
		if folded := expr.Fold(node)[0]; folded.IsConst() {
			node = folded
			requireFinite(node, d.Pos, d.Name)
		}
		return b.freed(d.Name, node)
	}
	check(b.scope.Define(definition))
}

// freed returns an input in place of a value, if its name is to be free.
func (b *builder) freed(name string, value *expr.Node) *expr.Node {
	if b.system == nil { // a family is looking at the parameters
		return value
	}
	i := slices.Index(b.system.freed, name)
	if i < 0 {
		return value
	}
	defaults := map[*expr.Node]*expr.Node{}
	for _, input := range b.system.Inputs {
		if input.Var != nil {
			defaults[input.Var] = expr.Const(expr.Array{Shape: input.Var.Shape, Data: input.Default})
		}
	}
	b.system.linked = b.system.linked || !expr.Fold(value)[0].IsConst()
	start := constant(b.atStart(expr.Substitute(defaults, value)[0], false), expr.Pos{}, name+", to be varied,")
	b.system.Inputs[i] = Input{name, expr.Var(name, value.Shape), start.Data}
	return b.system.Inputs[i].Var
}

func (spec *Spec) functions() []Def {
	return slices.DeleteFunc(slices.Clone(spec.Equations), func(d Def) bool { return parseHeading(d).parameters == nil })
}

func (b *builder) defineFunction(d Def) {
	h := parseHeading(d)
	definition := b.definition(h.name, d)
	definition.Parameters = h.parameters
	check(b.scope.Define(definition))
}

func (b *builder) defineEquations() {
	initial := map[string]Def{}
	for _, d := range slices.Concat(b.spec.History, b.spec.Initial) { // without an initial value, a state goes on from its history
		initial[d.Name] = d
	}
	for _, d := range b.spec.Equations {
		switch h := parseHeading(d); {
		case h.isState:
			start, given := initial[h.name]
			if !given {
				start = Def{h.name, d.Pos, Of(0)}
			}
			b.defineState(d, start)
		case h.parameters == nil:
			check(b.scope.Define(b.definition(h.name, d)))
			b.outputs = append(b.outputs, h.name)
		}
	}
	if len(b.states) == 0 {
		failAt(b.spec.Pos, "the model has no state; add an equation such as \"dv/dt: -v\", or name a family with model")
	}
	b.eachState(b.spec.Initial, "initial", func(int, Def) {})
}

// defineState gives a state its variable once its initial value, and so its
// shape, is known.
func (b *builder) defineState(rate, start Def) {
	i := len(b.rates)
	b.states[start.Name], b.rates = i, append(b.rates, rate)
	b.system.States = append(b.system.States, State{Name: start.Name})
	definition := b.definition(start.Name, start)
	definition.Pos, definition.Draws = b.definition(start.Name, Def{rate.Name, rate.Pos, Of(0)}).Pos, true
	definition.Finish = func(node *expr.Node) *expr.Node {
		node = expr.Fold(b.atStart(node, true))[0]
		requireFinite(node, start.Pos, "the initial value of "+start.Name)
		state := &b.system.States[i]
		state.Initial, state.Var = b.freed(start.Name, node), expr.Var(start.Name, node.Shape)
		return state.Var
	}
	check(b.scope.Define(definition))
}

// atStart puts initial values in place of states, and the start in place of t.
func (b *builder) atStart(node *expr.Node, time bool) *expr.Node {
	return expr.Rewrite([]*expr.Node{node}, func(old, rebuilt *expr.Node) *expr.Node {
		if i, ok := b.states[old.Name]; ok && old == b.system.States[i].Var {
			return b.system.States[i].Initial
		}
		if time && old == b.scope.Time {
			return expr.Number(b.span().Min)
		}
		return rebuilt
	})[0]
}

func (b *builder) resolveEquations() {
	s := b.system
	for _, state := range s.States {
		must(b.scope.Lookup(state.Name))
	}
	parameters := lists.Map(b.spec.Parameters, func(d Def) *expr.Node { return must(b.scope.Lookup(d.Name)) })
	moving := expr.Dependents(parameters, s.Vars()...)
	for i, d := range b.spec.Parameters {
		if moving[parameters[i]] {
			failAt(d.Pos, "the parameter %s depends on a state; move it under equations", d.Name)
		}
		s.Parameters = append(s.Parameters, Quantity{d.Name, parameters[i]})
	}
	for _, name := range b.outputs {
		s.Outputs = append(s.Outputs, Quantity{name, must(b.scope.Lookup(name))})
	}
	for i, d := range b.rates {
		s.States[i].Rate = b.forState(i, "rate", d)
	}
}

// forState builds a value that must fit the shape of a state.
func (b *builder) forState(i int, role string, d Def) *expr.Node {
	state := b.system.States[i]
	node := b.anonymous("the "+role+" of "+state.Name, d.Value, d.Pos)
	if !fits(node.Shape, state.Var.Shape) {
		remedy := "a state takes its shape from its initial value, so give it one such as zeros" + node.Shape.String()
		if node.Shape.Size() == 1 {
			remedy = "[ ] makes a list, so group with ( )"
		} else if len(state.Var.Shape) == 1 && len(node.Shape) == 2 {
			remedy = "* is elementwise, and a matrix times a vector is W @ v"
		}
		failAt(d.Pos, "%s has shape %v, but its %s has shape %v; %s", state.Name, state.Var.Shape, role, node.Shape, remedy)
	}
	return expr.Broadcast(node, state.Var.Shape)
}

// fits reports whether one shape broadcasts to another.
func fits(from, to expr.Shape) bool {
	for axis, length := range from {
		if len(from) > len(to) || length != 1 && length != to[axis+len(to)-len(from)] {
			return false
		}
	}
	return true
}

// fold folds all graphs together, so that they share their common parts.
func (b *builder) fold() {
	s := b.system
	places := s.graphs()
	roots := dereferenced(places)
	s.written = map[*expr.Node]*expr.Node{}
	for i, folded := range expr.Fold(roots...) {
		*places[i], s.written[folded] = folded, roots[i]
	}
	for i, state := range s.States {
		if state.Noise != nil && state.Noise.Equals(0) {
			s.States[i].Noise = nil
		}
	}
}

func constant(node *expr.Node, pos expr.Pos, role string) expr.Array {
	value, ok := expr.Fold(node)[0].Value()
	if !ok {
		failAt(pos, "%s must be constant; write it with numbers, and parameters that are not varied", role)
	}
	return value
}

func requireFinite(node *expr.Node, pos expr.Pos, role string) {
	if node.Op == expr.OpView {
		node = node.Args[0]
	}
	if i := finite.FirstNot(node.Data); i >= 0 {
		failAt(pos, "%s is %v; it must be a finite number, so check it for 0/0, overflow, or the log or root of a negative number", Label(role, node.Shape, i), node.Data[i])
	}
}

// eachState visits definitions that are keyed by the names of states.
func (b *builder) eachState(defs []Def, section string, visit func(state int, d Def)) {
	seen := map[string]bool{}
	for _, d := range defs {
		i, ok := b.states[d.Name]
		if !ok {
			failAt(d.Pos, "%.60q under %s is not a state; name one that has an equation d.../dt: %s", d.Name, section, expr.Suggest(d.Name, slices.Collect(maps.Keys(b.states))))
		}
		if seen[d.Name] {
			failAt(d.Pos, "%s is given twice under %s; remove one", d.Name, section)
		}
		seen[d.Name] = true
		visit(i, d)
	}
}

func (b *builder) span() Range {
	time := b.spec.Time
	if time.IsZero() {
		return Range{}
	}
	ends := b.numbers("the time", time, time.Pos)
	if len(ends) == 1 {
		ends = []float64{0, ends[0]}
	}
	if len(ends) != 2 || ends[0] >= ends[1] {
		failAt(time.Pos, "the time must be a positive end, or [start, end] with the end after the start; a step goes under solver, as dt")
	}
	return Range{ends[0], ends[1]}
}

// numbers evaluates a setting that all runs share. A free parameter in it would
// be silently ignored, so it is refused.
func (b *builder) numbers(role string, v Value, pos expr.Pos) []float64 {
	value := constant(b.anonymous(role, v, pos), pos, role)
	requireFinite(expr.Const(value), pos, role)
	return value.Data
}
