// Package vector has arithmetic on flat states, distances between them, and sampled runs.
package vector

import "gonum.org/v1/gonum/floats"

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

// Parts returns the real and the imaginary part of a vector.
func Parts(v []complex128) (re, im []float64) {
	for _, z := range v {
		re, im = append(re, real(z)), append(im, imag(z))
	}
	return re, im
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
