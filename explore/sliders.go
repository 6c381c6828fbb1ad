package explore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

const mostSliders, defaultDuration = 200, 20

// A slider is a number that the page may change: a parameter, the initial value of a state that a slice holds still,
// or the time t at which rates that depend on it are shown.
type slider struct {
	Name  string  `json:"name"`
	State bool    `json:"state"`
	Given float64 `json:"given"`
	Value float64 `json:"value"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	Step  float64 `json:"step"`
}

func slidersOf(sys *model.System) []slider {
	var sliders []slider
	if sys.Spec == nil {
		return nil
	}
	if !sys.Autonomous() {
		sliders = append(sliders, withRange(slider{Name: "t"}, sys.Start, sys.Start+duration(sys)))
	}
	for _, p := range sys.Parameters {
		if len(p.Node.Shape) == 0 && !p.Node.DependsOn(sys.Time) && !p.Node.DependsOn(sys.Run) {
			sliders = append(sliders, slider{Name: p.Name})
		}
	}
	for _, state := range sys.States {
		if s := (slider{Name: state.Name, State: true}); sys.Size() > 2 && len(state.Var.Shape) == 0 {
			if state.Region != nil {
				s = withRange(s, state.Region.Min, state.Region.Max)
			}
			sliders = append(sliders, s)
		}
	}
	sliders = withValues(sliders[:min(len(sliders), mostSliders)], sys)
	var halves []model.Def
	for i, s := range sliders {
		if sliders[i].Given = s.Value; s.Step == 0 {
			sliders[i] = withRoundRange(sliders[i])
		}
		if !s.State && s.Name != "t" && s.Value == math.Trunc(s.Value) {
			halves = append(halves, model.Define(s.Name, s.Value+0.5))
		}
	}
	// A count or an index is known by refusing to be a half.
	if _, err := sys.With(halves...); err != nil {
		for _, half := range halves {
			if _, err := sys.With(half); err != nil {
				s := &sliders[slices.IndexFunc(sliders, func(s slider) bool { return s.Name == half.Name })]
				s.Step, s.Max = max(s.Step, 1), math.Ceil(s.Max)
			}
		}
	}
	return sliders
}

// withRoundRange gives a slider a range from 0 to a round number, two or three times its value.
func withRoundRange(s slider) slider {
	size := min(math.Abs(s.Value), 1e300)
	if size < 1e-300 {
		return withRange(s, -1, 1)
	}
	unit := math.Pow10(int(math.Floor(math.Log10(2.5 * size))))
	end := math.Copysign(math.Ceil(2.5*size/unit)*unit, s.Value)
	return withRange(s, min(end, 0), max(end, 0))
}

func withRange(s slider, from, to float64) slider {
	s.Min, s.Max, s.Step = from, to, math.Pow10(int(math.Floor(math.Log10(to-from)))-2)
	return s
}

// withValues returns the sliders with the values that they have in a system, where one may follow from another.
func withValues(sliders []slider, sys *model.System) []slider {
	sliders = slices.Clone(sliders)
	nodes := make([]*expr.Node, len(sliders))
	for i, s := range sliders {
		nodes[i] = cmp.Or(sys.Lookup(s.Name), sys.Time)
	}
	for i, value := range sys.Eval(sys.Start, sys.Initial(), nodes...) {
		sliders[i].Value = value.Data[0]
	}
	return sliders
}

// duration returns how long a run lasts unless the page says otherwise.
func duration(sys *model.System) float64 {
	return cmp.Or(max(sys.End-sys.Start, 0), defaultDuration)
}

// An edition is a model as its source gave it.
type edition struct {
	Model
	sliders []slider
	latest  atomic.Pointer[variant]
}

// A variant is an edition with some sliders moved.
type variant struct {
	changes map[string]float64
	system  *model.System
	flow    *phase.Flow // of the system at its start, without noise
}

// variant builds the system anew, as --set does, so that the family checks each value and a parameter may set a size.
// That takes a few milliseconds, and the last one is kept for clicks and pans.
func (e *edition) variant(ctx context.Context, changes map[string]float64) (v *variant, err error) {
	v = e.latest.Load()
	if v != nil && maps.Equal(v.changes, changes) {
		return v, nil
	}
	var defs []model.Def
	for name, value := range changes {
		i := slices.IndexFunc(e.sliders, func(s slider) bool { return s.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%.60q has no slider", name)
		}
		if name == "t" {
			continue
		}
		if s := e.sliders[i]; value < s.Min || value > s.Max {
			if _, err := e.System.Free(name); err != nil {
				return nil, fmt.Errorf("%.60s shapes the model, so here it goes only from %g to %g; change it in the file", name, s.Min, s.Max)
			}
		}
		defs = append(defs, model.Define(name, value))
	}
	sys := e.System
	if defs != nil {
		if sys, err = sys.With(defs...); err != nil {
			return nil, err
		}
	}
	if t, moved := changes["t"]; moved {
		sys = sys.During(t, t+duration(sys))
	}
	v = &variant{changes: changes, system: sys}
	if v.flow, err = phase.Compile(ctx, sys.Frozen(sys.Start)); err != nil {
		return nil, err
	}
	if ctx.Err() == nil { // or else its region may be half found
		e.latest.Store(v)
	}
	return v, ctx.Err()
}
