package ode

import (
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/round"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// adviceBudget is the work of the longest run that is made only to name a better step.
const adviceBudget = 30 * shadow.Negligible

// adviseOnStep returns the warning for a run with a fixed step and no noise, or "".
func (c *check) adviseOnStep(e shadow.Estimate) string {
	const tryAdaptive = ", or leave the solver out for an adaptive one"
	whole := e.Until == c.in.Time(0)
	if whole && !e.Sampled {
		return ""
	} else if !whole && c.isSensitive(e) {
		return c.sensitivity(e)
	}
	if fault := c.faultOfStep(e); fault != "" {
		return fault + tryAdaptive
	}
	return ""
}

// isSensitive reports whether a good adaptive run would not last much longer than this one.
func (c *check) isSensitive(e shadow.Estimate) bool {
	const muchLonger = 4
	return c.tryUntil(model.Solver{}, c.in.end, c.later(e.Until, muchLonger, c.in.end)) == nil
}

// faultOfStep says why a step is too large, with a remedy, or returns "" if it is not.
func (c *check) faultOfStep(e shadow.Estimate) string {
	in, tooLarge := c.in, fmt.Sprintf("dt = %g is too large to trust: ", c.in.Dt)
	whole := e.Until == in.Time(0)
	if !whole {
		if fault := c.halve(e.Until); fault != "" {
			return tooLarge + fault
		}
	}
	if dt := stepForInputs(c.ctx, in.program.Rolled, in.config, c.options.From); dt < in.Dt {
		return fmt.Sprintf("%sit does not follow an input in time; try dt = %g", tooLarge, dt)
	} else if whole {
		return ""
	}
	return fmt.Sprintf("%s%s; try dt = %g", tooLarge, c.loss(e), round.Down(in.Dt/10))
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
	quiet := in.sys.Derive(func(d *model.System) {
		d.Solver, d.Start, d.End = in.Solver, in.start, in.start+(in.end-in.start)*min(1, max(openingShare, shadow.Negligible/in.work()))
		for i := range d.States {
			d.States[i].Noise = nil
		}
	})
	o := &Options{From: c.options.From, CheckStep: true}
	drift, err := newRun(quiet, o)
	if err != nil {
		return ""
	}
	if drift.solve(c.ctx, o) != nil {
		return fmt.Sprintf("dt = %g may be too large to trust: the run fails without its noise; try dt = %g", in.Dt, round.Down(in.Dt/10))
	}
	opening := &check{c.ctx, drift, o}
	if e := drift.estimateError(c.ctx, o.From); e.Until != drift.Time(0) && !opening.isSensitive(e) {
		return opening.faultOfStep(e)
	}
	return c.faultOfStep(shadow.Estimate{Until: in.Time(0)})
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
	parts, order := partsOf(in.sys), float64(in.program.Method.Order)
	errorOf := func(gap float64) float64 { return gap / (1 - math.Exp2(-order)) }
	halved := c.rerun(run, in.Dt/2)
	gap, element := shadow.Gap(parts, run, halved)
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
		finerGap, _ := shadow.Gap(parts, halved, finer)
		halved, estimate = finer, errorOf(finerGap)
	}
	enough := round.Down(dt * min(1, math.Pow(shadow.Reliable/2/min(estimate, 10), 1/order)))
	return fmt.Sprintf("%s differs by %.3g%% of its size when the step is halved; "+remedy, in.sys.Label(element), math.Ceil(100*min(gap, 1)), enough)
}

// rerun returns the run with another step at the same times, or nil if that fails.
func (c *check) rerun(run []shadow.Checkpoint, dt float64) []shadow.Checkpoint {
	settings := &Settings{Solver: model.Solver{Method: c.in.Method, Dt: dt}, Start: c.in.start, End: c.in.end}
	other, err := NewIntegrator(c.in.sys, settings, 1)
	if err != nil {
		return nil
	}
	other.Reset(0, c.options.From)
	if again := other.visit(c.ctx, graph.Map(run, func(p shadow.Checkpoint) float64 { return p.T })); other.Err(0) == nil {
		return again
	}
	return nil
}
