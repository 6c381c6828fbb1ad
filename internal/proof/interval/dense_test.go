package interval

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestMatrixProductsAndInversesHoldTheExactOnes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 3, 12} { // which takes both ways of multiplying
		a, b := NewMatrix(n, n), NewMatrix(n, n)
		for i := range n * n {
			a.Set(i/n, i%n, Around(rng.NormFloat64(), 1e-9))
			b.Set(i/n, i%n, Point(rng.NormFloat64()))
		}
		inverse, ok := b.Inverse()
		if !ok {
			t.Fatalf("no inverse of size %d", n)
		}
		product, identity := a.Mul(b), inverse.Mul(b)
		for i := range n * n {
			i, j, exact := i/n, i%n, new(big.Rat)
			for k := range n {
				term := new(big.Rat).SetFloat64(a.At(i, k).Hi)
				exact.Add(exact, term.Mul(term, new(big.Rat).SetFloat64(b.Mid.At(k, j))))
			}
			if want, _ := exact.Float64(); !product.At(i, j).Contains(want) || product.At(i, j).Width() > 1e-7 {
				t.Errorf("%v should closely hold %v", product.At(i, j), want)
			}
			if got := identity.At(i, j); !got.Contains(float64(bit(i == j))) || got.Width() > 1e-9 {
				t.Errorf("entry %d, %d of the identity is %v", i, j, got)
			}
		}
	}
	singular := NewMatrix(2, 2)
	for i, x := range []Interval{Point(1), Point(1), Point(1), New(0.9, 1.3)} {
		singular.Set(i/2, i%2, x)
	}
	if _, ok := singular.Inverse(); ok {
		t.Error("a set with a singular matrix has an inverse")
	}
}
