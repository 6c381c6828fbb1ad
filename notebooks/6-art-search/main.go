// This study follows one search of an ART network in time. README.md tells the story.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/figure"
	"github.com/dynsim/dynsim/models/art"
	"github.com/dynsim/dynsim/ode"
)

var patterns = mat.NewDense(4, 6, []float64{
	1, 1, 0, 0, 0, 0,
	0, 0, 1, 1, 1, 0,
	0, 0, 1, 1, 0, 1,
	1, 1, 1, 1, 1, 0,
})

func main() {
	ctx := context.Background()
	sys := must(art.Network{Patterns: patterns, Vigilance: 0.55}.Build())
	var options ode.Options
	observer := art.Observe(sys, &options)
	result := must(observer.Result(ctx, must(ode.Solve(ctx, sys, &options))))
	for i, r := range result.Responses {
		fmt.Printf("pattern %v: category %d after %d resets\n", patterns.RawRowView(i), r.Category, r.Resets)
	}
	fmt.Printf("templates %.0f\n", result.Templates[:result.Committed])
	fmt.Printf("the discrete algorithm agrees: %v\n\n", result.Agreement.Agrees)

	search := must(observer.Search(ctx))
	narrate(search)
	must(0, figure.Search("ART-1", search).Save("search.png"))

	fmt.Println()
	for _, vigilance := range []float64{0.3, 0.55, 0.9} {
		result := must(art.Run(ctx, must(art.Network{Patterns: patterns, Vigilance: vigilance}.Build()), nil))
		fmt.Printf("vigilance %.2f: templates %.0f\n", vigilance, result.Templates[:result.Committed])
	}
}

// narrate prints when each of four things first becomes true, and again after it has lapsed.
func narrate(s *art.Search) {
	var before []string
	for i, t := range s.T {
		var now []string
		if winner := floats.MaxIdx(s.F2[i]); s.F2[i][winner] > 0.9 {
			now = append(now, fmt.Sprintf("node %d wins", winner))
		}
		if s.Reset[i] > 0.5 {
			now = append(now, "the orienting node fires")
		}
		if s.Resonance[i] > 0.5 {
			now = append(now, fmt.Sprintf("resonance, at a match of %.1f", s.Match[i]))
		}
		for _, event := range now {
			if !slices.Contains(before, event) {
				fmt.Printf("t = %3.0f  %s\n", t, event)
			}
		}
		before = now
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
