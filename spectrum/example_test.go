package spectrum_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/spectrum"
)

// An oscillator with 3 cycles in a unit of time, and an amplitude of 2.
func Example() {
	spec := model.Spec{Equations: model.Defs("dx/dt: -6*pi*y; dy/dt: 6*pi*x"), Initial: model.Defs("x: 2"), Time: model.Of(100)}
	sys, err := spec.Build()
	if err != nil {
		log.Fatal(err)
	}
	signals, err := spectrum.Record(context.Background(), sys, 0, 0.01, sys.Lookup("x"))
	if err != nil {
		log.Fatal(err)
	}
	power := signals[0].Power()
	fmt.Printf("peak at %.1f, variance %.3f\n", power.Positions()[floats.MaxIdx(power.Values)], floats.Sum(power.Values)*power.Step)
	fmt.Printf("correlation after half a unit: %.3f\n", signals[0].Autocorrelation().Values[50])
	// Output:
	// peak at 3.0, variance 2.000
	// correlation after half a unit: -1.000
}
