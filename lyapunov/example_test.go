package lyapunov_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
)

// A whole study of a damped particle in a double well.
func ExampleAnalyze() {
	sys, err := model.Spec{
		Equations: model.Defs("x': y; y': x - x^3 - y/4"),
		Energy:    model.Of("y^2/2 + (x^2 - 1)^2/4"),
		Region:    model.Defs("x: [-2, 2]; y: [-2, 2]"),
	}.Build()
	if err != nil {
		log.Fatal(err)
	}
	a, err := lyapunov.Analyze(context.Background(), sys, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(a.Equilibria.Points), "equilibria, complete:", a.Equilibria.Complete, "- energy:", a.Energy.Verdict)
	for _, r := range a.Regions {
		fmt.Printf("%v attracts its well up to the energy %.2f\n", r.Equilibrium, r.Level)
	}
	// Output:
	// 3 equilibria, complete: true - energy: proven
	// [-1 0] attracts its well up to the energy 0.25
	// [1 0] attracts its well up to the energy 0.25
}

func ExampleExponents() {
	sys, err := model.Spec{
		Equations: model.Defs("x': 10*(y - x); y': x*(28 - z) - y; z': x*y - 8/3*z"),
		Initial:   model.Defs("x: 1"),
	}.Build()
	if err != nil {
		log.Fatal(err)
	}
	s, err := lyapunov.Exponents(context.Background(), sys, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("largest exponent %.1f, dimension %.2f\n", s.Exponents[0], s.Dimension)
	// Output: largest exponent 0.9, dimension 2.06
}
