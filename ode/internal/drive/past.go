package drive

import (
	"math"
	"slices"
	"sort"

	"github.com/dynsim/dynsim/ode/internal/kernel"
)

// With delays, a lane comes back to Go after each step, which then joins the store of its past.

// A row is that of a step in the table of a [kernel.Store].
type row struct{ start, speed, breakpoint, order float64 }

// past is what Go knows of a lane's.
type past struct {
	rows []row
	// regular is the time since which there have been only whole fixed steps, and no breakpoint.
	regular float64
	arrived float64 // the order of the breakpoint that the last step has led to, or 0
}

// startPast leaves one row, which stands for all the time before the start.
func (d *Driver) startPast(i int) {
	p, l := d.p.Past, &d.Lanes[i]
	d.put(p.Head, i, 0)
	d.put(p.Longest, i, 0)
	d.put(p.Oldest, i, math.Inf(-1))
	l.rows = append(l.rows[:0], row{start: -math.MaxFloat64, breakpoint: math.Inf(1)})
	d.load(i, make([]float64, p.Width))
	d.markBreakpoint(i, p.FirstOrder)
}

// load fills a lane's store anew.
func (d *Driver) load(i int, terms []float64) {
	store, rows := d.p.Past.Store(d.size), d.Lanes[i].rows
	d.values.SetAt(store.Terms.Slot, i, 0, terms)
	for k := range store.Rows {
		if k < len(rows) {
			d.writeRow(store, i, k, rows[k])
		} else {
			d.writeRow(store, i, k, row{start: math.Inf(1)})
		}
	}
}

func (d *Driver) writeRow(store kernel.Store, i, k int, r row) {
	d.values.SetAt(store.Table.Slot, i, k*kernel.Columns, []float64{r.start, r.speed, r.breakpoint, r.order})
}

// markBreakpoint notes that a derivative of a lane's state jumps at its time, if the system has delays.
func (d *Driver) markBreakpoint(i int, order float64) {
	p, l := d.p.Past, &d.Lanes[i]
	if p == nil {
		return
	}
	if l.regular = l.T; order > p.LastOrder {
		return
	}
	for k := len(l.rows) - 1; k >= 0 && l.rows[k].breakpoint >= l.T; k-- {
		r := &l.rows[k]
		if r.breakpoint > l.T || r.order > order {
			r.breakpoint, r.order = l.T, order
			d.writeRow(p.Store(d.size), i, k, *r)
		}
	}
}

// remember appends the step that a lane has just taken.
func (d *Driver) remember(store kernel.Store, i int, start, dt float64) {
	p, l := d.p.Past, &d.Lanes[i]
	head := int(d.get(p.Head, i))
	l.rows = append(l.rows[:head], row{start, 1 / dt, math.Inf(1), 0})
	d.writeRow(store, i, head, l.rows[head])
	d.scratch = d.Read(d.scratch[:0], i, p.Newest)
	d.scratch = slices.Grow(d.scratch, p.Width)
	byTerm, byElement, elements := d.scratch, d.scratch[p.Width:2*p.Width], p.Width/p.Terms
	for k := range p.Terms {
		for j, term := range byTerm[k*elements:][:elements] {
			byElement[j*p.Terms+k] = term
		}
	}
	d.values.SetAt(store.Terms.Slot, i, head*p.Width, byElement)
}

// rememberStep is for a step that is no stride.
func (d *Driver) rememberStep(i int, l *Lane) {
	p := d.p.Past
	dt := d.get(p.Dt, i)
	d.remember(p.Store(d.size), i, d.get(p.Start, i), dt)
	if math.Abs(dt-d.p.Dt) > 4*d.Slack(l.T) {
		l.regular = l.T
	}
	if order := d.get(p.Arrived, i); !math.IsInf(order, 1) {
		l.arrived = order + 1
	}
}

// arrive follows up a breakpoint that a lane's last step has led to, unless an event has cut that short.
func (d *Driver) arrive(i int, l *Lane) {
	order, p := l.arrived, d.p.Past
	if l.arrived = 0; l.T < d.get(p.Start, i)+d.get(p.Dt, i)-8*d.Slack(l.T) {
		return
	}
	d.markBreakpoint(i, order)
	if order == 1 { // the rates jump
		d.put(d.p.T, i, l.T)
		d.assign(i, prime)
		if d.p.Events.List != nil {
			d.assign(i, fire)
		}
	}
}

// rememberStrides takes whole steps in every lane, one at a time.
func (d *Driver) rememberStrides(steps int) {
	k, store := d.compiled(d.p.Stride), d.p.Past.Store(d.size)
	for ; k != nil && steps > 0; steps-- {
		d.values.Run(k, 1)
		for i := range d.Lanes {
			if l := &d.Lanes[i]; l.moving() {
				d.remember(store, i, d.gridTime(d.get(d.p.Index, i)-1), d.p.Dt)
			}
		}
	}
}

// strideRoom returns how many strides a lane's past allows.
func (d *Driver) strideRoom(i int, l *Lane) float64 {
	p := d.p.Past
	if !p.Steady || l.T-d.get(p.Longest, i)-2*d.p.Dt < l.regular {
		return 0
	}
	return float64(p.Rows(d.size) - len(l.rows))
}

// makeRoom forgets what no lag reaches in each lane whose store is full, and moves to a larger store
// if that frees too little.
func (d *Driver) makeRoom() {
	p := d.p.Past
	capacity := p.Rows(d.size)
	for i := range d.Lanes {
		l := &d.Lanes[i]
		if l.Status != Active || len(l.rows) < capacity {
			continue
		}
		oldest := d.get(p.Oldest, i)
		if p.Steady { // strides leave it behind
			oldest = l.rows[capacity-1].start - d.get(p.Longest, i)
		}
		const spare = 2 // for rounding
		first := max(0, slices.IndexFunc(l.rows, func(r row) bool { return r.start >= oldest })-spare)
		if first < capacity/4 {
			d.grow()
			return
		}
		l.rows = slices.Delete(l.rows, 0, first)
		d.put(p.Head, i, float64(len(l.rows)-1))
		d.scratch = d.values.AppendAt(d.scratch[:0], p.Store(d.size).Terms.Slot, i, first*p.Width, len(l.rows)*p.Width)
		d.load(i, d.scratch)
	}
}

func (d *Driver) grow() {
	p := d.p.Past
	if err := p.Fits(d.size + 1); err != nil {
		d.Abort(err)
		return
	}
	old := p.Store(d.size)
	d.size++
	d.eachLane(func(i int, _ *Lane) { d.load(i, d.Read(nil, i, old.Terms)) })
}

// Recall overwrites the elements of x whose past is kept with their values at a time after the start.
func (d *Driver) Recall(x []float64, i int, t float64) {
	p, rows := d.p.Past, d.Lanes[i].rows
	k := max(0, sort.Search(len(rows), func(k int) bool { return rows[k].start > t })-1)
	terms, offset := d.values.AppendAt(d.scratch[:0], p.Store(d.size).Terms.Slot, i, k*p.Width, p.Width), (t-rows[k].start)*rows[k].speed-0.5
	for j, place := range p.Places {
		if place >= 0 {
			x[place] = 0
			for _, term := range slices.Backward(terms[j*p.Terms:][:p.Terms]) {
				x[place] = x[place]*offset + term
			}
		}
	}
	d.scratch = terms
}

// Transform applies a linear map to a lane's state and to its past.
func (d *Driver) Transform(i int, transform func(x []float64)) {
	x := d.State(nil, i)
	transform(x)
	d.write(x, i, d.p.X...)
	d.assign(i, prime)
	p := d.p.Past
	if p == nil {
		return
	}
	transform(d.Read(x[:0], i, p.Starts...))
	d.write(x, i, p.Starts...)
	slot := p.Store(d.size).Terms.Slot
	terms := d.values.AppendAt(nil, slot, i, 0, len(d.Lanes[i].rows)*p.Width)
	for row := range slices.Chunk(terms, p.Width) {
		for k := range p.Terms {
			clear(x)
			for j, place := range p.Places {
				if place >= 0 {
					x[place] = row[j*p.Terms+k]
				}
			}
			transform(x)
			for j, place := range p.Places {
				if place >= 0 {
					row[j*p.Terms+k] = x[place]
				}
			}
		}
	}
	d.values.SetAt(slot, i, 0, terms)
}

// Remembered returns how many steps of a lane are in the store.
func (d *Driver) Remembered(i int) int { return len(d.Lanes[i].rows) }
