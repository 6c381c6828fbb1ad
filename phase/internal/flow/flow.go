// Package flow holds what the analyses of phase compile from a system, and makes single runs with it.
package flow

import (
	"cmp"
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

// A Flow is an autonomous system with a region. It never changes, so goroutines may share one.
type Flow struct {
	// System has the Inputs as its defaults.
	System *model.System
	Inputs []float64
	// Own is the number of elements that the system had before it was given hidden ones.
	Own    int
	Region equilibrium.Region
	// Metric measures in widths of the region, and angles in turns.
	vector.Metric
	Cost Cost
	// Jumps says whether the rates are discontinuous in the state, and Resets whether there are thresholds.
	Jumps, Resets bool
	*programs
}

// programs are shared by a flow and those that [Flow.With] makes of it. Most are compiled when first needed.
type programs struct {
	Orbits *orbit.System
	// Unfiltered is the system before any averages of the past were added.
	Unfiltered *model.System
	// Tangents follows one tangent vector, and Survey computes the rates and the energy. Clone them before use.
	Tangents func() (*lyapunov.Tangents, error)
	Survey   func() (*field.Function, error)

	field       *field.Field
	events      *sync.Pool                     // of their compiled function, or nil
	drivePeriod func(inputs []float64) float64 // nil without a drive
	classifier  *equilibrium.Field
	integrators map[Tolerance]func() (*ode.Integrator, error)
	ensembles   map[Tolerance]func() (*ode.Ensemble, error)
	reversed    func() (*Flow, error)
}

// A Tolerance is the relative error of a step.
type Tolerance float64

// The tolerances of runs. The absolute one is left to the solver, whose default follows a state that nears 0.
const (
	Rough  Tolerance = 1e-4 // for many runs that fall straight onto fixed points, so that errors cannot add up
	Coarse Tolerance = 1e-5 // for other ensembles
	Medium Tolerance = 1e-6 // for exponents, and for long runs of large systems
	Fine   Tolerance = 1e-9 // for a run that is examined or drawn
)

const (
	// Forever is a time that only a run at rest reaches.
	Forever = 1e15
	// Far is how many widths of the region away a run has diverged.
	Far = 1e9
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

// With returns the flow for other values of the inputs, without the period of a drive. It compiles nothing.
func (f *Flow) With(inputs []float64) *Flow {
	g := *f
	if f.drivePeriod != nil {
		inputs = append(slices.Clip(inputs), cmp.Or(f.drivePeriod(inputs), f.Drive()))
	}
	g.System, g.Inputs = f.System.WithInputs(inputs...), slices.Clone(inputs)
	return &g
}

// Reversed returns the flow with time running backward, and no events.
func (f *Flow) Reversed() (*Flow, error) {
	back, err := f.reversed()
	if err != nil {
		return nil, err
	}
	return back.With(f.Inputs), nil
}

// Size returns the length of a flat state.
func (f *Flow) Size() int { return len(f.Unit) }

// Field returns the rates and their derivatives, for one goroutine.
func (f *Flow) Field() *field.Field {
	own := f.field.Clone()
	own.SetInputs(f.Inputs...)
	return own
}

// Classifier returns what tells the stability of equilibria, for one goroutine. Their states have no averages of the past.
func (f *Flow) Classifier() *equilibrium.Field {
	own := f.classifier.Clone()
	own.SetInputs(f.Inputs...)
	copy(own.Scale, f.Unit)
	return own
}

// ToleranceFor returns the finest at which so many steps of single runs fit the budget.
func (f *Flow) ToleranceFor(steps int) Tolerance {
	if float64(steps)*StepEvaluations*f.Cost.Single > Budget {
		return Medium
	}
	return Fine
}

// Ensemble returns the system compiled for many runs at once.
func (f *Flow) Ensemble(t Tolerance) (*ode.Ensemble, error) { return f.ensembles[t]() }

// Escaped reports whether a state is Far from the region.
func (f *Flow) Escaped(x []float64) bool { return !f.Within(x, f.Region.Min, Far) }
