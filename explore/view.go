package explore

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/dynsim/dynsim/models/hopfield"
	"github.com/dynsim/dynsim/phase"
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
	if err := asked.check(); err != nil {
		return nil, err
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
	if v.periods != nil {
		v.angles = [2]float64{v.periods[axes[0]], v.periods[axes[1]]}
	}
	if v.Window != nil {
		v.plane.Min, v.plane.Max = v.Window[0], v.Window[1]
	}
	return v, nil
}

func (v *view) recalling() bool { return v.memory != nil && !v.Plane }

// projected reports whether runs leave the plane or are driven, so that its portrait would not tell where they go.
func (v *view) projected() bool { return !v.Hold && (v.system.Size() > 2 || v.settling.Drive() > 0) }

func (v *view) title() string { return cmp.Or(v.system.Name, v.file(), "dynsim") }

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
