package phase

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// A Flow is an autonomous system that is compiled once for all analyses. It never changes, so goroutines may share one.
//
// Its runs are adaptive whatever the system's solver says, as they are to show the equations and not a scheme. Only a
// tighter rtol is taken over.
type Flow struct {
	// System has the values in force as the defaults of its inputs.
	System *model.System
	// Region is where analyses look by default. Its widths say what counts as near and far.
	Region equilibrium.Region

	inputs []float64
	scale  []float64
	prompt float64 // see promptSteps
	*kernels
}

// kernels are shared by a flow and those that [Flow.With] makes of it. Most are compiled when first needed.
type kernels struct {
	rates         *equilibrium.Field
	rough, coarse func() (*ode.Integrator, error)  // for many runs; see [Census.integrator]
	fine, precise func() (*ode.Integrator, error)  // for one, and for shooting
	survey        func() (*engine.Function, error) // of the rates and the energy
	backward      func() (*Flow, error)
	slices        sync.Map // from a pair of elements to a *Flow
}

// Compile prepares a system for analysis. Parameters that [model.System.Free] has left open can then be changed by
// [Flow.With]. A system that depends on time or has noise is refused; see [Frozen].
func Compile(ctx context.Context, sys *model.System) (*Flow, error) {
	const consequence = "has no fixed portrait or attractors"
	if err := sys.RequireAutonomous(consequence); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(sys.Events, func(e model.Event) bool { return e.When.DependsOn(sys.Time) }) {
		return nil, invalid("an event depends on t, so the model %s; remove that event for this analysis", consequence)
	}
	region, err := equilibrium.RegionOf(ctx, sys)
	if err != nil {
		return nil, err
	}
	return compile(sys, region)
}

func compile(sys *model.System, region equilibrium.Region) (*Flow, error) {
	rates, err := equilibrium.NewField(sys)
	if err != nil {
		return nil, err
	}
	f := &Flow{System: sys, Region: region, inputs: sys.Defaults(), prompt: promptSteps(sys), kernels: &kernels{rates: rates}}
	f.scale = floats.SubTo(make([]float64, sys.Size()), region.Max, region.Min)
	lanes := engine.BestLanes(sys.Size())
	f.rough = sync.OnceValues(func() (*ode.Integrator, error) { return f.integrator(f.fenced(sys), 1e-4, lanes) })
	f.coarse = sync.OnceValues(func() (*ode.Integrator, error) { return f.integrator(f.fenced(sys), 1e-5, lanes) })
	f.fine = sync.OnceValues(func() (*ode.Integrator, error) { return f.integrator(sys, 1e-9, 1) })
	f.precise = sync.OnceValues(func() (*ode.Integrator, error) { return f.integrator(withPlane(sys), 1e-11, 1) })
	f.survey = sync.OnceValues(func() (*engine.Function, error) {
		return function(sys, append(sys.Rates(), cmp.Or(sys.Energy, expr.Number(0)))...)
	})
	f.backward = sync.OnceValues(func() (*Flow, error) {
		back := *sys
		back.States, back.Events = slices.Clone(sys.States), nil
		for i, state := range sys.States {
			back.States[i].Rate = expr.Neg(state.Rate)
		}
		return compile(&back, region)
	})
	return f, nil
}

// fenced stops a run that has diverged, if the system has events. The solver would follow it to the largest number, in
// case a reset comes. Without events it gives up sooner, and the fence would only slow the others.
func (f *Flow) fenced(sys *model.System) *model.System {
	if len(sys.Events) == 0 {
		return sys
	}
	bound := floats.Norm(f.Region.Min, math.Inf(1)) + 2*far*floats.Max(f.scale)
	size := expr.ReduceAll("max", expr.Apply("abs", expr.Flatten(sys.Vars()...)))
	fenced := *sys
	fenced.Events = append(slices.Clone(sys.Events), model.Event{Name: "divergence", When: expr.Less(expr.Number(bound), size), Stop: true})
	return &fenced
}

// integrator leaves atol to the solver, whose default follows a state that nears 0 and may grow again.
func (f *Flow) integrator(sys *model.System, rtol float64, lanes int) (*ode.Integrator, error) {
	own := *sys
	own.Start, own.End = 0, 0
	own.Solver = model.Solver{Rtol: min(rtol, cmp.Or(sys.Solver.Rtol, rtol))}
	return ode.NewIntegrator(&own, nil, lanes)
}

// With returns the flow for other values of the system's inputs, flat and in order. It compiles nothing, and keeps the
// region. It panics if the number of values is wrong.
func (f *Flow) With(inputs ...float64) *Flow {
	if len(inputs) != len(f.inputs) {
		panic("phase: the values do not match the inputs of the system")
	}
	g := *f
	g.inputs = slices.Clone(inputs)
	g.System = withInputs(f.System, g.inputs)
	return &g
}

func withInputs(sys *model.System, values []float64) *model.System {
	changed := *sys
	changed.Inputs = slices.Clone(sys.Inputs)
	for i, input := range sys.Inputs {
		changed.Inputs[i].Default, values = values[:len(input.Default)], values[len(input.Default):]
	}
	return &changed
}

// Frozen returns the system as it is at the time t, without noise and without events that depend on time.
func Frozen(sys *model.System, t float64) *model.System {
	frozen, now := *sys, map[*expr.Node]*expr.Node{sys.Time: expr.Number(t)}
	frozen.States = slices.Clone(sys.States)
	for i, rate := range expr.Substitute(now, sys.Rates()...) {
		frozen.States[i].Rate, frozen.States[i].Noise = rate, nil
	}
	if sys.Energy != nil {
		frozen.Energy = expr.Substitute(now, sys.Energy)[0]
	}
	frozen.Events = slices.DeleteFunc(slices.Clone(sys.Events), func(e model.Event) bool { return e.When.DependsOn(sys.Time) })
	return &frozen
}

// reversed returns the flow with time running backward, and no events.
func (f *Flow) reversed() (*Flow, error) {
	back, err := f.backward()
	if err != nil {
		return nil, err
	}
	return back.With(f.inputs...), nil
}

// field returns the rates for one goroutine.
func (f *Flow) field() *equilibrium.Field {
	field := f.rates.Clone()
	field.SetInputs(f.inputs...)
	copy(field.Scale, f.scale)
	return field
}

// function compiles graphs of a system, at its start time, as a function of the flat state and the inputs.
func function(sys *model.System, nodes ...*expr.Node) (*engine.Function, error) {
	start := map[*expr.Node]*expr.Node{sys.Time: expr.Number(sys.Start), sys.Run: expr.Number(0)}
	return engine.NewFunction(sys.Arguments(), expr.Substitute(start, nodes...)...)
}

// invalid returns an error in the input.
func invalid(format string, args ...any) error { return expr.Errorf(expr.Pos{}, format, args...) }

// distance returns the largest difference between two states, each element in its own unit.
func distance(x, y, unit []float64) float64 {
	d := 0.0
	for i, u := range unit {
		d = max(d, math.Abs(x[i]-y[i])/u)
	}
	return d
}

// within is distance(x, y, unit) <= radius, but stops at the first element that is too far.
func within(x, y, unit []float64, radius float64) bool {
	for i, u := range unit {
		if !(math.Abs(x[i]-y[i]) <= radius*u) {
			return false
		}
	}
	return true
}

// moved returns x + s*v.
func moved(x []float64, s float64, v []float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(x)), x, s, v)
}

func scaled(s float64, v []float64) []float64 { return floats.ScaleTo(make([]float64, len(v)), s, v) }

func difference(x, y []float64) []float64 { return moved(x, -1, y) }

// between returns the point a share of the way from x to y.
func between(x, y []float64, share float64) []float64 { return moved(x, share, difference(y, x)) }

// parts returns the real and the imaginary part of a vector.
func parts(v []complex128) (re, im []float64) {
	for _, z := range v {
		re, im = append(re, real(z)), append(im, imag(z))
	}
	return re, im
}
