package method

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestSparseLUSolvesRandomSystems(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := 1; n < 60; n++ {
		const shift = 5
		pattern, want := make([][]int, n), make([]float64, n)
		for i := range n {
			pattern[i], want[i] = random.Perm(n)[:random.IntN(min(n, 4)+1)], random.NormFloat64()
		}
		e := eliminate(pattern, 1e6)
		a, lu := mat.NewDense(n, n, nil), make([]float64, len(e.slots))
		for i, columns := range pattern {
			for _, j := range columns {
				a.Set(i, j, 2*random.Float64()-1)
				lu[e.slot(i, j)] = a.At(i, j)
			}
		}
		b := make([]float64, n)
		mat.NewVecDense(n, b).MulVec(a, mat.NewVecDense(n, want))
		floats.AddScaled(b, shift, want)
		onNumbers.factor(e, lu, shift)
		onNumbers.solve(e, lu, b)
		if !floats.EqualApprox(b, want, 1e-12) {
			t.Fatalf("%v: got %v, want %v", pattern, b, want)
		}

		s := sparsity{x: make([]node, n), pattern: pattern}
		s.colour()
		for _, columns := range pattern {
			var colours []int
			for _, j := range columns {
				if slices.Contains(colours, s.colourOf[j]) {
					t.Fatalf("%v: a row has two columns of one colour in %v", pattern, s.colourOf)
				}
				colours = append(colours, s.colourOf[j])
			}
		}
	}
}
