package ode

import (
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/drive"
	"github.com/dynsim/dynsim/ode/internal/kernel"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// Options are the settings of one run, and what to tell of it. Callbacks come in the order of
// time on the caller's goroutine, and an error from one ends the run.
type Options struct {
	Settings
	// From is the start of the run; its zero value is the system's own.
	From Start

	// OnStep gets the start and the end of every step. At an event it gets the state before
	// the reset, and then the state after.
	OnStep func(*Row) error
	// LooksWithin lets OnStep call [Row.Within].
	LooksWithin bool
	// OnRow gets the start, each multiple of Every after it, and the end. The rows are
	// interpolated, so steps do not land on them. If Every is 0, it gets what OnStep gets.
	OnRow func(*Row) error
	Every float64
	// Extra holds graphs of the system for [Row.Extra].
	Extra []*expr.Node
	// Tracked is like Extra, for graphs that are read at every step. A fixed step shares their work with its rates.
	Tracked []*expr.Node
	// Uneventful may be given Tracked for several steps at once: each element at all of
	// them, and then the next. If it returns true, OnStep gets only the last of those steps.
	Uneventful func(tracked []float64) bool

	// OnSwitch gets the state at each switch in time, such as the two ends of a pulse.
	OnSwitch func(*Row) error
	// Resting is asked every few steps whether the state has come to rest. If so, the state is
	// held until the next switch or the end. A run with events, noise or measures never rests.
	Resting func(*Row) bool

	OnEvent func(Event) error
	// OnWarning gets each of the run's own warnings as it arises, such as that it will be slow.
	// They are in the result too.
	OnWarning func(string)
	// Progress gets the share of the time that is done, up to some thousand times.
	Progress func(done float64)
	// CheckStep has the run estimate its own global error, for [Result.ReliableUntil]. It warns of
	// settings that are to blame. If the default tolerance is, Solve tightens it: see [Result.Tighter].
	CheckStep bool
}

// observed reports whether any callback sees the course of the run.
func (o *Options) observed() bool {
	return o.OnStep != nil || o.OnRow != nil || o.OnSwitch != nil || o.Resting != nil || o.OnEvent != nil
}

func (o *Options) check(c *config) error {
	if o.Every < 0 || !finite.Is(o.Every) {
		return invalid("the time between rows must be a positive number, not %g", o.Every)
	}
	if o.Every > 0 && math.Abs(c.end-c.start)/o.Every > 1e10 {
		return invalid("a row every %g makes over 1e10 rows; ask for fewer", o.Every)
	}
	return nil
}

// RK4 returns options for the classical Runge-Kutta method with the fixed step dt.
func RK4(dt float64) *Options {
	return &Options{Settings: Settings{Solver: model.Solver{Method: "rk4", Dt: dt}}}
}

// Row is a run at one time. It and its slices are valid only during the callback that gets it.
type Row struct {
	T     float64
	State []float64 // flat

	from *observer
}

// Outputs computes the system's outputs, flat and in order.
func (r *Row) Outputs() []float64 { return r.compute(&r.from.outputs) }

// Extra computes [Options.Extra], flat and in order.
func (r *Row) Extra() []float64 { return r.compute(&r.from.extra) }

// Tracked computes [Options.Tracked], flat and in order.
func (r *Row) Tracked() []float64 {
	if logged := r.from.in.driver.Logged(); logged != nil {
		return logged
	}
	return r.compute(&r.from.tracked)
}

// Within returns the run at a time within the step that has led to a row of [Options.OnStep]. The result takes the place
// of the row. It needs [Options.LooksWithin].
func (r *Row) Within(t float64) *Row {
	o := r.from
	t *= o.in.direction
	return o.rowOf(t, o.stateAt(o.row.State[:0], t))
}

// columns are graphs of the system that a row may be asked for, with room for their values.
type columns struct {
	kernel.Readout
	values  []float64
	current bool // whether they are those of the present row
}

func (r *Row) compute(c *columns) []float64 {
	in := r.from.in
	if !c.current {
		c.values, c.current = in.driver.Evaluate(c.values[:0], c.Readout, 0, in.direction*r.T, r.State), true
	}
	return c.values
}

// An observer makes the callbacks for the one lane of a run. Its times rise, as the lane's do.
type observer struct {
	in   *runner
	lane *drive.Lane
	*Options
	outputs, extra, tracked columns

	row      Row
	steps    int            // that had been taken when a step was last shown
	switches int            // so far
	rows     float64        // shown so far at even times
	perUnit  float64        // the rows in a unit of time, if that is a whole number
	lastRow  float64        // the time of the last of them
	progress float64        // the share that was last reported
	held     bool           // whether the state has stood still since the last step
	record   *shadow.Record // nil unless the run is to be checked
}

func (in *runner) observe(options *Options) *observer {
	o := &observer{in: in, lane: &in.driver.Lanes[0], Options: options}
	o.outputs.Readout, o.extra.Readout, o.tracked.Readout, o.row.from = in.program.Outputs, in.extra, in.program.Tracked, o
	if whole := math.Round(1 / o.Every); 1/whole == o.Every {
		o.perUnit = whole
	}
	in.driver.Observer = o
	return o
}

func (o *observer) watchesSteps() bool { return o.OnStep != nil || o.OnRow != nil && o.Every == 0 }

// present returns the lane's state as a row at a time.
func (o *observer) present(t float64) *Row {
	return o.rowOf(t, o.in.driver.State(o.row.State[:0], 0))
}

func (o *observer) rowOf(t float64, state []float64) *Row {
	o.row.T, o.row.State = o.in.direction*t+0, state
	o.outputs.current, o.extra.current, o.tracked.current = false, false, false
	return &o.row
}

// show calls back with the lane's state, as that at a time.
func (o *observer) show(callback func(*Row) error, t float64) {
	if d := o.in.driver; callback != nil && d.Err() == nil {
		d.Abort(callback(o.present(t)))
	}
}

func (o *observer) start() {
	o.lane.Watched, o.lane.Pause, o.steps = o.watchesSteps(), o.lane.T, -1
	o.lane.Crowded, o.lane.Sampled = o.rowsAreCrowded(), o.LooksWithin
	o.Arrived()
}

// rowsAreCrowded reports whether they are a few whole fixed steps apart.
func (o *observer) rowsAreCrowded() bool {
	const few = 16
	steps := math.Round(o.Every / o.in.Dt) // 0 for a row at each
	return o.OnRow != nil && o.in.fixed() && steps <= few && math.Abs(steps*o.in.Dt-o.Every) <= kernel.Epsilon*o.Every
}

// Arrived shows what is due up to the lane's time, and says when to look next.
func (o *observer) Arrived() {
	if l := o.lane; l.Pause <= l.T+2*o.in.driver.Slack(l.T) {
		l.Pause = math.Inf(1)
		if o.OnRow != nil && o.Every > 0 {
			o.evenRows()
		}
		if o.record != nil {
			o.checkpoints()
		}
	}
	if o.lane.Watched && o.lane.Steps > o.steps {
		o.steps = o.lane.Steps
		o.Changed()
	}
}

// Switched also records the first few switches, since a brief input may leave no trace at the other checkpoints.
func (o *observer) Switched() {
	o.switches++
	o.show(o.OnSwitch, o.lane.T)
	if o.record != nil && len(o.in.sys.Events) == 0 && o.record.HasRoom() {
		o.checkpoint(o.in.driver.Time(0))
	}
}

// Changed shows the state after a step or a reset.
func (o *observer) Changed() {
	o.show(o.OnStep, o.lane.T)
	if o.Every == 0 {
		o.show(o.OnRow, o.lane.T)
	}
}

func (o *observer) Skips(tracked []float64) bool {
	return o.Uneventful != nil && (o.OnRow == nil || o.Every > 0) && o.Uneventful(tracked)
}

// afterRound skips a rest and reports progress. It returns whether the lane has further to go.
func (o *observer) afterRound() bool {
	in, d := o.in, o.in.driver
	mayRest := o.Resting != nil && len(in.sys.Events)+len(in.sys.Delays)+len(in.measures) == 0 && !in.program.Noisy()
	if mayRest && d.Err() == nil && o.lane.Cruising() && o.Resting(o.present(o.lane.T)) {
		o.held, o.steps = true, -1
		d.Skip()
		o.held = false
	}
	if done := in.share(0); o.Progress != nil && done >= min(1, o.progress+1e-3) {
		o.progress = done
		o.Progress(done)
	}
	return o.lane.Busy() && d.Err() == nil
}

// evenRows shows the rows that the lane has passed, and sets its pause to the next.
func (o *observer) evenRows() {
	in, d, l := o.in, o.in.driver, o.lane
	for ; d.Proceeding(); o.rows++ {
		l.Pause = in.direction*in.start + o.rows*o.Every
		if o.perUnit > 0 {
			l.Pause = in.direction*in.start + o.rows/o.perUnit // 3/10 is 0.3, and 3*0.1 is not
		}
		switch slack := 2 * d.Slack(l.T); {
		case l.Pause > l.T+slack:
			return
		case l.Pause >= in.direction*in.end-slack:
			l.Pause = math.Inf(1) // the end has a row of its own
			return
		}
		if row := o.rowOf(l.Pause, o.stateAt(o.row.State[:0], l.Pause)); d.Err() == nil {
			d.Abort(o.OnRow(row))
		}
		o.lastRow = l.Pause
	}
}

// stateAt appends the state at a time within the last step.
func (o *observer) stateAt(dst []float64, t float64) []float64 {
	d := o.in.driver
	if t >= o.lane.T-2*d.Slack(o.lane.T) || o.held {
		return d.State(dst, 0)
	}
	return d.Sample(dst, t)
}

func (o *observer) startRecord() {
	o.record = &shadow.Record{Times: o.in.checkpointTimes(), Span: o.in.end - o.in.start}
	o.checkpoint(o.in.start)
}

// checkpoints records those that the lane has passed, and has it pause at the next.
func (o *observer) checkpoints() {
	for r, l := o.record, o.lane; len(r.Times) > 0; r.Times = r.Times[1:] {
		if t := o.in.direction * r.Times[0]; t > l.T+2*o.in.driver.Slack(l.T) {
			l.Pause = min(l.Pause, t)
			return
		} else if r.Wants(l.Steps) {
			o.checkpoint(r.Times[0])
		}
	}
}

func (o *observer) checkpoint(t float64) {
	state := o.stateAt(nil, o.in.direction*t)
	o.record.Checkpoints = append(o.record.Checkpoints, shadow.Checkpoint{T: t, State: state, Steps: o.lane.Steps, Evaluations: o.lane.Evaluations, Work: o.in.work()})
}

func (o *observer) end() error {
	if o.record != nil {
		o.checkpoint(o.in.driver.Time(0))
	}
	if o.Every > 0 && o.lane.T > o.lastRow {
		o.show(o.OnRow, o.lane.T)
	}
	return o.in.driver.Err()
}
