package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// Recall compares a state with the patterns that a network stores. It is an unnamed type, so that a family's own type
// of that form can be assigned to and from it.
type Recall = struct {
	// Overlaps holds, for each pattern, the mean of its products with the outputs scaled to ±1.
	Overlaps []float64
	// Nearest is the pattern with the overlap of greatest magnitude, and Reversed says that this is negative.
	Nearest  int
	Reversed bool
	// Wrong counts those of the Neurons whose sign is not that of the nearest pattern, or of its reverse.
	// With none the pattern is recalled; a resting state with many is spurious.
	Wrong, Neurons int
}

// A Memory is the patterns that a system stores. Goroutines may share one.
type Memory struct {
	System *System
	// Patterns has one in each row, with an entry for each neuron. Those are the first elements of the flat state.
	Patterns *mat.Dense
	// Overlaps is the graph of those with each pattern.
	Overlaps *expr.Node
	// Guessed says that no family vouches for the patterns.
	Guessed bool
}

// MemoryOf returns the patterns of an [Associative] family. For plain equations it takes the first parameter that has a few
// rows of ±1, each as long as the state. It returns nil if there are none.
func MemoryOf(sys *System) *Memory {
	m := &Memory{System: sys}
	if family, ok := sys.Family.(Associative); ok {
		m.Patterns = family.Patterns(sys)
	}
	for _, parameter := range sys.Parameters {
		value, constant := parameter.Node.Value()
		if shape := value.Shape; m.Patterns == nil && constant && len(shape) == 2 && shape[1] == sys.Size() && shape[0] < shape[1] &&
			!slices.ContainsFunc(value.Data, func(v float64) bool { return math.Abs(v) != 1 }) {
			m.Patterns, m.Guessed = mat.NewDense(shape[0], shape[1], value.Data), true
		}
	}
	if m.Patterns == nil {
		return nil
	}
	if m.Overlaps = sys.Lookup("overlap"); m.Guessed || m.Overlaps == nil {
		rows, n := m.Patterns.Dims()
		patterns := expr.Const(expr.Array{Shape: expr.Shape{rows, n}, Data: m.Patterns.RawMatrix().Data})
		state := expr.Flatten(sys.Vars()...)
		signs := expr.Sub(expr.Less(expr.Number(0), state), expr.Less(state, expr.Number(0)))
		m.Overlaps = expr.Scale(1/float64(n), expr.MatMul(patterns, signs))
	}
	return m
}

// Recall compares a flat state with the patterns.
func (m *Memory) Recall(state []float64) Recall {
	r := Recall{Overlaps: m.System.Eval(m.System.Start, state, m.Overlaps)[0].Data, Neurons: m.Patterns.RawMatrix().Cols}
	r.Nearest = byOverlap(r.Overlaps)[0]
	r.Reversed, r.Wrong = math.Signbit(r.Overlaps[r.Nearest]), m.wrong(state, r.Overlaps, []int{r.Nearest})
	return r
}

// byOverlap returns the numbers of the patterns, from the nearest on.
func byOverlap(overlaps []float64) []int {
	order := vector.Indices(len(overlaps))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(math.Abs(overlaps[j]), math.Abs(overlaps[i])) })
	return order
}

// wrong counts the elements whose sign is not that of the majority of some patterns, each taken with the sign of its overlap.
func (m *Memory) wrong(state, overlaps []float64, patterns []int) (count int) {
	majority := make([]float64, m.Patterns.RawMatrix().Cols)
	for _, k := range patterns {
		floats.AddScaled(majority, math.Copysign(1, overlaps[k]), m.Patterns.RawRowView(k))
	}
	for i, x := range majority {
		if x != 0 && x*state[i] <= 0 {
			count++
		}
	}
	return count
}

// Name returns that of a state which is made of the patterns, or else "". It is "pattern 2" or "reverse of 2" if every sign
// is right, and "near pattern 2" if nearly all are. It is "mixture +0 -1 +4" if nearly all are those of the majority of
// an odd number of patterns, taken with those signs (Amit, Gutfreund and Sompolinsky, 1985). The rank orders a list.
func (m *Memory) Name(state []float64, r Recall) (name string, rank int) {
	const (
		mostWrong, mostMixed = 0.05, 7 // a share of the neurons; patterns
		silent               = 1e-6    // an overlap at which the signs are those of rounding errors
	)
	count, order := len(r.Overlaps), byOverlap(r.Overlaps)
	name, rank = fmt.Sprint("pattern ", r.Nearest), r.Nearest
	if r.Reversed {
		name, rank = fmt.Sprint("reverse of ", r.Nearest), count+r.Nearest
	}
	switch {
	case math.Abs(r.Overlaps[r.Nearest]) < silent:
		return "", 0
	case r.Wrong == 0:
		return name, rank
	case float64(r.Wrong) <= mostWrong*float64(r.Neurons):
		return "near " + name, 2*count + rank
	}
	for mixed := 3; mixed <= min(mostMixed, count); mixed += 2 {
		if float64(m.wrong(state, r.Overlaps, order[:mixed])) > mostWrong*float64(r.Neurons) {
			continue
		}
		name = "mixture"
		for _, k := range slices.Sorted(slices.Values(order[:mixed])) {
			name += fmt.Sprintf(" %+.0f", math.Copysign(float64(k), r.Overlaps[k]))
		}
		return name, 4*count + mixed
	}
	return "", 0
}
