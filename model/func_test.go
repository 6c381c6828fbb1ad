package model_test

import (
	"context"
	"fmt"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

// The Brusselator's rest loses its stability at b = 1 + a^2.
func ExampleFuncSpec() {
	system := must(model.FuncSpec{
		Rate: func(dxdt []float64, _ float64, x, p []float64) {
			a, b := p[0], p[1]
			dxdt[0] = a - (b+1)*x[0] + x[0]*x[0]*x[1]
			dxdt[1] = b*x[0] - x[0]*x[0]*x[1]
		},
		Initial: []float64{1, 1}, Parameters: model.Defs("a: 1; b: 1"), Autonomous: true, Region: &model.Range{Min: 0, Max: 6},
	}.Build())
	system = must(system.With(model.Define("a", 1.5)))
	diagram := must(phase.Bifurcations(context.Background(), system, "b", 2, 4))
	fmt.Printf("%s at b = %.5f\n", diagram.Points[0].Type, diagram.Points[0].Value)
	// Output: hopf at b = 3.25000
}
