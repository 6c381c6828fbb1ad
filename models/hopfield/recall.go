package hopfield

import (
	"cmp"
	"fmt"
	"math"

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

	system *model.System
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
	return &Memory{Patterns: mat.NewDense(x.Shape[0], n, x.Data), Height: n / width, Width: width, system: system}
}

// A Match compares a state with the stored patterns.
type Match model.Recall

// Faded reports whether every overlap is so small that no pattern holds, whatever the signs of the neurons.
func (m Match) Faded() bool { return math.Abs(m.Overlaps[m.Nearest]) < 0.3 }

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

// Match compares a flat state of the system with the stored patterns.
func (m *Memory) Match(state []float64) Match {
	match := Match{Overlaps: m.system.Eval(m.system.Start, state, m.system.Lookup("overlap"))[0].Data, Neurons: m.Height * m.Width}
	for i, overlap := range match.Overlaps {
		if math.Abs(overlap) > math.Abs(match.Overlaps[match.Nearest]) {
			match.Nearest = i
		}
	}
	sign := math.Copysign(1, match.Overlaps[match.Nearest])
	match.Reversed = sign < 0
	for i, x := range m.Patterns.RawRowView(match.Nearest) {
		if x != 0 && sign*x*state[i] <= 0 {
			match.Wrong++
		}
	}
	return match
}

// Memory implements [model.Recalling].
func (Family) Memory(system *model.System) model.Memory {
	if memory := MemoryOf(system); memory != nil {
		return memory
	}
	return nil
}

// Identify implements [model.Memory]. Patterns come before their reverses.
func (m *Memory) Identify(state []float64) (recall model.Recall, name string, rank int) {
	const silent = 1e-6 // an overlap at which the signs are those of rounding errors
	match := m.Match(state)
	switch {
	case match.Wrong > 0 || math.Abs(match.Overlaps[match.Nearest]) < silent:
		return match, "", 0
	case match.Reversed:
		return match, fmt.Sprint("reverse of ", match.Nearest), len(match.Overlaps) + match.Nearest
	}
	return match, fmt.Sprint("pattern ", match.Nearest), match.Nearest
}

// Axes implements [model.Memory] with the overlaps.
func (m *Memory) Axes() (axes []model.Quantity) {
	for k := range m.Patterns.RawMatrix().Rows {
		axes = append(axes, model.Quantity{Name: fmt.Sprint("overlap with pattern ", k), Node: expr.At(m.system.Lookup("overlap"), k)})
	}
	return axes
}

// Signs returns the pattern that a state stands for: -1, 0 or 1 for each neuron.
func Signs(state []float64) []float64 {
	signs := make([]float64, len(state))
	for i, v := range state {
		signs[i] = float64(cmp.Compare(v, 0))
	}
	return signs
}
