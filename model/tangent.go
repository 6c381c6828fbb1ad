package model

import (
	"maps"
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

// A variation writes formulas for one tangent vector, and then applies them to all columns.
type variation struct {
	sys        *System
	width      int
	directions []*expr.Node              // the change in each state
	lastReset  *expr.Node                // the change in the time of the last reset
	ofInputs   map[*expr.Node]*expr.Node // from an input to its change
	columns    map[*expr.Node]*expr.Node // from each of those changes to its values in all columns
}

func newVariation(sys *System, count int, inputs []int) *variation {
	v := &variation{sys: sys, width: count + len(inputs), ofInputs: map[*expr.Node]*expr.Node{}, columns: map[*expr.Node]*expr.Node{}}
	direction := func(shape expr.Shape) *expr.Node {
		one := expr.Var("direction", shape)
		v.columns[one] = expr.Var("tangent", slices.Concat(shape, expr.Shape{v.width}))
		return one
	}
	for _, state := range sys.States {
		v.directions = append(v.directions, direction(state.Var.Shape))
	}
	v.lastReset = direction(nil)
	first := 0
	for _, input := range sys.Inputs {
		size := len(input.Default)
		units := make([]float64, size*v.width)
		for k, position := range inputs {
			if element := position - first; element >= 0 && element < size {
				units[element*v.width+count+k] = 1
			}
		}
		if slices.Contains(units, 1) {
			one := direction(input.Var.Shape)
			v.ofInputs[input.Var], v.columns[one] = one, expr.Const(expr.Array{Shape: v.columns[one].Shape, Data: units})
		}
		first += size
	}
	return v
}

// change returns the change in the nodes when the inputs, the states and, unless that is nil, the time change.
func (v *variation) change(nodes, states []*expr.Node, time *expr.Node) []*expr.Node {
	changes := maps.Clone(v.ofInputs)
	changes[v.sys.Time] = time
	for i, state := range v.sys.States {
		changes[state.Var] = states[i]
	}
	return expr.Tangent(changes, nodes...)
}

func (v *variation) columnsOf(nodes ...*expr.Node) []*expr.Node {
	return expr.Batch(v.width, v.columns, nodes...)
}
