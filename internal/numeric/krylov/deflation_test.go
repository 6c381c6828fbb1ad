package krylov_test

import (
	"math/cmplx"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
)

func TestUnstableCountsMultipleEigenvalues(t *testing.T) {
	// Two blocks with the eigenvalues 0.5 ± 2i, a triple eigenvalue 0.2, and a stable rest from -0.3 down.
	const n = 300
	apply := func(dst, v []float64) {
		for i := range v {
			switch {
			case i < 4:
				dst[i] = 0.5*v[i] + float64(2-4*(i%2))*v[i^1]
			case i < 7:
				dst[i] = 0.2 * v[i]
			default:
				dst[i] = (-0.3 - 0.1*float64(i-7)) * v[i]
			}
		}
	}
	found, _ := krylov.Unstable(t.Context(), apply, n, 10, n, 30)
	var got []complex128
	for _, i := range krylov.Order(found) {
		got = append(got, complex(real(found[i]), max(imag(found[i]), -imag(found[i]))))
	}
	want := []complex128{0.5 + 2i, 0.5 + 2i, 0.5 + 2i, 0.5 + 2i, 0.2, 0.2, 0.2, -0.3}
	if !slices.EqualFunc(got, want, func(a, b complex128) bool { return cmplx.Abs(a-b) < 3e-3 }) {
		t.Errorf("got %v", got)
	}
	if few, _ := krylov.Unstable(t.Context(), apply, n, 2, n, 30); len(few) < 3 || real(few[len(few)-1]) < 0 {
		t.Errorf("with a limit of 2: %v", few)
	}
}
