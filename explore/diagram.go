package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/phase"
)

// A diagram is a bifurcation diagram as the page draws it.
type diagram struct {
	// Size is the length of a state.
	Size     int      `json:"size"`
	Branches []branch `json:"branches"`
	Note     string   `json:"note"`
}

// A branch holds equilibria or cycles, with their states one after another. A bifurcation is a branch of one, with a Label.
type branch struct {
	Name   string  `json:"name"`
	Label  string  `json:"label"`
	Stable bool    `json:"stable"`
	Values numbers `json:"values"`
	States numbers `json:"states"`
	// The rest is empty for equilibria.
	Periods numbers `json:"periods"`
	Min     numbers `json:"min"`
	Max     numbers `json:"max"`
}

// diagram returns the bifurcation diagram along a slider, at the values of the others.
func (v *view) diagram(ctx context.Context) (*diagram, error) {
	if !slices.ContainsFunc(v.sliders, func(s slider) bool { return s.Name == v.Vary.Name }) {
		return nil, fmt.Errorf("%.60q has no slider", v.Vary.Name)
	}
	var notes []string
	if omitted := phase.Omitted(v.whole); omitted != nil {
		notes = []string{"The rates are taken " + strings.Join(omitted, ", ")}
	}
	found, err := phase.Bifurcations(ctx, v.flow.System, v.Vary.Name, v.Vary.From, v.Vary.To)
	if err != nil {
		return nil, fmt.Errorf("%s%w", strings.Join(append(notes, ""), ". "), err)
	}
	d, stability := &diagram{Size: v.system.Size()}, map[bool]string{true: "stable", false: "unstable"}
	for _, b := range found.Branches {
		d.Branches = append(d.Branches, branch{Name: stability[b.Stable] + " equilibrium", Stable: b.Stable, Values: b.Values, States: slices.Concat(b.States...)})
	}
	for _, b := range found.Cycles {
		d.Branches = append(d.Branches, branch{
			Name: stability[b.Stable] + " cycle", Stable: b.Stable, Values: b.Values, States: slices.Concat(b.States...),
			Periods: b.Periods, Min: slices.Concat(b.Min...), Max: slices.Concat(b.Max...),
		})
	}
	for _, p := range found.Points {
		d.Branches = append(d.Branches, branch{Name: p.String(), Label: p.Type.Abbreviation(), Values: numbers{p.Value}, States: p.State})
	}
	for _, p := range found.CyclePoints {
		d.Branches = append(d.Branches, branch{
			Name: p.Type.Name(), Label: p.Type.Abbreviation(), Values: numbers{p.Value}, States: p.State, Periods: numbers{p.Period}, Min: p.Min, Max: p.Max,
		})
	}
	if slices.ContainsFunc(found.Branches, func(b phase.Branch) bool { return b.Copies > 2 }) { // mirror images are both listed
		notes = append(notes, "one branch stands for all that a symmetry makes equivalent")
	}
	d.Note = strings.Join(append(notes, found.Warnings...), "; ")
	return d, nil
}
