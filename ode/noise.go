package ode

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/round"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// stepForNoise chooses a step for a noisy system that names none.
func stepForNoise(sys *model.System, start, end float64) float64 {
	sys = sys.Undelayed()
	fastest := spectralRadius(sys.Initial(), func(x []float64) (rate []float64) {
		for _, part := range sys.Eval(start, x, sys.Rates()...) {
			rate = append(rate, part.Data...)
		}
		return rate
	})
	span := math.Abs(end - start)
	if !(fastest > 0) {
		fastest = 1
	}
	return round.Down(max(span/1e9, min(span/1e4, shadow.Reliable/2/fastest)))
}

// spectralRadius estimates the fastest rate of f at x, by power iteration on differences.
func spectralRadius(x []float64, f func([]float64) []float64) float64 {
	const rounds = 6
	base, offset := f(x), 1e-4*(floats.Norm(x, 2)+1e-3)
	v := make([]float64, len(x))
	for j := range v {
		v[j] = math.Cos(float64(j*j + j))
	}
	growth := 1.0
	for round := range rounds {
		v = f(floats.AddScaledTo(v, x, offset/floats.Norm(v, 2), v))
		floats.Sub(v, base)
		if round >= rounds-2 {
			growth *= floats.Norm(v, 2) / offset // two rounds, as an oscillation swaps its states
		}
	}
	if !finite.Is(growth) {
		return 0
	}
	return math.Sqrt(growth)
}
