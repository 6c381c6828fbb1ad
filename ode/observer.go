package ode

import (
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Row is a run at one time. It and its slices are valid only during the callback that gets it.
type Row struct {
	T     float64
	State []float64 // flat

	from *observer
}

// Outputs computes the system's outputs, flat and in order.
func (r *Row) Outputs() []float64 { return r.from.compute(&r.from.outputs, r) }

// Extra computes [Options.Extra], flat and in order.
func (r *Row) Extra() []float64 { return r.from.compute(&r.from.extra, r) }

// columns are graphs of the system that a row may be asked for, with room for their values.
type columns struct {
	readout
	values []float64
}

func (p *plan) columns(graphs []node) columns {
	if p.rolled != p.sys && len(graphs) > 0 {
		graphs = p.translate(expr.Flatten(graphs...))
	}
	return columns{readout: p.readout(p.inRisingTime(graphs...))}
}

// An observer makes the callbacks for the one lane of a run.
type observer struct {
	in             *Integrator
	*Options       // but for OnStep, which is the integrator's
	outputs, extra columns

	row      Row
	steps    int     // that had been taken when a step was last shown
	rows     float64 // shown so far at even times
	perUnit  float64 // the rows in a unit of time, if that is a whole number
	lastRow  float64 // the time of the last of them
	progress float64 // the share that was last reported
	held     bool    // whether the state has stood still since the last step
}

func newObserver(in *Integrator, options *Options) *observer {
	o := &observer{in: in, Options: options, extra: in.columns(options.Extra)}
	o.outputs = in.columns(graph.Map(in.sys.Outputs, func(q model.Quantity) node { return q.Node }))
	o.row.from = o
	if whole := math.Round(1 / o.Every); 1/whole == o.Every {
		o.perUnit = whole
	}
	return o
}

// followOnStep lets OnStep be set or cleared between two advances.
func (in *Integrator) followOnStep() {
	if in.OnStep != nil && in.observer == nil {
		if len(in.lanes) > 1 {
			panic("ode: OnStep needs an integrator with one lane")
		}
		in.observer = newObserver(in, &Options{})
	}
	if l := &in.lanes[0]; in.observer != nil && l.status == active && l.watched != in.observer.watchesSteps() {
		in.observer.start()
	}
}

func (o *observer) watchesSteps() bool { return o.in.OnStep != nil || o.OnRow != nil && o.Every == 0 }

func (o *observer) compute(c *columns, row *Row) []float64 {
	c.values = o.in.evaluate(c.values[:0], c.readout, 0, o.in.direction*row.T, row.State)
	return c.values
}

// show calls back with the state in some variables, at a rising time.
func (o *observer) show(callback func(*Row) error, t float64, state variables) {
	if in := o.in; callback != nil && in.err == nil {
		o.row.T, o.row.State = in.direction*t+0, in.read(o.row.State[:0], state, 0)
		if err := callback(&o.row); err != nil {
			in.err = err
		}
	}
}

func (o *observer) start() {
	o.in.lanes[0].watched, o.steps = o.watchesSteps(), -1
	o.arrived()
}

// showStep shows the state after a step or a reset.
func (o *observer) showStep() {
	t := o.in.lanes[0].t
	o.show(o.in.OnStep, t, o.in.x)
	if o.Every == 0 {
		o.show(o.OnRow, t, o.in.x)
	}
}

// arrived shows what is due up to the lane's time, and says when to look next.
func (o *observer) arrived() {
	if o.OnRow != nil && o.Every > 0 {
		o.evenRows()
	}
	if l := &o.in.lanes[0]; l.watched && l.Steps > o.steps {
		o.steps = l.Steps
		o.showStep()
	}
}

// skipRest takes a run that has come to rest to its next switch, without a step.
func (o *observer) skipRest() {
	in, l := o.in, &o.in.lanes[0]
	if o.Resting == nil || !l.moving() || l.todo != 0 || len(in.events)+len(in.noise)+len(in.gauges) > 0 {
		return
	}
	o.show(func(row *Row) error {
		o.held = o.Resting(row)
		return nil
	}, l.t, in.x)
	if o.held {
		in.halt(0)
		l.t, o.steps = l.until(), -1
		in.settle(0, l)
		o.held = false
	}
}

func (o *observer) reportProgress() {
	if o.Progress == nil {
		return
	}
	if done := (o.in.Time(0) - o.in.start) / (o.in.end - o.in.start); done >= min(1, o.progress+1e-3) {
		o.progress = done
		o.Progress(done)
	}
}

// evenRows shows the rows that the lane has passed, and sets its pause to the next.
func (o *observer) evenRows() {
	in, l := o.in, &o.in.lanes[0]
	for ; in.proceeding(); o.rows++ {
		l.pause = in.direction*in.start + o.rows*o.Every
		if o.perUnit > 0 {
			l.pause = in.direction*in.start + o.rows/o.perUnit // 3/10 is 0.3, and 3*0.1 is not
		}
		switch slack := 2 * in.slack(l.t); {
		case l.pause > l.t+slack:
			return
		case l.pause >= in.direction*in.end-slack:
			l.pause = math.Inf(1) // the end has a row of its own
			return
		case l.pause >= l.t-slack || o.held:
			o.show(o.OnRow, l.pause, in.x)
		default:
			in.put(in.at, 0, l.pause)
			in.execute(in.kernels.sample, 1)
			o.show(o.OnRow, l.pause, in.y)
		}
		o.lastRow = l.pause
	}
}

func (o *observer) end() error {
	if t := o.in.lanes[0].t; o.Every > 0 && t > o.lastRow {
		o.show(o.OnRow, t, o.in.x)
	}
	return o.in.err
}
