package phase_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

// An integrate-and-fire neuron locks to a periodic input.
func ExampleFlow_Attractor() {
	flow := compiled(model.Spec{
		Equations: model.Defs("v' = 1.3 - v + 0.8*sin(2*pi*t/1.4)"),
		Events:    []model.EventSpec{{When: model.Of("v > 1"), Set: model.Defs("v = 0")}},
	}.Build())
	a, err := flow.Attractor(context.Background(), []float64{0})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s of period %.4g, locked %d:%d\n", a.Kind, a.Period, a.Locking.Responses, a.Locking.Periods)
	// Output: limit cycle of period 1.4, locked 1:1
}

// The fixed points of a large network get eigenvalues only on request.
func ExampleFlow_Spectra() {
	ctx := context.Background()
	flow := compiled(model.Spec{Equations: model.Defs("v' = -v + 2*mean(tanh(v))"), Initial: model.Defs("v = zeros(100)")}.Build())
	basins, err := flow.Basins(ctx, phase.Random{Count: 50})
	if err == nil {
		err = flow.Spectra(ctx, basins.Attractors)
	}
	if err != nil {
		log.Fatal(err)
	}
	for _, a := range basins.Attractors {
		fmt.Printf("v = %.3f, leading eigenvalue %.3f\n", a.State[0], real(a.Equilibrium.Eigenvalues[0]))
	}
	// Output:
	// v = -1.915, leading eigenvalue -0.834
	// v = 1.915, leading eigenvalue -0.834
}
