package krylov

import (
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Parts returns the real and the imaginary part of a vector.
func Parts(v []complex128) (re, im []float64) {
	return cmplxs.Real(make([]float64, len(v)), v), cmplxs.Imag(make([]float64, len(v)), v)
}

// AddComplex adds z to an entry of a complex matrix that is held as a real one of twice the size, which acts on the [Parts] of a vector.
func AddComplex(m *mat.Dense, i, j int, z complex128) {
	n := m.RawMatrix().Rows / 2
	re, im := m.RawRowView(i), m.RawRowView(n+i)
	re[j], re[n+j] = re[j]+real(z), re[n+j]-imag(z)
	im[j], im[n+j] = im[j]+imag(z), im[n+j]+real(z)
}

// Conjugate returns that of a vector.
func Conjugate(v []complex128) []complex128 {
	conjugate := make([]complex128, len(v))
	for i, z := range v {
		conjugate[i] = cmplx.Conj(z)
	}
	return conjugate
}

// Normalised returns a vector scaled to length 1, with its largest element real and positive.
func Normalised(v []complex128) []complex128 {
	largest := cmplxs.MaxAbs(v)
	factor := complex(cmplx.Abs(largest)/cmplxs.Norm(v, 2), 0) / largest
	return cmplxs.ScaleTo(make([]complex128, len(v)), factor, v)
}

// Combine returns the sum of the first real vectors, each times its weight.
func Combine(vectors [][]float64, weights []complex128) []complex128 {
	n := len(vectors[0])
	re, im := make([]float64, n), make([]float64, n)
	for i, weight := range weights {
		floats.AddScaled(re, real(weight), vectors[i])
		floats.AddScaled(im, imag(weight), vectors[i])
	}
	return cmplxs.Complex(make([]complex128, n), re, im)
}
