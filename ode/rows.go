package ode

import (
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// Row is a run at one time. It and its slices are valid only during the callback that gets it.
type Row struct {
	T     float64
	State []float64 // flat

	from *observer
}

// Outputs computes the system's outputs, flat and in order.
func (r *Row) Outputs() []float64 { return r.from.evaluate(&r.from.outputs, r) }

// Extra computes [Options.Extra], flat and in order.
func (r *Row) Extra() []float64 { return r.from.evaluate(&r.from.extra, r) }

// A readout computes graphs for a row.
type readout struct {
	results variables
	kernel  kernel
	values  []float64
}

func (p *plan) readout(graphs []node) readout {
	if p.rolled != p.sys && len(graphs) > 0 {
		graphs = p.translate(expr.Flatten(graphs...))
	}
	results := mapped(graphs, func(n node) variable { return p.variable(n.Shape) })
	return readout{results: results, kernel: p.kernel(func(u *updates) {
		u.setAll(one, results, p.bind(p.at.node, p.y.nodes(), p.inRisingTime(p.t.node, graphs...)...))
	})}
}

// An observer makes the callbacks for the one lane of a run.
type observer struct {
	in *Integrator
	*Options
	outputs, extra readout

	row      Row
	steps    int     // that had been taken when a step was last shown
	rows     float64 // shown so far at even times
	perUnit  float64 // the rows in a unit of time, if that is a whole number
	lastRow  float64 // the time of the last of them
	progress float64 // the share that was last reported
	held     bool    // whether the state has stood still since the last step
}

func newObserver(in *Integrator, options *Options) *observer {
	o := &observer{in: in, Options: options, extra: in.readout(options.Extra)}
	o.outputs = in.readout(mapped(in.sys.Outputs, func(q model.Quantity) node { return q.Node }))
	o.row.from = o
	if whole := math.Round(1 / o.Every); 1/whole == o.Every {
		o.perUnit = whole
	}
	return o
}

func (o *observer) evaluate(r *readout, row *Row) []float64 {
	if in := o.in; len(r.results) > 0 {
		in.put(in.at, 0, in.direction*row.T)
		in.write(in.y, 0, row.State)
		in.execute(r.kernel, 1)
		r.values = in.read(r.values[:0], r.results, 0)
	}
	return r.values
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

func (o *observer) start() error {
	if err := o.in.Err(0); err != nil {
		return err
	}
	o.in.lanes[0].watched = o.OnStep != nil || o.OnRow != nil && o.Every == 0
	o.steps = -1
	o.arrived()
	return o.in.err
}

// jumped shows the state after a reset.
func (o *observer) jumped() {
	t := o.in.lanes[0].t
	o.show(o.OnStep, t, o.in.x)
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
		o.jumped()
	}
}

// rest takes a run that has come to rest to its next switch, without a step.
func (o *observer) rest() {
	in, l := o.in, &o.in.lanes[0]
	if o.Resting == nil || !l.moving() || l.todo != 0 || len(in.events)+len(in.noise)+len(in.gauges) > 0 {
		return
	}
	o.show(func(row *Row) error {
		o.held = o.Resting(row)
		return nil
	}, l.t, in.x)
	if o.held {
		l.t, l.stepping, o.steps = min(l.target, l.edge), false, -1
		in.put(in.control.mode, 0, 0)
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
			in.execute(in.sample, 1)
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
