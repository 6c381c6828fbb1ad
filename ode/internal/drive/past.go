package drive

import (
	"math"
	"slices"
	"sort"

	"github.com/dynsim/dynsim/ode/internal/kernel"
)

// With delays, a lane comes back to Go after each step, which then joins the store of its past.

// startPast leaves one row, which stands for all the time before the start.
func (d *Driver) startPast(i int) {
	p, l := d.p.Past, &d.Lanes[i]
	d.put(p.Head, i, 0)
	d.put(p.Longest, i, 0)
	d.write(make([]float64, p.Elements), i, p.Peaks...)
	d.put(p.Oldest, i, math.Inf(-1))
	l.rows = append(l.rows[:0], row{start: -math.MaxFloat64, breakpoint: math.Inf(1)})
	l.ahead = math.NaN()
	d.refill(i, d.size, 0)
	terms := d.terms(p.Store(d.size), i)
	for column := range p.Width {
		*terms.at(0, column) = 0
		if column >= p.Terms*p.Elements { // no jump is to come
			*terms.at(0, column) = math.Inf(1)
		}
	}
	d.markBreakpoint(i, p.FirstOrder)
}

func (d *Driver) matrix(v kernel.Variable, i, rowStride, columnStride int) matrix {
	values, stride := d.values.Elements(v.Slot, i)
	return matrix{values, stride * rowStride, stride * columnStride}
}

func (d *Driver) terms(store kernel.Store, i int) matrix {
	return d.matrix(store.Terms, i, store.RowStride, store.ColumnStride)
}

// copyRows copies so many from src, beginning at first, to the top of m.
func (m *matrix) copyRows(src matrix, first, rows, columns int) {
	switch {
	case m.columnStride == 1:
		copy(m.values[:rows*columns], src.values[first*columns:])
	case m.rowStride == 1:
		for column := range columns {
			copy(m.values[column*m.columnStride:][:rows], src.values[first+column*src.columnStride:])
		}
	default:
		for row := range rows {
			for column := range columns {
				*m.at(row, column) = *src.at(first+row, column)
			}
		}
	}
}

func (m *matrix) setRow(k int, r row) {
	v, n := m.values[k*m.rowStride:], m.columnStride
	v[0], v[n], v[2*n], v[3*n] = r.start, r.speed, r.breakpoint, r.order
}

func (d *Driver) table(store kernel.Store, i int) matrix {
	return d.matrix(store.Table, i, 1, store.Rows)
}

// refill writes a lane's store anew, with the terms that begin at a row in the store of a size.
func (d *Driver) refill(i, size, first int) {
	p := d.p.Past
	store, rows := p.Store(d.size), d.Lanes[i].rows
	terms := d.terms(store, i)
	terms.copyRows(d.terms(p.Store(size), i), first, len(rows), p.Width)
	table := d.table(store, i)
	for k := len(rows); k < store.Rows; k++ {
		*table.at(k, 0) = math.Inf(1)
	}
	for k, r := range rows {
		table.setRow(k, r)
	}
}

// markBreakpoint notes that a derivative of a lane's state jumps at its time, if the system has delays.
func (d *Driver) markBreakpoint(i int, order float64) {
	p, l := d.p.Past, &d.Lanes[i]
	if p == nil {
		return
	}
	if l.regular = l.T; !d.p.Lands(order, d.p.Rtol*d.Looseness) {
		return
	}
	for k := len(l.rows) - 1; k >= 0 && l.rows[k].breakpoint >= l.T; k-- {
		r := &l.rows[k]
		if r.breakpoint > l.T || r.order > order {
			r.breakpoint, r.order = l.T, order
			table := d.table(p.Store(d.size), i)
			table.setRow(k, *r)
		}
	}
}

// markReset notes a jump of a lane's state, in only the elements that have changed if that is known.
func (d *Driver) markReset(i int) {
	p, l := d.p.Past, &d.Lanes[i]
	if p.Jumped.Slot == nil {
		d.markBreakpoint(i, 0)
		return
	}
	terms, jumped := d.terms(p.Store(d.size), i), d.matrix(p.Jumped, i, 0, 1)
	for j := range p.Elements {
		column := p.Terms*p.Elements + j
		for k := len(l.rows) - 1; *jumped.at(0, j) != 0 && k >= 0 && *terms.at(k, column) > l.T; k-- {
			*terms.at(k, column) = l.T
		}
		*jumped.at(0, j) = 0
	}
}

// appendStep adds the step that a lane has just taken.
func (d *Driver) appendStep(i int, start, speed float64) {
	p, l := d.p.Past, &d.Lanes[i]
	heads, _ := d.values.Elements(p.Head.Slot, i)
	if l.store == nil || l.store.head != &heads[0] || l.store.size != d.size { // the machine has moved its memory
		store := p.Store(d.size)
		l.store = &laneStore{&heads[0], d.table(store, i), d.terms(store, i), d.matrix(p.Newest, i, 0, 1), d.size}
	}
	s, head := l.store, int(heads[0])
	l.rows = append(l.rows[:head], row{start, speed, math.Inf(1), 0})
	s.table.setRow(head, l.rows[head])
	terms, newest := s.terms.values[head*s.terms.rowStride:], s.newest.values
	to, from := s.terms.columnStride, s.newest.columnStride
	for column := range p.Width {
		terms[column*to] = newest[column*from]
	}
}

// rememberStep is for a step that is no stride.
func (d *Driver) rememberStep(i int, l *Lane) {
	p := d.p.Past
	dt := d.get(p.Dt, i)
	d.appendStep(i, d.get(p.Start, i), 1/dt)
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
	if order == 1 {
		d.noteJump(i)
	}
}

// rememberStrides takes whole steps in every lane, one at a time.
func (d *Driver) rememberStrides(steps int) {
	k, speed := d.compiled(d.p.Stride), 1/d.p.Dt
	for step := 0; k != nil && step < steps; step++ {
		d.readAhead()
		d.values.Run(k, 1)
		for i := range d.Lanes {
			if d.Lanes[i].moving() {
				d.appendStep(i, d.gridTime(d.get(d.p.Index, i)-1), speed)
			}
		}
	}
}

// readAhead runs [kernel.Program.Ahead] if there is one and it is due.
func (d *Driver) readAhead() {
	if d.p.Ahead == nil {
		return
	}
	l, index := &d.Lanes[0], d.get(d.p.Index, 0)
	if isFresh := l.ahead <= index && index < l.ahead+kernel.AheadStrides; !isFresh {
		l.ahead = index
		d.put(d.p.Past.AheadIndex, 0, index)
		d.execute(d.p.Ahead, 1)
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
		d.refill(i, d.size, first)
	}
}

func (d *Driver) grow() {
	if d.Abort(d.p.PastFits(d.size + 1)); d.err == nil {
		d.size++
		d.eachLane(func(i int, _ *Lane) { d.refill(i, d.size-1, 0) })
	}
}

// Recall overwrites the elements of x whose past is kept with their values at a time after the start.
func (d *Driver) Recall(x []float64, i int, t float64) {
	p, rows := d.p.Past, d.Lanes[i].rows
	k := max(0, sort.Search(len(rows), func(k int) bool { return rows[k].start > t })-1)
	terms, offset := d.terms(p.Store(d.size), i), (t-rows[k].start)*rows[k].speed-0.5
	for j, place := range p.Places {
		if place < 0 {
			continue
		}
		x[place] = 0
		for term := p.Terms - 1; term >= 0; term-- {
			x[place] = x[place]*offset + *terms.at(k, term*len(p.Places)+j)
		}
	}
}

// transformPast uses x for scratch.
func (d *Driver) transformPast(i int, x []float64, transform func(x []float64)) {
	p, l := d.p.Past, &d.Lanes[i]
	transform(d.Read(x[:0], i, p.Starts...))
	d.write(x, i, p.Starts...)
	l.ahead = math.NaN()
	terms := d.terms(p.Store(d.size), i)
	for k := range len(l.rows) * p.Terms {
		row, first := k/p.Terms, k%p.Terms*len(p.Places)
		clear(x)
		for j, place := range p.Places {
			if place >= 0 {
				x[place] = *terms.at(row, first+j)
			}
		}
		transform(x)
		for j, place := range p.Places {
			if place >= 0 {
				*terms.at(row, first+j) = x[place]
			}
		}
	}
}
