package phase_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

func ExampleFlow_Response() {
	ctx := context.Background()
	flow := compiled(model.Spec{
		Equations: model.Defs("v' = v - v^3/3 - w + 0.5; w' = 0.08*(v + 0.7 - 0.8*w)"),
	}.Build())
	response, err := flow.Response(ctx, flow.System.Initial())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("period %.3f, type %d\n", response.Period, response.Type(0))

	pair, err := response.Interaction(ctx, phase.Coupling{State: "v", Formula: "0.01*(v_pre - v)"})
	if err != nil {
		log.Fatal(err)
	}
	for _, lock := range pair.Locks {
		fmt.Printf("lag %.2f, stable: %v\n", lock.Lag, lock.Stable)
	}
	// Output:
	// period 39.474, type 2
	// lag 0.00, stable: true
	// lag 0.50, stable: false
}
