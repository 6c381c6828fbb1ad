package explore

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dynsim/dynsim/models/hopfield"
	"github.com/dynsim/dynsim/phase"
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

// A view is a request that has been checked against the model.
type view struct {
	request
	*edition
	*variant
	plane  phase.View
	angles [2]float64       // the periods of the axes, or 0
	memory *hopfield.Memory // or nil
}

func (e *edition) view(ctx context.Context, asked request) (*view, error) {
	negative := asked.Duration < 0 || slices.ContainsFunc(asked.Starts, func(s start) bool { return s.Duration < 0 })
	if len(asked.Starts) > mostRuns || negative || asked.Cells < 0 || asked.Cells > mostCells || len(asked.Palette) > mostColours {
		return nil, fmt.Errorf("a view has up to %d runs, of a positive duration, up to %d cells along a side and up to %d colours", mostRuns, mostCells, mostColours)
	}
	built, err := e.variant(ctx, asked)
	if err != nil {
		return nil, err
	}
	v, n := &view{request: asked, edition: e, variant: built}, built.system.Size()
	if len(v.Cue) != n { // an edit or a slider may have changed the size
		v.Cue = nil
	}
	v.Duration = cmp.Or(v.Duration, duration(v.system))
	if memory := hopfield.MemoryOf(v.whole); memory != nil && n <= mostNeurons && memory.Height*memory.Width == n {
		v.memory = memory
	}
	axes := v.axes(v.Axes)
	v.Axes, v.plane = [2]string{v.elements[axes[0]], v.elements[axes[1]]}, v.flow.View(axes[0], axes[1])
	if periods := v.system.Angles(); periods != nil {
		v.angles = [2]float64{periods[axes[0]], periods[axes[1]]}
	}
	switch {
	case v.Window != nil:
		v.plane.Min, v.plane.Max = v.Window[0], v.Window[1]
	case !v.recalling():
		err = v.fitWindow(ctx)
	}
	return v, err
}

func (v *view) recalling() bool { return v.memory != nil && !v.Plane }

// projected reports whether runs leave the plane or are driven, so that its portrait would not tell where they go.
func (v *view) projected() bool { return !v.Hold && (v.system.Size() > 2 || v.settling.Drive() > 0) }

func (v *view) title() string { return cmp.Or(v.system.Name, v.file(), "dynsim") }

func (m Model) file() string {
	if len(m.Files) == 0 {
		return ""
	}
	return filepath.Base(m.Files[0])
}

// currentSliders returns them with their values. The time has one while the rates depend on it, or while it is moved.
func (v *view) currentSliders() []slider {
	sliders := withValues(v.sliders, v.whole)
	if _, moved := v.Changes[timeSlider]; moved || v.whole.Spec != nil && !v.whole.Autonomous() {
		place := 0
		if v.System.Autonomous() { // a slider has brought it, and must not move from under the hand
			place = len(sliders)
		}
		sliders = slices.Insert(sliders, place, timeOf(v.whole, v.System))
	}
	return sliders
}

// caveats say how the portrait differs from the model.
func (v *view) caveats() []string {
	notes := phase.Omitted(v.whole)
	if v.whole.Size() > 2 {
		notes = append(notes, v.plane.Held(v.whole))
	}
	return notes
}

func brief(x float64) string { return strconv.FormatFloat(x, 'g', 4, 64) }
