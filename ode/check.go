package ode

import (
	"context"
	"fmt"
	"math"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

const (
	// tightRtol is what a run takes when the default does not do. It leaves room for a tighter shadow.
	tightRtol = 1e-13
	// fewDigits is the error above which a short run is worth repeating, although it is reliable.
	fewDigits = 1e-4
)

// A selfChecking family has results that do not rest on the exact path, and a check of its own for them.
type selfChecking interface{ ChecksItself() }

// A check finds out how long a run is right, and what would make it right to the end.
type check struct {
	ctx     context.Context
	in      *Integrator // has made the run
	options *Options
}

// complete adds the verdict to the result of the run, or returns that of a better run in its place.
func (c *check) complete(r *Result, failed bool) *Result {
	if _, ownCheck := c.in.sys.Family.(selfChecking); ownCheck || inspect.DrawsAtEachStage(c.in.sys) || failed && (c.in.fixed() || c.in.observer.record == nil) {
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

// tighten tries a tight tolerance on a run that needs one. It is taken if it is right to the end,
// unless the user has chosen the tolerance.
func (c *check) tighten(r *Result, e shadow.Estimate) *Result {
	chosen := Override(c.in.sys.Solver, c.options.Solver)
	mayChange, whole := chosen.Rtol+chosen.Atol == 0, e.Until == r.T
	if whole && !(mayChange && e.Error > fewDigits && c.in.work() < shadow.Negligible) {
		return r
	}
	tight := model.Solver{Method: chosen.Method, Rtol: tightRtol, MaxDt: chosen.MaxDt}
	if c.in.Rtol > defaultRtol {
		tight.Rtol = defaultRtol
	}
	var better *Result
	const margin = 1.25 // since the rate at which errors grow varies along a run
	hopeless := mayChange && !whole && c.in.work() > shadow.Negligible && margin*e.Lasting < math.Abs(r.T-c.in.start)
	if c.in.Rtol > tightRtol && !hopeless {
		better = c.tryUntil(tight, e.Until, c.in.end)
	}
	switch {
	case better != nil && mayChange && !c.options.observed():
		return better
	case better != nil && mayChange:
		r.Tighter = tight
	}
	if better != nil && !whole {
		r.warn(fmt.Sprintf("%s; rtol = %g would do", c.loss(e), tight.Rtol))
	} else if !whole && (e.Element < 0 || !mayChange) {
		r.warn(c.loss(e))
	}
	return r // with the default tolerance there is nothing to mend, and ReliableUntil says it all
}

// tryUntil returns a run with other settings if it is reliable up to an end, and otherwise nil.
// It first tries shorter runs, from twice the time for which another was reliable, so that chaos costs little.
func (c *check) tryUntil(solver model.Solver, reliable, end float64) *Result {
	o := &Options{Settings: Settings{Measures: c.options.Measures}, From: c.options.From, CheckStep: true}
	for until := c.later(reliable, 2, end); ; until = c.later(until, 4, end) {
		in, err := newRun(c.in.sys.WithSolver(solver).During(c.in.start, until), o)
		if err != nil {
			return nil
		}
		in.limitTo(c.in.checkBudget())
		if in.solve(c.ctx, o) != nil {
			return nil
		}
		r, e := in.result(), in.estimateError(c.ctx, o.From)
		if e.Until != r.T {
			return nil
		}
		if until == end || r.Stopped {
			r.ReliableUntil, r.GlobalError = e.Until, e.Error
			return r
		}
	}
}

// later returns the time that is a factor further from the start than t, but not past an end.
func (c *check) later(t, factor, end float64) float64 {
	const leastShare = 1e-6
	share := factor * max((t-c.in.start)/(end-c.in.start), leastShare)
	if share > 0.75 { // what is left is not worth a run of its own
		return end
	}
	return c.in.start + share*(end-c.in.start)
}

// loss says when and how a run ceases to be reliable.
func (c *check) loss(e shadow.Estimate) string {
	if e.Element < 0 {
		return fmt.Sprintf("the run is not known to be reliable after t = %.4g, as the run that checks it fails or takes too long there", e.Until)
	}
	return fmt.Sprintf("the run is not reliable after t = %.4g, where the error of %s may pass %g%% of its size", e.Until, c.in.sys.Label(e.Element), 100*shadow.Reliable)
}

func (r *Result) warn(warning string) {
	if warning != "" {
		r.Warnings = append(r.Warnings, warning)
	}
}

// unchecked is the ReliableUntil and GlobalError of a run that has none.
var unchecked = math.NaN()
