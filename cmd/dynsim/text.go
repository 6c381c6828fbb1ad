package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dynsim/dynsim/expr"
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

// abridged words the first so many items. If there are more it ends with rest, in which %d stands for their number.
func abridged[T any](items []T, most int, rest string, word func(T) string) (words []string) {
	for i, item := range items {
		if i == most {
			return append(words, strings.ReplaceAll(rest, "%d", strconv.Itoa(len(items)-most)))
		}
		words = append(words, word(item))
	}
	return words
}

// mostListed is how many equilibria, attractors or the like a summary lists.
const mostListed = 30

// sayEach adds indented lines to the summary.
func (j *job) sayEach(lines []string) {
	for _, line := range lines {
		j.say("  %s", line)
	}
}

// mostStatesNamed is about as many as fit on a line.
const mostStatesNamed = 8

// describeState words a flat state on one line, as in "v = 1.5, w = [0, 2]".
func (j *job) describeState(x []float64) string {
	word := func(f field) string { return f.key + " = " + describe(f.value.(expr.Array)) }
	return strings.Join(abridged(j.state(x), mostStatesNamed, "and %d more", word), ", ")
}

// firstWords words about a line's worth of some items.
func firstWords[T any](items []T, word func(T) string) string {
	const most = 26
	return strings.Join(abridged(items, most, "...", word), " ")
}

var stabilityWords = map[bool]string{true: "stable", false: "unstable"}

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
