package branch

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// atRest checks that each rate is small beside the change that a small move makes to it.
func (l *linearisation) atRest() bool {
	rates, sizes := l.rate(l.where), make([]float64, l.n)
	for k := range 3 {
		for i, rate := range l.rate(vector.Moved(l.where, beside, vector.Generic(len(l.where), k))) {
			if !math.IsNaN(rate) {
				sizes[i] = max(sizes[i], math.Abs(rate))
			}
		}
	}
	for i, rate := range rates {
		if !(math.Abs(rate) <= near*sizes[i]) {
			return false
		}
	}
	return true
}

// critical checks that iω is an eigenvalue with the given vector, far more nearly than a little way along the curve.
func (l *linearisation) critical(omega float64, eigenvector []complex128, tangent []float64) bool {
	const rounding = 1e-8
	defect := func(move float64) float64 {
		return cmplxs.Norm(l.linearise(vector.Moved(l.where, move, tangent)).characteristic(complex(0, omega), eigenvector), 2)
	}
	floor := rounding * l.size() * cmplxs.Norm(eigenvector, 2)
	return defect(0) <= floor || defect(0) <= beside*defect(beside)+floor || defect(0) <= beside*defect(-beside)+floor
}

// form returns a derivative of the rates along complex directions.
func (l *linearisation) form(directions ...[]complex128) []complex128 {
	sum, parts := make([]complex128, l.n), make([][]float64, len(directions))
	for choice := range 1 << len(directions) {
		factor := complex(1, 0)
		for k, direction := range directions {
			re, im := krylov.Parts(direction[:l.n])
			if parts[k] = re; choice>>k&1 == 1 {
				parts[k], factor = im, factor*1i
			}
		}
		for i, v := range l.derivative(l.where, parts...) {
			sum[i] += factor * complex(v, 0)
		}
	}
	return sum
}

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
