package phase

import (
	"cmp"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// solve returns the x with m x = b, or nil.
func solve(m *mat.Dense, b []float64) []float64 {
	if solver, x := continuation.Dense(mat.DenseCopyOf(m)), slices.Clone(b); solver != nil && solver(x) {
		return x
	}
	return nil
}

func byMagnitude(a, b complex128) int { return cmp.Compare(cmplx.Abs(a), cmplx.Abs(b)) }
