package hopfield

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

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
	stored *model.Memory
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
	return &Memory{Patterns: patterns, Height: n / width, Width: width, system: system, stored: model.NewMemory(system, patterns, system.Lookup("overlap"))}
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
