package sweep_test

import (
	"context"
	"fmt"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/sweep"
)

// An average over random networks: they fall silent below a gain of 1, and stay active above it.
func ExampleTable_Means() {
	spec := model.Spec{
		Parameters: model.Defs("n: 100; gain: 1; W: normal(n, n)/sqrt(n)"),
		Equations:  model.Defs("dv/dt: -v + gain*W @ tanh(v)"),
		Initial:    model.Defs("v: normal(n)"),
		Time:       model.Of(30),
	}
	table := must(sweep.Run(context.Background(), must(spec.Build()), &sweep.Study{
		Vary:    []sweep.Axis{{Name: "gain", Values: []float64{0.5, 2}}},
		Repeats: 10, Redraw: true,
		Measures: []sweep.Measure{{Kind: sweep.Final, Of: "mean(tanh(v)^2)"}},
	}))
	means := table.Means()
	fmt.Println(means.Columns[:3])
	fmt.Printf("%.1f\n", means.Column("final:mean(tanh(v)^2)"))
	// Output:
	// [gain final:mean(tanh(v)^2) se:final:mean(tanh(v)^2)]
	// [0.0 0.5]
}
