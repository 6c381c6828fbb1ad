package network

import (
	"math"
	"slices"
	"sort"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

// rounding is the margin, as a fraction of the sizes of the terms, that covers the rounding errors of the search for
// equilibria. That works in plain floating point, with sums of at most a few hundred terms, which err by under 2^-44.
const rounding = 0x1p-40

// A strip encloses an activation from start to end: it lies within radius of slope*u + intercept.
type strip struct{ start, end, slope, intercept, radius float64 }

// An envelope is a piecewise linear enclosure of an activation, as adjoining strips from left to right.
// It is many times cheaper to evaluate than the formula in intervals, and at a jump it holds all values between.
type envelope []strip

const (
	// The coarse envelope of an activation has some thirty strips, and serves most boxes. The fine one takes over in
	// a narrow range, where the thickness of the coarse strips would leave false candidates.
	coarse, fine = 6, 36
	// maxBisections locates a kink or a jump to about the rounding margin.
	maxBisections = 40
	// maxFits ends the refinement of an activation that turns without end.
	maxFits = 5000
)

// newEnvelope returns nil unless phi is defined and bounded on u. A strip holds a share of the activation's whole change
// of slope, which finds kinks and bends in a range of any size, and a smaller share of its whole distance from a line.
func newEnvelope(phi *Activation, u interval.Interval, parts float64) envelope {
	slopeShare, radiusShare := 1/parts, 0.1/(parts*parts)
	whole, bend := fitStrip(phi, u.Lo, u.Hi)
	if slopes := phi.Slopes(u); slopes.Bounded() {
		bend = slopes.Width()
	}
	if values := phi.Over(u); values.Bounded() && values.Defined() { // a few pieces may overestimate by far
		whole.radius = min(whole.radius, values.Width()+rounding*values.Mag())
	}
	if math.IsInf(whole.radius, 0) {
		return nil
	}
	var e envelope
	fits := 0
	fit := func(start, end float64) (strip, bool) {
		fits++
		s, change := fitStrip(phi, start, end)
		return s, s.radius <= radiusShare*whole.radius && change <= slopeShare*bend && !math.IsInf(change, 0)
	}
	var cover func(start, end float64, depth int)
	cover = func(start, end float64, depth int) {
		s, narrow := fit(start, end)
		if !narrow && depth < maxBisections && fits < maxFits {
			cover(start, start/2+end/2, depth+1)
			cover(start/2+end/2, end, depth+1)
			return
		}
		if last := len(e) - 1; last >= 0 {
			if joined, ok := fit(e[last].start, end); ok {
				e, s = e[:last], joined
			}
		}
		e = append(e, s)
	}
	cover(u.Lo, u.Hi, 0)
	if slices.ContainsFunc(e, func(s strip) bool { return math.IsInf(s.radius, 0) }) {
		return nil
	}
	return e
}

// fitStrip encloses phi around its chord, by the mean value theorem on a few pieces. It also returns how much the
// slope may change.
func fitStrip(phi *Activation, start, end float64) (s strip, bend float64) {
	const pieces = 6
	s = strip{start: start, end: end}
	if phi.Value(interval.New(start, end)).Continuous() && start < end {
		first, last := phi.Value(interval.Point(start)), phi.Value(interval.Point(end))
		s.slope = (last.Mid() - first.Mid()) / (end - start)
	}
	var residual, slopes interval.Interval
	for k, from := 1, start; k <= pieces; k++ {
		piece := interval.New(from, max(from, end-(end-start)*float64(pieces-k)/pieces))
		value, slope := phi.Enclose(piece)
		rest := interval.Sub(value, interval.Scale(s.slope, piece))
		if mid := interval.Point(piece.Mid()); slope.Bounded() {
			atMid := interval.Sub(phi.Value(mid), interval.Scale(s.slope, mid))
			change := interval.Mul(interval.Sub(slope, interval.Point(s.slope)), interval.Sub(piece, mid))
			rest = interval.Intersect(rest, interval.Add(atMid, change))
		}
		if k == 1 {
			residual, slopes = rest, slope
		}
		residual, slopes, from = interval.Hull(residual, rest), interval.Hull(slopes, slope), piece.Hi
	}
	if !residual.Bounded() || !residual.Defined() {
		return strip{start: start, end: end, radius: math.Inf(1)}, math.Inf(1)
	}
	s.intercept, s.radius = residual.Ball()
	s.radius += rounding * (math.Abs(s.slope)*max(-start, end) + residual.Mag())
	return s, slopes.Width()
}

// A span is a range of a unit's argument, with the strips that meet it.
type span struct {
	lo, hi float64
	strips envelope
	finer  envelope // of a wider range; nil once it is in use
}

// within returns the strips that meet a range, which the envelope covers.
func (e envelope) within(lo, hi float64) envelope {
	first := sort.Search(len(e)-1, func(k int) bool { return e[k].end >= lo })
	last := sort.Search(len(e)-1, func(k int) bool { return e[k].end >= hi })
	return e[first : last+1]
}

// refine turns to the finer envelope if no more than a few strips are left.
func (u *span) refine(few int) {
	if u.finer != nil && len(u.strips) <= few {
		u.strips, u.finer = u.finer.within(u.lo, u.hi), nil
	}
}

func (u span) size() float64 { return max(-u.lo, u.hi) }

// chord returns the slope of the line through the ends.
func (u span) chord() float64 {
	first, last := &u.strips[0], &u.strips[len(u.strips)-1]
	if first == last || u.lo == u.hi {
		return first.slope
	}
	return (last.slope*u.hi + last.intercept - (first.slope*u.lo + first.intercept)) / (u.hi - u.lo)
}

// residual bounds phi(u) - slope*u, but for the rounding of slope*u.
func (u span) residual(slope float64) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	from := u.lo
	for i := range u.strips {
		s := &u.strips[i]
		to := min(s.end, u.hi)
		a, b := (s.slope-slope)*from+s.intercept, (s.slope-slope)*to+s.intercept
		lo, hi, from = min(lo, min(a, b)-s.radius), max(hi, max(a, b)+s.radius), to
	}
	return lo, hi
}

// restrict cuts from both ends of the range what does not satisfy lo <= a*u + b*phi(u) <= hi. It reports whether
// anything is left.
func (u *span) restrict(a, b, lo, hi float64) bool {
	margin := rounding * (math.Abs(a)*u.size() + max(-lo, hi))
	solve := func(s *strip) (from, to float64) {
		from, to = max(s.start, u.lo), min(s.end, u.hi)
		slope, room := a+b*s.slope, math.Abs(b)*s.radius+margin
		least, most := lo-b*s.intercept-room, hi-b*s.intercept+room
		if slope < 0 {
			slope, least, most = -slope, -most, -least
		}
		if slope*from < least {
			from = least / slope
		}
		if slope*to > most {
			to = most / slope
		}
		return from, to
	}
	for ; len(u.strips) > 0; u.strips = u.strips[1:] {
		if from, to := solve(&u.strips[0]); !(from > to) {
			u.lo = from
			break
		}
	}
	for ; len(u.strips) > 0; u.strips = u.strips[:len(u.strips)-1] {
		if from, to := solve(&u.strips[len(u.strips)-1]); !(from > to) {
			u.hi = to
			break
		}
	}
	return len(u.strips) > 0
}

// cut returns the boundary between strips at which to split, such that both parts are close to their chords.
// That distance grows with the integral of the root of the curvature, which each boundary adds to.
func (u span) cut() int {
	weight := func(k int) float64 {
		left, right := &u.strips[k-1], &u.strips[k]
		at := right.start
		jump := math.Abs((right.slope-left.slope)*at + right.intercept - left.intercept)
		width := min(right.end, u.hi) - max(left.start, u.lo)
		return math.Sqrt(math.Abs(right.slope-left.slope)*width + jump)
	}
	total := 0.0
	for k := 1; k < len(u.strips); k++ {
		total += weight(k)
	}
	k := 1
	for sum := weight(1); sum < total/2; sum += weight(k) {
		k++
	}
	return k
}
