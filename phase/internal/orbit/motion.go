package orbit

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A spike that slides over a fixed mesh changes the states so much that steps must be shorter than the spike is wide.
// So the mesh moves with the spikes: the logarithm of each interval's duration is linear in two unknowns, by a
// profile for each. The stretch changes the period. The slide does not, and a second phase condition fixes it.

// slowness is the profile that lets the period grow where the speed is below its mean. Its mean over time is 1.
func slowness(s *solution, rates, scale []float64) []float64 {
	weights, period := make([]float64, len(s.durations)), s.period()
	for i := range weights {
		within := vector.Row(rates, i, len(rates)/len(weights))
		for at := 0; at < len(within); at += len(scale) {
			weights[i] += scaledNorm(within[at:], scale)
		}
	}
	mean := floats.Dot(weights, s.durations) / period
	for i, speed := range weights {
		weights[i] = 1 / (1 + (speed/mean)*(speed/mean))
	}
	floats.Scale(period/floats.Dot(weights, s.durations), weights)
	return weights
}

// stretched appends the durations for a slide and a stretch, weighted as unknowns.
func (p *problem) stretched(dst []float64, slide, stretch float64) []float64 {
	for i, duration := range p.base.durations {
		dst = append(dst, duration*math.Exp(p.sliding[i]*slide+p.slowness[i]*stretch/stretchWeight))
	}
	return dst
}

// slideAlong chooses the profile that keeps the spikes in place along a direction, and restates that direction.
func (p *problem) slideAlong(direction []float64) {
	const still = 1e-6 // a smaller slide is rounding
	count, shares, n := len(p.base.durations), p.scheme.shares(), len(p.scale)
	if len(shares) == 1 {
		return
	}
	delays, period := p.delays(direction), p.base.period()
	shift, sliding, square := p.origin(), make([]float64, count), 0.0
	for i, duration := range p.base.durations {
		first, change := delays[i], delays[(i+1)%count]-delays[i]
		for k, share := range shares {
			at := i*len(shares) + k
			floats.ScaleTo(vector.Row(shift, at, n), (first+share*change)*p.speed, vector.Row(p.phase, at, n))
		}
		sliding[i] = change / duration
		square += sliding[i] * change / period
	}
	slide := math.Sqrt(square)
	if !(slide > still) {
		return
	}
	floats.ScaleTo(p.sliding, 1/slide, sliding)
	floats.Add(direction, shift)
	direction[p.slideIndex()] = slide
	p.across(shift)
	// The anchor is perpendicular to the direction, and otherwise keeps the states from shifting as the slide would.
	p.anchor = shift
	p.anchor[p.slideIndex()] = -vector.Dot(shift, direction) / slide
	p.across(direction)
}

// delays returns the shifts in time of the nodes that best cancel the part of a tangent along the flow, with a penalty
// on the relative change of each interval. Its normal equations are tridiagonal and cyclic.
func (p *problem) delays(tangent []float64) []float64 {
	const penalty = 0.1 // a relative change of duration counts as a third of that change in the states
	count, period := len(p.base.durations), p.base.period()
	diagonal, beside, sides := make([]float64, count+1), make([]float64, count), make([]float64, 2*(count+1))
	for i, duration := range p.base.durations {
		flow := vector.Row(p.phase, i, p.slideIndex()/count)
		mass, pull := vector.Dot(flow, flow)*p.speed*p.speed, -vector.Dot(vector.Row(tangent, i, len(flow)), flow)*p.speed
		spring := penalty / (duration * period)
		diagonal[i] += mass/3 + spring
		diagonal[i+1] += mass/3 + spring
		beside[i] = mass/6 - spring
		sides[2*i] += pull / 2
		sides[2*i+2] += pull / 2
	}
	// The inner nodes are solved for twice: with the first at rest, and for a unit shift of that alone.
	sides[3], sides[2*count-1] = -beside[0], -beside[count-1]
	inner := mat.NewDense(count-1, 2, sides[2:2*count])
	delays := make([]float64, count)
	if mat.NewTridiag(count-1, beside[1:count-1], diagonal[1:count], beside[1:count-1]).SolveTo(inner, false, inner) != nil {
		return delays
	}
	ends := func(column int) float64 {
		return beside[0]*inner.At(0, column) + beside[count-1]*inner.At(count-2, column)
	}
	delays[0] = (sides[0] + sides[2*count] - ends(0)) / (diagonal[0] + diagonal[count] + ends(1))
	for i := 1; i < count; i++ {
		delays[i] = inner.At(i-1, 0) + delays[0]*inner.At(i-1, 1)
	}
	return delays
}
