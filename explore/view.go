package explore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/models/hopfield"
	"github.com/dynsim/dynsim/phase"
)

const (
	mostRuns     = 16
	fewestCells  = 32
	mostCells    = 256 // along a side of the basins
	mostAxes     = 1000
	mostNeurons  = 1 << 14 // of a memory that can be painted
	mostPatterns = 24      // that are shown
)

// A request is all that the page has chosen. It holds numbers and the names of sliders: never a file or an expression.
// Zero values choose defaults.
type request struct {
	Changes  map[string]float64
	Duration float64
	// Plane asks for the plane of a model that has a memory to show.
	Plane bool
	Axes  [2]int
	// Window is its bottom left and its top right corner.
	Window *[2][2]float64
	Starts []start
	Layers map[string]bool
	// Cue is the state from which a memory starts.
	Cue []float64
	// RunsOnly says that the page already has the portrait and the basins.
	RunsOnly bool
	// Format and Cells are those of an export and its basins.
	Format string
	Cells  int
}

// A view is a request that has been checked against the model.
type view struct {
	request
	*edition
	*variant
	plane  phase.View
	memory *hopfield.Memory // or nil
}

func (e *edition) view(ctx context.Context, asked request) (*view, error) {
	if len(asked.Starts) > mostRuns || asked.Duration < 0 || asked.Cells < 0 || asked.Cells > mostCells {
		return nil, fmt.Errorf("a view has up to %d runs, of a positive duration, and up to %d cells along a side", mostRuns, mostCells)
	}
	built, err := e.variant(ctx, asked.Changes)
	if err != nil {
		return nil, err
	}
	v, n := &view{request: asked, edition: e, variant: built}, built.system.Size()
	// An edit or a slider may have changed the size since the page chose.
	if x, y := v.Axes[0], v.Axes[1]; min(x, y) < 0 || max(x, y) >= n || x == y {
		v.Axes = [2]int{0, min(1, n-1)}
	}
	if len(v.Cue) != n {
		v.Cue = nil
	}
	v.plane = v.flow.View(v.Axes[0], v.Axes[1])
	if v.Window != nil {
		v.plane.Min, v.plane.Max = v.Window[0], v.Window[1]
	}
	v.Duration = cmp.Or(v.Duration, duration(v.system))
	if memory := hopfield.MemoryOf(v.system); memory != nil && n <= mostNeurons && memory.Height*memory.Width == n {
		v.memory = memory
	}
	return v, nil
}

func (v *view) recalling() bool { return v.memory != nil && !v.Plane }

func (v *view) names() [2]string {
	return [2]string{v.system.Label(v.plane.X), v.system.Label(v.plane.Y)}
}

func (v *view) title() string {
	if v.system.Name == "" && len(v.Files) > 0 {
		return filepath.Base(v.Files[0])
	}
	return cmp.Or(v.system.Name, "dynsim")
}

// caveats say how the portrait differs from the model.
func (v *view) caveats() []string {
	notes := phase.Omitted(v.system)
	if v.system.Size() > 2 {
		notes = append(notes, v.plane.Held(v.system))
	}
	return notes
}

// command returns the command line that draws the view.
func (v *view) command() string {
	if v.Arguments == nil {
		return ""
	}
	name, flags := "phase", []string{}
	for _, s := range v.sliders {
		if value, moved := v.Changes[s.Name]; moved && s.Name != "t" {
			flags = append(flags, "--set", fmt.Sprintf("%s=%g", s.Name, value))
		}
	}
	if _, moved := v.Changes["t"]; moved || v.recalling() {
		flags = append(flags, "--time", fmt.Sprintf("%g:%g", v.system.Start, v.system.Start+v.Duration))
	}
	window := fmt.Sprintf("%g:%g", v.plane.Min[0], v.plane.Max[0])
	switch names := v.names(); {
	case v.recalling():
		name = "simulate"
		if v.Cue != nil {
			flags = append(flags, "--set", "v="+strings.ReplaceAll(fmt.Sprint(v.Cue), " ", ","))
		}
	case v.system.Size() > 1:
		window += fmt.Sprintf(",%g:%g", v.plane.Min[1], v.plane.Max[1])
		flags = append(flags, "--axes", names[0]+","+names[1])
		fallthrough
	default:
		flags = append(flags, "--window", window)
		if v.Layers["basins"] {
			flags = append(flags, "--basins")
		}
	}
	words := slices.Concat([]string{"dynsim", name}, v.Arguments, flags)
	for i, word := range words {
		words[i] = shellquote.Join(word)
		if words[i] != word && !strings.ContainsAny(word, "$`\\\"!") {
			words[i] = `"` + word + `"` // which the shells of Windows read too
		}
	}
	return strings.Join(words, " ")
}

// A scene is what the page needs around the picture.
type scene struct {
	Title    string        `json:"title"`
	Sliders  []slider      `json:"sliders"`
	Elements []string      `json:"elements"`
	Axes     [2]int        `json:"axes"`
	Window   [2][2]float64 `json:"window"`
	Guessed  bool          `json:"guessed"` // the model has no region, so a run may suggest a better window
	Start    numbers       `json:"start"`   // the initial state in the plane
	Duration float64       `json:"duration"`
	Energy   bool          `json:"energy"`
	Caveats  []string      `json:"caveats"`
	Warnings []string      `json:"warnings"`
	Command  string        `json:"command"`
	Memory   *memory       `json:"memory"`
}

type memory struct {
	Width    int       `json:"width"`
	Patterns []numbers `json:"patterns"`
	Cue      numbers   `json:"cue"`
}

func (v *view) scene() *scene {
	initial := v.plane.Through
	s := &scene{
		Title: v.title(), Sliders: withValues(v.sliders, v.system), Axes: v.Axes, Window: [2][2]float64{v.plane.Min, v.plane.Max},
		Start: numbers{initial[v.plane.X], initial[v.plane.Y]}, Duration: v.Duration, Energy: v.system.Energy != nil,
		Caveats: v.caveats(), Warnings: v.Warnings, Command: v.command(),
		Guessed: v.flow.Region.Source == equilibrium.Chosen && len(initial) > 1,
	}
	for i := range min(len(initial), mostAxes) {
		s.Elements = append(s.Elements, v.system.Label(i))
	}
	if v.memory != nil {
		s.Memory = &memory{Width: v.memory.Width, Cue: initial}
		if v.memory.Height == 1 { // one long row would be too thin to paint
			s.Memory.Width = int(math.Ceil(math.Sqrt(float64(len(initial)))))
		}
		for i := range min(v.memory.Patterns.RawMatrix().Rows, mostPatterns) {
			s.Memory.Patterns = append(s.Memory.Patterns, v.memory.Patterns.RawRowView(i))
		}
	}
	return s
}

func brief(x float64) string { return strconv.FormatFloat(x, 'g', 4, 64) }
