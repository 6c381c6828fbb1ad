package phase_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

func ExampleBifurcationCurves() {
	// A neuron that excites itself is bistable within a wedge of its weight and its input.
	spec := model.Spec{Parameters: model.Defs("w: 5; I: 0"), Equations: model.Defs("v': -v + w*sigmoid(v) + I")}
	sys, err := spec.Build()
	if err != nil {
		log.Fatal(err)
	}
	plane, err := phase.BifurcationCurves(context.Background(), sys, phase.Parameter{Name: "w", From: 0, To: 10}, phase.Parameter{Name: "I", From: -8, To: 0})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range plane.Points {
		fmt.Printf("%s at %.4f\n", p.Type, p.Value)
	}
	fmt.Println(plane.Regimes[plane.RegimeAt(8, -4)])
	// Output:
	// cusp at [4.0000 -2.0000]
	// 2 rests
}
