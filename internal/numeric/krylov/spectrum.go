package krylov

import (
	"cmp"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"
)

// Spectrum returns all eigenvalues of a finite matrix in an order, or nil, and a function whose calls return their unit
// eigenvectors in turn. Those of a repeated eigenvalue are orthogonal, unless it is defective. With a few vectors, it
// takes a fraction of the time of [Eigen].
func Spectrum(a *mat.Dense, order func([]complex128) []int) (values []complex128, next func() []complex128) {
	const distinct = 1e-9 // of the norm, and far more than the error of a shift
	const tries = 3       // a start may be nearly orthogonal to the left eigenvector
	h, random := reduce(a), rand.New(rand.NewPCG(1, 1))
	values = h.eigenvalues(order)
	var vectors [][]complex128
	find := func(k int) []complex128 {
		if k > 0 && imag(values[k]) < -distinct*h.norm && values[k] == cmplx.Conj(values[k-1]) {
			return Conjugate(vectors[k-1])
		}
		for range tries {
			vector := h.restore(h.inverseIteration(values[k], random))
			for j, earlier := range vectors {
				if cmplx.Abs(values[j]-values[k]) <= distinct*h.norm {
					cmplxs.AddScaled(vector, -cmplxs.Dot(earlier, vector), earlier)
				}
			}
			if vector = Normalised(vector); isEigenpair(a, values[k], vector) {
				return vector
			}
		}
		return Normalised(h.restore(h.inverseIteration(values[k], random)))
	}
	return values, func() []complex128 {
		vectors = append(vectors, find(len(vectors)))
		return vectors[len(vectors)-1]
	}
}

func isEigenpair(a *mat.Dense, value complex128, vector []complex128) bool {
	const rounding = 1e-12
	re, im := Parts(vector)
	residual := make([]complex128, len(vector))
	for i, z := range vector {
		residual[i] = complex(floats.Dot(a.RawRowView(i), re), floats.Dot(a.RawRowView(i), im)) - value*z
	}
	return cmplxs.Norm(residual, 2) <= rounding*mat.Norm(a, math.Inf(1))
}

// A hessenberg is a balanced matrix in upper Hessenberg form, with the reflectors below it as LAPACK keeps them.
type hessenberg struct {
	gonum.Implementation
	n, low, high          int
	entries, balance, tau []float64
	norm                  float64
}

func reduce(a *mat.Dense) *hessenberg {
	n, _ := a.Dims()
	h := &hessenberg{n: n, entries: mat.DenseCopyOf(a).RawMatrix().Data, balance: make([]float64, n), tau: make([]float64, n-1)}
	h.low, h.high = h.Dgebal(lapack.PermuteScale, n, h.entries, n, h.balance)
	h.norm = cmp.Or(h.Dlange(lapack.MaxRowSum, n, n, h.entries, n, nil), 1)
	h.Dgehd2(n, h.low, h.high, h.entries, n, h.tau, make([]float64, n))
	return h
}

// eigenvalues uses the double-shift QR algorithm, since the blocked one gains only on far larger matrices.
func (h *hessenberg) eigenvalues(order func([]complex128) []int) (sorted []complex128) {
	n := h.n
	re, im := make([]float64, n), make([]float64, n)
	if h.Dlahqr(false, false, n, 0, n-1, slices.Clone(h.entries), n, re, im, 0, 0, nil, 1) != 0 {
		return nil
	}
	values := cmplxs.Complex(make([]complex128, n), re, im)
	for _, k := range order(values) {
		sorted = append(sorted, values[k])
	}
	return sorted
}

// inverseIteration returns an eigenvector of the Hessenberg matrix. One step is enough, with a shift that is right to
// rounding (Peters and Wilkinson 1971). It eliminates by columns from the last row up, so that it keeps only two.
func (h *hessenberg) inverseIteration(shift complex128, random *rand.Rand) []complex128 {
	n := h.n
	load := func(dst []complex128, j int) {
		for i := range min(j+2, n) {
			dst[i] = complex(h.entries[i*n+j], 0)
		}
		dst[j] -= shift
	}
	x, factors, swapped := make([]complex128, n), make([]complex128, n), make([]bool, n)
	for i := range x {
		x[i] = complex(h.norm*random.NormFloat64(), 0)
	}
	left, right := make([]complex128, n), make([]complex128, n)
	load(right, n-1)
	for j := n - 1; j > 0; j-- {
		load(left, j-1)
		if swapped[j] = cmplx.Abs(left[j]) > cmplx.Abs(right[j]); swapped[j] {
			left, right = right, left
		}
		pivot := h.nonzero(right[j])
		factors[j], x[j] = left[j]/pivot, x[j]/pivot
		cmplxs.AddScaled(left[:j], -factors[j], right[:j])
		cmplxs.AddScaled(x[:j], -x[j], right[:j])
		left, right = right, left
	}
	x[0] /= h.nonzero(right[0])
	for j := 1; j < n; j++ {
		if x[j] -= factors[j] * x[j-1]; swapped[j] {
			x[j], x[j-1] = x[j-1], x[j]
		}
	}
	return x
}

// nonzero replaces a pivot that is lost in rounding.
func (h *hessenberg) nonzero(pivot complex128) complex128 {
	if least := 0x1p-52 * h.norm; cmplx.Abs(pivot) < least {
		return complex(least, 0)
	}
	return pivot
}

// restore undoes the reduction on a vector.
func (h *hessenberg) restore(v []complex128) []complex128 {
	re, im := Parts(v)
	for _, part := range [][]float64{re, im} {
		h.Dormhr(blas.Left, blas.NoTrans, h.n, 1, h.low, h.high, h.entries, h.n, h.tau, part, 1, make([]float64, 1), 1)
		h.Dgebak(lapack.PermuteScale, lapack.EVRight, h.n, h.low, h.high, h.balance, 1, part, 1)
	}
	return cmplxs.Complex(v, re, im)
}
