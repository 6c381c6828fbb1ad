package art_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/models/art"
)

// The third pattern matches each of the first two by half, so both are reset and a new node learns it.
func ExampleRun() {
	system, err := art.Network{
		Patterns:  mat.NewDense(3, 3, []float64{0, 1, 0, 1, 0, 0, 1, 1, 0}),
		Vigilance: 0.6,
	}.Build()
	if err != nil {
		log.Fatal(err)
	}
	result, err := art.Run(context.Background(), system, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", result.Responses)
	fmt.Printf("%.0f\n", result.Templates[:result.Committed])
	fmt.Println("the discrete algorithm agrees:", result.Agreement.Agrees)
	// Output:
	// [{Category:0 Resets:0} {Category:1 Resets:0} {Category:2 Resets:2}]
	// [[0 1 0] [1 0 0] [1 1 0]]
	// the discrete algorithm agrees: true
}

// ARTMAP learns that middling temperatures have the label 1, and predicts the labels of three others.
func ExampleNetwork_artmap() {
	system, err := art.Network{
		Family:   art.Family{Coding: art.Complement, Scaling: art.MinMax},
		Patterns: mat.NewDense(6, 1, []float64{-5, 18, 40, 24, 8, 33}),
		Labels:   []float64{0, 1, 0, 1, 0, 0},
		Test:     mat.NewDense(3, 1, []float64{2, 21, 37}),
	}.Build()
	if err != nil {
		log.Fatal(err)
	}
	result, err := art.Run(context.Background(), system, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Predictions())
	// Output: [0 1 0]
}

// A Learner takes a stream of coded patterns, and keeps only the templates.
func ExampleLearner() {
	learner := art.Learner{Vigilance: 0.8}
	for _, u := range []float64{0.1, 0.9, 0.2, 0.75} {
		learner.Learn([]float64{u, 1 - u})
	}
	fmt.Printf("%.2f\n", learner.Templates)
	fmt.Println(learner.Classify([]float64{0.8, 0.2}).Category, learner.Classify([]float64{0.5, 0.5}).Category)
	// Output:
	// [[0.10 0.80] [0.75 0.10]]
	// 1 -1
}

// A table of examples, as data.LoadExamples reads one, goes from training to named predictions.
func ExampleResult_Predict() {
	table := &data.Examples{
		Inputs: mat.NewDense(4, 2, []float64{1.4, 20, 4.7, 140, 1.5, 30, 4.1, 110}), Targets: []float64{1, 0, 1, 0}, Classes: []string{"apple", "plum"},
	}
	system, err := art.Network{Family: art.Family{Coding: art.Complement, Scaling: art.MinMax}, Table: table}.Build()
	if err != nil {
		log.Fatal(err)
	}
	result, err := art.Run(context.Background(), system, nil)
	if err != nil {
		log.Fatal(err)
	}
	predictions, err := result.Predict(mat.NewDense(2, 2, []float64{1.45, 25, 4.4, 120}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(predictions[0].Class, predictions[1].Class)
	// Output: plum apple
}

// What a network has learned outlives the program, and each category is a box around its patterns.
func ExampleResult_Save() {
	patterns := mat.NewDense(4, 2, []float64{1, 20, 5, 140, 2, 30, 4, 110})
	system, err := art.Network{Family: art.Family{Coding: art.Complement, Scaling: art.MinMax, Algorithm: art.Discrete}, Patterns: patterns, Vigilance: 0.7}.Build()
	if err != nil {
		log.Fatal(err)
	}
	result, _ := art.Run(context.Background(), system, nil)
	box := result.Boxes()[1]
	fmt.Printf("%.4g to %.4g\n", box.Low, box.High)

	folder, _ := os.MkdirTemp("", "art")
	defer os.RemoveAll(folder)
	_, _ = result.Save(folder)
	task := art.TaskOf(system)
	saved, _ := task.Load(folder)
	predictions, err := task.Predict(saved, expr.Array{Shape: expr.Shape{2}, Data: []float64{4.5, 120}})
	fmt.Println(predictions[0].Category, err)
	// Output:
	// [4 110] to [5 140]
	// 1 <nil>
}
