package ode

import (
	"context"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// estimateError follows the run that an integrator has made and recorded with a shadow run.
// The integrator's state is lost.
func (in *Integrator) estimateError(ctx context.Context, from Start) shadow.Estimate {
	problem := shadow.Problem{Run: in.observer.record.Checkpoints, Parts: partsOf(in.sys, from.Inputs), HasMemory: len(in.sys.Delays) > 0}
	problem.Autonomous = in.sys.Autonomous() && !resetsInTime(in.sys)
	s := &shadowRun{ctx: ctx, run: in, from: from}
	if in.fixed() {
		return shadow.Follow(problem, s)
	}
	s.in, s.tolerance = in.Clone(), in.Rtol
	for i, peak := range in.peaks() {
		if in.Err(0) == nil { // the peak of a blow-up would hide all errors before it
			problem.Parts[i].Size = peak
		}
		if !in.scaledAtol && peak > 0 {
			s.tolerance = max(s.tolerance, min(in.Atol/peak, shadow.Reliable))
		}
	}
	problem.Tolerance = s.tolerance
	s.in.driver.Inherit(in.driver)
	return shadow.Follow(problem, s)
}

// resetsInTime reports whether an event that changes the state depends on the time.
func resetsInTime(sys *model.System) bool {
	var roots []*expr.Node
	for _, e := range sys.Events {
		for _, reset := range e.Set {
			roots = append(roots, e.When, reset.Value)
		}
	}
	return slices.Contains(expr.Order(roots...), sys.Time)
}

// checkBudget is the most work for one run that checks this one. A tight tolerance takes a few times the work.
func (in *Integrator) checkBudget() float64 { return 10*in.work() + 30*shadow.Negligible }

// A shadowRun is a [shadow.Solver] for a run.
type shadowRun struct {
	ctx       context.Context
	run, in   *Integrator // in is nil if no adaptive method can take the system
	from      Start
	tolerance float64 // that in was compiled for, as a share of the states
	spent     float64 // before the last restart
	x         []float64
}

func (s *shadowRun) Restart(t float64, x []float64, tolerance, step float64) {
	if s.spent = s.Work(); s.run.fixed() {
		s.in, s.tolerance = s.adaptive(tolerance), tolerance
	}
	if in := s.in; in != nil {
		in.limitTo(s.run.checkBudget() - s.spent)
		in.driver.End, in.driver.Looseness = in.direction*in.end, tolerance/s.tolerance
		in.resetAt(0, Start{s.from.Run, x, s.from.Inputs}, t)
		in.driver.Lanes[0].FirstStep = step
	}
}

// adaptive returns an integrator with the default method for a tolerance. With very many delays,
// it has a shorter fixed step each time instead.
func (s *shadowRun) adaptive(tolerance float64) *Integrator {
	solver := model.Solver{Rtol: tolerance}
	if s.run.program.Past.SuitsFixedSteps() {
		solver = model.Solver{Method: "rk4", Dt: 2 * s.run.Dt}
		if s.in != nil {
			solver.Dt = min(s.run.Dt, s.in.Dt) / 2
		}
	}
	return integratorFor(s.run.sys, &s.run.config, solver, viewing{whole: true, peaks: true})
}

// compileShadow makes the kernels for the first shadow of a fixed step, which take longer than a short run does.
func (in *Integrator) compileShadow() {
	if first := (&shadowRun{run: in}).adaptive(shadow.FirstForFixedSteps); first != nil && !first.fixed() {
		_, _ = first.program.Step[0][0]() // an error is the shadow's to meet
		_, _ = first.program.Prime[0]()
	}
}

func (s *shadowRun) Advance(t float64) []float64 {
	if s.in == nil || s.Work() > s.run.checkBudget() || s.in.Advance(s.ctx, t) != nil {
		return nil
	}
	s.x = s.in.State(s.x[:0], 0)
	return s.x
}

func (s *shadowRun) SetState(x []float64) {
	if !s.in.Stopped(0) {
		s.in.driver.Nudge(0, x)
	}
}

func (s *shadowRun) Peaks() []float64 {
	if s.in.fixed() { // which keeps none
		return make([]float64, len(s.in.sys.States))
	}
	return s.in.peaks()
}

func (s *shadowRun) FinestPeaks(size float64) []float64 {
	solver := model.Solver{Rtol: tightRtol, Atol: tightRtol * size, MaxDt: s.run.MaxDt}
	o := &Options{From: s.from, CheckStep: true}
	in := runWithin(s.ctx, s.run.sys.WithSolver(solver).During(s.run.start, s.run.end), o, s.run.checkBudget())
	if in == nil {
		return nil
	}
	return in.peaks()
}

func (s *shadowRun) Work() float64 {
	if s.in == nil {
		return s.spent
	}
	return s.spent + s.in.work()
}
