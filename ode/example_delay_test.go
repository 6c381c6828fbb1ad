package ode_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// The solution is 1 - t up to t = 1, and then a parabola.
func ExampleIntegrator_Past() {
	spec := model.Spec{Equations: model.Defs("dx/dt: -delay(x, 1)"), Initial: model.Defs("x: 1")}
	in := check(ode.NewIntegrator(check(spec.Build()), nil, 1))
	in.Reset(0, ode.Start{})
	if err := in.Advance(context.Background(), 2); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f now, and %.4f at t = 1.5\n", in.State(nil, 0), in.Past(nil, 0, 1.5))
	// Output: [-0.5000] now, and [-0.3750] at t = 1.5
}
