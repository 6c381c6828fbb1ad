package lyapunov_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
)

// A sound energy rises under a step that is too long for the system.
func ExampleAlong_otherSettings() {
	sys, err := model.Spec{Equations: model.Defs("x': -x"), Initial: model.Defs("x: 1"), Energy: model.Of("x^2")}.Build()
	if err != nil {
		log.Fatal(err)
	}
	for _, dt := range []float64{0.5, 2.5} {
		course, err := lyapunov.Along(context.Background(), sys.During(0, 10).WithSolver(model.Solver{Method: "euler", Dt: dt}))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(dt, course.Trend)
	}
	// Output:
	// 0.5 falls
	// 2.5 step too large
}
