package ode

import (
	"cmp"
	"context"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/drive"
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

	*plan
	driver   *drive.Driver
	observer *observer
	misuse   error // for the next advance to return

	rateWork float64 // 0 until it is needed
}

// Start is the beginning of a run.
type Start struct {
	// Run picks the stream of noise, and whatever else the model draws for each run.
	Run int
	// State is flat. If it is nil, the system's initial state is used.
	State []float64
	// Inputs holds the values of the system's inputs, flat and in order, or is nil for their defaults.
	Inputs []float64
}

// Event is one firing of an event.
type Event struct {
	// Index is the position of the event among the system's.
	Index int
	Name  string
	// Element is the flat position in a condition that is an array, and otherwise 0.
	Element int
	T       float64
}

// Counts is the work that a run took.
type Counts struct {
	Steps, Rejected int
	// Evaluations counts the rates of the whole system, without those that go into a Jacobian.
	Evaluations int
	// Jacobians counts the steps tried by the implicit method, each with one factorisation.
	Jacobians int
}

// NewIntegrator returns an integrator with 1 lane or a multiple of 8; see [Lanes]. Every
// lane is idle until it is reset. The settings may be nil, and need no End.
func NewIntegrator(sys *model.System, settings *Settings, lanes int) (*Integrator, error) {
	if lanes != 1 && (lanes < 8 || lanes%8 != 0) {
		return nil, invalid("the number of lanes must be 1 or a multiple of 8, not %d", lanes)
	}
	c, err := configure(sys, settings)
	if err != nil {
		return nil, err
	}
	p, err := newPlan(sys, c, lanes, viewing{})
	if err != nil {
		return nil, err
	}
	return p.integrator(), nil
}

func (p *plan) integrator() *Integrator {
	in := &Integrator{plan: p, driver: drive.New(p.program, p.direction*p.start)}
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

func (s Start) check(sys *model.System) error {
	if s.State != nil && len(s.State) != sys.Size() {
		return invalid("Start.State has %d values, and the system's flat state has %d", len(s.State), sys.Size())
	}
	if s.Inputs != nil && len(s.Inputs) != len(sys.Defaults()) {
		return invalid("Start.Inputs has %d values, and the system's inputs have %d; System.Free makes a parameter an input", len(s.Inputs), len(sys.Defaults()))
	}
	return nil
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

// share returns how much of the time from the start to the end a lane has covered.
func (in *Integrator) share(i int) float64 { return (in.Time(i) - in.start) / (in.end - in.start) }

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
