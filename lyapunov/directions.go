package lyapunov

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// randomDirection returns a unit vector that depends only on the seed.
func randomDirection(seed uint64, n int) []float64 {
	return vector.Normalised(vector.Gaussian(rand.New(rand.NewPCG(seed, 6)), n))
}

// timescaleOf returns the time in which a unit vector changes by its own length at a rate, or 1 if it has none.
func timescaleOf(change []float64) float64 {
	if time := 1 / floats.Norm(change, 2); time > 0 && time < math.Inf(1) {
		return time
	}
	return 1
}
