package continuation

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// Settings say how a curve is followed. The functions are optional.
type Settings[I any] struct {
	// First, Longest and Shortest are lengths of steps.
	First, Longest, Shortest float64
	// Bend is the most that the tangent may turn in a step, in radians.
	Bend float64
	// Tolerance is that of the corrector.
	Tolerance float64
	// Steps is the most steps that are tried.
	Steps int
	// Loops says to look for a return to the start, which needs unknowns that keep their meaning.
	Loops bool

	// Accept may refuse a step, which is then halved.
	Accept func(Step[I]) bool
	// Adapt restates a point before a step is taken from it, as on a new mesh. Nil stalls the curve.
	Adapt func(*Point[I]) *Point[I]
	// Outside is positive beyond the domain. The last step is cut where it is 0.
	Outside func(*Point[I]) float64
	// Corner returns a point just past one at which the shortest step fails, or nil.
	Corner func(*Point[I]) *Point[I]
}

// End says why a curve was followed no further.
type End int

// The ends of a curve.
const (
	Stopped   End = iota // by the visitor
	Left                 // the domain
	Closed               // back at the start
	Stalled              // the shortest step fails
	Exhausted            // the budget of steps
	Cancelled
)

// Follow takes steps along the tangent of the start, and visits each until the visitor returns false.
func Follow[I any](ctx context.Context, start *Point[I], s Settings[I], visit func(Step[I]) bool) End {
	const growth, safety = 2, 0.7
	from, h := start, s.First
	for range s.Steps {
		if ctx.Err() != nil {
			return Cancelled
		}
		step, bend := s.try(from, h)
		if step.To == nil && h > s.Shortest {
			h /= 2
			continue
		}
		if step.To == nil && s.Corner != nil {
			step.To = s.Corner(from)
		}
		if step.To == nil {
			return Stalled
		}
		step, end := s.cut(step, start)
		if step.To != nil && !visit(step) {
			return Stopped
		} else if end != Stopped {
			return end
		}
		if from = step.To; s.Adapt != nil {
			from = s.Adapt(from)
		}
		if from == nil {
			return Stalled
		}
		h = min(h*min(growth, safety*s.Bend/bend), s.Longest)
	}
	return Exhausted
}

// try returns a step of length h and the angle by which it bends. The step has no end if it is refused.
func (s *Settings[I]) try(from *Point[I], h float64) (step Step[I], bend float64) {
	guess := vector.Moved(from.U, h, from.Tangent)
	u := Solve(from.Problem, guess, from.Tangent, s.Tolerance)
	// An arc of a circle leaves its tangent by half its bend. More means a jump to another curve.
	if u == nil || floats.Distance(u, guess, 2) > s.Bend*h {
		return Step[I]{From: from}, 0
	}
	step = Step[I]{from, Describe(from.Problem, u, from.Tangent)}
	if step.To == nil {
		return step, 0
	}
	bend = math.Acos(min(floats.Dot(from.Tangent, step.To.Tangent), 1))
	if bend > s.Bend || s.Accept != nil && !s.Accept(step) {
		return Step[I]{From: from}, 0
	}
	return step, bend
}

// cut shortens a step that passes the start or leaves the domain, and says which. Otherwise it returns Stopped.
func (s *Settings[I]) cut(step Step[I], start *Point[I]) (Step[I], End) {
	if s.Loops && floats.Dot(vector.Moved(start.U, -1, step.From.U), start.Tangent) > 0 && step.passes(start.U) {
		return Step[I]{step.From, Describe(step.To.Problem, start.U, step.To.Tangent)}, Closed
	}
	if s.Outside != nil && s.Outside(step.To) > 0 {
		return Step[I]{step.From, step.Root(s.Outside)}, Left
	}
	return step, Stopped
}
