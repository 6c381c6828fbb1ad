package phase_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase"
)

func twoNeurons() *model.System {
	sys, err := model.Spec{
		Parameters: model.Defs("gain = 2"),
		Equations:  model.Defs("x' = -x + tanh(gain*y); y' = -y + tanh(gain*x)"),
		Region:     model.Defs("x = [-1, 2]; y = [-1, 2]"),
	}.Build()
	if err != nil {
		log.Fatal(err)
	}
	return sys
}

func compiled(sys *model.System, err error) *phase.Flow {
	if err != nil {
		log.Fatal(err)
	}
	flow, err := phase.Compile(context.Background(), sys)
	if err != nil {
		log.Fatal(err)
	}
	return flow
}

func ExampleFlow_Portrait() {
	flow := compiled(twoNeurons().Free("gain"))
	for _, gain := range []float64{0.5, 2} {
		p, err := flow.With(gain).Portrait(context.Background(), flow.View(0, 1))
		if err != nil {
			log.Fatal(err)
		}
		for _, e := range p.Equilibria {
			fmt.Printf("gain %g: %s at %.4f\n", gain, e.Stability, e.State)
		}
	}
	// Output:
	// gain 0.5: stable at [0.0000 0.0000]
	// gain 2: stable at [-0.9575 -0.9575]
	// gain 2: saddle at [0.0000 0.0000]
	// gain 2: stable at [0.9575 0.9575]
}

func ExampleFlow_Basins() {
	flow := compiled(twoNeurons(), nil)
	basins, err := flow.Basins(context.Background(), phase.Grid{View: flow.View(0, 1), Columns: 200, Rows: 200})
	if err != nil {
		log.Fatal(err)
	}
	for _, a := range basins.Attractors {
		fmt.Printf("%s at %.4f: %.0f%%\n", a.Kind, a.State, 100*a.Fraction)
	}
	// Output:
	// fixed point at [-0.9575 -0.9575]: 22%
	// fixed point at [0.9575 0.9575]: 78%
}

// Each range could be labelled by another process, with a census of its own.
func ExampleCensus() {
	ctx, flow := context.Background(), compiled(twoNeurons(), nil)
	census, err := flow.Census(ctx, phase.Random{Region: flow.Region, Count: 4000})
	if err != nil {
		log.Fatal(err)
	}
	labels := make([]phase.Label, 4000)
	for first := 0; first < len(labels); first += 1000 {
		if err := census.Label(ctx, first, labels[first:first+1000]); err != nil {
			log.Fatal(err)
		}
	}
	basins, err := census.Merge(ctx, labels)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d attractors, each fraction ± %.3f\n", len(basins.Attractors), basins.Attractors[0].Error)
	// Output: 2 attractors, each fraction ± 0.007
}

func ExampleFlow_Section() {
	sys, err := model.Spec{Equations: model.Defs("x' = y; y' = (1 - x^2)*y - x")}.Build()
	flow := compiled(sys, err)
	section, err := flow.Section(context.Background(), sys.Lookup("y"), []float64{0.5, -0.5}, 10)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("amplitude %.5f, period %.5f\n", -section.At(9)[0], section.Times[9]-section.Times[8])
	// Output: amplitude 2.00862, period 6.66329
}

func ExampleBifurcations() {
	diagram, err := phase.Bifurcations(context.Background(), twoNeurons(), "gain", 0.5, 2)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range diagram.Points {
		fmt.Printf("%s %s at a gain of %.6f\n", p.Criticality, p.Type, p.Value)
	}
	// Output: supercritical pitchfork at a gain of 1.000000
}
