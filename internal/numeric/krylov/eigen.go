package krylov

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// Eigen is eigen.Factorize for eigenvectors. gonum's Dlaln2 panics on a complex pair that is repeated to the last bit,
// as in a symmetric ring, so such a matrix is tried again with a few roundings' worth of noise.
func Eigen(eigen *mat.Eigen, a *mat.Dense, kind mat.EigenKind) bool {
	try := func(a *mat.Dense) (ok, panicked bool) {
		defer func() { panicked = recover() != nil }()
		return eigen.Factorize(a, kind), false
	}
	ok, panicked := try(a)
	for noise := 1e-15; panicked && noise < 1e-12; noise *= 10 {
		var shaken mat.Dense
		random, size := rand.New(rand.NewPCG(1, 1)), max(mat.Max(a), -mat.Min(a))
		shaken.Apply(func(_, _ int, v float64) float64 { return v + noise*size*random.NormFloat64() }, a)
		ok, panicked = try(&shaken)
	}
	return ok
}

// Eigenvalues returns those of a matrix in no order, or nil if it is not finite or they do not converge.
func Eigenvalues(m mat.Matrix) []complex128 {
	var eigen mat.Eigen
	if !finite.Is(mat.Sum(m)) || !eigen.Factorize(m, mat.EigenNone) {
		return nil
	}
	return eigen.Values(nil)
}
