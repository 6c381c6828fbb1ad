package basin

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/phase/internal/vector"
)

// slide returns the state within reach of x at which a run is held on jumps of the rates, or nil. Euler steps of
// shrinking length chatter onto the jumps. The state is a rest, in the sense of Filippov, if the rates that are then met
// on their various sides can cancel.
func (r *rests) slide(x []float64, reach float64) []float64 {
	const steps, shrinking, shortest, cancelled = 24, 4, 1e-12, 1e-6
	y, rate := slices.Clone(x), make([]float64, len(x))
	var sides [][]float64
	for length := reach / steps; length > shortest; length /= shrinking {
		last := length <= shrinking*shortest
		for range steps {
			if r.rate(rate, y); !(r.flow.Norm(rate) > 0) {
				return nil
			}
			if floats.AddScaled(y, length/r.flow.Norm(rate), rate); last {
				sides = append(sides, floats.DivTo(make([]float64, len(x)), rate, r.flow.Unit))
			}
		}
	}
	if sides == nil || !r.flow.Within(x, y, reach) || distanceToSpan(sides, cancelled) > cancelled*floats.Norm(sides[0], 2) {
		return nil
	}
	return y
}

// distanceToSpan returns that from 0 to the affine hull of some points, by Gram-Schmidt. It ignores directions in which they
// spread by less than a share of their size.
func distanceToSpan(points [][]float64, share float64) float64 {
	var basis [][]float64
	reject := func(v []float64) []float64 {
		for _, b := range basis {
			floats.AddScaled(v, -floats.Dot(v, b), b)
		}
		return v
	}
	for _, point := range points[1:] {
		v := reject(vector.Difference(point, points[0]))
		if length := floats.Norm(v, 2); length > share*floats.Norm(points[0], 2) {
			basis = append(basis, vector.Scaled(1/length, v))
		}
	}
	return floats.Norm(reject(slices.Clone(points[0])), 2)
}
