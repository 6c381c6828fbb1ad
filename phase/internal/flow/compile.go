package flow

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/orbit"
)

// New compiles a system without noise that is autonomous, or has a periodic drive.
func New(sys *model.System, region equilibrium.Region) (f *Flow, err error) {
	defer expr.Catch(&err)
	f = &Flow{System: sys.WithoutDetectors(), Own: sys.Size(), Region: region, programs: &programs{}}
	if f.System.DrivePeriod() > 0 {
		f.drivePeriod = f.System.DrivePeriods()
		f.System, f.Region = Suspended(f.System, region)
	}
	f.Inputs, f.Unit, f.Period = f.System.Defaults(), vector.Difference(f.Region.Max, f.Region.Min), f.System.Angles()
	for i, period := range f.Period {
		f.Unit[i] = cmp.Or(period, f.Unit[i])
	}
	for n := range expr.Dependents(f.System.Rates(), f.System.Vars()...) {
		f.Jumps = f.Jumps || n.Func != nil && n.Func.Jump
	}
	if f.classifier, err = equilibrium.NewField(f.System); err != nil {
		return nil, err
	}
	if f.Unfiltered = f.System; f.Delayed() {
		f.embed()
	}
	f.Cost = costOf(f.System)
	return f, f.compile()
}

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
	repeated := func(v []float64) []float64 { return slices.Concat(v, slices.Repeat(v[:n], averages)) }
	if f.Unit, f.Region.Min, f.Region.Max = repeated(f.Unit), repeated(f.Region.Min), repeated(f.Region.Max); f.Period != nil {
		f.Period = append(f.Period, make([]float64, averages*n)...)
	}
}

func (f *Flow) compile() (err error) {
	sys := f.System.Undelayed()
	if f.field, err = field.New(sys); err != nil {
		return err
	}
	f.Orbits = orbit.New(sys)
	f.Tangents = sync.OnceValues(func() (*lyapunov.Tangents, error) { return lyapunov.NewTangents(f.solvedAt(Medium, ""), 1) })
	f.Survey = sync.OnceValues(func() (*field.Function, error) {
		return field.Compile(sys, append(sys.Rates(), cmp.Or(sys.Energy, expr.Number(0)))...)
	})
	f.reversed = sync.OnceValues(func() (*Flow, error) { return New(sys.Reversed(), f.Region) })
	f.integrators, f.ensembles = map[Tolerance]func() (*ode.Integrator, error){}, map[Tolerance]func() (*ode.Ensemble, error){}
	for _, t := range []Tolerance{Rough, Coarse, Medium, Fine} {
		f.integrators[t] = sync.OnceValues(func() (*ode.Integrator, error) {
			return ode.NewIntegrator(f.solvedAt(t, ""), &ode.Settings{ShortSteps: true}, 1)
		})
		f.ensembles[t] = sync.OnceValues(func() (*ode.Ensemble, error) {
			return ode.NewEnsemble(f.fenced(f.solvedAt(t, f.Cost.laneMethod)), nil, f.Cost.ensembleSize)
		})
	}
	if len(sys.Events) > 0 {
		return f.compileEvents(sys)
	}
	return nil
}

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

// solvedAt returns the system with an adaptive method and no end. Only a tighter tolerance of its own is kept. A region
// that is narrow for its distance from the origin needs more digits. Chatter on a jump at 0 would shrink for ever
// without an absolute tolerance.
func (f *Flow) solvedAt(t Tolerance, method string) *model.System {
	const mostDigits, smallShare, usualOffset = 1e-13, 1e-3, 3
	rtol := max(float64(t)/max(f.Norm(f.Region.Min)/usualOffset, 1), mostDigits)
	solver := model.Solver{Method: method, Rtol: min(rtol, cmp.Or(f.System.Solver.Rtol, rtol))}
	if f.Jumps {
		solver.Atol = solver.Rtol * smallShare * slices.Min(f.Unit)
	}
	return f.System.During(0, 0).WithSolver(solver)
}

// fenced stops a run that has diverged, if the system has events. The solver would follow it to the largest number, in
// case a reset comes. Without events it gives up sooner, and the fence would only slow the others.
func (f *Flow) fenced(sys *model.System) *model.System {
	if len(sys.Events) == 0 {
		return sys
	}
	bound := slices.Max(f.Unit) * (f.Norm(f.Region.Min) + 2*Far)
	return sys.WithEvent(func(d *model.System) model.Event {
		size := expr.ReduceAll("max", expr.Apply("abs", expr.Flatten(d.Vars()...)))
		return model.Event{Name: "divergence", When: expr.Less(expr.Number(bound), size), Stop: true}
	})
}
