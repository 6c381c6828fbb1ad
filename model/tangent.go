package model

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// Tangent returns the system together with its variational equations. Its flat state is that of
// the system, then a matrix with a row for each element, and then, if there are resets, one more
// row that holds the change in the time of the last one. The first count columns are tangent
// vectors. A column follows for each of the given flat positions among the inputs, with the
// sensitivity to that input. All start at 0.
//
// The columns pass through resets and through jumps of the rates by saltation matrices (Müller,
// 1995), for which an event is put before the system's own if its rates jump. The result has no
// outputs or energy. Tangent panics with an [*expr.Error] if a derivative cannot be taken.
func (s *System) Tangent(count int, inputs ...int) *System {
	return s.Derive(func(d *System) {
		d.refuseDelays()
		d.holdOnFloors()
		v := newVariation(d, count, inputs)
		tangents := make([]State, len(d.States))
		for i, rate := range v.columnsOf(v.change(d.Rates(), v.directions, nil)...) {
			column := v.columns[v.directions[i]]
			tangents[i] = State{Name: "the tangent of " + d.States[i].Name, Var: column, Rate: rate, Initial: expr.Zeros(column.Shape)}
		}
		if slices.ContainsFunc(d.Events, func(e Event) bool { return len(e.Set) > 0 }) {
			times := v.columns[v.lastReset]
			tangents = append(tangents, State{Name: "the tangent of the last reset's time", Var: times, Rate: expr.Zeros(times.Shape), Initial: expr.Zeros(times.Shape)})
		}
		for i, e := range d.Events {
			if len(e.Set) > 0 {
				d.Events[i] = v.throughReset(e)
			}
		}
		if jumps := v.jumpsIn(d.Rates()...); len(jumps) > 0 {
			d.Events = slices.Insert(d.Events, 0, v.throughJumps(jumps))
		}
		d.States = append(d.States, tangents...)
		d.Outputs, d.Energy, d.Family, d.Plots = nil, nil, nil, nil
	})
}

// holdOnFloors puts in place of the reset of a flat floor what it does in the limit of firing without end. Tangents can follow that.
func (s *System) holdOnFloors() {
	general := *s
	general.Inputs = nil // so that a reset must land whatever their values
	for i, e := range s.Events {
		floors := slices.DeleteFunc(general.Floors(e), func(f Floor) bool { return !f.Flat || f.Contact })
		if len(floors) == 0 {
			continue
		}
		threshold, reset, zero := floors[0].Threshold, floors[0].Resets[0], expr.Number(0)
		state := &s.States[reset.State]
		isCeiling := expr.Less(zero, expr.Grad(expr.Sum(threshold.Excess()), state.Var))
		free := expr.If(isCeiling, expr.Min(state.Rate, zero), expr.Max(state.Rate, zero))
		reached := map[*expr.Node]*expr.Node{threshold: expr.AtMost(threshold.Args[0], threshold.Args[1])}
		state.Rate = expr.If(expr.Substitute(reached, e.When)[0], free, state.Rate)
		s.Events[i].Set = slices.DeleteFunc(slices.Clone(e.Set), func(r Reset) bool { return r == reset })
	}
}
