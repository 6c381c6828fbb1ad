package flow

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/model"
)

// An event fires when its condition turns true, so a run that starts beyond a threshold would never be reset, and could
// rest where no run from below can.

// resetsOf returns the graphs of the states after each element that is beyond a threshold has been reset, or nil if no
// event resets what it tests.
func resetsOf(sys *model.System) (states []*expr.Node) {
	for _, e := range sys.Events {
		if !slices.ContainsFunc(e.Set, func(r model.Reset) bool { return e.When.DependsOn(sys.States[r.State].Var) }) {
			continue
		}
		if states == nil {
			states = sys.Vars()
		}
		for _, r := range e.Set {
			shared := e.When.Shape.Size() > r.Value.Shape.Size() || e.Fired != nil && r.Value.DependsOn(e.Fired)
			if !shared {
				states[r.State] = expr.Reshape(expr.Apply("if", e.When, r.Value, states[r.State]), r.Value.Shape)
			}
		}
	}
	return states
}

// Resets reports whether the flow has thresholds.
func (f *Flow) Resets() bool { return f.resets != nil }

// Reset returns x after the resets whose thresholds it is beyond, or nil if there are none.
func (f *Flow) Reset(x []float64) []float64 {
	if f.resets == nil {
		return nil
	}
	resets := f.resets.Get().(*field.Function)
	defer f.resets.Put(resets)
	resets.Inputs = f.Inputs
	if after := resets.Append(nil, 0, x); !slices.Equal(after, x) {
		return after
	}
	return nil
}

// fires reports whether the condition of an event turns true from one state to another.
func (f *Flow) fires(from, to []float64) bool {
	if len(f.System.Events) == 0 {
		return false
	}
	shared, err := f.conditions()
	if err != nil {
		return false
	}
	conditions := shared.Clone()
	conditions.Inputs = f.Inputs
	return !slices.EqualFunc(conditions.Append(nil, 0, from), conditions.Append(nil, 0, to), func(was, is float64) bool { return was != 0 || is == 0 })
}

// Beyond reports whether x is beyond a threshold at which runs are reset.
func (f *Flow) Beyond(x []float64) bool { return f.Reset(x) != nil }

// Admit resets x as if it had just crossed the thresholds that it is beyond. If that does not bring it back, it stays.
func (f *Flow) Admit(x []float64) {
	const mostResets = 64 // a reset may subtract only a little
	for y, count := x, 0; count < mostResets; count++ {
		after := f.Reset(y)
		if after == nil {
			copy(x, y)
			return
		}
		y = after
	}
}
