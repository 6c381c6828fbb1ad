package ode

import (
	"cmp"
	"context"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/drive"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// Integrator is a compiled system that is advanced piece by piece. It carries one run in
// each of its lanes, each with its own time, step and inputs; what a run computes does not
// depend on its neighbours. It serves one goroutine: see [Integrator.Clone].
type Integrator struct {
	// OnEvent, if set, is called for each firing. The lane's state is that after the reset.
	// An error ends the advance.
	OnEvent func(lane int, e Event) error
	// OnStep is like [Options.OnStep]. It needs an integrator with one lane.
	OnStep func(*Row) error
	// MaxSteps, if not 0, fails an adaptive run with [NoProgress] within about a thousand
	// steps of having tried so many since its reset.
	MaxSteps int

	runner
	observer *observer
	misuse   error // for the next advance to return
}

// newIntegrator compiles nothing yet.
func newIntegrator(sys *model.System, c config, lanes int, view viewing) (*Integrator, error) {
	p, err := newPlan(sys, c, lanes, view)
	if err != nil {
		return nil, err
	}
	return p.integrator(), nil
}

// integratorFor returns one lane for the times of some settings and another solver, or nil if that cannot take the system.
func integratorFor(sys *model.System, times *config, solver model.Solver, view viewing) *Integrator {
	c, err := configure(sys.WithSolver(solver), &Settings{Start: times.start, End: times.end})
	if err != nil {
		return nil
	}
	in, _ := newIntegrator(sys, c, 1, view)
	return in
}

func (p *plan) integrator() *Integrator {
	in := &Integrator{runner: runner{plan: p, driver: drive.New(p.program, p.direction*p.start)}}
	in.driver.OnFiring = func(i, event, element int) {
		if in.OnEvent != nil {
			in.driver.Abort(in.OnEvent(i, Event{event, p.sys.Events[event].Name, element, in.Time(i)}))
		}
	}
	return in
}

// Clone returns an integrator with idle lanes for another goroutine. It compiles nothing anew.
func (in *Integrator) Clone() *Integrator { return in.integrator() }

// Lanes returns the number of lanes.
func (in *Integrator) Lanes() int { return len(in.driver.Lanes) }

// Reset begins a run in a lane, at the start time. If a slice has the wrong length, the lane is left
// idle and the next advance returns an error.
func (in *Integrator) Reset(i int, start Start) { in.resetAt(i, start, in.start) }

func (in *Integrator) resetAt(i int, start Start, t float64) {
	if start.Inputs == nil {
		start.Inputs = in.defaults
	}
	if in.accepts(i, start) {
		in.driver.Reset(i, in.direction*t, start.Run, start.State, start.Inputs)
	}
}

func (in *Integrator) accepts(i int, start Start) bool {
	err := start.check(in.sys)
	if err != nil {
		in.misuse = err
		in.Release(i)
	}
	return err == nil
}

// Release makes a lane idle.
func (in *Integrator) Release(i int) { in.driver.Retire(i, drive.Idle) }

// Advance takes every active lane that is before the time t to it exactly. A run may end
// earlier: see [Integrator.Err] and [Integrator.Stopped]. With one lane, its failure is
// returned too; with more, the others go on.
func (in *Integrator) Advance(ctx context.Context, t float64) error {
	if !finite.Is(t) {
		return invalid("the time must be finite, not %g", t)
	}
	for i := range in.driver.Lanes {
		in.driver.Aim(i, in.direction*t)
	}
	return in.drive(ctx)
}

// AdvanceBy is like [Integrator.Advance], but takes each lane a duration on from its own time.
func (in *Integrator) AdvanceBy(ctx context.Context, duration float64) error {
	if !finite.Is(duration) || duration < 0 {
		return invalid("a duration must be finite and not negative, and %g is not", duration)
	}
	for i := range in.driver.Lanes {
		in.driver.Aim(i, in.driver.Lanes[i].T+duration)
	}
	return in.drive(ctx)
}

// drive takes every lane to its target.
func (in *Integrator) drive(ctx context.Context) error {
	d := in.driver
	d.Begin(ctx)
	d.Abort(in.misuse)
	d.MaxSteps, in.misuse = in.MaxSteps, nil
	in.followOnStep()
	for more := true; more; {
		if more = d.Round(); in.observer != nil {
			more = in.observer.afterRound()
		}
	}
	if in.Lanes() == 1 {
		return cmp.Or(d.Err(), in.Err(0))
	}
	return d.Err()
}

// Time returns a lane's time.
func (in *Integrator) Time(i int) float64 { return in.driver.Time(i) }

// State appends a lane's flat state to dst. After a failure it is the last state reached.
func (in *Integrator) State(dst []float64, i int) []float64 { return in.driver.State(dst, i) }

// SetState overwrites a lane's state. No event fires for the change. A wrong length is treated as by
// [Integrator.Reset].
func (in *Integrator) SetState(i int, x []float64) {
	if x != nil && in.accepts(i, Start{State: x}) {
		in.driver.SetState(i, x)
	}
}

// Measures appends a lane's measures so far to dst, in the order of the settings.
func (in *Integrator) Measures(dst []float64, i int) []float64 {
	for j, m := range in.measures {
		dst = append(dst, m.sign()*in.driver.Measure(i, j))
	}
	return dst
}

// Err returns the [*Failure] that ended a lane's run, or nil.
func (in *Integrator) Err(i int) error {
	if failure := in.failure(i); failure != nil {
		return failure
	}
	return nil
}

// Stopped reports whether an event has ended a lane's run.
func (in *Integrator) Stopped(i int) bool { return in.driver.Lanes[i].Status == drive.Stopped }

// Counts returns the work of a lane's run so far.
func (in *Integrator) Counts(i int) Counts { return Counts(in.driver.Lanes[i].Counts) }

// Warnings returns what a user should know of the settings and of a lane's run so far.
func (in *Integrator) Warnings(i int) []string {
	return slices.Concat(in.warnings, in.driver.Lanes[i].Warnings)
}

// followOnStep lets OnStep be set or cleared between two advances.
func (in *Integrator) followOnStep() {
	if in.OnStep != nil && in.Lanes() > 1 {
		in.driver.Abort(invalid("OnStep needs an integrator with one lane"))
	} else if in.OnStep != nil && in.observer == nil {
		in.observer = in.observe(&Options{})
	}
	if o := in.observer; o != nil {
		if o.OnStep = in.OnStep; o.lane.Status == drive.Active && o.lane.Watched != o.watchesSteps() {
			o.start()
		}
	}
}

// limitTo ends an adaptive run at about so much work.
func (in *Integrator) limitTo(budget float64) {
	in.MaxSteps = 1 + int(max(budget, 0)/in.evaluationCost()/float64(in.program.Method.Evaluations))
}

// visit advances the first lane to some times, and returns its states there. After a failure,
// the last is the one that it reached.
func (in *Integrator) visit(ctx context.Context, times []float64) (run []shadow.Checkpoint) {
	for _, t := range times {
		err := in.Advance(ctx, t)
		if run = append(run, shadow.Checkpoint{T: in.Time(0), State: in.State(nil, 0)}); err != nil {
			break
		}
	}
	return run
}
