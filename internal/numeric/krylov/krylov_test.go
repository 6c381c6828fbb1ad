package krylov

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestAgreesWithDenseMethods(t *testing.T) {
	const n = 150
	rng := rand.New(rand.NewPCG(1, 2))
	a := mat.NewDense(n, n, nil)
	a.Apply(func(i, j int, _ float64) float64 {
		if i == j {
			return -1.5
		}
		return rng.NormFloat64() / math.Sqrt(n)
	}, a)
	apply := func(dst, v []float64) { mat.NewVecDense(n, dst).MulVec(a, mat.NewVecDense(n, v)) }

	want, b, got := a.RawRowView(0), make([]float64, n), make([]float64, n)
	apply(b, want)
	Solve(got, apply, b, 1e-13, n)
	if !floats.EqualApprox(got, want, 1e-10) {
		t.Errorf("the solution is off by %g", floats.Distance(got, want, 2))
	}

	var eigen mat.Eigen
	eigen.Factorize(a, mat.EigenNone)
	values := eigen.Values(nil)
	pairs, converged := Rightmost(t.Context(), apply, n, 5, n)
	if !converged || len(pairs) < 5 {
		t.Fatalf("%d pairs, converged %v", len(pairs), converged)
	}
	for i, p := range pairs {
		if want := values[Order(values)[i]]; cmplx.Abs(p.Value-want) > 1e-7 {
			t.Errorf("eigenvalue %d is %v, want %v", i, p.Value, want)
		}
	}
}

func TestRightmostOfAMultipleOfTheIdentity(t *testing.T) {
	pairs, converged := Rightmost(t.Context(), func(dst, v []float64) { floats.ScaleTo(dst, -2, v) }, 100, 3, 100)
	if !converged || len(pairs) < 3 || cmplx.Abs(pairs[2].Value+2) > 1e-12 {
		t.Errorf("got %d pairs, converged %v", len(pairs), converged)
	}
}
