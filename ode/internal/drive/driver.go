// Package drive runs the kernels of a program on lanes, with one run in each. It works on numbers,
// and builds no graphs.
//
// It works in rounds. It lets the kernels step, and then serves together all lanes that wait for
// the same job: a switch in time, an event, a row, a checkup or their end. Every decision rests on a
// lane's own variables at a point that the lane itself chose, so no result depends on how long a
// round is or on who shares it.
package drive

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/ode/internal/kernel"
)

// An Observer follows the run of a driver with one lane.
type Observer interface {
	// Arrived comes after the steps that [Lane.Watched] and [Lane.Pause] ask for, and after some others.
	Arrived()
	// Switched comes at each switch in time, and Changed after the events of an instant.
	Switched()
	Changed()
	// Skips is given the tracked graphs of several steps, and says whether the last is all that it needs to see.
	Skips(tracked []float64) bool
}

// Driver serves one goroutine.
type Driver struct {
	machine
	pool
	replay
	Observer  Observer
	OnFiring  func(lane, event, element int)
	OnWarning func(string)
	// MaxSteps, if not 0, ends an adaptive run at the first checkup after it has tried so many.
	MaxSteps int
	// Looseness multiplies the tolerances of the runs that begin from now on.
	Looseness float64
	// End is a time that the runs will go on to, even past their targets. It tells what is worth while.
	End float64

	p        *kernel.Program
	origin   float64 // the time of the start
	elements int     // of the state
	carried  kernel.Variables
	inGo     func(x []float64, index float64, steps int) // takes strides without a kernel, if that is faster

	scratch, verdicts []float64
}

// A replay is the place of the only lane in a log.
type replay struct {
	log         []float64
	entry, room []float64 // the state, the tracked graphs and the time
	shown       bool      // whether the lane is there, and not where the machine is
}

// New returns a driver with idle lanes, for runs that start at a time.
func New(p *kernel.Program, origin float64) *Driver {
	d := &Driver{p: p, origin: origin, elements: p.System.Size(), Looseness: 1, End: math.Inf(-1), carried: slices.Clone(p.X)}
	d.values, d.ctx, d.Lanes = p.Engine.NewMachine(), context.Background(), make([]Lane, p.Lanes)
	d.queued = make([]bool, p.Lanes)
	for _, m := range p.Measures {
		d.carried = append(d.carried, m.Value, m.Duration)
	}
	if p.Past != nil {
		d.carried = append(append(d.carried, p.Past.Head), p.Past.Peaks...)
	}
	if routine := p.Routine(); routine != nil && p.Strides() {
		d.inGo = p.Method.InGo(routine, p.System.Size(), origin, p.Dt)
	}
	return d
}

// Inherit has the driver work in the memory of another of the same program, whose runs are over.
func (d *Driver) Inherit(other *Driver) { d.values = other.values }

// Sample appends the state at a time within the last step of the only lane.
func (d *Driver) Sample(dst []float64, t float64) []float64 {
	if l := &d.Lanes[0]; l.incomplete {
		d.execute(d.p.Complete, 1)
		l.incomplete, l.Evaluations = false, l.Evaluations+d.p.Method.ForInterpolant
	}
	d.put(d.p.At, 0, t)
	d.execute(d.p.Sample, 1)
	return d.Read(dst, 0, d.p.Y...)
}

// Evaluate appends a readout's results at a time and a state, with the inputs and switches of a lane.
func (d *Driver) Evaluate(dst []float64, r kernel.Readout, i int, t float64, x []float64) []float64 {
	if len(r.Results) == 0 {
		return dst
	}
	d.put(d.p.At, i, t)
	d.write(x, i, d.p.Y...)
	d.execute(r.Kernel, 1)
	return d.Read(dst, i, r.Results...)
}

// Measure returns a lane's maximum or mean of a measure so far, or NaN within its transient.
func (d *Driver) Measure(i, index int) float64 {
	m := &d.p.Measures[index]
	value, duration := d.get(m.Value, i), d.get(m.Duration, i)
	if duration == 0 {
		return math.NaN()
	} else if m.Integral {
		return value / duration
	}
	return value
}

// Retire ends a lane's run.
func (d *Driver) Retire(i int, s Status) {
	d.Lanes[i].Status, d.Lanes[i].todo = s, 0
	d.halt(i)
}

// Warn adds to the warnings of a lane.
func (d *Driver) Warn(i int, format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	d.Lanes[i].Warnings = append(d.Lanes[i].Warnings, warning)
	if d.OnWarning != nil {
		d.OnWarning(warning)
	}
}

// Time returns a lane's time as the system counts it.
func (d *Driver) Time(i int) float64 { return d.p.Direction*d.Lanes[i].T + 0 }

func (d *Driver) timeLeft(l *Lane) float64 { return max(l.target, d.End) - l.T }

// Slack returns how close to t another time must be to count as the same point of a grid.
func (d *Driver) Slack(t float64) float64 {
	return kernel.GridSlack * (math.Abs(t) + math.Abs(d.origin))
}

// halt takes a lane from the kernels.
func (d *Driver) halt(i int) {
	d.Lanes[i].stepping = false
	d.put(d.p.Active, i, 0)
}

// peek returns a lane's flat state, which is valid until the next call.
func (d *Driver) peek(i int) []float64 {
	d.scratch = d.Read(d.scratch[:0], i, d.p.X...)
	return d.scratch
}

// serve does a job with a kernel, at once for all lanes that have it.
func (d *Driver) serve(j job, k kernel.Kernel) {
	asked := d.inLanes(d.p.Asked)
	clear(asked)
	d.eachDue(j, func(i int, _ *Lane) { asked[i] = 1 })
	d.discharge(j)
	d.execute(k, 1)
}

// inLanes returns a scalar in every lane. It is valid until the machine next meets a new kernel or variable.
func (d *Driver) inLanes(v kernel.Variable) []float64 {
	values, _ := d.values.Elements(v.Slot, 0)
	return values[:len(d.Lanes)]
}

// repeat runs a kernel until it stops itself or a moment has passed. With several lanes it never
// stops itself, and is run the given number of times.
func (d *Driver) repeat(k kernel.Kernel, withLanes int) {
	if len(d.Lanes) > 1 {
		d.execute(k, withLanes)
	} else if compiled := d.compiled(k); compiled != nil {
		d.values.Run(compiled, compiled.Burst())
	}
}

func (d *Driver) gridTime(index float64) float64 { return d.origin + index*d.p.Dt }

func (d *Driver) moveOnGrid(l *Lane, steps int) {
	l.index += float64(steps)
	l.T = d.gridTime(l.index)
	l.Steps += steps
	l.Evaluations += steps * d.p.Method.Evaluations
}

func (d *Driver) setCounters(i int) {
	d.put(d.p.Index, i, d.Lanes[i].index)
	d.put(d.p.Steps, i, float64(d.Lanes[i].Steps))
}

// noteJump is for a lane whose rates and conditions may jump at its time.
func (d *Driver) noteJump(i int) {
	d.put(d.p.T, i, d.Lanes[i].T)
	d.assign(i, prime)
	if d.p.Events.List != nil {
		d.assign(i, fire)
	}
}
