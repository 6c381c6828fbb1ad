package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

func simulateCommand() *cobra.Command {
	var rows rowFlags
	command := &cobra.Command{
		Use:   "simulate MODEL",
		Short: "Run a model once, and write its trajectory and pictures",
		Example: `  dynsim simulate hopfield.yaml
  dynsim simulate hodgkin-huxley.yaml --set I=20 --time 200 --every 0.05 --columns V`,
	}
	rows.declare(command.Flags())
	return modelCommand(command, func(j *job) error { return simulate(j, &rows, 0) })
}

// simulate makes the run and reports it. tooLoose is the tolerance of an earlier run that did not do, or 0.
func simulate(j *job, rows *rowFlags, tooLoose float64) (err error) {
	s := &simulation{job: j, tooLoose: tooLoose, options: ode.Options{CheckStep: true}, solve: ode.Solve}
	defer s.discardStreams()
	if s.solver, err = ode.Resolve(j.system); err != nil {
		return err
	}
	// Each of these adds its hooks if the model has its plots or its family.
	if err := all(drawPlots, followART, reportRecall, reportLearning)(s); err != nil {
		return err
	}
	if s.solve == nil {
		j.report("results", s.results)
		return nil
	}
	if err := j.requireTime(); err != nil {
		return err
	}
	if err := all(rows.record, recordEvents, watchEnergy)(s); err != nil {
		return err
	}
	return s.run(rows)
}

func (s *simulation) run(rows *rowFlags) error {
	s.options.OnStep, s.options.OnRow, s.options.OnEvent = all(s.onStep...), all(s.onRow...), all(s.onEvent...)
	s.options.Progress, s.options.OnWarning = s.progress("simulating"), s.warnEarly
	if s.watch != nil {
		if err := s.watch.Follow(&s.options); err != nil {
			return err
		}
	}
	result, failure := s.solve(s.ctx, s.system, &s.options)
	if result == nil {
		return failure
	}
	if result.Tighter != (model.Solver{}) {
		s.discardStreams()
		s.system = s.system.WithSolver(result.Tighter)
		return simulate(s.job, rows, s.solver.Rtol)
	}
	s.result, s.interrupted = result, errors.Is(failure, context.Canceled)
	s.summarise(result, failure == nil)
	err := s.closeStreams(failure == nil)
	if failure == nil {
		s.onStop = append(s.onStop, s.onEnd...)
	}
	if err == nil {
		err = all(s.onStop...)(result)
	}
	s.report("results", s.results)
	return errors.Join(failure, err)
}

func (s *simulation) summarise(r *ode.Result, complete bool) {
	var outputs object
	for i, output := range s.system.Outputs {
		outputs = append(outputs, field{output.Name, r.Outputs[i]})
	}
	s.report("t", r.T)
	s.report("reliable_until", r.ReliableUntil)
	s.report("global_error", r.GlobalError)
	s.report("final", s.state(r.Final))
	s.report("outputs", outputs)
	s.report("partial", !complete)
	s.report("stopped", r.Stopped)
	s.report("backend", r.Backend)
	s.report("solver", solverSettings(r.Solver))
	s.report("counts", object{{"steps", r.Steps}, {"rejected", r.Rejected}, {"evaluations", r.Evaluations}, {"jacobians", r.Jacobians}})
	s.warnAll(r.Warnings)

	ending := ""
	if !complete {
		ending = fmt.Sprintf(" of %g (partial)", s.system.End)
	} else if r.Stopped {
		ending = " (stopped by an event)"
	}
	s.say("%s: t = %.13g to %.13g%s", s.title(), s.system.Start, r.T, ending)
	if r.ReliableUntil < r.T {
		s.say("Reliable only until t = %.4g: after that, %s may be wrong by over 1%% of its size", r.ReliableUntil, cmp.Or(r.Unreliable, "a state"))
	}
	if s.tooLoose > 0 {
		s.say("Tolerance: tightened to %g, since small errors grow in this run and %g lost too many digits", r.Solver.Rtol, s.tooLoose)
	}
	s.say("Solver: %s on %s; %s, %d rejected, %s", r.Solver.Method, r.Backend, count(r.Steps, "step"), r.Rejected, count(r.Evaluations, "evaluation"))
	if !s.ownAccount || !complete {
		s.say("Final: %s", s.describeState(r.Final))
	}
}
