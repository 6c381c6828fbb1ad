package orbit

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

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

// carry restates a direction at u among the unknowns of the next problem, whose base is the same cycle from a later
// start. It takes a short way along the direction, and puts that orbit on the next mesh. It returns nil if that fails.
func (p *problem) carry(direction, u []float64, next *problem, start float64) []float64 {
	const way = 1e-5 // far above the error of an integrator, and short enough to be straight
	ahead := p.decode(&p.current, vector.Moved(u, way, direction))
	stretch := math.Log(ahead.period() / next.base.period())
	moved := transfer(p.scheme, ahead, start, next.stretched(nil, 0, stretch*stretchWeight))
	if moved == nil {
		return nil
	}
	carried := moved.states
	floats.Sub(carried, next.base.states)
	carried = append(carried, 0, stretch)
	for _, parameter := range next.varied {
		carried = append(carried, ahead.inputs[parameter.Input]-next.base.inputs[parameter.Input])
	}
	floats.Mul(carried, next.weights)
	next.across(carried)
	return carried
}

// across makes a direction meet the phase condition, with the length 1.
func (p *problem) across(direction []float64) {
	floats.AddScaled(direction, -floats.Dot(direction, p.phase), p.phase)
	floats.Scale(1/math.Sqrt(vector.Dot(direction, direction)), direction)
}
