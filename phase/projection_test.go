package phase

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func TestPrincipalComponentsAgreeWithAFullDecomposition(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for _, shape := range [][2]int{{200, 3}, {60, 40}, {20, 90}} {
		states := mat.NewDense(shape[0], shape[1], nil)
		states.Apply(func(_, j int, _ float64) float64 { return 5 + random.NormFloat64()/float64(1+j) }, states)
		var full stat.PC
		var axes mat.Dense
		full.PrincipalComponents(states, nil)
		full.VectorsTo(&axes)
		variances := full.VarsTo(nil)
		got, err := PrincipalComponents(states, 2)
		if err != nil {
			t.Fatal(err)
		}
		for i, axis := range got.Axes {
			cosine, share := floats.Dot(axis, mat.Col(nil, i, &axes)), variances[i]/floats.Sum(variances)
			if math.Abs(cosine) < 1-1e-6 || math.Abs(got.Explained[i]-share) > 1e-6 {
				t.Errorf("%v, axis %d: cosine %v, share %v, want %v", shape, i, cosine, got.Explained[i], share)
			}
		}
	}
}

func TestPrincipalComponentsOfDegenerateStates(t *testing.T) {
	t.Parallel()
	still, err := PrincipalComponents(mat.NewDense(1, 3, []float64{1, 2, 3}), 2)
	if err != nil || floats.Sum(still.Explained) != 0 {
		t.Errorf("one state: %v, %v", still, err)
	}
	if _, err := PrincipalComponents(mat.NewDense(2, 1, []float64{1, math.NaN()}), 2); err == nil {
		t.Error("NaN was accepted")
	}
}

func ExamplePrincipalComponents() {
	states := mat.NewDense(3, 3, []float64{0, 0, 7, 3, 4, 7, 6, 8, 7})
	p, _ := PrincipalComponents(states, 1)
	fmt.Printf("%.2f of the variance, from %.1f\n", p.Explained[0], p.Along(0, states)[0])
	// Output: 1.00 of the variance, from -5.0
}
