package flow

import (
	"slices"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/model"
)

// An event fires when its condition turns true, so a run that starts beyond a threshold would never be reset, and could
// rest where no run from below can.

// compileEvents prepares the function that gives the state after each element that is beyond a threshold has been reset,
// and then the conditions of the events. A threshold is the condition of an event that resets what it tests.
func (f *Flow) compileEvents(sys *model.System) error {
	graphs := sys.Vars()
	for _, e := range sys.Events {
		graphs = append(graphs, e.When)
		if !slices.ContainsFunc(e.Set, func(r model.Reset) bool { return e.When.DependsOn(sys.States[r.State].Var) }) {
			continue
		}
		f.Resets = true
		for _, r := range e.Set {
			shared := e.When.Shape.Size() > r.Value.Shape.Size() || e.Fired != nil && r.Value.DependsOn(e.Fired)
			if !shared {
				graphs[r.State] = expr.Reshape(expr.Apply("if", e.When, r.Value, graphs[r.State]), r.Value.Shape)
			}
		}
	}
	compiled, err := field.Compile(sys, graphs...)
	f.events = &sync.Pool{New: func() any { return compiled.Clone() }}
	return err
}

func (f *Flow) evaluateEvents(x []float64) (after, conditions []float64) {
	if f.events == nil {
		return x, nil
	}
	events := f.events.Get().(*field.Function)
	defer f.events.Put(events)
	events.Inputs = f.Inputs
	values := events.Append(nil, 0, x)
	return values[:len(x)], values[len(x):]
}

// Reset returns x after the resets whose thresholds it is beyond, or nil if there are none.
func (f *Flow) Reset(x []float64) []float64 {
	if after, _ := f.evaluateEvents(x); f.Resets && !slices.Equal(after, x) {
		return after
	}
	return nil
}

// fires reports whether the condition of an event turns true from one state to another.
func (f *Flow) fires(from, to []float64) bool {
	_, were := f.evaluateEvents(from)
	_, are := f.evaluateEvents(to)
	return !slices.EqualFunc(were, are, func(was, is float64) bool { return was != 0 || is == 0 })
}

// Beyond reports whether x is beyond a threshold at which runs are reset.
func (f *Flow) Beyond(x []float64) bool { return f.Reset(x) != nil }

// Admitted returns x reset as if it had just crossed the thresholds that it is beyond. If that does not bring it back, it is x itself.
func (f *Flow) Admitted(x []float64) []float64 {
	const mostResets = 64 // a reset may subtract only a little
	for y, count := x, 0; count < mostResets; count++ {
		after := f.Reset(y)
		if after == nil {
			return y
		}
		y = after
	}
	return x
}
