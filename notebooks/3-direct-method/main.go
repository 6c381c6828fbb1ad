// This study proves the stability of a neural network by Lyapunov's direct method. README.md tells the story.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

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

var pair = must(model.Spec{
	Parameters: model.Defs("gain: 2; W: [[0, 1], [1, 0]]"),
	Equations:  model.Defs("y: tanh(gain*v); v': -v + W @ y"),
	Initial:    model.Defs("v: [1, 0.5]"),
	Energy:     model.Of("-y @ W @ y/2 + sum(v*y - log(cosh(gain*v))/gain)"),
	Region:     model.Defs("v: [-2, 2]"),
}.Build())

func proof() {
	a := must(lyapunov.Analyze(ctx, pair, nil))
	fmt.Printf("%d equilibria; the list is complete: %v\n", len(a.Equilibria.Points), a.Equilibria.Complete)
	fmt.Println("that the energy never rises is", a.Energy.Verdict)
	for _, r := range a.Regions {
		fmt.Printf("%.2f attracts its valley up to the energy %.2f\n", r.Equilibrium, math.Abs(r.Level))
	}
	fmt.Println()
	must(0, figure.Tall("Two neurons that excite each other", figure.Lyapunov("v[0]", "v[1]", a, must(a.Survey(pair, 200)))).Save("proof.png"))
}

func counterexample() {
	uneven := must(pair.With(model.Define("W", "[[0, 1], [1.02, 0]]")))
	a := must(lyapunov.Analyze(ctx, uneven, nil))
	fmt.Printf("with one weight 2%% larger it is %v\n", a.Energy.Verdict)
	fmt.Printf("the energy rises at %.1f\n\n", a.Energy.Counterexample.State)
}

func region() {
	circuit := must(model.Spec{
		Equations: model.Defs("e': -e + 2.5*tanh(e) - tanh(i); i': (-i + 1.3*tanh(e))/2"),
		Initial:   model.Defs("e: 2"),
		Region:    model.Defs("e: [-4, 4]; i: [-3, 3]"),
	}.Build())
	a := must(lyapunov.Analyze(ctx, circuit, nil))
	r := a.Regions[len(a.Regions)-1]
	fmt.Printf("every start within %.1f of %.2f is proven to approach it\n", r.Radius, r.Equilibrium)
	fmt.Printf("a start at the distance %.1f does not\n", r.EscapeDistance)

	flow := must(phase.Compile(ctx, circuit))
	view := flow.View(0, 1)
	basins, portrait := must(flow.Basins(ctx, phase.Grid{View: view, Columns: 300, Rows: 300})), must(flow.Portrait(ctx, view))
	must(0, figure.Tall("Proven regions", figure.Lyapunov("e", "i", a, must(a.Survey(circuit, 200)))).Save("region.png"))
	must(0, figure.Tall("True basins", figure.Basins(portrait.Names, basins, portrait)).Save("basins.png"))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
