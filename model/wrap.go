package model

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// wrapDeclaredAngles makes the equations repeat with each state that is declared to be an angle, where they
// do not already. They then see it within one turn, which starts at 0, or where a region of one turn does.
func (s *System) wrapDeclaredAngles() {
	if !slices.ContainsFunc(s.States, func(state State) bool { return state.Period > 0 }) {
		return
	}
	found := s.Derive(func(d *System) {
		for i := range d.States {
			d.States[i].Period = 0
		}
	}).Angles()
	if found == nil {
		found = make([]float64, s.Size())
	}
	for i, periods := range s.Split(found) {
		state := s.States[i]
		if state.Period > 0 && slices.ContainsFunc(periods.Data, func(own float64) bool { return !isMultiple(state.Period, own) }) {
			s.wrap(i)
		}
	}
}

// roundedTurn is the relative error of a period that is typed to a few digits, such as 6.2832.
const roundedTurn = 1e-4

func isMultiple(period, unit float64) bool {
	return unit > 0 && math.Abs(math.Remainder(period, unit)) <= roundedTurn*period
}

func (s *System) wrap(i int) {
	state, first := s.States[i], 0.0
	if r := state.Region; r != nil && math.Abs(r.Max-r.Min-state.Period) <= roundedTurn*state.Period {
		first = r.Min
	}
	period := expr.Number(state.Period)
	turns := expr.Apply("floor", expr.Div(expr.Sub(state.Var, expr.Number(first)), period))
	conditions := make([]*expr.Node, len(s.Events))
	for k, e := range s.Events {
		conditions[k] = e.When
	}
	s.Substitute(map[*expr.Node]*expr.Node{state.Var: expr.Sub(state.Var, expr.Mul(period, turns))})
	for k, e := range s.Events {
		if slices.ContainsFunc(e.Set, func(r Reset) bool { return r.State == i }) { // it may wait for the end of the turn, to start the next itself
			s.Events[k].When = conditions[k]
		}
	}
}
