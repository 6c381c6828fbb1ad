package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

func init() { register(simulateCommand) }

// A simulation is one run of simulate. Its parts, and the families, follow the run through its hooks.
type simulation struct {
	*job
	solver  model.Solver // the settings in force; Rtol is 0 if the step is fixed
	options ode.Options
	// solve is ode.Solve, which a family may wrap. One that has done all the work itself sets it to nil.
	solve func(context.Context, *model.System, *ode.Options) (*ode.Result, error)
	// ownAccount leaves out the time series, the phase plane and the summary's
	// last state, for a family whose own results tell more.
	ownAccount bool

	onStep  []func(*ode.Row) error // the start, every step, and both sides of a reset
	onRow   []func(*ode.Row) error // the rows of trajectory.csv
	onEvent []func(ode.Event) error
	// onStop is called however the run ends, and then onEnd only if it was completed.
	onStop, onEnd []func(*ode.Result) error

	watch       *lyapunov.Watch // of the energy, if there is one
	results     object          // a family's own, under "results" in the JSON
	result      *ode.Result     // once the run has ended
	tooLoose    float64
	interrupted bool
	streams     []*stream
}

var extensions []func(*simulation) error

// extendSimulate adds a family's own results, tables and pictures. Before each
// run, extend is to look at s.system.Family, and add hooks if it is its own.
func extendSimulate(extend func(s *simulation) error) { extensions = append(extensions, extend) }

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
	for _, extend := range extensions {
		if err := extend(s); err != nil {
			return err
		}
	}
	if s.solve == nil {
		j.report("results", s.results)
		return nil
	}
	if err := j.requireTime(); err != nil {
		return err
	}
	if err := all([]func(*simulation) error{rows.record, recordEvents, watchEnergy})(s); err != nil {
		return err
	}
	return s.run(rows)
}

func (s *simulation) run(rows *rowFlags) error {
	s.options.OnStep, s.options.OnRow, s.options.OnEvent = all(s.onStep), all(s.onRow), all(s.onEvent)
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
		err = all(s.onStop)(result)
	}
	s.report("results", s.results)
	return errors.Join(failure, err)
}

// all returns a function that calls the hooks in turn, or nil if there are none.
func all[T any](hooks []func(T) error) func(T) error {
	switch len(hooks) {
	case 0:
		return nil
	case 1:
		return hooks[0]
	}
	return func(value T) error {
		for _, hook := range hooks {
			if err := hook(value); err != nil {
				return err
			}
		}
		return nil
	}
}

// draw is picture, with a shade over what is not reliable. After Ctrl-C, which is to stop at once, it draws nothing.
func (s *simulation) draw(name string, draw func() *figure.Figure) {
	if s.interrupted {
		return
	}
	s.picture(name, func() *figure.Figure {
		f := draw()
		if s.result != nil && s.result.ReliableUntil < s.result.T {
			f.ShadeAfter(s.result.ReliableUntil)
		}
		return f
	})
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
