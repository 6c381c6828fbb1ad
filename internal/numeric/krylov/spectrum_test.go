package krylov

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/mat"
)

func TestSpectrumAgreesWithTheFullDecomposition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 30 {
		n := 1 + 2*trial
		a := mat.NewDense(n, n, nil)
		a.Apply(func(i, j int, _ float64) float64 {
			if trial%3 == 1 && j%4 == 0 && i != j { // units that are silent, which balancing permutes
				return 0
			}
			return random.NormFloat64() * math.Pow(10, float64(trial%2*(i%3-j%3)))
		}, a)
		values, next := Spectrum(a, Order)
		var eigen mat.Eigen
		if len(values) != n || !Eigen(&eigen, a, mat.EigenRight) {
			t.Fatalf("size %d: %d eigenvalues", n, len(values))
		}
		var all mat.CDense
		eigen.VectorsTo(&all)
		want := eigen.Values(nil)
		for k, j := range Order(want) {
			if cmplx.Abs(values[k]-want[j]) > 1e-10 {
				t.Errorf("size %d: eigenvalue %d is %v, not %v", n, k, values[k], want[j])
			}
			column := make([]complex128, n)
			for i := range column {
				column[i] = all.At(i, j)
			}
			if overlap := cmplx.Abs(cmplxs.Dot(column, next())); math.Abs(overlap-1) > 1e-10 {
				t.Errorf("size %d: eigenvector %d has the overlap %v", n, k, overlap)
			}
		}
	}
}

func TestSpectrumSpansTheVectorsOfARepeatedEigenvalue(t *testing.T) {
	a := mat.NewDense(3, 3, []float64{0, -1, -1, -1, 0, -1, -1, -1, 0}) // 1 in the plane where the sum is 0, and -2
	_, next := Spectrum(a, Order)
	vectors := [][]complex128{next(), next()}
	if cmplx.Abs(cmplxs.Sum(vectors[0]))+cmplx.Abs(cmplxs.Sum(vectors[1]))+cmplx.Abs(cmplxs.Dot(vectors[0], vectors[1])) > 1e-12 {
		t.Errorf("the vectors %v are no orthogonal basis of that plane", vectors)
	}
	_, next = Spectrum(mat.NewDense(2, 2, []float64{1, 1, 0, 1}), Order)
	if first, second := next(), next(); !(cmplx.Abs(first[0]-1)+cmplx.Abs(second[0]-1) < 1e-12) {
		t.Errorf("a Jordan block has the vectors %v and %v", first, second)
	}
}
