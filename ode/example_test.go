package ode_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// neuron charges toward I, and is reset when it reaches 1.
func neuron() *model.System {
	spec := model.Spec{
		Parameters: model.Defs("I: 2"),
		Equations:  model.Defs("dv/dt: I - v"),
		Events:     []model.EventSpec{{Name: "spike", When: model.Of("v > 1"), Set: model.Defs("v: 0")}},
		Time:       model.Of(2),
	}
	return check(spec.Build())
}

func check[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func ExampleSolve() {
	result := check(ode.Solve(context.Background(), neuron(), &ode.Options{
		Every: 1,
		OnRow: func(row *ode.Row) error {
			fmt.Printf("v(%g) = %.4f\n", row.T, row.State[0])
			return nil
		},
		OnEvent: func(e ode.Event) error {
			fmt.Printf("%s at %.6f\n", e.Name, e.T)
			return nil
		},
	}))
	fmt.Println(result.Firings[0], "spikes")
	// Output:
	// v(0) = 0.0000
	// spike at 0.693147
	// v(1) = 0.5285
	// spike at 1.386294
	// v(2) = 0.9173
	// 2 spikes
}

func ExampleCollect() {
	decay := model.FromFunc(func(dxdt []float64, _ float64, x []float64) { dxdt[0] = -x[0] }, []float64{1})
	path := check(ode.Collect(context.Background(), decay, &ode.Options{Settings: ode.Settings{End: 2}, Every: 0.5}))
	fmt.Printf("%.4f\n", path.Column(0))
	// Output: [1.0000 0.6065 0.3679 0.2231 0.1353]
}

func ExampleEnsemble() {
	currents := []float64{0.5, 2, 4, 8}
	spikes := make([]int, len(currents))
	ensemble := check(ode.NewEnsemble(check(neuron().Free("I")), nil, len(currents)))
	err := ensemble.Run(context.Background(), ode.Batch{
		Count:  len(currents),
		Inputs: func(run int, values []float64) { values[0] = currents[run] },
		Done: func(o *ode.Outcome) error {
			spikes[o.Run] = o.Firings[0]
			return nil
		},
	})
	fmt.Println(spikes, err)
	// Output: [0 2 6 14] <nil>
}

func ExampleIntegrator() {
	in := check(ode.NewIntegrator(neuron(), nil, 1))
	for _, v := range []float64{0, -2} {
		in.Reset(0, ode.Start{State: []float64{v}})
		if err := in.Advance(context.Background(), 0.5); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.4f\n", in.State(nil, 0))
	}
	// Output:
	// [0.7869]
	// [-0.4261]
}

func ExampleMeasure() {
	sys := neuron()
	mean := ode.Measure{Kind: ode.Mean, Of: check(sys.Expression("v"))}
	result := check(ode.Solve(context.Background(), sys, &ode.Options{Settings: ode.Settings{Measures: []ode.Measure{mean}}}))
	fmt.Printf("%.4f\n", result.Measures[0])
	// Output: 0.5413
}
