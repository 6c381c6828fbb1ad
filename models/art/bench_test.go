package art

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// noisyPrototypes returns binary patterns, each one of a few with 2% of its bits flipped.
func noisyPrototypes(count, inputs, prototypes int) *mat.Dense {
	random, patterns := rand.New(rand.NewPCG(1, 1)), mat.NewDense(count, inputs, nil)
	for k := range count {
		prototype := rand.New(rand.NewPCG(random.Uint64N(uint64(prototypes)), 2))
		for i := range inputs {
			if (prototype.Float64() < 0.4) != (random.Float64() < 0.02) {
				patterns.Set(k, i, 1)
			}
		}
	}
	return patterns
}

func BenchmarkRun(b *testing.B) {
	for name, n := range map[string]Network{
		"in full":  {Family: Family{Rest: Integrate}, Patterns: noisyPrototypes(10, 100, 15), Nodes: 30},
		"to rest":  {Patterns: noisyPrototypes(200, 100, 15), Nodes: 30},
		"discrete": {Family: Family{Algorithm: Discrete}, Patterns: noisyPrototypes(20_000, 100, 15)},
	} {
		b.Run(name, func(b *testing.B) {
			n.Vigilance = 0.7
			system, err := n.Build()
			for err == nil && b.Loop() {
				_, err = Run(b.Context(), system, nil)
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
