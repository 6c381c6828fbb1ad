package hopfield

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/models/internal/family"
)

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
	outputs := m.system.Lookup("y")
	if isUnipolar(family.FactsOf(m.system.Family.(Family).Activation)) {
		return expr.Sub(expr.Scale(2, outputs), expr.Number(1))
	}
	return outputs
}

// Recalled returns the [Memory.Activity] at a flat state, with the nearest pattern and whether that holds at all.
func (m *Memory) Recalled(state []float64) (activity []float64, nearest int, holds bool) {
	match := m.Match(state)
	return m.system.Eval(m.system.Start, state, m.Activity())[0].Data, match.Nearest, !match.Faded()
}
