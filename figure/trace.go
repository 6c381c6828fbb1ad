package figure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Trace records a quantity through a run of any length, in bounded memory.
// Once it is full it keeps only the lowest and highest value in each of a few
// thousand spans of time, so that no spike is lost. The zero value is empty.
type Trace struct {
	kept            []reading
	low, high, last reading // of the open span
	span, closes    float64
	open            bool
}

type reading struct{ t, value float64 }

const traceSpans = 2500

// Add records a value. Times must not decrease.
func (r *Trace) Add(t, value float64) {
	if !r.open || t >= r.closes {
		r.begin(reading{t, value})
	}
	r.extend(reading{t, value})
}

// extend adds a reading to the open span.
func (r *Trace) extend(at reading) {
	if at.value < r.low.value {
		r.low = at
	} else if at.value > r.high.value {
		r.high = at
	}
	r.last = at
}

// begin closes the open span, and opens the next with a reading.
func (r *Trace) begin(at reading) {
	if r.open {
		r.kept = r.closed(r.kept)
	}
	if len(r.kept) >= 8*traceSpans {
		old := r.kept
		span := math.Nextafter(at.t, math.Inf(1)) - old[0].t
		*r = Trace{kept: []reading{old[0]}, span: max(2*r.span, span/traceSpans)}
		for _, earlier := range old[1:] {
			r.Add(earlier.t, earlier.value)
		}
		r.kept = r.closed(r.kept)
	}
	r.open, r.low, r.high, r.closes = true, at, at, at.t
	if r.span > 0 {
		r.closes = max(at.t+r.span, math.Nextafter(at.t, math.Inf(1)))
	}
}

// closed appends the extremes of the open span, in their order.
func (r *Trace) closed(kept []reading) []reading {
	switch {
	case r.low.t == r.high.t && !(r.low.value < r.high.value):
		return append(kept, r.low)
	case r.low.t < r.high.t:
		return append(kept, r.low, r.high)
	}
	return append(kept, r.high, r.low)
}

// Series returns what was recorded, under a name.
func (r *Trace) Series(name string) Series {
	s := Series{Name: name}
	if !r.open {
		return s
	}
	for _, part := range [][]reading{r.kept, r.closed(nil), {r.last}} {
		for _, at := range part {
			s.T, s.Values = append(s.T, at.t), append(s.Values, at.value)
		}
	}
	return s
}

// A path keeps a trajectory in a plane, without the points that lie too close
// to their neighbour to be seen. Of a very long one it keeps the start and the
// end: thinning it further would cut across its loops.
type path struct {
	head, older, tail [][2]float64
	last              [2]float64
	x, y              coordinate
	cut               bool
}

const (
	pathPiece      = 20_000 // points
	pathResolution = 200    // in the width of the path so far
)

// A coordinate is one of the two of a path: its range, and its value at the last point that was kept.
type coordinate struct{ low, high, kept float64 }

func (c *coordinate) isNear(v float64) bool { return math.Abs(v-c.kept)*pathResolution <= c.high-c.low }

func (c *coordinate) keep(v float64) {
	if c.kept = v; v < c.low {
		c.low = v
	} else if v > c.high {
		c.high = v
	}
}

func (p *path) add(x, y float64) {
	p.last[0], p.last[1] = x, y
	if p.head == nil {
		p.x, p.y = coordinate{x, x, x}, coordinate{y, y, y}
	} else if p.x.isNear(x) && p.y.isNear(y) {
		return
	}
	p.x.keep(x)
	p.y.keep(y)
	if len(p.head) < pathPiece {
		p.head = append(p.head, [2]float64{x, y})
		return
	}
	if len(p.tail) == pathPiece {
		p.cut = p.older != nil
		p.older, p.tail = p.tail, p.older[:0]
	}
	p.tail = append(p.tail, [2]float64{x, y})
}

// points returns the path, with a gap where it was cut.
func (p *path) points() [][2]float64 {
	var gap [][2]float64
	if p.cut {
		gap = [][2]float64{nowhere}
	}
	return slices.Concat(p.head, gap, p.older, p.tail, [][2]float64{p.last})
}

// wrapCurve returns a curve whose y is an angle, with a gap in place of each line across
// the panel. A curve that makes no full turn is left whole.
func wrapCurve(x, y []float64, period float64) (xs, ys []float64) {
	if period == 0 || len(y) == 0 || floats.Max(y)-floats.Min(y) <= period {
		return x, y
	}
	add := func(x, y float64) { xs, ys = append(xs, x), append(ys, y) }
	turn := func(i int) float64 { return math.Floor(y[i]/period + 0.5) }
	for i := range y {
		if i > 0 && math.Abs(turn(i)-turn(i-1)) > 0 {
			edge := math.Copysign(period/2, y[i]-y[i-1])
			crossing := func(at float64) float64 { return x[i-1] + (x[i]-x[i-1])*(at-y[i-1])/(y[i]-y[i-1]) }
			add(crossing(turn(i-1)*period+edge), edge)
			add(math.NaN(), math.NaN())
			add(crossing(turn(i)*period-edge), -edge)
		}
		add(x[i], y[i]-turn(i)*period)
	}
	return xs, ys
}
