package orbit

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// An orbit of infinite period is followed as a cycle of a long one, which serves a saddle and a saddle-node alike. The
// period is fixed within a step, and between steps is kept just long enough that the parameters no longer depend on it.
// A longer one would only make Newton's method fail.

// pinned poses a problem in two parameters whose unknowns are perpendicular to a row.
func pinned(p *problem, row []float64) continuation.Problem[*cycle] {
	p.noMultipliers = true
	return &constrained{p, row, func(u []float64) float64 { return floats.Dot(row, u) }}
}

func atFixedPeriod(p *problem) continuation.Problem[*cycle] { return pinned(p, p.stretchAxis()) }

// Bounds on the drift: between the first two a period is kept, and no step may end beyond the third. The error of the
// parameters is half the drift at a saddle-node, and far less at a saddle.
const leastDrift, usualDrift, mostDrift = 1e-7, 1e-5, 1e-4

// drift returns how far the parameters move, in shares of their ranges, while the period grows by a factor of e along a
// point's tangent. It is relative to the square of the size, since towards a Bogdanov-Takens point all the cycles lie
// within that of the curve.
func (c *curve) drift(at *point) float64 {
	const smallest = 0.02 // below it, the drift that is asked for would be lost in the error of the mesh
	stretch, size := at.Info.problem.stretchIndex(), min(max(c.size(at.Info)/c.largest, smallest), 1)
	return floats.Norm(at.Tangent[stretch+1:], 2) / parameterWeight / math.Abs(at.Tangent[stretch]/stretchWeight) / (size * size)
}

// heading returns the direction of a point's parameters among the unknowns of a problem.
func heading(at *point, p *problem) []float64 {
	return append(p.origin()[:p.stretchIndex()+1], at.Tangent[at.Info.problem.stretchIndex()+1:]...)
}

// across returns the tracker for the cycles across the curve at a point, and that point with the tangent to longer periods.
func (c *curve) across(at *point) (*tracker, *point) {
	t := *c.tracker
	t.withConditions = func(p *problem) continuation.Problem[*cycle] { return pinned(p, heading(at, p)) }
	t.prepare, t.admits = nil, nil
	p := c.problemOn(at.Info.solution, at.Info)
	start := continuation.Describe(t.withConditions(p), p.origin(), p.stretchAxis())
	if start != nil {
		start.Info.low, start.Info.high, start.Info.resets = at.Info.low, at.Info.high, at.Info.resets
	}
	return &t, start
}

// staysNear refuses a step that ends with too short a period, or that leaps over a change of the curve's type.
func (c *curve) staysNear(s step) bool {
	const leap = 0.01
	if _, end := c.across(s.To); end == nil || c.drift(end) > mostDrift {
		return false
	}
	return s.Length() < leap || c.curvePointAt(s.From.Info).kind == c.curvePointAt(s.To.Info).kind
}

// adjustPeriod returns the point with a longer or shorter period, if it needs one, at the same place along the curve.
func (c *curve) adjustPeriod(at *point) *point {
	t, last := c.across(at)
	switch {
	case last == nil:
		return at
	case c.drift(last) > usualDrift:
		t.follow(last, func(s step) bool {
			last = s.To
			return c.drift(last) > usualDrift
		})
	case c.drift(last) < leastDrift:
		t.follow(last.Reversed(), func(s step) bool {
			if c.drift(s.To) < usualDrift {
				last = s.To
			}
			return c.drift(s.To) < leastDrift
		})
	default:
		return at
	}
	p := c.problemOn(last.Info.solution, last.Info)
	if tuned := continuation.Describe(c.withConditions(p), p.origin(), heading(at, p)); tuned != nil && c.measure(tuned.Info) {
		return tuned
	}
	return at
}
