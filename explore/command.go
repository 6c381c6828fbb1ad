package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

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
