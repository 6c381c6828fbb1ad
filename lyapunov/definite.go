package lyapunov

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/krawczyk"
)

// definiteness asks of each equilibrium whether it is a strict local minimum of the energy.
func (s *study) definiteness() []Answer {
	answers := slices.Repeat([]Answer{Undecided}, len(s.points()))
	for i, p := range s.points() {
		// The energy is known to fall only within the region, which must therefore surround the equilibrium.
		strictly := s.strictly && p.Proven && s.interior(enclosure(p))
		switch {
		case strictly && p.Stability == equilibrium.Stable:
			answers[i] = Yes // the energy falls strictly on every way in
		case strictly && (p.Stability == equilibrium.Saddle || p.Stability == equilibrium.Unstable):
			answers[i] = No // and on a way out
		case s.energy != nil && p.Isolated:
			answers[i] = s.secondDerivativeTest(p)
		}
	}
	return answers
}

func (s *study) secondDerivativeTest(p equilibrium.Point) Answer {
	if s.derivatives == nil {
		gradient := s.graph.Jacobian(s.energy)
		s.derivatives = s.graph.Tape(append(gradient, s.energy), s.graph.Jacobian(gradient...), s.graph.Rates)
	}
	n, derivatives := len(p.State), s.derivatives
	exact := derivatives.At(p.State).Group(2).IsZero()
	flat := exact && derivatives.Group(0)[:n].IsZero()
	box := interval.At(p.State)
	if !exact {
		if !p.Proven {
			return Undecided
		}
		box = enclosure(p)
	}
	// A box with some room in it sees a kink that passes through the equilibrium.
	first := derivatives.Over(box.Grown(krawczyk.Finest, s.box.Widths())).Group(0)
	switch hessian := derivatives.Group(1); {
	case !first.Continuous():
		return Undecided
	case first[:n].ExcludesZero() || curvesDown(hessian, n):
		return No
	case interval.PositiveDefinite(hessian, n) && (flat || s.falls && p.Proven && s.interior(box)):
		// Around a simple root the flow takes every direction, so an energy that never rises has no slope there.
		return Yes
	}
	return Undecided
}

func (s *study) interior(box interval.Box) bool {
	return s.box.Encloses(box.Grown(rounding, s.box.Widths()))
}

// curvesDown reports whether every symmetric matrix within the bounds is proven to have a negative eigenvalue.
func curvesDown(a interval.Box, n int) bool {
	var eigen mat.EigenSym
	if !a.Bounded() || !eigen.Factorize(mat.NewSymDense(n, a.Mid()), true) {
		return false
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	v, image := interval.At(mat.Col(nil, 0, &vectors)), make(interval.Box, n)
	for i := range image {
		image[i] = interval.Dot(a[i*n:(i+1)*n], v)
	}
	return interval.Dot(v, image).Hi < 0
}
