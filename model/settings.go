package model

import (
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// resolveSettings builds all that is not an equation.
func (b *builder) resolveSettings() {
	s, spec := b.system, b.spec
	s.span = b.span()
	s.Start, s.End = s.span.Min, s.span.Max
	if !spec.Energy.IsZero() {
		if s.Energy = b.anonymous("energy", spec.Energy, spec.Energy.Pos); s.Energy.Shape.Size() != 1 {
			failAt(spec.Energy.Pos, "the energy must be one number, but has shape %v; take its sum(...)", s.Energy.Shape)
		}
		s.Energy = expr.Reshape(s.Energy, nil)
	}
	b.eachState(spec.Noise, "noise", func(i int, d Def) { s.States[i].Noise = b.forState(i, "noise", d) })
	b.eachState(spec.Region, "region", func(i int, d Def) {
		bounds := b.numbers("the region of "+d.Name, d.Value, d.Pos)
		if len(bounds) != 2 || bounds[0] >= bounds[1] {
			failAt(d.Pos, "the region of %s must be a lower and a higher bound, such as [-2, 2]", d.Name)
		}
		s.States[i].Region = &Range{bounds[0], bounds[1]}
	})
	b.eachState(spec.Angles, "angles", func(i int, d Def) {
		period := b.numbers("the period of "+d.Name, d.Value, d.Pos)
		if len(period) != 1 || period[0] <= 0 {
			failAt(d.Pos, "the period of %s must be one positive number, such as 2*pi", d.Name)
		}
		s.States[i].Period = period[0]
	})
	for i, event := range spec.Events {
		if event.Name == "" {
			event.Name = fmt.Sprintf("event%d", i+1)
		}
		s.Events = append(s.Events, b.event(event))
	}
	for _, plot := range spec.Plots {
		s.Plots = append(s.Plots, b.plot(plot))
	}
}

// resolveDelays comes last, when every formula that may hold a delay has been read.
func (b *builder) resolveDelays() {
	s := b.system
	b.eachState(b.spec.History, "history", func(i int, d Def) {
		s.States[i].History = b.atStart(b.forState(i, "history", d), false)
	})
	s.Delays = b.scope.Delays()
	for _, delay := range s.Delays {
		for _, state := range s.States {
			if state.Initial.DependsOn(delay.Var) || state.History != nil && state.History.DependsOn(delay.Var) {
				failAt(delay.Pos, "the start of %s cannot use a delay; write its past under history, as a formula in t", state.Name)
			}
		}
	}
}

func (b *builder) event(spec EventSpec) Event {
	event := Event{Name: spec.Name, When: b.anonymous("the condition of "+spec.Name, spec.When, spec.Pos), Stop: spec.Stop}
	if event.When.Is("eq") || event.When.Is("ne") || !isCondition(event.When) {
		failAt(spec.Pos, "the event %s needs a condition that a state or t can cross, such as v > 30", spec.Name)
	}
	b.eachState(spec.Set, "set", func(i int, d Def) {
		shape := b.system.States[i].Var.Shape
		if len(shape) > 0 && !fits(event.When.Shape, shape) {
			failAt(d.Pos, "the condition of %s has shape %v, which does not fit the shape %v of %s; amax(...) makes it one condition", spec.Name, event.When.Shape, shape, d.Name)
		}
		event.Set = append(event.Set, Reset{i, b.forState(i, "new value", d)})
	})
	return event
}

// isCondition reports whether a node can rest at 0 and then jump.
func isCondition(when *expr.Node) bool {
	return slices.ContainsFunc(expr.Order(when), func(n *expr.Node) bool { return n.Op == expr.OpApply && n.Func.Jump })
}
