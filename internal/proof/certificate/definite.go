// Package certificate proves the stability of whole networks, x' = A x + B phi(C x) + c, by matrix inequalities.
//
// Each certificate is sought in floating point, by any means, and then verified by a short separate check that bounds
// its own rounding. Only the searches run generated machine code.
package certificate

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

const (
	unitRoundoff = 0x1p-53
	// roundUp covers the rounding of a sum of up to a million products that are not negative.
	roundUp = 1 + 1e-9
)

// PositiveDefinite reports whether x'Ax > 0 is proven for every x other than 0, and every n-by-n matrix A whose entries
// lie in the given intervals.
//
// The proof is a Cholesky factorisation in floating point, of the middle of A + A' less a multiple of the identity
// that bounds both its radius and the rounding of the factorisation (Rump, BIT 46, 2006).
func PositiveDefinite(n int, entry func(i, j int) interval.Interval) bool {
	scales := make([]float64, n) // bring the diagonal to 1, so that units do not matter
	for i := range scales {
		scales[i] = 1 / math.Sqrt(2*entry(i, i).Lo)
		if !(scales[i] > 0 && scales[i] < math.Inf(1)) {
			return false
		}
	}
	middle, radii, trace := make([]float64, n*n), make([]float64, n), 0.0
	for i := range n {
		for j := i; j < n; j++ {
			x := interval.Scale(scales[i], interval.Scale(scales[j], interval.Add(entry(i, j), entry(j, i))))
			if !x.Bounded() {
				return false
			}
			centre, radius := x.Ball()
			middle[i*n+j] = centre
			radii[i] += radius
			radii[j] += radius
		}
		trace += middle[i*n+i]
	}
	// Twice Rump's bound leaves room for underflow, for division by reciprocals, and for the subtraction itself.
	shift := roundUp * (floats.Max(radii) + 2*float64(n+2)*unitRoundoff*trace)
	for i := range n {
		middle[i*n+i] -= shift
	}
	_, ok := lapack64.Potrf(blas64.Symmetric{N: n, Stride: n, Uplo: blas.Upper, Data: middle})
	return ok
}

// DefiniteInverse encloses the inverse of a matrix, if that is proven positive definite.
func DefiniteInverse(p *mat.SymDense) (inverse interval.Matrix, ok bool) {
	n, exact := p.SymmetricDim(), interval.Exact(mat.DenseCopyOf(p))
	if !PositiveDefinite(n, exact.At) {
		return inverse, false
	}
	scales := make(interval.Box, n) // bring the diagonal near 1
	for i := range scales {
		scales[i] = interval.Point(math.Ldexp(1, -math.Ilogb(p.At(i, i))/2))
	}
	s := diagonal(scales)
	if inverse, ok = s.Mul(exact).Mul(s).Inverse(); !ok {
		return inverse, false
	}
	return s.Mul(inverse).Mul(s), true
}

// onDiagonal returns entry (i, j) of x times the identity.
func onDiagonal(i, j int, x float64) interval.Interval {
	if i != j {
		return interval.Point(0)
	}
	return interval.Point(x)
}

// diagonal returns the matrix with the given diagonal.
func diagonal(entries interval.Box) interval.Matrix {
	d := interval.NewMatrix(len(entries), len(entries))
	for i, x := range entries {
		d.Set(i, i, x)
	}
	return d
}

// length bounds the Euclidean length of the vectors in a box.
func length(x interval.Box) float64 {
	var sum interval.Interval
	for _, element := range x {
		sum = interval.Add(sum, interval.Square(element))
	}
	return interval.Sqrt(sum).Hi
}
