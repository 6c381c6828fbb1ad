// Package vector has arithmetic on flat states, distances between them, and sampled runs.
package vector

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// Moved returns x + s*v.
func Moved(x []float64, s float64, v []float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(x)), x, s, v)
}

// Scaled returns s*v.
func Scaled(s float64, v []float64) []float64 { return floats.ScaleTo(make([]float64, len(v)), s, v) }

// Normalised returns v with length 1.
func Normalised(v []float64) []float64 { return Scaled(1/floats.Norm(v, 2), v) }

// Difference returns x - y.
func Difference(x, y []float64) []float64 { return Moved(x, -1, y) }

// Between returns the point a share of the way from x to y.
func Between(x, y []float64, share float64) []float64 { return Moved(x, share, Difference(y, x)) }

// Generic returns one of a series of fixed unit vectors that favour no axis, diagonal or symmetry, and have no small element.
func Generic(length, number int) []float64 {
	random, v := rand.New(rand.NewPCG(5, uint64(5+number))), make([]float64, length)
	for i := range v {
		v[i] = math.Copysign(0.5+random.Float64(), random.NormFloat64())
	}
	return Normalised(v)
}

// Orthogonal returns the part of v that is orthogonal to some orthonormal vectors.
func Orthogonal(v []float64, basis ...[]float64) []float64 {
	v = slices.Clone(v)
	for _, b := range basis {
		floats.AddScaled(v, -floats.Dot(v, b), b)
	}
	return v
}

// Widen makes a box hold x.
func Widen(low, high, x []float64) {
	for j, v := range x {
		if v < low[j] {
			low[j] = v
		} else if v > high[j] {
			high[j] = v
		}
	}
}

// Length returns the Euclidean length of v. gonum's guards against overflow at ten times the cost, so it serves only
// where the squares leave the range of floats.
func Length(v []float64) float64 {
	const least = 0x1p-900 // of a sum that underflow takes nothing from
	if sum := floats.Dot(v, v); sum > least && finite.Is(sum) {
		return math.Sqrt(sum)
	}
	return floats.Norm(v, 2)
}

// Gaussian returns a vector of normal random numbers, which favours no direction.
func Gaussian(random *rand.Rand, n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = random.NormFloat64()
	}
	return v
}
