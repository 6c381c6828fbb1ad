package equilibrium_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/model"
)

// An input has taken one of its two states from this neuron, and left a slow point in its place.
func ExampleFind_slowPoints() {
	sys, err := model.Spec{Equations: model.Defs("v': -v + 2*tanh(v) + 0.55")}.Build()
	if err != nil {
		log.Fatal(err)
	}
	recorded := mat.NewDense(3, 1, []float64{-2, -1, 2})
	result, err := equilibrium.Find(context.Background(), sys, &equilibrium.Settings{From: recorded})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at %.4f\n", result.Points[0].Describe(), result.Points[0].State)
	fmt.Printf("speed %.4f at %.4f\n", result.Slow[0].Speed, result.Slow[0].State)
	// Output:
	// stable node at [2.5245]
	// speed 0.0172 at [-0.8814]
}

// With a delay, the eigenvalues are the rightmost roots of the characteristic equation.
func ExampleNear() {
	sys, err := model.Spec{Equations: model.Defs("v': -v - tanh(5*delay(v, 0.5))")}.Build()
	if err != nil {
		log.Fatal(err)
	}
	p, err := equilibrium.Near(context.Background(), sys, []float64{0.1}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("attracts: %t, root %.5f\n", p.Attracts(), p.Eigenvalues[0])
	// Output:
	// attracts: false, root (0.40209+3.84151i)
}
