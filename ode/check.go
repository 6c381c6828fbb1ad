package ode

import (
	"context"
	"fmt"
	"math"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// fewDigits is the error above which a short run is worth repeating, although it is reliable.
const fewDigits = 1e-4

// A check finds out how long a run is right, and what would make it right to the end.
type check struct {
	ctx     context.Context
	in      *Integrator // has made the run
	options *Options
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
	if chosen.Rtol > defaultRtol {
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
		in := runWithin(c.ctx, c.in.sys.WithSolver(solver).During(c.in.start, until), o, c.in.checkBudget())
		if in == nil {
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
