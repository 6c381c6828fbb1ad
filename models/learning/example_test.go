package learning_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/learning"
	"github.com/dynsim/dynsim/ode"
)

// train runs a system, and returns the network at the end.
func train(system *model.System, err error) *learning.Network {
	if err != nil {
		log.Fatal(err)
	}
	result, err := ode.Solve(context.Background(), system, nil)
	if err != nil {
		log.Fatal(err)
	}
	return learning.At(system, result.T, result.Final)
}

// Backpropagation learns XOR.
func Example() {
	inputs := mat.NewDense(4, 2, []float64{0, 0, 0, 1, 1, 0, 1, 1})
	lesson := learning.Lesson{Inputs: inputs, Targets: mat.NewDense(4, 1, []float64{-1, 1, 1, -1}), Time: 200}
	system, err := learning.Feedforward{}.Build(lesson, 4)
	if err != nil {
		log.Fatal(err)
	}
	result, err := ode.Solve(context.Background(), system, nil)
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := learning.At(system, result.T, result.Final).Predict(inputs)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", mat.Col(nil, 0, outputs))
	// Output: [-1.00 1.00 1.00 -1.00]
}

// A linear neuron finds the rule of Fibonacci's numbers.
func ExampleLesson_series() {
	lesson := learning.Lesson{Series: []float64{1, 1, 2, 3, 5, 8, 13}, Window: 2, Time: 1000}
	network := train(learning.Feedforward{}.Build(lesson))
	fmt.Printf("%.3f\n", network.Weights()["W1"].Data)
	// Output: [1.000 1.000]
}

func ExampleRBF() {
	inputs := mat.NewDense(4, 1, []float64{0, 1, 9, 10})
	lesson := learning.Lesson{Inputs: inputs, Targets: mat.NewDense(4, 1, []float64{2, 2, 5, 5}), Time: 50}
	network := train(learning.RBF{Placement: learning.KMeans}.Build(lesson, 2))
	centres := network.Matrix("c")
	fmt.Printf("centres %g and %g\n", mat.Min(centres), mat.Max(centres))
	// Output: centres 0.5 and 9.5
}

func ExampleCompetitive() {
	network := train(learning.Competitive{}.Build(learning.Lesson{Inputs: mat.NewDense(4, 1, []float64{0, 2, 10, 14})}, 2))
	fmt.Printf("%.2f %.2f\n", mat.Min(network.Matrix("w")), mat.Max(network.Matrix("w")))
	// Output: 1.00 12.00
}

// A chain puts its units in order, so the middle input goes to the middle unit.
func ExampleKohonen() {
	inputs := mat.NewDense(3, 1, []float64{5, 0, 10})
	network := train(learning.Kohonen{Winner: learning.Heskes}.Build(learning.Lesson{Inputs: inputs}, 3))
	winners, _ := network.Predict(inputs)
	fmt.Println(winners.At(0, 0))
	// Output: 1
}

func ExampleBoltzmann() {
	patterns := mat.NewDense(5, 2, []float64{1, 1, 1, 1, 1, 0, 0, 1, 0, 0})
	network := train(learning.Boltzmann{}.Build(learning.Lesson{Inputs: patterns, Time: 50}, 0))
	probabilities, _ := network.Predict(patterns)
	fmt.Printf("%.3f\n", mat.Col(nil, 0, probabilities))
	// Output: [0.400 0.400 0.200 0.200 0.200]
}

// The least-squares line reaches 1/2 at an input of 7/6, so two points fall on its wrong side.
func ExampleNetwork_Fits() {
	inputs, targets := mat.NewDense(6, 1, []float64{-3, -2, -1, 1, 2, 3}), mat.NewDense(6, 1, []float64{0, 0, 0, 1, 0, 1})
	fits, _ := train(learning.Feedforward{}.Build(learning.Lesson{Inputs: inputs, Targets: targets, Time: 50})).Fits()
	fmt.Printf("%s\n%v\n", fits[0].Name, mat.Formatted(fits[0].Confusion()))
	// Output:
	// training
	// ⎡3  1⎤
	// ⎣1  1⎦
}
