package hopfield

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// A Memory is the patterns that a network stores.
type Memory struct {
	// Patterns has one in each row.
	Patterns *mat.Dense
	// Height and Width are the shape of a pattern as a picture. A height of 1 means that it is none.
	Height, Width int

	stored model.Memory
}

// MemoryOf returns the patterns of a system, or nil if it is not a Hopfield network with patterns.
func MemoryOf(system *model.System) *Memory {
	if _, ok := system.Family.(Family); !ok || system.Lookup("overlap") == nil || system.Lookup("patterns") == nil {
		return nil
	}
	x := family.ValueOf(system, "X")
	n := x.Shape[1]
	width := n
	if side := int(math.Sqrt(float64(n))); side*side == n {
		width = side
	}
	for _, name := range []string{"v_picture", "cue", "patterns"} {
		if node := system.Lookup(name); node != nil && len(node.Shape) > 1 {
			if picture := node.Shape[len(node.Shape)-2:]; picture.Size() == n && picture[0] > 1 {
				width = picture[1]
			}
		}
	}
	if system.Lookup("width") != nil {
		width = int(family.ValueOf(system, "width").Data[0])
	}
	patterns := mat.NewDense(x.Shape[0], n, slices.Clone(x.Data))
	return &Memory{Patterns: patterns, Height: n / width, Width: width, stored: model.Memory{System: system, Patterns: patterns, Overlaps: system.Lookup("overlap")}}
}

// A Match compares a state with the stored patterns.
type Match model.Recall

// Faded reports whether every overlap is so small that no pattern holds, whatever the signs of the neurons.
func (m Match) Faded() bool { return math.Abs(m.Overlaps[m.Nearest]) < leastOverlap }

// leastOverlap lies below the 1/2 of a mixture of three patterns, and above the chance overlaps of a few dozen neurons.
const leastOverlap = 0.3

// String says which pattern was recalled, and how well.
func (m Match) String() string {
	overlap, pattern := m.Overlaps[m.Nearest], "pattern"
	if m.Reversed {
		pattern = "the reverse of pattern"
	}
	switch {
	case m.Faded():
		return fmt.Sprintf("none, as the largest overlap is %.2g", overlap)
	case m.Wrong == 0:
		return fmt.Sprintf("%s %d, with every neuron right (overlap %.4g)", pattern, m.Nearest, overlap)
	}
	return fmt.Sprintf("nearest to %s %d, with %d of %d neurons wrong (overlap %.4g)", pattern, m.Nearest, m.Wrong, m.Neurons, overlap)
}

// Match compares a flat state of the system with the stored patterns. It panics if the state has another size.
func (m *Memory) Match(state []float64) Match { return m.stored.Recall(state) }

// Signs returns the pattern that a state stands for: -1, 0 or 1 for each neuron.
func Signs(state []float64) []float64 {
	signs := make([]float64, len(state))
	for i, v := range state {
		signs[i] = float64(cmp.Compare(v, 0))
	}
	return signs
}

// Columns returns the width of a picture. Patterns that are no pictures are wrapped into about a square.
func (m *Memory) Columns() int {
	if m.Height > 1 {
		return m.Width
	}
	return int(math.Ceil(math.Sqrt(float64(m.Width))))
}

// Picture lays out a value for each neuron, limited to the range from -1 to 1. It fills the last row with -1.
func (m *Memory) Picture(values []float64) *mat.Dense {
	columns := m.Columns()
	rows := (len(values) + columns - 1) / columns
	pixels := slices.Repeat([]float64{-1}, rows*columns)
	for i, value := range values {
		pixels[i] = min(max(value, -1), 1)
	}
	return mat.NewDense(rows, columns, pixels)
}

// Pictures returns the [Memory.Picture] of each pattern, with its number.
func (m *Memory) Pictures() (titles []string, pictures []*mat.Dense) {
	for k := range m.Patterns.RawMatrix().Rows {
		titles, pictures = append(titles, strconv.Itoa(k)), append(pictures, m.Picture(m.Patterns.RawRowView(k)))
	}
	return titles, pictures
}

// Activity returns the graph of the neurons' outputs, scaled to ±1 as for the overlaps.
func (m *Memory) Activity() *expr.Node {
	outputs := m.stored.System.Lookup("y")
	if isUnipolar(family.FactsOf(m.stored.System.Family.(Family).Activation)) {
		return expr.Sub(expr.Scale(2, outputs), expr.Number(1))
	}
	return outputs
}

// Recalled returns the [Memory.Activity] at a flat state, with the nearest pattern and whether that holds at all.
func (m *Memory) Recalled(state []float64) (activity []float64, nearest int, holds bool) {
	match := m.Match(state)
	return m.stored.System.Eval(m.stored.System.Start, state, m.Activity())[0].Data, match.Nearest, !match.Faded()
}
