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
		values, vectors, ok := Spectrum(a, 6)
		var eigen mat.Eigen
		if !ok || len(vectors) != min(n, 6) || !Eigen(&eigen, a, mat.EigenRight) {
			t.Fatalf("size %d: %d vectors, and ok is %v", n, len(vectors), ok)
		}
		var all mat.CDense
		eigen.VectorsTo(&all)
		want := eigen.Values(nil)
		for k, j := range Order(want) {
			if cmplx.Abs(values[k]-want[j]) > 1e-10 {
				t.Errorf("size %d: eigenvalue %d is %v, not %v", n, k, values[k], want[j])
			}
			if k >= len(vectors) {
				continue
			}
			column := make([]complex128, n)
			for i := range column {
				column[i] = all.At(i, j)
			}
			if overlap := cmplx.Abs(cmplxs.Dot(column, vectors[k])); math.Abs(overlap-1) > 1e-10 {
				t.Errorf("size %d: eigenvector %d has the overlap %v", n, k, overlap)
			}
		}
	}
}

func TestSpectrumSpansTheVectorsOfARepeatedEigenvalue(t *testing.T) {
	a := mat.NewDense(3, 3, []float64{0, -1, -1, -1, 0, -1, -1, -1, 0}) // 1 in the plane where the sum is 0, and -2
	_, vectors, ok := Spectrum(a, 2)
	if !ok || cmplx.Abs(cmplxs.Sum(vectors[0]))+cmplx.Abs(cmplxs.Sum(vectors[1]))+cmplx.Abs(cmplxs.Dot(vectors[0], vectors[1])) > 1e-12 {
		t.Errorf("the vectors %v are no orthogonal basis of that plane", vectors)
	}
	if _, _, ok := Spectrum(mat.NewDense(2, 2, []float64{1, 1, 0, 1}), 2); ok {
		t.Error("it gave two vectors for a Jordan block")
	}
}
