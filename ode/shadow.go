package ode

import (
	"context"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// estimateError follows the run that an integrator has made and recorded with a shadow run.
// The integrator's state is lost.
func (in *Integrator) estimateError(ctx context.Context, from Start) shadow.Estimate {
	problem := shadow.Problem{Run: in.observer.record.Checkpoints, Parts: partsOf(in.sys, from.Inputs), HasMemory: len(in.sys.Delays) > 0}
	problem.Autonomous = in.sys.Autonomous()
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

// checkBudget is the most work for one run that checks this one. A tight tolerance takes a few times the work.
func (in *Integrator) checkBudget() float64 { return 10*in.work() + 30*shadow.Negligible }

// limitTo ends an adaptive run at about so much work.
func (in *Integrator) limitTo(budget float64) {
	in.MaxSteps = 1 + int(max(budget, 0)/in.evaluationCost()/float64(in.program.Method.Evaluations))
}

// evaluationCost returns the operations that one evaluation of the rates is worth.
func (in *Integrator) evaluationCost() float64 {
	const latency, perElement = 250, 8 // the time of one however small the system, and that to combine the stages
	if in.rateWork == 0 {
		in.rateWork = expr.Work(in.program.Rates...) + in.program.Past.Work()
	}
	return in.rateWork + latency + perElement*float64(in.sys.Size())
}

// work returns what the run in the first lane has cost, in operations.
func (in *Integrator) work() float64 {
	// So many evaluations take as long as the linear algebra of an implicit step, and as placing an event.
	const perImplicitStep, perEvent = 10, 30
	counts, firings := in.Counts(0), 0
	for _, fired := range in.driver.Lanes[0].Firings {
		firings += fired
	}
	return float64(counts.Evaluations+perImplicitStep*counts.Jacobians+perEvent*min(firings, counts.Steps)) * in.evaluationCost()
}

// peaks returns the largest magnitude that each state has had in an adaptive run.
func (in *Integrator) peaks() []float64 {
	peaks := in.driver.Read(nil, 0, in.program.Controller.Peaks...)
	if len(peaks) == len(in.sys.States) {
		return peaks
	}
	return graph.Map(in.sys.Split(peaks), func(a expr.Array) float64 { return slices.Max(a.Data) }) // rolled states keep one for each element
}

// anglesOf returns [model.System.Angles] at a run's inputs, which are nil for the defaults.
func anglesOf(sys *model.System, inputs []float64) []float64 {
	if inputs != nil {
		sys = sys.WithInputs(inputs...)
	}
	if len(sys.Inputs) > 0 { // an entry for each of their values would push the programs out of the cache
		return sys.Angles()
	}
	type anglesKey struct{}
	periods, _ := model.Cached(sys, anglesKey{}, func() ([]float64, error) { return sys.Angles(), nil })
	return periods
}

// partsOf describes the states of a system in a run with these inputs.
func partsOf(sys *model.System, inputs []float64) []shadow.Part {
	periods := anglesOf(sys, inputs)
	parts := make([]shadow.Part, len(sys.States))
	for i, state := range sys.States {
		size := state.Var.Shape.Size()
		parts[i] = shadow.Part{Length: size, Steady: state.Rate.Equals(0)}
		if periods != nil {
			parts[i].Period, periods = slices.Min(periods[:size]), periods[size:]
		}
	}
	for _, e := range sys.Events {
		for _, reset := range e.Set {
			parts[reset.State].Jumps = true
		}
	}
	return parts
}

// checkpointTimes returns when a run is to be recorded. A fixed step has no interpolant
// unless events need one, so they are then on its grid.
func (in *Integrator) checkpointTimes() []float64 {
	times := shadow.Times(in.start, in.end, in.sys.Size())
	if !in.fixed() || in.program.Events.Located {
		return times
	}
	pair := 2 * in.direction * in.Dt // every other point, which an oscillation from step to step leaves alone
	for i, t := range times {
		times[i] = in.start + math.Floor((t-in.start)/pair)*pair
	}
	return slices.DeleteFunc(slices.Compact(times), func(t float64) bool { return t == in.start })
}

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
	if s.spent = s.work(); s.run.fixed() {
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
	sys := s.run.sys.WithSolver(solver).During(s.run.start, s.run.end)
	c, err := configure(sys, nil)
	if err != nil {
		return nil
	}
	p, err := newPlan(sys, c, 1, viewing{whole: true, peaks: true})
	if err != nil {
		return nil
	}
	return p.integrator()
}

// compileShadow makes the kernels for the first shadow of a fixed step, which take longer than a short run does.
func (in *Integrator) compileShadow() {
	if first := (&shadowRun{run: in}).adaptive(shadow.FirstForFixedSteps); first != nil && !first.fixed() {
		_, _ = first.program.Step[0][0]() // an error is the shadow's to meet
		_, _ = first.program.Prime[0]()
	}
}

func (s *shadowRun) Advance(t float64) []float64 {
	if s.in == nil || s.work() > s.run.checkBudget() || s.in.Advance(s.ctx, t) != nil {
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
	in, err := newRun(s.run.sys.WithSolver(solver).During(s.run.start, s.run.end), o)
	if err != nil {
		return nil
	}
	if in.limitTo(s.run.checkBudget()); in.solve(s.ctx, o) != nil {
		return nil
	}
	return in.peaks()
}

// work returns the cost of all its runs so far.
func (s *shadowRun) work() float64 {
	if s.in == nil {
		return s.spent
	}
	return s.spent + s.in.work()
}
