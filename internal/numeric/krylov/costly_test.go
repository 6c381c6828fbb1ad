package krylov

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestRecyclingNeedsFewerProductsForTheNextSystem(t *testing.T) {
	const n = 200
	products, random := 0, rand.New(rand.NewPCG(1, 1))
	diagonal := func(i int) float64 { return 1 - 1.5*math.Pow(0.6, float64(i)) } // it is indefinite
	solve := Recycling(func(dst, v []float64) {
		products++
		for i := range v {
			dst[i] = diagonal(i) * v[i]
		}
	}, 1e-10, n)
	var counts []int
	for range 3 {
		want, x := make([]float64, n), make([]float64, n)
		for i := range want {
			want[i] = random.NormFloat64()
			x[i] = diagonal(i) * want[i]
		}
		if products = 0; !solve(x) || floats.Distance(x, want, 2) > 1e-7 {
			t.Fatalf("the error is %g", floats.Distance(x, want, 2))
		}
		counts = append(counts, products)
	}
	if 2*counts[2] > counts[0] {
		t.Errorf("the products are %v", counts)
	}
}

func TestRecyclingSolvesWhereResidualsStagnate(t *testing.T) {
	x := []float64{1, 0, 0, 0}
	shift := func(dst, v []float64) { copy(dst, slices.Concat(v[3:], v[:3])) }
	if !Recycling(shift, 1e-12, 4)(x) || !floats.EqualApprox(x, []float64{0, 0, 0, 1}, 1e-12) {
		t.Errorf("the solution is %v", x)
	}
}
