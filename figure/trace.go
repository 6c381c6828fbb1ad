package figure

import "math"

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
