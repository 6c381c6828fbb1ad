package ode

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
)

// resolve is configure, with the trial runs that choose a step for noise.
func resolve(sys *model.System, s *Settings) (config, error) {
	c, err := configure(sys, s)
	if err == nil && c.chosenDt {
		c.Dt, _ = stepForInputs(context.Background(), sys, c, Start{})
		err = c.completeFixed(sys)
	}
	return c, err
}

// Resolve returns the settings that a run of the system would use. Their Rtol is 0 if the step is fixed.
func Resolve(sys *model.System) (model.Solver, error) {
	c, err := resolve(sys, nil)
	return c.Solver, err
}

// NewIntegrator returns an integrator with 1 lane or a multiple of 8; see [Lanes]. Every
// lane is idle until it is reset. The settings may be nil, and need no End.
func NewIntegrator(sys *model.System, settings *Settings, lanes int) (*Integrator, error) {
	if lanes != 1 && (lanes < 8 || lanes%8 != 0) {
		return nil, invalid("the number of lanes must be 1 or a multiple of 8, not %d", lanes)
	}
	c, err := resolve(sys, settings)
	if err != nil {
		return nil, err
	}
	return newIntegrator(sys, c, lanes, viewing{})
}

// Result is how a run ended.
type Result struct {
	T float64
	// Final is the flat state at T, and Outputs has the value of each of the system's there.
	Final   []float64
	Outputs []expr.Array
	// Stopped says that an event ended the run.
	Stopped  bool
	Measures []float64
	// Firings counts the firings of each of the system's events.
	Firings []int
	Counts
	// Solver holds the settings in force. Its Dt is 0 or the first step if the method is adaptive.
	Solver   model.Solver
	Backend  string
	Warnings []string

	// ReliableUntil is the time up to which the run is right to 1% of each state's size, which is T for
	// a run that is right throughout. GlobalError estimates the largest such share until then.
	// Both are NaN with noise and without [Options.CheckStep], and after an error unless the run had gone wrong before it.
	ReliableUntil, GlobalError float64
	// Unreliable names the element that first goes wrong, if one is known to.
	Unreliable string
	// Tighter, if not zero, holds better settings for the run. Solve has not taken them because the
	// callbacks have already seen this one; without callbacks, and in [Collect], it does.
	Tighter model.Solver
}

func (r *Result) warn(warning string) {
	if warning != "" {
		r.Warnings = append(r.Warnings, warning)
	}
}

// unchecked is the ReliableUntil and GlobalError of a run that has none.
var unchecked = math.NaN()

// newRun returns an integrator with one lane and an observer.
func newRun(sys *model.System, o *Options) (*Integrator, error) {
	c, err := resolve(sys, &o.Settings)
	if err := cmp.Or(err, c.needSpan(), o.check(&c), o.From.check(sys)); err != nil {
		return nil, err
	}
	view := viewing{whole: true, extra: o.Extra, tracked: o.Tracked, within: o.LooksWithin || o.CheckStep && !c.fixed(), peaks: o.CheckStep}
	if o.OnRow != nil && o.Every > 0 {
		view.rows = math.Abs(c.end-c.start) / o.Every
	}
	in, err := newIntegrator(sys, c, 1, view)
	if err != nil {
		return nil, err
	}
	in.OnStep, in.driver.OnWarning = o.OnStep, o.OnWarning
	in.observer = in.observe(o)
	if o.OnEvent != nil {
		in.OnEvent = func(_ int, e Event) error { return o.OnEvent(e) }
	}
	return in, nil
}

// solve makes the whole run.
func (in *Integrator) solve(ctx context.Context, o *Options) error {
	d := in.driver
	d.Begin(ctx)
	in.Reset(0, o.From)
	d.Aim(0, in.direction*in.end)
	d.Prepare()
	if err := cmp.Or(in.Err(0), d.Err()); err != nil {
		return err
	}
	in.warnOfUnarmed()
	if o.CheckStep {
		in.observer.startRecord()
	}
	in.observer.start()
	if d.Err() != nil {
		return d.Err()
	}
	if err := in.Advance(ctx, in.end); err != nil {
		return err
	}
	in.warnOfStuck()
	return in.observer.end()
}

func (in *Integrator) result() *Result {
	r := &Result{
		T: in.Time(0), Final: in.State(nil, 0), Stopped: in.Stopped(0), Measures: in.Measures(nil, 0),
		Firings: in.driver.Lanes[0].Firings, Counts: in.Counts(0),
		ReliableUntil: unchecked, GlobalError: unchecked,
		Solver: in.Solver, Backend: engine.Backend(), Warnings: in.Warnings(0),
	}
	flat := slices.Clone(in.observer.present(in.driver.Lanes[0].T).Outputs())
	for _, output := range in.sys.Outputs {
		size := output.Node.Shape.Size()
		r.Outputs, flat = append(r.Outputs, expr.Array{Shape: output.Node.Shape, Data: flat[:size:size]}), flat[size:]
	}
	return r
}

// warnOfUnarmed is for events that act on the run, but cannot fire as they hold from the start.
func (in *Integrator) warnOfUnarmed() {
	for _, e := range in.program.Events.List {
		if element := slices.Index(in.driver.Read(nil, 0, e.Held), 1); element >= 0 && (e.Stop || len(e.Set) > 0) {
			in.driver.Warn(0, "the condition of %s holds at the start, and fires only when it turns true; "+
				"change the initial state if it should fire at once", model.Label(e.Name, e.When.Shape, element))
		}
	}
}

// warnOfStuck is for events whose reset has not brought the state back over the threshold.
func (in *Integrator) warnOfStuck() {
	d := in.driver
	for _, e := range in.program.Events.List {
		held := d.Read(nil, 0, e.Held)
		for element, t := range d.Read(nil, 0, e.Last) {
			if held[element] == 1 && finite.Is(t) && t < d.Lanes[0].T && e.ResetsItself {
				d.Warn(0, "the condition of %s has held ever since its reset at t = %.6g, so it could not fire again; "+
					"to keep a state within a bound, change its rate with if(...)", model.Label(e.Name, e.When.Shape, element), in.direction*t)
				break
			}
		}
	}
}

// runWithin makes a whole run. It returns nil if that fails, or if its steps are adaptive and take more than some work.
func runWithin(ctx context.Context, sys *model.System, o *Options, budget float64) *Integrator {
	in, err := newRun(sys, o)
	if err != nil {
		return nil
	}
	if in.limitTo(budget); in.solve(ctx, o) != nil {
		return nil
	}
	return in
}
