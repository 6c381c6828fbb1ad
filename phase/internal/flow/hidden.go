package flow

import (
	"cmp"
	"math"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// The future of a driven or delayed run depends on more than the system's own state. A flow has further elements for
// that, after the system's own: the phase of the drive, and then averages of the past.

// Suspended returns a driven system as an autonomous one. The phase of the drive is an angle that counts periods from the
// start, and the period is one more input. The attractors of the result, at phase 0, are those of the stroboscopic map.
func Suspended(sys *model.System, region equilibrium.Region) (*model.System, equilibrium.Region) {
	phase, period := expr.Var("phase", nil), expr.Var("period", nil)
	region.Min, region.Max = append(slices.Clip(region.Min), 0), append(slices.Clip(region.Max), 1)
	return sys.Derive(func(d *model.System) {
		d.Substitute(map[*expr.Node]*expr.Node{d.Time: expr.Add(expr.Number(d.Start), expr.Mul(phase, period))})
		for i, state := range sys.States { // the past stays a function of time
			d.States[i].History = state.History
		}
		d.Inputs = append(d.Inputs, model.Input{Name: "the period of the drive", Var: period, Default: []float64{sys.DrivePeriod()}})
		d.States = append(d.States, model.State{
			Name: "the phase of the drive", Var: phase, Rate: expr.Div(expr.Number(1), period), Initial: expr.Number(0), Period: 1,
		})
	}), region
}

// averages is how many of them stand for the past of each element.
const averages = 2

// embed gives a delayed flow a chain of low-pass filters of its own elements, which act on nothing. With them, states
// that are near have had nearly the same past, as in the embedding of Takens (1981), so distances mean what they do
// without delays. An angle is filtered as its sine.
func (f *Flow) embed() {
	sys, n, longest := f.System, f.Own, 0.0
	for _, delay := range sys.Delays {
		longest = max(longest, slices.Max(sys.Eval(sys.Start, sys.Initial(), delay.Lag)[0].Data))
	}
	plain, frequencies := make([]float64, n), make([]float64, n)
	for i := range n {
		if plain[i] = 1; f.PeriodOf(i) > 0 {
			plain[i], frequencies[i] = 0, 2*math.Pi/f.Period[i]
		}
	}
	f.System = sys.Derive(func(d *model.System) {
		constant := func(values []float64) *expr.Node { return expr.Const(expr.Array{Shape: expr.Shape{n}, Data: values}) }
		input := expr.Slice(expr.Flatten(d.Vars()...), 0, 0, n)
		if f.Period != nil {
			input = expr.Add(expr.Mul(constant(plain), input), expr.Apply("sin", expr.Mul(constant(frequencies), input)))
		}
		for i, state := range d.States { // runs start at time 0
			if state.History != nil {
				d.States[i].History = expr.Substitute(map[*expr.Node]*expr.Node{d.Time: expr.Add(d.Time, expr.Number(d.Start))}, state.History)[0]
			}
		}
		for range averages {
			average := expr.Var("average", expr.Shape{n})
			rate := expr.Scale(averages/cmp.Or(longest, 1), expr.Sub(input, average))
			d.States, input = append(d.States, model.State{Name: "the past", Var: average, Rate: rate, Initial: constant(make([]float64, n))}), average
		}
	})
	for range averages {
		f.Unit, f.Region.Min = slices.Concat(f.Unit, f.Unit[:n]), slices.Concat(f.Region.Min, f.Region.Min[:n])
		if f.Region.Max = slices.Concat(f.Region.Max, f.Region.Max[:n]); f.Period != nil {
			f.Period = append(f.Period, make([]float64, n)...)
		}
	}
}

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

// Delayed reports whether the system has delays. A run then cannot be taken up again from a state.
func (f *Flow) Delayed() bool { return len(f.System.Delays) > 0 }

// Drive returns the period of the drive, or 0 if there is none.
func (f *Flow) Drive() float64 {
	if f.drivePeriod == nil {
		return 0
	}
	return f.Inputs[len(f.Inputs)-1]
}
