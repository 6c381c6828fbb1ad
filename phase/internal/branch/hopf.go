package branch

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"
)

// lyapunov returns the first Lyapunov coefficient at a Hopf point, for an eigenvector that has the length 1 as a state:
//
//	Re ⟨p, C(q,q,q̄) + 2 B(q, Δ(0)⁻¹ B(q,q̄)) + B(q̄, Δ(2iω)⁻¹ B(q,q))⟩ / (2ω ⟨p, Δ'(iω) q⟩)
//
// A solve with the bordered matrix gives each product with the left eigenvector p as its last element.
func (l *linearisation) lyapunov(omega float64, b borders) (coefficient float64, criticality string) {
	const cancelled = 1e-7 // of its terms, below which the sum is taken for 0: a Hopf point is located no better
	solve := l.bordered(complex(0, omega), b)
	q, conjugate, length := solve.nullVector(l.n, 0)[:l.n], make([]complex128, l.n), 0.0
	for i, unit := range l.unit {
		conjugate[i], length = cmplx.Conj(q[i]), math.Hypot(length, unit*cmplx.Abs(q[i]))
	}
	mean := l.bordered(0, borders{})(l.form(q, conjugate))
	cmplxs.Scale(2, mean)
	harmonic := l.bordered(complex(0, 2*omega), borders{})(l.form(q, q))
	norm, size := solve(q)[l.n], 0.0
	for _, term := range [][]complex128{l.form(q, q, conjugate), l.form(q, mean), l.form(conjugate, harmonic)} {
		share := solve(term)[l.n] / norm
		coefficient, size = coefficient+real(share), size+cmplx.Abs(share)
	}
	switch criticality = Degenerate; {
	case coefficient < -cancelled*size:
		criticality = Supercritical
	case coefficient > cancelled*size:
		criticality = Subcritical
	}
	return coefficient / (2 * omega * length * length), criticality
}
