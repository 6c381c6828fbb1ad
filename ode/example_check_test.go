package ode_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// The distance 1 - x falls to exp(-2a) and grows back, so that x returns to 0.5.
func ExampleOptions_checkStep() {
	for _, a := range []float64{2, 11, 20} {
		sys, err := model.Spec{
			Parameters: []model.Def{model.Define("a", a)},
			Equations:  model.Defs("x': x*(1 - x)*sin(t/a)"), Initial: model.Defs("x: 0.5"), Time: model.Of("2*pi*a"),
		}.Build()
		if err != nil {
			log.Fatal(err)
		}
		run, err := ode.Solve(context.Background(), sys, &ode.Options{CheckStep: true})
		if err != nil {
			log.Fatal(err)
		}
		if run.ReliableUntil == run.T {
			fmt.Printf("a = %g: x = %.3f, with rtol %g\n", a, run.Final[0], run.Solver.Rtol)
		} else {
			fmt.Printf("a = %g: %s is lost on the way\n", a, run.Unreliable)
		}
	}
	// Output:
	// a = 2: x = 0.500, with rtol 1e-09
	// a = 11: x = 0.500, with rtol 1e-13
	// a = 20: x is lost on the way
}
