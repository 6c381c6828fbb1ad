package lyapunov_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
)

// Three neurons in a ring of inhibition come to rest at low gain, and oscillate at high gain.
func ExampleGlobalStability() {
	for _, gain := range []float64{1, 3} {
		sys, err := model.Spec{
			Parameters: append(model.Defs("W: [[0, 0, -1], [-1, 0, 0], [0, -1, 0]]"), model.Define("gain", gain)),
			Equations:  model.Defs("v': -v + W @ tanh(gain*v)"),
			Initial:    model.Defs("v: [0.5, 0, 0]"),
		}.Build()
		if err != nil {
			log.Fatal(err)
		}
		g, err := lyapunov.GlobalStability(context.Background(), sys)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("gain %g: proven %v, margin %.2f\n", gain, g.Proven, g.Margin)
		if c := g.Counterexample; c != nil {
			fmt.Printf("  a %s of period %.1f\n", c.Kind, c.Period)
		}
	}
	// Output:
	// gain 1: proven true, margin 2.00
	// gain 3: proven false, margin 0.67
	//   a cycle of period 3.5
}

// The edge of a memory's basin is bracketed between a proof and a start that escapes.
func ExampleAttractionOf() {
	sys, err := model.Spec{
		Parameters: model.Defs("X: sign(normal(3, 100)); W: 3*X.T @ X/100"),
		Equations:  model.Defs("v': -v + W @ tanh(v)"),
		Initial:    model.Defs("v: X[0]"),
	}.Build()
	if err != nil {
		log.Fatal(err)
	}
	a, err := lyapunov.AttractionOf(context.Background(), sys, sys.Initial())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("over half of the way to an escape is proven:", a.Radius > a.EscapeDistance/2)
	fmt.Println("it contains the memory:", a.Contains(a.Equilibrium), "and the escape:", a.Contains(a.Escape))
	// Output:
	// over half of the way to an escape is proven: true
	// it contains the memory: true and the escape: false
}

func ExampleTangents() {
	sys, err := model.Spec{Equations: model.Defs("x': -x + 3*y; y': -2*y")}.Build()
	if err != nil {
		log.Fatal(err)
	}
	tangents, err := lyapunov.NewTangents(sys, 2)
	if err != nil {
		log.Fatal(err)
	}
	if err := tangents.AdvanceBy(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	growth := tangents.Growth()
	fmt.Printf("areas have shrunk by e^%.3f\n", -growth[0]-growth[1])
	// Output: areas have shrunk by e^30.000
}
