// This study stores patterns in a Hopfield network and recalls them. README.md tells the story.
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/hopfield"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase"
	"github.com/dynsim/dynsim/sweep"
)

var ctx = context.Background()

var network = must(model.Spec{
	Family: hopfield.Family{},
	Parameters: model.Defs(`
		n: 100; count: 3; gain: 10
		patterns: sign(normal(count, n))
		cue: patterns[0] * if(uniform(n) < 0.25, -1, 1)`),
	Time: model.Of(4),
}.Build())

func main() {
	recall()
	basins()
	spurious()
	capacity()
}

func recall() {
	run := must(ode.Collect(ctx, network, &ode.Options{Every: 0.02}))
	memory := hopfield.MemoryOf(network)
	fmt.Printf("wrong neurons: %d in the cue, %d at the end\n", memory.Match(run.States[0]).Wrong, memory.Match(run.Final).Wrong)
	energy := must(lyapunov.Along(ctx, network))
	fmt.Printf("the energy %v from %.1f to %.1f\n\n", energy.Trend, energy.Start, energy.End)

	var series []figure.Series
	for _, name := range []string{"overlap[0]", "overlap[1]", "overlap[2]", "energy"} {
		series = append(series, figure.Series{Name: name, T: run.Times, Values: must(run.Of(name))})
	}
	must(0, figure.New("Recall", figure.TimeSeries("overlap", series[:3]...), figure.TimeSeries("", series[3])).Save("recall.png"))
}

func basins() {
	pair := must(model.Spec{
		Family:     hopfield.Family{},
		Parameters: model.Defs("W: [[0, 1], [1, 0]]; I: [0.1, 0]; gain: 3"),
		Region:     model.Defs("v: [-2, 2]"),
	}.Build())
	flow := must(phase.Compile(ctx, pair))
	view := flow.View(0, 1)
	b, portrait := must(flow.Basins(ctx, phase.Grid{View: view, Columns: 400, Rows: 400})), must(flow.Portrait(ctx, view))
	for _, a := range b.Attractors {
		fmt.Printf("%.0f%% of the square ends at %.2f\n", 100*a.Fraction, a.State)
	}
	fmt.Println()
	must(0, figure.Tall("Two neurons", figure.Basins(portrait.Names, b, portrait)).Save("basins.png"))
}

func spurious() {
	flow := must(phase.Compile(ctx, network))
	b := must(flow.Basins(ctx, phase.Random{Region: flow.Region, Count: 1000}))
	counts, shares := map[bool]int{}, map[bool]float64{}
	var mixture hopfield.Match
	for _, a := range b.Attractors {
		match := *a.Recall
		stored := match.Wrong == 0
		counts[stored]++
		if shares[stored] += a.Fraction; !stored {
			mixture = match
		}
	}
	fmt.Printf("%d attractors are patterns or their reverses, and take %.0f%% of the starts\n", counts[true], 100*shares[true])
	fmt.Printf("%d are spurious; one has the overlaps %.1f\n\n", counts[false], mixture.Overlaps)
}

func capacity() {
	const samples = 12
	panel := figure.NewPanel("patterns per neuron", "overlap that is left")
	for i, n := range []float64{250, 1000} {
		var loads, overlaps []float64
		for percent := 6.0; percent <= 22; percent += 2 {
			sys := must(network.With(model.Define("n", n), model.Define("count", math.Round(n*percent/100)), model.Define("gain", 100),
				model.Define("cue", "patterns[floor(random(1)*count)]")))
			sys.End, sys.Solver = 30, model.Solver{Method: "euler", Dt: 0.25}
			table := must(sweep.Run(ctx, sys, &sweep.Study{Repeats: samples, Measures: []sweep.Measure{{Kind: sweep.Final, Of: "amax(overlap)"}}}))
			loads, overlaps = append(loads, percent/100), append(overlaps, stat.Mean(table.Column("final:amax(overlap)"), nil))
		}
		fmt.Printf("%4.0f neurons: overlap %.2f at a load of %g, and %.1f at %g\n", n, overlaps[2], loads[2], overlaps[8], loads[8])
		panel.Line(fmt.Sprintf("%.0f neurons", n), loads, overlaps, figure.Stroke(i))
	}
	limit := figure.Stroke(6)
	limit.Dashes = figure.Dashed
	panel.Line("0.138", []float64{0.138, 0.138}, []float64{0.3, 1}, limit)
	must(0, figure.New("Capacity", panel).Save("capacity.png"))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
