package ode_test

import (
	"context"
	"fmt"

	"github.com/dynsim/dynsim/ode"
)

func ExampleRK4() {
	path := check(ode.Collect(context.Background(), neuron(), ode.RK4(0.125)))
	fmt.Printf("v(%g) = %.4f\n", path.Times[4], path.Matrix().At(4, 0))
	// Output: v(0.5) = 0.7869
}
