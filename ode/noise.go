package ode

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/round"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// judgeNoise compares the step with the fastest rate at some states of a lane. Euler-Maruyama inflates
// the variance of a mode with rate λ by λ dt/2, which no run without noise shows.
func (in *Integrator) judgeNoise(i int, times []float64, states ...[]float64) (warning string) {
	fastest := 0.0
	for k, x := range states {
		fastest = max(fastest, spectralRadius(x, func(x []float64) []float64 { return in.rateAt(i, in.direction*times[k], x) }))
	}
	if !(fastest*in.Dt/2 > 5*shadow.Reliable) {
		return ""
	}
	return fmt.Sprintf("dt = %g is too large to trust with noise: the fastest time scale is %.2g; dt = %g would do",
		in.Dt, 1/fastest, round.Down(2*shadow.Reliable/fastest))
}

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
