package explore

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/dynsim/dynsim/ode"
)

// A tracer turns the callbacks of a run into its curve and its samples.
type tracer struct {
	ctx     context.Context
	curve   *curve
	samples samples
	smooth  bool
	// bounds holds the range of each axis from beyond which the run is not expected back.
	bounds [2][2]float64

	began bool
	t     float64 // of the last step
	end   point
}

func (tr *tracer) sample(row *ode.Row) point {
	p := tr.curve.place(row.State)
	s := sample{t: row.T, at: p.at}
	if energy := row.Extra(); len(energy) > 0 {
		s.energy = energy[0]
	}
	tr.samples.add(s)
	return p
}

func (tr *tracer) row(row *ode.Row) error {
	tr.sample(row)
	return nil
}

func (tr *tracer) step(row *ode.Row) error {
	t, end := row.T, tr.sample(row)
	switch {
	case tr.began && t == tr.t:
		tr.curve.jumpTo(end)
	case tr.began && tr.smooth:
		tr.bisect(row, tr.t, t, tr.end, end, 0)
	default:
		tr.curve.lineTo(end)
	}
	tr.began, tr.t, tr.end = true, t, end
	for k, bounds := range tr.bounds {
		if end.at[k] < bounds[0] || end.at[k] > bounds[1] {
			return errors.New("it went far out of the window")
		}
	}
	return tr.ctx.Err()
}

// bisect draws a part of a step in lines so short that they look like a curve.
func (tr *tracer) bisect(row *ode.Row, from, to float64, a, b point, depth int) {
	const deepest = 24 // by then the line is at a seam of an angle, or the window is too small for the solver's accuracy
	if !a.near(b) && depth < deepest && tr.ctx.Err() == nil {
		half := from + (to-from)/2
		middle := tr.sample(row.Within(half))
		tr.bisect(row, from, half, a, middle, depth+1)
		tr.bisect(row, half, to, middle, b, depth+1)
		return
	}
	tr.curve.lineTo(b)
}

// chartColumns is about as many as a chart has pixels across.
const chartColumns = 500

// A sample is a run at one time.
type sample struct {
	order     int // tells the two sides of a reset apart
	t, energy float64
	at        [2]float64
}

// samples keeps, for each column of a chart against time, the last sample and those at which x and y are least and
// greatest. So no spike is lost, however long the run (Jugel and others' M4 aggregation, 2014).
type samples struct {
	start, span float64
	count       int
	columns     [chartColumns + 1]struct {
		last      sample
		low, high [2]sample
	}
}

func (s *samples) elapsed(t float64) float64 { return (t - s.start) / s.span }

func (s *samples) add(next sample) {
	s.count++
	next.order = s.count
	c := &s.columns[min(max(int(math.Floor(s.elapsed(next.t)*chartColumns)), 0), chartColumns)]
	first := c.last.order == 0
	for k, value := range next.at {
		if first || value < c.low[k].at[k] {
			c.low[k] = next
		}
		if first || value > c.high[k].at[k] {
			c.high[k] = next
		}
	}
	if first || s.elapsed(next.t) >= s.elapsed(c.last.t) {
		c.last = next
	}
}

// kept returns the samples in the order of the run.
func (s *samples) kept() (kept []sample) {
	inOrder := func(a, b sample) int {
		return cmp.Or(cmp.Compare(a.t*s.span, b.t*s.span), cmp.Compare(a.order, b.order))
	}
	for i := range s.columns {
		if c := &s.columns[i]; c.last.order > 0 {
			column := []sample{c.low[0], c.low[1], c.high[0], c.high[1], c.last}
			slices.SortFunc(column, inOrder)
			kept = append(kept, slices.CompactFunc(column, func(a, b sample) bool { return a.t == b.t && a.at == b.at })...)
		}
	}
	return kept
}
