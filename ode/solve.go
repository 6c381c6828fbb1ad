package ode

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
)

// Options are the settings of one run, and what to tell of it. Callbacks come in the order of
// time on the caller's goroutine, and an error from one ends the run.
type Options struct {
	Settings
	// From is the start of the run; its zero value is the system's own.
	From Start

	// OnStep gets the start and the end of every step. At an event it gets the state before
	// the reset, and then the state after.
	OnStep func(*Row) error
	// LooksWithin lets OnStep call [Row.Within].
	LooksWithin bool
	// OnRow gets the start, each multiple of Every after it, and the end. The rows are
	// interpolated, so steps do not land on them. If Every is 0, it gets what OnStep gets.
	OnRow func(*Row) error
	Every float64
	// Extra holds graphs of the system for [Row.Extra].
	Extra []*expr.Node
	// Tracked is like Extra, for graphs that are read at every step. A fixed step shares their work with its rates.
	Tracked []*expr.Node
	// Uneventful may be given Tracked for several steps at once: each element at all of
	// them, and then the next. If it returns true, OnStep gets only the last of those steps.
	Uneventful func(tracked []float64) bool

	// OnSwitch gets the state at each switch in time, such as the two ends of a pulse.
	OnSwitch func(*Row) error
	// Resting is asked every few steps whether the state has come to rest. If so, the state is
	// held until the next switch or the end. A run with events, noise or measures never rests.
	Resting func(*Row) bool

	OnEvent func(Event) error
	// OnWarning gets each of the run's own warnings as it arises, such as that it will be slow.
	// They are in the result too.
	OnWarning func(string)
	// Progress gets the share of the time that is done, up to some thousand times.
	Progress func(done float64)
	// CheckStep has the run estimate its own global error, for [Result.ReliableUntil]. It warns of
	// settings that are to blame. If the default tolerance is, Solve tightens it: see [Result.Tighter].
	CheckStep bool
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

// Solve makes one run. The options may be nil.
//
// An error in the settings is an [*expr.Error], and comes with no result. After a
// [*Failure], a cancellation or a callback's error, the result says how far the run came.
func Solve(ctx context.Context, sys *model.System, options *Options) (*Result, error) {
	o := *cmp.Or(options, &Options{})
	o.Solver = solverForDelays(ctx, sys, &o)
	in, err := newRun(sys, &o)
	if err != nil {
		return nil, err
	}
	var compiling sync.WaitGroup
	defer compiling.Wait()
	if o.CheckStep && in.fixed() && !sys.Noisy() {
		compiling.Go(in.compileShadow)
	}
	err = in.solve(ctx, &o)
	_, failed := errors.AsType[*Failure](err)
	if !o.CheckStep || err != nil && !failed {
		return in.result(), err
	}
	first := in.result()
	checked := (&check{ctx, in, &o}).complete(first, failed)
	if ctx.Err() != nil {
		return first, ctx.Err()
	}
	for _, warning := range checked.Warnings {
		if o.OnWarning != nil && checked.Tighter == (model.Solver{}) && !slices.Contains(in.Warnings(0), warning) {
			o.OnWarning(warning)
		}
	}
	if checked != first {
		return checked, nil
	}
	return checked, err
}

// newRun returns an integrator with one lane and an observer.
func newRun(sys *model.System, o *Options) (*Integrator, error) {
	c, err := configure(sys, &o.Settings)
	if err := cmp.Or(err, c.needSpan(), o.check(&c), o.From.check(sys)); err != nil {
		return nil, err
	}
	view := viewing{whole: true, extra: o.Extra, tracked: o.Tracked, within: o.LooksWithin || o.CheckStep && !c.fixed(), peaks: o.CheckStep}
	if o.OnRow != nil && o.Every > 0 {
		view.rows = math.Abs(c.end-c.start) / o.Every
	}
	p, err := newPlan(sys, c, 1, view)
	if err != nil {
		return nil, err
	}
	in := p.integrator()
	in.OnStep, in.driver.OnWarning = o.OnStep, o.OnWarning
	in.observe(o)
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

// observed reports whether any callback sees the course of the run.
func (o *Options) observed() bool {
	return o.OnStep != nil || o.OnRow != nil || o.OnSwitch != nil || o.Resting != nil || o.OnEvent != nil
}

func (o *Options) check(c *config) error {
	if o.Every < 0 || !finite.Is(o.Every) {
		return invalid("the time between rows must be a positive number, not %g", o.Every)
	}
	if o.Every > 0 && math.Abs(c.end-c.start)/o.Every > 1e10 {
		return invalid("a row every %g makes over 1e10 rows; ask for fewer", o.Every)
	}
	return nil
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
