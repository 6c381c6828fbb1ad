// Package flow holds what the analyses of phase compile from a system, and makes single runs with it.
//
// Each file uses only those before it: cost, flow, starts, tracer, compile.
package flow

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/equilibrium"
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
	// Slices maps a pair of elements to the flow in their plane.
	Slices sync.Map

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
	// Far is how many widths of the region away a run has diverged: the error of one step there would span the region.
	Far = 1 / float64(Fine)
	// ShortRun is the steps of a first look at a run, which are enough for a few turns or to draw one.
	ShortRun = 256
)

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

// Delayed reports whether the system has delays. A run then cannot be taken up again from a state.
func (f *Flow) Delayed() bool { return len(f.System.Delays) > 0 }

// Drive returns the period of the drive, or 0 if there is none.
func (f *Flow) Drive() float64 {
	if f.drivePeriod == nil {
		return 0
	}
	return f.Inputs[len(f.Inputs)-1]
}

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

// escaped reports whether a state is Far from the region.
func (f *Flow) escaped(x []float64) bool { return !f.Within(x, f.Region.Min, Far) }

// Turns returns how many whole periods an element's value lies above the first one of the region. It is 0 if that is no angle.
func (f *Flow) Turns(element int, value float64) float64 {
	if f.PeriodOf(element) == 0 {
		return 0
	}
	return math.Floor((value-f.Region.Min[element])/f.Period[element] + float64(Fine)) // a rest on the seam goes to the lower end
}

// Wrap moves the angles of x into the first period of the region, and reports whether any moved.
func (f *Flow) Wrap(x []float64) (moved bool) {
	for i, period := range f.Period {
		if turns := f.Turns(i, x[i]); turns != 0 {
			x[i], moved = x[i]-turns*period, true
		}
	}
	return moved
}

// Wrapped returns the system's own elements of a path, with their angles wrapped. Where one crosses the seam, a time appears
// twice. If several do so in one step, the path has a gap there.
func (f *Flow) Wrapped(p *vector.Path) *vector.Path {
	elements := f.Own
	if f.Period == nil && elements == f.Size() {
		return p
	}
	wrapped := &vector.Path{}
	add := func(t float64, x, side []float64) {
		x = slices.Clone(x[:elements])
		for j := 0; j < elements; j++ {
			x[j] -= f.Turns(j, side[j]) * f.PeriodOf(j)
		}
		wrapped.Add(t, x)
	}
	for i := range p.Len() {
		before, x := p.At(max(i-1, 0)), p.At(i)
		for j := 0; j < elements && !p.Jumps(i); j++ {
			if from, to := f.Turns(j, before[j]), f.Turns(j, x[j]); from != to {
				share := (f.Region.Min[j] + max(from, to)*f.Period[j] - before[j]) / (x[j] - before[j])
				share = min(max(share, 0), 1)
				t, seam := p.Times[i-1]+share*(p.Times[i]-p.Times[i-1]), vector.Between(before, x, share)
				add(t, seam, before)
				add(t, seam, x)
				break
			}
		}
		add(p.Times[i], x, x)
	}
	return wrapped
}

// Turning returns the most turns that any angle makes from one state to another.
func (f *Flow) Turning(from, to []float64) (turns float64) {
	for i, period := range f.Period {
		if period > 0 {
			turns = max(turns, math.Abs(to[i]-from[i])/period)
		}
	}
	return turns
}
