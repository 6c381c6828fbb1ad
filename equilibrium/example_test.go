package equilibrium_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/model"
)

func ExampleFind() {
	sys, err := model.Spec{Equations: model.Defs("u': -u + tanh(2*v); v': -v + tanh(2*u)")}.Build()
	if err != nil {
		log.Fatal(err)
	}
	result, err := equilibrium.Find(context.Background(), sys, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range result.Points {
		fmt.Printf("%.4f %s\n", p.State, p.Stability)
	}
	fmt.Println(result.Region.Source, "region, complete:", result.Complete)
	// Output:
	// [-0.9575 -0.9575] stable
	// [0.0000 0.0000] saddle
	// [0.9575 0.9575] stable
	// trapping region, complete: true
}

// A Field follows an equilibrium as a parameter changes, with one compilation.
func ExampleField() {
	sys, err := model.Spec{Parameters: model.Defs("gain: 2"), Equations: model.Defs("v': -v + tanh(gain*v)")}.Build()
	if err == nil {
		sys, err = sys.Free("gain")
	}
	if err != nil {
		log.Fatal(err)
	}
	field, err := equilibrium.NewField(sys)
	if err != nil {
		log.Fatal(err)
	}
	ctx, v := context.Background(), []float64{1}
	for _, gain := range []float64{3, 2, 1.5} {
		if field.SetInputs(gain); field.Newton(ctx, v) {
			fmt.Printf("gain %g: v = %.4f, eigenvalue %.4f\n", gain, v[0], real(field.Classify(ctx, v).Eigenvalues[0]))
		}
	}
	// Output:
	// gain 3: v = 0.9949, eigenvalue -0.9695
	// gain 2: v = 0.9575, eigenvalue -0.8336
	// gain 1.5: v = 0.8586, eigenvalue -0.6057
}
