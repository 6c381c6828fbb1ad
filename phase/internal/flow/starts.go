package flow

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/field"
)

// The future of a driven or delayed run depends on more than the system's own state. A flow has further elements for
// that, after the system's own: the phase of the drive, and then averages of the past.

// averages is how many averages stand for the past of each element.
const averages = 2

// Complete fills in the hidden elements of a start from the system's own: phase 0, and a constant past.
func (f *Flow) Complete(x []float64) {
	clear(x[f.Own:])
	for k := 0; f.Delayed() && k < averages*f.Own; k++ {
		value := x[k%f.Own]
		if f.PeriodOf(k%f.Own) > 0 {
			value = math.Sin(2 * math.Pi * value / f.Period[k%f.Own])
		}
		x[len(x)-averages*f.Own+k] = value
	}
}

// Start returns the system's own elements as a start of the flow.
func (f *Flow) Start(own []float64) []float64 {
	x := append(slices.Clone(own), make([]float64, f.Size()-f.Own)...)
	f.Complete(x)
	return x
}

// An event fires when its condition turns true, so a run that starts beyond a threshold would never be reset, and could
// rest where no run from below can.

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
