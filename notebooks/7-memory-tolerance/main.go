// This study asks how much gain and asymmetry a memory tolerates, proven against observed. README.md tells the story.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

var ctx = context.Background()

var network = must(model.Spec{
	Parameters: model.Defs(`
		n: 48; gain: 4; a: 0
		X: sign(normal(2, n))
		R: normal(n, n)
		W: X.T @ X/n + a*(R - R.T)/sqrt(2*n)`),
	Equations: model.Defs("v': -v + gain*W @ tanh(v)"),
	Initial:   model.Defs("v: gain*X[0]"),
	Time:      model.Of(300),
}.Build())

func with(gain, a float64) *model.System {
	return must(network.With(model.Define("gain", gain), model.Define("a", a)))
}

func main() {
	gain()
	asymmetry()
}

// leastGain bisects for the gain from which the run from the first pattern no longer fades.
func leastGain(a float64) float64 {
	low, high := 0.5, 4.0
	for high-low > 0.005 {
		middle := (low + high) / 2
		if floats.Norm(must(ode.Solve(ctx, with(middle, a).During(0, 3000), nil)).Final, 2) < 1e-3 {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

func gain() {
	for _, a := range []float64{0, 0.25, 0.5, 1} {
		proven := must(lyapunov.GlobalStability(ctx, with(0.5, a))).Margin * 0.5
		fmt.Printf("a = %.2f  proven to forget up to the gain %.2f, seen to up to %.2f\n", a, proven, leastGain(a))
	}
	fmt.Println()
}

func asymmetry() {
	var x, proven, escape []float64
	for a := 0.0; a < 0.75; a += 0.1 {
		sys := with(4, a)
		basin, err := lyapunov.AttractionOf(ctx, sys, sys.Initial())
		if errors.Is(err, equilibrium.ErrNotFound) {
			fmt.Printf("a = %.1f  the run from the pattern does not come to rest\n", a)
			continue
		}
		must(basin, err)
		start := sys.Initial()
		overlap := floats.Dot(basin.Equilibrium, start) / floats.Norm(basin.Equilibrium, 2) / floats.Norm(start, 2)
		fmt.Printf("a = %.1f  overlap %.2f  proven radius %5.2f, an escape at %2.0f\n", a, overlap, basin.Radius, math.Round(basin.EscapeDistance))
		x, proven, escape = append(x, a), append(proven, basin.Radius), append(escape, basin.EscapeDistance)
	}
	panel := figure.NewPanel("asymmetry a", "distance from the memory")
	panel.Line("nearest escape found", x, escape, figure.Stroke(1))
	panel.Line("proven radius", x, proven, figure.Stroke(0))
	must(0, figure.New("The edge of the basin lies between the lines", panel).Save("basin.png"))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
