package branch

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/symmetry"
)

// record names an event and lists it, and reports whether the curve goes on.
func (s *search) record(c *curve, e event) bool {
	if s.listed(e.position, near, c.endsAt) && !e.oscillates() {
		s.branchOff(e.position, c.expand(e.To.Tangent), e.first)
		return false
	}
	p := Point{position: e.position, Copies: c.copies, Unstable: e.first, multiplicity: max(e.crossing, 1), on: c.equilibria, subspace: c.subspace}
	kinked := c.kinked(e)
	switch {
	case kinked && math.Abs(e.position[s.n]-0.5) > 0.5-near: // a pole at an end of the range, as where a time constant is 0
		return true
	case turns(e.step) && (kinked || e.crossing > 0):
		p.Type = Fold
	case kinked:
		p.Type = Border
	case e.oscillates():
		p.Type, p.Omega, p.multiplicity = Hopf, e.omega, e.crossing/2
	case turns(e.step) && s.isProng(c, e):
		return false
	default:
		p.Type = BranchPoint
	}
	if s.listed(p.position, same, func(q Point) bool { return q.Type == p.Type }) {
		return true
	}
	l := s.linearise(p.position)
	vectors, b := l.eigenvectors(complex(0, p.Omega), p.multiplicity)
	if !l.atRest() || !kinked && !l.critical(p.Omega, vectors[0], c.expand(e.To.Tangent)) || p.Type == Border && s.smooth() {
		s.warn("stability changes near %s = %.6g, but the kind of bifurcation is undecided", s.name(), s.value(p.position))
		return true
	}
	switch p.Vector = vectors[0]; {
	case p.Type == Hopf && s.delays != nil:
		p.Lyapunov = math.NaN()
	case p.Type == Hopf && p.multiplicity == 1:
		p.Lyapunov, p.Criticality = l.lyapunov(p.Omega, b)
	case p.Type == Hopf:
		p.Lyapunov, p.Criticality = math.NaN(), Degenerate
	case p.Type == BranchPoint:
		p.Type, p.Criticality = s.switchBranches(c, e, b.right)
		p.subspace = c.withoutAbsent(e)
	}
	s.Points = append(s.Points, p)
	return true
}

// withoutAbsent returns the curve's subspace without the elements that are 0 all over an event. A population that is
// absent stays so, and its invasion is a regular point there.
func (c *curve) withoutAbsent(e event) symmetry.Pattern {
	subspace, colours := make(symmetry.Pattern, c.n), map[int]int{}
	for i, colour := range c.subspace {
		if max(math.Abs(e.From.Info.position[i]), math.Abs(e.To.Info.position[i])) < continuation.Tight {
			continue
		}
		if colours[colour] == 0 {
			next := len(colours)/2 + 1
			colours[colour], colours[-colour] = next, -next
		}
		subspace[i] = colours[colour]
	}
	return subspace
}

// smooth reports whether the rates can have no kink. One that is seen is then a leap between branches that nearly touch.
func (f *Family) smooth() bool {
	return !slices.ContainsFunc(expr.Order(f.sys.Rates()...), func(n *expr.Node) bool {
		return n.IsRough() || n.Is("sqrt") || n.Is("pow") || n.Op == expr.OpCall
	})
}

// kinked reports whether the Jacobian jumps at an event: it then changes no more over a longer way.
func (c *curve) kinked(e event) bool {
	const longer = 10
	probe := vector.Generic(c.n, 0)
	change := func(h float64) float64 {
		before := c.linearise(c.expand(vector.Moved(e.From.U, -h, e.From.Tangent))).times(probe)
		after := c.linearise(c.expand(vector.Moved(e.To.U, h, e.To.Tangent))).times(probe)
		return floats.Distance(before, after, 2)
	}
	return change(0) > change(longer*e.Length())/2+near*c.linearise(e.position).size()
}
