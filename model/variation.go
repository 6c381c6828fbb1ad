package model

import (
	"maps"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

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
