package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// describe words an array for a summary: in full if it is small, and otherwise by its size and range.
func describe(a expr.Array) string {
	const mostInFull = 9
	switch {
	case len(a.Shape) == 0:
		return fmt.Sprintf("%.6g", a.Data[0])
	case len(a.Data) > mostInFull:
		if low, high := slices.Min(a.Data), slices.Max(a.Data); low != high {
			return fmt.Sprintf("%d values from %.6g to %.6g", len(a.Data), low, high)
		}
		return fmt.Sprintf("%d values of %.6g", len(a.Data), a.Data[0])
	}
	rows := make([]string, a.Shape[0])
	for i := range rows {
		rows[i] = describe(a.Row(i))
	}
	return "[" + strings.Join(rows, ", ") + "]"
}

// describeState words a flat state on one line, as in "v = 1.5, w = [0, 2]".
func (j *job) describeState(x []float64) string {
	const most = 8
	var parts []string
	for i, part := range j.system.Split(x) {
		if i == most {
			parts = append(parts, fmt.Sprintf("and %d more", len(j.system.States)-most))
			break
		}
		parts = append(parts, j.system.States[i].Name+" = "+describe(part))
	}
	return strings.Join(parts, ", ")
}

// firstWords words about a line's worth of some items.
func firstWords[T any](items []T, word func(T) string) string {
	const most = 26
	var words []string
	for _, item := range items[:min(len(items), most)] {
		words = append(words, word(item))
	}
	if len(items) > most {
		words = append(words, "...")
	}
	return strings.Join(words, " ")
}

// count words a number of things, as in "1 step" and "2 steps".
func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprintf("%d %s", n, thing)
}

// splitAtCommas cuts a list of expressions at the commas outside brackets.
func splitAtCommas(list string) (items []string) {
	depth, start := 0, 0
	for i, r := range list + "," {
		switch {
		case r == '(' || r == '[':
			depth++
		case r == ')' || r == ']':
			depth--
		case r == ',' && (depth == 0 || i == len(list)):
			items, start = append(items, strings.TrimSpace(list[start:i])), i+1
		}
	}
	return items
}

// state returns a flat state as JSON: a number or nested list under the name of each state.
func (j *job) state(x []float64) object {
	var state object
	for i, part := range j.system.Split(x) {
		state = append(state, field{j.system.States[i].Name, part})
	}
	return state
}

// values returns the quantities at time t and the flat state x, each an expr.Array under its name.
func (j *job) values(t float64, x []float64, quantities []model.Quantity) object {
	nodes := make([]*expr.Node, len(quantities))
	for i, q := range quantities {
		nodes[i] = q.Node
	}
	var values object
	for i, value := range j.system.Eval(t, x, nodes...) {
		values = append(values, field{quantities[i].Name, value})
	}
	return values
}
