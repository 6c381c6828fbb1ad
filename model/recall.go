package model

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

// A Memory knows the patterns that a system stores. Goroutines may share one.
type Memory interface {
	// Identify compares a flat state with the patterns. It names one that is made of them, as in "pattern 2", and
	// gives its rank in a list. The name of any other state is empty.
	Identify(state []float64) (recall Recall, name string, rank int)
	// Axes returns scalars that tell the patterns apart.
	Axes() []Quantity
}

// A Recalling is a [Family] whose systems may store patterns.
type Recalling interface {
	// Memory returns nil if the system stores none.
	Memory(sys *System) Memory
}

// MemoryOf returns the memory of a system, or nil.
func MemoryOf(sys *System) Memory {
	if family, ok := sys.Family.(Recalling); ok {
		return family.Memory(sys)
	}
	return nil
}
