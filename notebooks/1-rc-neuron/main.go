// This study integrates a leaky neuron by Euler's method and RK4. README.md tells the story.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
	"github.com/dynsim/dynsim/ode"
)

// neuron has tau = R*C = 1, and rests at R*I = 1.
var neuron = must(additive.Neuron{C: 0.5, R: 2, I: 0.5}.Build())

func exact(t float64) float64 { return 1 - math.Exp(-t) }

func run(solver model.Solver, end float64) *ode.Trajectory {
	options := ode.Options{Settings: ode.Settings{Solver: solver, End: end}, CheckStep: true}
	return must(ode.Collect(context.Background(), neuron, &options))
}

func errorAt(solver model.Solver, end float64) float64 {
	return math.Abs(run(solver, end).Final[0] - exact(end))
}

func main() {
	fmt.Printf("at t = tau: v = %.6f, and exactly %.6f\n\n", run(model.Solver{}, 1).Final[0], exact(1))
	accuracy()
	stability()
}

func accuracy() {
	panel := figure.NewPanel("step / tau", "error at t = tau")
	panel.X.Log, panel.Y.Log = true, true
	steps := []float64{0.5, 0.25, 0.125, 0.0625, 0.03125}
	for i, method := range []string{"euler", "heun", "rk4"} {
		var errors []float64
		for _, dt := range steps {
			errors = append(errors, errorAt(model.Solver{Method: method, Dt: dt}, 1))
		}
		fmt.Printf("%-5s  errors %.1e  order %.1f\n", method, errors, math.Log2(errors[3]/errors[4]))
		panel.Line(method, steps, errors, figure.Stroke(i))
		panel.Points("", steps, errors, figure.Dot(figure.Colour(i)))
	}
	fmt.Println()
	must(0, figure.New("Halving the step", panel).Save("accuracy.png"))
}

func stability() {
	for _, method := range []string{"euler", "rk4"} {
		// The limit is the step after which the distance from rest, at first 1, is 1 again.
		stable, unstable := 1.0, 4.0
		for unstable-stable > 1e-6 {
			if dt := (stable + unstable) / 2; math.Abs(run(model.Solver{Method: method, Dt: dt}, dt).Final[0]-1) < 1 {
				stable = dt
			} else {
				unstable = dt
			}
		}
		fmt.Printf("%-5s  is stable up to dt = %.3f tau\n", method, stable)
	}

	var series []figure.Series
	for _, dt := range []float64{0.25, 1.5, 2.1} {
		euler := run(model.Solver{Method: "euler", Dt: dt}, 10.5)
		series = append(series, figure.Series{Name: fmt.Sprintf("dt = %g tau", dt), T: euler.Times, Values: euler.Column(0)})
	}
	must(0, figure.New("Euler's method near its limit", figure.TimeSeries("v", series...)).Save("stability.png"))
	fmt.Printf("\n%s\n", run(model.Solver{Method: "euler", Dt: 1.5}, 10.5).Warnings[0])
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
