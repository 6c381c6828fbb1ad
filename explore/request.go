package explore

import (
	"fmt"
	"slices"
)

const (
	mostRuns    = 16
	fewestCells = 32
	mostCells   = 256 // along a side of the basins
	mostAxes    = 1000
	mostNeurons = 1 << 14 // of a memory that can be painted
)

// A request is all that the page has chosen. It holds numbers, and the names of sliders and elements: never a file or
// an expression. Zero values choose defaults.
type request struct {
	Changes  map[string]float64
	Duration float64
	// Plane asks for the plane of a model that has a memory to show.
	Plane bool
	Axes  [2]string
	// Hold keeps the time and all elements but the axes still.
	Hold bool
	// Window is its bottom left and its top right corner.
	Window  *[2][2]float64
	Starts  []start
	Layers  map[string]bool
	Palette palette
	// Cue is the state from which a memory starts.
	Cue []float64
	// Parts says what the page lacks, beside the scene.
	Parts parts
	// Format and Cells are those of an export and its basins.
	Format string
	Cells  int
	// Vary is the axis of a bifurcation diagram.
	Vary struct {
		Name     string
		From, To float64
	}
}

// parts is one of these, or "runs".
type parts string

const (
	allParts  parts = ""
	sceneOnly parts = "scene"
)

// A start is the initial state, with other values for the elements that it names.
type start struct {
	At       map[string]float64
	Backward bool
	// Duration is 0 for that of the view.
	Duration float64
}

const mostColours = 64

// A palette says which attractor had each colour, so that it keeps it when the window or a slider moves. The page hands
// the last one back.
type palette []swatch

type swatch struct {
	// Extent is the least x and y of the attractor, and then the greatest.
	Extent [4]float64 `json:"extent"`
	// Variant is a checksum of the system in which it was seen, or 0.
	Variant uint32 `json:"variant"`
}

func (r *request) check() error {
	negative := r.Duration < 0 || slices.ContainsFunc(r.Starts, func(s start) bool { return s.Duration < 0 })
	if len(r.Starts) > mostRuns || negative || r.Cells < 0 || r.Cells > mostCells || len(r.Palette) > mostColours {
		return fmt.Errorf("a view has up to %d runs, of a positive duration, up to %d cells along a side and up to %d colours", mostRuns, mostCells, mostColours)
	}
	return nil
}
