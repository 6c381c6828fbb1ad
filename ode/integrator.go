package ode

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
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
	machine   *engine.Machine
	lanes     []lane
	pending   job // of all lanes together
	repeats   int // of a step kernel between two looks at the lanes, if there are several
	observer  *observer
	onWarning func(string)
	stepsInGo func(x []float64, index float64, steps int)

	ctx context.Context // of the advance in progress
	err error           // ends that advance

	scratch, verdicts []float64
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
		panic("ode: the number of lanes must be 1 or a multiple of 8")
	}
	c, err := configure(sys, settings)
	if err != nil {
		return nil, err
	}
	p, err := newPlan(sys, c, lanes, 0)
	if err != nil {
		return nil, err
	}
	return p.integrator(), nil
}

func (p *plan) integrator() *Integrator {
	return &Integrator{plan: p, machine: p.program.NewMachine(), lanes: make([]lane, p.program.Lanes()), repeats: 4}
}

// Clone returns an integrator with idle lanes for another goroutine. It compiles nothing anew.
func (in *Integrator) Clone() *Integrator { return in.integrator() }

// Lanes returns the number of lanes.
func (in *Integrator) Lanes() int { return len(in.lanes) }

// Reset begins a run in a lane, at the start time. It panics if a slice has the wrong length.
func (in *Integrator) Reset(i int, start Start) { in.resetAt(i, start, in.direction*in.start) }

func (in *Integrator) resetAt(i int, start Start, t float64) {
	l := &in.lanes[i]
	*l = lane{
		status: active, t: t, target: t, edge: math.Inf(1), pause: math.Inf(1), searched: t,
		saved: l.saved, firings: append(l.firings[:0], make([]int, len(in.events))...),
	}
	if in.explicit == nil {
		l.mode = stiff
	}
	in.put(in.origin, i, in.direction*in.start)
	in.put(in.frozen, i, t)
	in.put(in.run, i, float64(start.Run))
	in.halt(i)
	if in.fixed() {
		in.put(in.steering.index, i, math.Round((t-in.gridTime(0))/in.Dt))
	}
	if in.noise != nil {
		in.put(in.key, i, float64(rand.NewPCG(in.sys.Seed, uint64(start.Run)).Uint64()>>11))
	}
	in.startMeasures(i)
	if start.Inputs != nil {
		in.write(in.inputs, i, start.Inputs)
	} else {
		for j, input := range in.sys.Inputs {
			in.machine.Set(in.inputs[j].slot, i, input.Default)
		}
	}
	switch {
	case start.State != nil:
		in.SetState(i, start.State)
	case in.initial != nil:
		in.SetState(i, in.initial)
	default:
		in.assign(i, begin|prime)
	}
}

// Release makes a lane idle.
func (in *Integrator) Release(i int) { in.retire(i, idle) }

// Advance takes every active lane that is before the time t to it exactly. A run may end
// earlier: see [Integrator.Err] and [Integrator.Stopped]. With one lane, its failure is
// returned too; with more, the others go on.
func (in *Integrator) Advance(ctx context.Context, t float64) error {
	if !finite.Is(t) {
		return invalid("the time must be finite, not %g", t)
	}
	in.eachLane(func(i int, _ *lane) { in.aim(i, in.direction*t) })
	return in.drive(ctx)
}

// AdvanceBy is like [Integrator.Advance], but takes each lane a duration on from its own time.
func (in *Integrator) AdvanceBy(ctx context.Context, duration float64) error {
	if !finite.Is(duration) || duration < 0 {
		return invalid("a duration must be finite and not negative, and %g is not", duration)
	}
	in.eachLane(func(i int, l *lane) { in.aim(i, l.t+duration) })
	return in.drive(ctx)
}

// Time returns a lane's time.
func (in *Integrator) Time(i int) float64 { return in.direction*in.lanes[i].t + 0 }

// State appends a lane's flat state to dst. After a failure it is the last state reached.
func (in *Integrator) State(dst []float64, i int) []float64 {
	in.begin()
	return in.read(dst, in.x, i)
}

// SetState overwrites a lane's state. No event fires for the change.
func (in *Integrator) SetState(i int, x []float64) {
	in.write(in.x, i, x)
	in.lanes[i].todo &^= begin
	in.assign(i, prime)
	in.checkStart(i, x)
}

// Err returns the [*Failure] that ended a lane's run, or nil.
func (in *Integrator) Err(i int) error {
	if failure := in.lanes[i].failure; failure != nil {
		return failure
	}
	return nil
}

// Stopped reports whether an event has ended a lane's run.
func (in *Integrator) Stopped(i int) bool { return in.lanes[i].status == stopped }

// Counts returns the work of a lane's run so far.
func (in *Integrator) Counts(i int) Counts { return in.lanes[i].Counts }

// Warnings returns what a user should know of the settings and of a lane's run so far.
func (in *Integrator) Warnings(i int) []string {
	return slices.Concat(in.warnings, in.lanes[i].warnings)
}
