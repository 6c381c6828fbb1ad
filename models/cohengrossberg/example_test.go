package cohengrossberg_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/cohengrossberg"
)

// Two species compete, x' = x (1 - c x).
func ExampleNetwork() {
	sys, err := cohengrossberg.Network{
		C:             mat.NewDense(2, 2, []float64{1, 1.5, 1.5, 1}),
		Amplification: "u", Drive: "1", Integral: "u",
		Region: &model.Range{Min: 0, Max: 2},
	}.Build()
	if err != nil {
		log.Fatal(err)
	}
	theorem := sys.Theorems()[0]
	fmt.Println(theorem.Conclusion, theorem.Holds())
	// Output: the energy never rises true
}
