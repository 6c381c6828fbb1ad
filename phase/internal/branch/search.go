package branch

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/phase/internal/symmetry"
)

// A seed is an equilibrium from which a curve may be followed.
type seed struct {
	position []float64
	// origin is the branch point that the curve leaves, or nil.
	origin   []float64
	subspace symmetry.Pattern
	copies   float64
	// unstable is the number of unstable eigenvalues, or a guess at it.
	unstable int
}

// A curve is a connected set of equilibria in one subspace. It ends where it meets a more symmetric one.
type curve struct {
	*equilibria
	seed   []float64
	copies float64
	// The share is monotonic over each step.
	steps []step
	// Bifurcations are among the nodes, with no spectrum.
	nodes []*node
}

// A search builds a diagram.
type search struct {
	*Family
	Diagram
	ctx    context.Context
	seeds  []seed
	curves []*curve
}

func (s *search) spent() bool { return s.work > s.budget() || s.ctx.Err() != nil }

// value returns that of the parameter, and an end of its range exactly.
func (s *search) value(position []float64) float64 {
	switch share, vary := position[s.n], s.parameters[0]; {
	case share < same/100:
		return vary.From
	case share > 1-same/100:
		return vary.To
	default:
		return vary.Value(share)
	}
}

func (s *search) name() string { return s.parameters[0].Name }

// listed reports whether one of the wanted points is equivalent to a position, to within a tolerance.
func (s *search) listed(position []float64, tolerance float64, wanted func(Point) bool) bool {
	return slices.ContainsFunc(s.Points, func(p Point) bool { return wanted(p) && s.equivalent(p.position, position, tolerance) })
}

// endsAt reports whether a point is a branch point of another curve.
func (c *curve) endsAt(p Point) bool { return p.joinsBranches() && p.on != c.equilibria }

// interpolationError is more than the cubic of a step strays from the curve, as a share of the step.
const interpolationError = 0.05

// known reports whether an equilibrium, or one that is equivalent to it, lies on a curve.
func (s *search) known(position []float64) bool {
	if s.listed(position, near/10, func(Point) bool { return true }) {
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
