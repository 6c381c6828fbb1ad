// This study makes the weights of a network ever less symmetric. README.md tells the story.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase"
)

var ctx = context.Background()

var network = must(model.Spec{
	Family: additive.Family{},
	Parameters: model.Defs(`
		M: [[-1.4, 1.2, -7], [1.1, 0, 2.8], [0.8, -2, 4]]
		a: 1
		W: (M + M.T)/2 + a*(M - M.T)/2`),
	Initial: model.Defs("v: [0.1, 0.1, 0.1]"),
	Time:    model.Of(300),
}.Build())

func with(a float64) *model.System { return must(network.With(model.Define("a", a))) }

func main() {
	theorem()
	hopf()
	attractors()
}

func theorem() {
	for _, a := range []float64{0, 0.1} {
		t := with(a).Theorems()[0]
		fmt.Printf("a = %g: %s applies: %v\n", a, t.Name, t.Holds())
	}
	fmt.Println()
}

func hopf() {
	d := must(phase.Bifurcations(ctx, network, "a", 0.94, 0.972))
	for _, p := range d.Points {
		fmt.Printf("%s %s at a = %.4f, v[0] = %5.2f, with the period %.1f\n", p.Criticality, p.Type, p.Value, p.State[0], 2*math.Pi/p.Omega)
	}
	fmt.Println()
	must(0, figure.New("The memories begin to oscillate", figure.Bifurcations(d, 0, "v[0]")).Save("hopf.png"))
}

func attractors() {
	var panels []*figure.Panel
	for _, a := range []float64{0, 0.96, 0.968, 1} {
		sys := with(a)
		flow := must(phase.Compile(ctx, sys))
		var kinds []string
		for _, found := range must(flow.Basins(ctx, phase.Random{Region: flow.Region, Count: 200})).Attractors {
			kinds = append(kinds, string(found.Kind))
		}
		largest := must(lyapunov.Exponents(ctx, sys, nil)).Exponents[0]
		// Adding 0 turns a rounded -0 into 0.
		fmt.Printf("a = %.3f  largest exponent %4.1f  %s\n", a, math.Round(10*largest)/10+0, strings.Join(kinds, ", "))

		run := must(ode.Collect(ctx, sys, &ode.Options{Every: 0.05}))
		panels = append(panels, figure.TimeSeries(fmt.Sprintf("a = %g", a), figure.Series{T: run.Times, Values: run.Column(0)}))
	}
	must(0, figure.New("v[0] in four runs from one start", panels...).Save("runs.png"))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
