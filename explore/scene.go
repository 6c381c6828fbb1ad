package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/dynsim/dynsim/phase"
)

// A scene is what the page needs around the picture.
type scene struct {
	Title    string        `json:"title"`
	Sliders  []slider      `json:"sliders"`
	Elements []string      `json:"elements"`
	Axes     [2]string     `json:"axes"`
	Captions [2]string     `json:"captions"`
	Window   [2][2]float64 `json:"window"`
	Duration float64       `json:"duration"`
	Energy   bool          `json:"energy"`
	// Holdable names what the request's Hold would keep still, if anything.
	Holdable    string   `json:"holdable"`
	Explanation string   `json:"explanation"`
	Warnings    []string `json:"warnings"`
	Command     string   `json:"command"`
	Memory      *memory  `json:"memory"`
}

type memory struct {
	Width    int       `json:"width"`
	Patterns []numbers `json:"patterns"`
	Cue      numbers   `json:"cue"`
}

func (v *view) scene() *scene {
	const mostPatterns = 24
	s := &scene{
		Title: v.title(), Sliders: v.currentSliders(), Elements: v.elements, Axes: v.Axes,
		Captions: [2]string{v.system.Caption(v.Axes[0]), v.system.Caption(v.Axes[1])},
		Window:   [2][2]float64{v.plane.Min, v.plane.Max}, Duration: v.Duration, Energy: v.system.Energy != nil,
		Holdable: v.holdable(), Explanation: v.explanation(), Warnings: v.Warnings, Command: v.command(),
	}
	if v.memory != nil {
		s.Memory = &memory{Width: v.memory.Columns(), Cue: v.plane.Through}
		for i := range min(v.memory.Patterns.RawMatrix().Rows, mostPatterns) {
			s.Memory.Patterns = append(s.Memory.Patterns, v.memory.Patterns.RawRowView(i))
		}
	}
	return s
}

func (v *view) holdable() string {
	switch {
	case v.whole.Size() > 2:
		return "the rest"
	case v.whole.Spec != nil && !v.whole.Autonomous() || v.Hold:
		return timeSlider
	}
	return ""
}

// explanation says which system each layer belongs to, where they differ.
func (v *view) explanation() (text string) {
	switch caveats := strings.Join(v.caveats(), "; "); {
	case caveats == "":
	case v.Hold:
		text = fmt.Sprintf("Everything, runs too: %s.", caveats)
	case v.settling.Drive() > 0:
		text = fmt.Sprintf("Flow and nullclines: %s. Runs, cycles and basins have the drive, of period %s; dots are a period apart.", caveats, brief(v.settling.Drive()))
	case v.projected():
		whole := append([]string{fmt.Sprintf("all %d states", v.system.Size())}, phase.Omitted(v.whole)...)
		text = fmt.Sprintf("Flow and nullclines: %s. Equilibria, cycles and basins: %s. Runs follow the whole model.", caveats, strings.Join(whole, "; "))
	default:
		text = fmt.Sprintf("Portrait: %s. Runs follow the whole model.", caveats)
	}
	if len(v.system.Delays) > 0 {
		text += " With delays, the flow and the starts are those of a constant history, so runs may cross."
	}
	return strings.TrimSpace(text)
}

// command returns the command line that comes nearest to the view.
func (v *view) command() string {
	if v.Arguments == nil {
		return ""
	}
	var changes []string
	for _, s := range v.sliders {
		if value, moved := v.Changes[s.Name]; moved {
			changes = append(changes, "--set", fmt.Sprintf("%s=%g", s.Name, value))
		}
	}
	if _, moved := v.Changes[timeSlider]; moved || v.recalling() {
		changes = append(changes, "--time", fmt.Sprintf("%g:%g", v.system.Start, v.system.Start+v.Duration))
	}
	name, flags := v.analysis()
	words := slices.Concat([]string{"dynsim", name}, v.Arguments, changes, flags)
	for i, word := range words {
		words[i] = shellquote.Join(word)
		if words[i] != word && !strings.ContainsAny(word, "$`\\\"!") {
			words[i] = `"` + word + `"` // which the shells of Windows read too
		}
	}
	return strings.Join(words, " ")
}

// analysis returns the name of the command, with its own flags.
func (v *view) analysis() (name string, flags []string) {
	if v.recalling() {
		if v.Cue != nil {
			flags = []string{"--set", "v=" + strings.ReplaceAll(fmt.Sprint(v.Cue), " ", ",")}
		}
		return "simulate", flags
	}
	size, window := v.system.Size(), fmt.Sprintf("%g:%g", v.plane.Min[0], v.plane.Max[0])
	if size > 1 {
		window += fmt.Sprintf(",%g:%g", v.plane.Min[1], v.plane.Max[1])
		flags = []string{"--axes", v.Axes[0] + "," + v.Axes[1]}
	}
	switch {
	case v.settling.Drive() > 0 && !v.system.Noisy():
		return "attractors", append(flags, "--window", window)
	case size > 2 && !v.Hold:
		return "phase", append(flags, "--project")
	case size <= 2 && v.Layers["basins"]: // above that, --basins paints those of the whole
		return "phase", append(flags, "--window", window, "--basins")
	}
	return "phase", append(flags, "--window", window)
}
