package orbit

import "math"

// degree is that of the polynomial in each interval of a collocation mesh. The error at the nodes, in the period and
// in the parameter is of twice that order.
const degree = 4

// fewestIntervals of that degree make a sine wave exact enough.
const fewestIntervals = 8

// gaussPoints are 0, for the node, and then the roots of Legendre's polynomial on [0, 1]. A polynomial is stored as
// its values there.
var gaussPoints, gaussWeights = gaussLegendre()

func gaussLegendre() (points, weights [degree + 1]float64) {
	inner, outer := math.Sqrt(3.0/7-2.0/7*math.Sqrt(1.2))/2, math.Sqrt(3.0/7+2.0/7*math.Sqrt(1.2))/2
	heavy, light := (18+math.Sqrt(30))/72, (18-math.Sqrt(30))/72
	return [...]float64{0, 0.5 - outer, 0.5 - inner, 0.5 + inner, 0.5 + outer}, [...]float64{0, light, heavy, heavy, light}
}

// A stencil holds a weight for each of the gaussPoints.
type stencil [degree + 1]float64

// lagrange holds the coefficients of Lagrange's basis polynomials, by rising power.
var lagrange = func() (basis [degree + 1]stencil) {
	for l, own := range gaussPoints {
		basis[l][0] = 1
		for k, other := range gaussPoints {
			if k == l {
				continue
			}
			lower := 0.0
			for power, coefficient := range basis[l] {
				basis[l][power], lower = (lower-other*coefficient)/(own-other), coefficient
			}
		}
	}
	return basis
}()

// valueAt returns the stencil for the value at a share of the interval.
func valueAt(share float64) (weights stencil) {
	for l := range lagrange {
		for power := degree; power >= 0; power-- {
			weights[l] = weights[l]*share + lagrange[l][power]
		}
	}
	return weights
}

// slopeAt returns the stencil for the derivative by the share.
func slopeAt(share float64) (weights stencil) {
	for l := range lagrange {
		for power := degree; power > 0; power-- {
			weights[l] = weights[l]*share + float64(power)*lagrange[l][power]
		}
	}
	return weights
}

var (
	slopes             = [...]stencil{slopeAt(0), slopeAt(gaussPoints[1]), slopeAt(gaussPoints[2]), slopeAt(gaussPoints[3]), slopeAt(gaussPoints[4])}
	endValue, endSlope = valueAt(1), slopeAt(1)
)

// rise applies the stencil to element j of an interval's states, less its value at the node. That loses no digits to
// a distant origin.
func (w *stencil) rise(states []float64, j, size int) float64 {
	node := states[j]
	return w[1]*(states[size+j]-node) + w[2]*(states[2*size+j]-node) + w[3]*(states[3*size+j]-node) + w[4]*(states[4*size+j]-node)
}
