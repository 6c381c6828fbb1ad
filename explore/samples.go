package explore

import (
	"cmp"
	"math"
	"slices"
)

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
