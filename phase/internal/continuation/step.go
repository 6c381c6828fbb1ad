package continuation

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A Step is a short arc of a curve, between two points of one problem.
type Step[I any] struct{ From, To *Point[I] }

// Length returns the length of the chord.
func (s Step[I]) Length() float64 { return floats.Distance(s.From.U, s.To.U, 2) }

// Chord returns the direction from the step's start to its end, with length 1.
func (s Step[I]) Chord() []float64 { return vector.Normalised(vector.Difference(s.To.U, s.From.U)) }

// Interpolate returns the point of Hermite's cubic at a share of the step.
func (s Step[I]) Interpolate(share float64) []float64 {
	u, length := make([]float64, len(s.From.U)), s.Length()
	for axis := range u {
		u[axis] = s.cubic(share, length, axis)
	}
	return u
}

func (s Step[I]) cubic(share, length float64, axis int) float64 {
	rise, bulge := s.To.U[axis]-s.From.U[axis], (1-share)*s.From.Tangent[axis]-share*s.To.Tangent[axis]
	return s.From.U[axis] + share*share*(3-2*share)*rise + length*share*(1-share)*bulge
}

// Crossing returns the point of the cubic at which one of the unknowns has a value, by bisection, or nil if that does not
// lie between the ends.
func (s Step[I]) Crossing(axis int, value float64) []float64 {
	const width = 1e-7
	before, after := s.From.U[axis]-value, s.To.U[axis]-value
	if before*after > 0 || before == after {
		return nil
	}
	share, length := 0.0, s.Length()
	for half := 0.5; half > width; half /= 2 {
		if (s.cubic(share+half, length, axis)-value)*before > 0 {
			share += half
		}
	}
	u := s.Interpolate(share)
	u[axis] = value
	return u
}

// At returns the solution at a share of the step, or nil. It refuses one of another curve, which is near where two cross.
func (s Step[I]) At(share, tolerance float64) *Point[I] {
	const slack = 0.01
	p := Correct(s.To.Problem, s.Interpolate(share), s.Chord(), tolerance)
	if p == nil || floats.Dot(p.Tangent, s.From.Tangent) < floats.Dot(s.To.Tangent, s.From.Tangent)-slack {
		return nil
	}
	return p
}

// Root returns the point at which a test function is 0, if its signs at the ends differ, and otherwise nil. It uses
// the Illinois variant of regula falsi. Where the problem is singular at the root, it returns the nearest point found.
func (s Step[I]) Root(test func(*Point[I]) float64) *Point[I] { return s.RootWithin(test, 10*Tight) }

// RootWithin is Root to a given distance along the curve.
func (s Step[I]) RootWithin(test func(*Point[I]) float64, width float64) *Point[I] {
	const iterations = 40
	before, after := test(s.From), test(s.To)
	if !(before*after <= 0) || before == after {
		return nil
	}
	var best *Point[I]
	least, kept := math.Inf(1), 0
	for range iterations {
		share, length := before/(before-after), s.Length()
		p := s.At(share, width/10)
		if p == nil {
			break
		}
		value := test(p)
		if math.Abs(value) <= least {
			best, least = p, math.Abs(value)
		}
		if !(math.Abs(value)*length > width*math.Abs(before-after)) || length < width {
			break
		}
		if (value > 0) == (after > 0) {
			s.To, after, kept = p, value, min(kept, 0)-1
		} else {
			s.From, before, kept = p, value, max(kept, 0)+1
		}
		if kept < -1 {
			before /= 2
		} else if kept > 1 {
			after /= 2
		}
	}
	return best
}

// Changes bisects the step, and returns the parts whose ends differ. They are no longer than the given width, unless the
// problem cannot be solved inside them.
func (s Step[I]) Changes(differ func(Step[I]) bool, width float64) []Step[I] {
	return s.ChangesNear(differ, width, func(Step[I]) float64 { return math.NaN() })
}

// ChangesNear is Changes with an estimate of the share of a step at which the change lies, or NaN. It cuts a little
// beyond that, so a good estimate shortens the step some thirty times, and no cut falls on a singular point.
func (s Step[I]) ChangesNear(differ func(Step[I]) bool, width float64, estimate func(Step[I]) float64) []Step[I] {
	const beyond, offCentre = 0.03, 0.45 // the middle of a symmetric step is the singular point itself
	if !differ(s) {
		return nil
	}
	if s.Length() > width {
		share := min(max(estimate(s), 0), 1)
		if math.IsNaN(share) {
			share = offCentre
		}
		if middle := s.At(share+math.Copysign(beyond, 0.5-share), Tight); middle != nil {
			return append(Step[I]{s.From, middle}.ChangesNear(differ, width, estimate), Step[I]{middle, s.To}.ChangesNear(differ, width, estimate)...)
		}
	}
	return []Step[I]{s}
}

// passes reports whether the arc goes through the solution u.
func (s Step[I]) passes(u []float64) bool {
	const detour, same = 1.05, 1e-7 // an arc is less than a twentieth longer than its chord
	length := s.Length()
	if length == 0 || floats.Distance(s.From.U, u, 2)+floats.Distance(u, s.To.U, 2) > detour*length+same {
		return false
	}
	chord := s.Chord()
	guess := s.Interpolate(floats.Dot(vector.Moved(u, -1, s.From.U), chord) / length)
	floats.AddScaled(guess, floats.Dot(vector.Moved(u, -1, guess), chord), chord)
	on := Solve(s.To.Problem, guess, chord, Tight)
	return on != nil && floats.Distance(on, u, 2) < same
}
