package ode

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/inspect"
)

// Solve makes one run. The options may be nil.
//
// An error in the settings is an [*expr.Error], and comes with no result. After a
// [*Failure], a cancellation or a callback's error, the result says how far the run came.
func Solve(ctx context.Context, sys *model.System, options *Options) (*Result, error) {
	o := *cmp.Or(options, &Options{})
	o.Solver = solverForDelays(ctx, sys, &o)
	_, ownCheck := sys.Family.(selfChecking)
	o.CheckStep = o.CheckStep && !ownCheck && !inspect.DrawsAtEachStage(sys)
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

// A selfChecking family has results that do not rest on the exact path, and a check of its own for them.
type selfChecking interface{ ChecksItself() }

// complete adds the verdict to the result of the run, or returns that of a better run in its place.
func (c *check) complete(r *Result, failed bool) *Result {
	if failed && (c.in.fixed() || c.in.observer.record == nil) {
		return r
	}
	if c.in.sys.Noisy() {
		r.warn(c.adviseOnNoise())
		return r
	}
	if c.in.Method == "euler" && c.in.observer.switches >= max(r.Steps-1, 2) {
		return r // one step for each input is a rule of updates, such as learning pattern by pattern, and approximates nothing
	}
	e := c.in.estimateError(c.ctx, c.options.From)
	if run := c.in.observer.record.Checkpoints; failed && (e.Until == run[len(run)-1].T || e.Element < 0) {
		return r // the failure is the model's own
	}
	r.ReliableUntil, r.GlobalError = e.Until, e.Error
	if e.Until != r.T && e.Element >= 0 {
		r.Unreliable = c.in.sys.Label(e.Element)
	}
	if c.in.fixed() {
		c.adviseOnStep(r, e)
		return r
	}
	return c.tighten(r, e)
}
