package branch

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// interpolationError is more than the cubic of a step strays from the curve, as a share of the step.
const interpolationError = 0.05

// known reports whether an equilibrium, or one that is equivalent to it, lies on a curve.
func (s *search) known(position []float64) bool {
	if slices.ContainsFunc(s.Points, func(p Point) bool { return s.equivalent(p.position, position, near/10) }) {
		return true // the steps leave out the points
	}
	return slices.ContainsFunc(s.curves, func(c *curve) bool {
		return slices.ContainsFunc(c.steps, func(st step) bool { return s.within(c, st, position) != nil })
	})
}

// within returns the position in a step that is equivalent to an equilibrium, or nil.
func (s *search) within(c *curve, st step, position []float64) []float64 {
	if (st.From.Info.share()-position[s.n])*(st.To.Info.share()-position[s.n]) > 0 {
		return nil
	}
	reach := math.Sqrt(c.shrink)*st.Length() + same
	if math.Abs(floats.Norm(st.To.Info.position[:s.n], 2)-floats.Norm(position[:s.n], 2)) > 2*reach { // no symmetry changes a length
		return nil
	}
	u := st.Crossing(c.dimension, position[s.n])
	if u == nil {
		return nil
	}
	there, tolerance := c.expand(u), interpolationError*reach
	if exact := c.settle(there, along(s.n, s.n+1)); exact != nil && distance(exact, there) < tolerance {
		there, tolerance = exact, min(tolerance, 10*same)
	}
	if !s.equivalent(there, position, tolerance) {
		return nil
	}
	return there
}

func distance(a, b []float64) float64 { return floats.Distance(a, b, math.Inf(1)) }
