package phase

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
)

// hopf returns the frequency and the first Lyapunov coefficient at a Hopf point. Two sizes of difference show whether
// the sign of the coefficient can be trusted.
func (c *continuation) hopf(u []float64) (omega, coefficient float64, criticality Criticality) {
	var eigen mat.Eigen
	if !krylov.Eigen(&eigen, c.jacobian(u), mat.EigenBoth) {
		return math.NaN(), math.NaN(), Degenerate
	}
	values, k := eigen.Values(nil), -1
	for i, v := range values {
		if imag(v) > 0 && (k < 0 || math.Abs(real(v)) < math.Abs(real(values[k]))) {
			k = i
		}
	}
	if k < 0 {
		return math.NaN(), math.NaN(), Degenerate
	}
	var left, right mat.CDense
	eigen.LeftVectorsTo(&left)
	eigen.VectorsTo(&right)
	p, q, length := make([]complex128, c.n), make([]complex128, c.n), 0.0
	for i, width := range c.flow.scale {
		p[i], q[i] = left.At(i, k), right.At(i, k)
		length = math.Hypot(length, width*cmplx.Abs(q[i]))
	}
	omega = imag(values[k])
	coefficient = c.lyapunov(u, p, q, omega, 1e-4)
	doubt := 3*math.Abs(coefficient-c.lyapunov(u, p, q, omega, 2.3e-4)) + 1e-5
	switch criticality = Degenerate; {
	case coefficient < -doubt:
		criticality = Supercritical
	case coefficient > doubt:
		criticality = Subcritical
	}
	return omega, coefficient / (length * length), criticality
}

// lyapunov returns the first Lyapunov coefficient, for the left and right eigenvectors p and q of iω:
//
//	Re ⟨p, C(q,q,q̄) − 2 B(q, A⁻¹ B(q,q̄)) + B(q̄, (2iω − A)⁻¹ B(q,q))⟩ / (2ω ⟨p, q⟩)
//
// The second and third derivatives B and C are differences, with the step h, of the exact Jacobian A.
func (c *continuation) lyapunov(u []float64, p, q []complex128, omega, h float64) float64 {
	n, a := c.n, c.jacobian(u)
	re, im := parts(q)
	var around [4]*mat.Dense
	for k, v := range [][]float64{append(re, 0), append(im, 0)} {
		around[2*k], around[2*k+1] = c.jacobian(moved(u, h, v)), c.jacobian(moved(u, -h, v))
	}
	// combine applies a weighted sum of those Jacobians, less their total weight times A, to a vector.
	combine := func(weights [4]complex128, v []complex128) []complex128 {
		out := make([]complex128, n)
		for k, m := range around {
			for i := range n {
				for j := range n {
					out[i] += weights[k] * complex(m.At(i, j)-a.At(i, j), 0) * v[j]
				}
			}
		}
		return out
	}
	// resolve returns (i shift − A)⁻¹ v, as a real system of twice the size.
	resolve := func(shift float64, v []complex128) []complex128 {
		m := mat.NewDense(2*n, 2*n, nil)
		m.Slice(0, n, 0, n).(*mat.Dense).Scale(-1, a)
		m.Slice(n, 2*n, n, 2*n).(*mat.Dense).Scale(-1, a)
		for i := range n {
			m.Set(i, n+i, -shift)
			m.Set(n+i, i, shift)
		}
		re, im := parts(v)
		out := make([]complex128, n)
		if x := solve(m, append(re, im...)); x != nil {
			return cmplxs.Complex(out, x[:n], x[n:])
		}
		cmplxs.AddConst(cmplx.NaN(), out)
		return out
	}
	d, dd := complex(0.5/h, 0), complex(1/(h*h), 0)
	alongQ, alongConjugate := [4]complex128{d, -d, 1i * d, -1i * d}, [4]complex128{d, -d, -1i * d, 1i * d}
	sum := combine([4]complex128{dd, dd, dd, dd}, q)
	cmplxs.AddScaled(sum, 2, combine(alongQ, resolve(0, combine(alongConjugate, q))))
	cmplxs.Add(sum, combine(alongConjugate, resolve(2*omega, combine(alongQ, q))))
	return real(cmplxs.Dot(p, sum)/cmplxs.Dot(p, q)) / (2 * omega)
}
