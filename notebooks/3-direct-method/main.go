// This study proves stability by Lyapunov's direct method. README.md tells the story.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

var ctx = context.Background()

func main() {
	proof()
	counterexample()
	region()
}

// study analyses a system of x and y, and draws the result.
func study(spec model.Spec) (*model.System, *lyapunov.Analysis, *figure.Panel) {
	sys := must(spec.Build())
	a := must(lyapunov.Analyze(ctx, sys, nil))
	return sys, a, figure.Lyapunov("x", "y", a, must(a.Survey(sys, 200)))
}

var well = model.Spec{
	Equations: model.Defs("x': y; y': x - x^3 - y/4"),
	Energy:    model.Of("y^2/2 + (x^2 - 1)^2/4"),
	Region:    model.Defs("x: [-2, 2]; y: [-2, 2]"),
}

func proof() {
	_, a, panel := study(well)
	fmt.Printf("%d equilibria; the list is complete: %v\n", len(a.Equilibria.Points), a.Equilibria.Complete)
	fmt.Println("that the energy never rises is", a.Energy.Verdict)
	for _, r := range a.Regions {
		fmt.Printf("%.0f attracts its well up to the energy %.2f\n", r.Equilibrium, r.Level)
	}
	fmt.Println()
	must(0, figure.Tall("A particle in a double well", panel).Save("proof.png"))
}

func counterexample() {
	pushed := well
	pushed.Equations = model.Defs("x': y; y': x - x^3 - y/4 + y*exp(-((x - 1.3)^2 + (y - 0.9)^2)/1e-6)")
	_, a, _ := study(pushed)
	c := a.Energy.Counterexample
	fmt.Printf("with a small push it is %v: the energy rises at %.2f\n\n", a.Energy.Verdict, c.State)
}

func region() {
	sys, a, panel := study(model.Spec{
		Equations: model.Defs("x': -y; y': x + (x^2 - 1)*y"),
		Region:    model.Defs("x: [-3, 3]; y: [-3, 3]"),
	})
	r := a.Regions[0]
	fmt.Printf("P = %.1f, and every start with V < %.1f converges\n", mat.Formatted(r.Matrix, mat.FormatPython()), r.Level)

	flow := must(phase.Compile(ctx, sys))
	view := flow.View(0, 1)
	basin := 36 * must(flow.Basins(ctx, phase.Grid{View: view, Columns: 300, Rows: 300})).Attractors[0].Fraction
	ellipse := math.Pi * r.Level / math.Sqrt(mat.Det(r.Matrix))
	fmt.Printf("the proven ellipse has the area %.1f, and the true basin %.1f\n", ellipse, basin)

	var x, y []float64
	for _, point := range must(flow.Portrait(ctx, view)).Cycles[0].Lines[0] {
		x, y = append(x, point[0]), append(y, point[1])
	}
	panel.Line("edge of the true basin", x, y, figure.Stroke(6))
	must(0, figure.Tall("Van der Pol's oscillator in reverse", panel).Save("region.png"))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
