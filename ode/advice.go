package ode

import (
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/numeric/round"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// adviceBudget is the work of the longest run that is made only to name a better step.
const adviceBudget = 30 * shadow.Negligible

// adviseOnStep completes the result of a run with a fixed step and no noise.
func (c *check) adviseOnStep(r *Result, e shadow.Estimate) {
	if e.Element < 0 {
		r.warn(c.loss(e))
	} else if e.Until != r.T && c.isSensitive(e) {
		r.warn(c.loss(e) + "; small errors grow, as in chaos, so after that trust its statistics and not its particular path")
	} else if fault, until := c.faultOfStep(e); fault != "" {
		r.warn(fault + ", or leave the solver out for an adaptive one")
		r.ReliableUntil = until
	}
}

// isSensitive reports whether a better run would not last much longer than this one.
func (c *check) isSensitive(e shadow.Estimate) bool {
	const muchLonger = 4
	good := model.Solver{}
	if c.in.program.Past.SuitsFixedSteps() {
		good = model.Solver{Method: "rk4", Dt: c.in.Dt / 2}
	}
	return !e.Drifts && c.tryUntil(good, c.in.end, c.later(e.Until, muchLonger, c.in.end)) == nil
}

// faultOfStep says why a step is too large, with a remedy, and from when. It returns "" if the step will do.
func (c *check) faultOfStep(e shadow.Estimate) (fault string, until float64) {
	in, tooLarge := c.in, fmt.Sprintf("dt = %g is too large to trust: ", c.in.Dt)
	whole := e.Until == in.Time(0)
	if !whole {
		if fault := c.halve(e.Until); fault != "" {
			return tooLarge + fault, e.Until
		}
	}
	followed := in.config
	followed.end = in.Time(0)
	if dt, until := stepForInputs(c.ctx, in.program.Rolled, followed, c.options.From); dt < in.Dt {
		if in.direction*until > in.direction*e.Until {
			until = e.Until
		}
		return fmt.Sprintf("%sit does not follow an input in time; try dt = %g", tooLarge, dt), until
	}
	if whole {
		return "", e.Until
	}
	return fmt.Sprintf("%s%s; try dt = %g", tooLarge, c.loss(e), round.Down(in.Dt/10)), e.Until
}

// adviseOnNoise returns the warning for a noisy run, or "". No other run takes the same path, so
// the step is held against the time scales, and tried on the opening of the run without its noise.
func (c *check) adviseOnNoise() string {
	const samples, openingShare = 8, 0.05
	in, run := c.in, c.in.observer.record.Checkpoints
	var times []float64
	var states [][]float64
	for i := len(run) - 1; i > 0; i -= len(run)/samples + 1 {
		times, states = append(times, run[i].T), append(states, run[i].State)
	}
	if warning := in.judgeNoise(0, times, states...); warning != "" {
		return warning
	}
	quiet := in.sys.WithoutNoise().Derive(func(d *model.System) {
		d.Solver, d.Start, d.End = in.Solver, in.start, in.start+(in.end-in.start)*min(1, max(openingShare, shadow.Negligible/in.work()))
	})
	o := &Options{From: c.options.From, CheckStep: true}
	drift := runWithin(c.ctx, quiet, o, 0)
	if drift == nil {
		return fmt.Sprintf("dt = %g may be too large to trust: the run fails without its noise; try dt = %g", in.Dt, round.Down(in.Dt/10))
	}
	opening := &check{c.ctx, drift, o}
	if e := drift.estimateError(c.ctx, o.From); e.Until != drift.Time(0) && e.Element >= 0 && !opening.isSensitive(e) {
		fault, _ := opening.faultOfStep(e)
		return fault
	}
	fault, _ := c.faultOfStep(shadow.Estimate{Until: in.Time(0)})
	return fault
}

// halve compares the run with one of half the step, and goes on halving until the error is small enough
// to extrapolate from by Richardson's rule. It returns "" if halving shows no fault. Of a costly run it
// repeats only twice the time for which that is reliable.
func (c *check) halve(reliable float64) string {
	in, run := c.in, c.in.observer.record.Checkpoints
	remedy := "dt = %g would do"
	if in.work() > adviceBudget {
		end := c.later(reliable, 2, in.Time(0))
		if past := slices.IndexFunc(run, func(p shadow.Checkpoint) bool { return in.direction*(p.T-end) > 0 }); past >= 0 {
			run, remedy = run[:past+1], "try dt = %g"
		}
	}
	parts, order := partsOf(in.sys, c.options.From.Inputs), float64(in.program.Method.Order)
	errorOf := func(gap shadow.Estimate) float64 { return gap.Error / (1 - math.Exp2(-order)) }
	halved := c.rerun(run, in.Dt/2)
	gap := shadow.Compare(parts, run, halved)
	if errorOf(gap) < shadow.Reliable {
		return ""
	}
	dt, estimate := in.Dt, errorOf(gap)
	for ; estimate >= 10*shadow.Reliable; dt /= 2 {
		if run[len(run)-1].Work*in.Dt/(dt/4) > adviceBudget || dt < in.Dt/256 || c.ctx.Err() != nil {
			remedy = "try dt = %g"
			break
		}
		finer := c.rerun(run, dt/4)
		halved, estimate = finer, errorOf(shadow.Compare(parts, halved, finer))
	}
	enough := round.Down(dt * min(1, math.Pow(shadow.Reliable/2/min(estimate, 10), 1/order)))
	return fmt.Sprintf("%s differs by %.3g%% of its size when the step is halved; "+remedy, in.sys.Label(gap.Element), math.Ceil(100*min(gap.Error, 1)), enough)
}

// rerun returns the run with another step at the same times, or nil if that fails.
func (c *check) rerun(run []shadow.Checkpoint, dt float64) []shadow.Checkpoint {
	other := integratorFor(c.in.sys, &c.in.config, model.Solver{Method: c.in.Method, Dt: dt}, viewing{})
	if other == nil {
		return nil
	}
	other.Reset(0, c.options.From)
	if again := other.visit(c.ctx, lists.Map(run, func(p shadow.Checkpoint) float64 { return p.T })); other.Err(0) == nil {
		return again
	}
	return nil
}
