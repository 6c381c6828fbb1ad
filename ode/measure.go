package ode

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Measure is a number that is gathered along a run, inside the native loop. An adaptive
// method follows the expression within each step; a fixed one reads it at the steps' ends.
// The result is NaN if the run ends within the transient.
type Measure struct {
	Kind Reduction
	// Of is a scalar graph of the system, as from [model.System.Expression].
	Of *expr.Node
	// Transient is how long after the start the measure begins.
	Transient float64
}

// Reduction says what a [Measure] keeps of its expression.
type Reduction int

// The kinds of [Measure].
const (
	Min Reduction = iota
	Max
	Mean // over time
)

// A gauge takes a measure. It keeps a minimum as the maximum of the negative.
type gauge struct {
	Measure
	of, open        node // open is 1 once the transient is over
	value, duration variable
}

func (p *plan) adoptMeasures() error {
	for _, m := range p.measures {
		if m.Of.Shape.Size() != 1 {
			return invalid("a measure must be one number, but has shape %v; pick an element, or take its mean(...) or amax(...)", m.Of.Shape)
		}
		if !(m.Transient >= 0) {
			return invalid("the transient of a measure must be 0 or more, not %g", m.Transient)
		}
		g := gauge{Measure: m, of: expr.Reshape(p.translate(m.Of)[0], nil), open: one}
		p.declare(&g.value, &g.duration)
		if m.Kind == Min {
			g.of = expr.Neg(g.of)
		}
		if !p.fixed() && m.Transient > 0 {
			g.open = atMost(add(p.origin.node, num(m.Transient)), p.t.node) // a switch, so steps land on it
		}
		p.gauges = append(p.gauges, g)
	}
	return nil
}

// measure takes a path into the gauges of the lanes where mask is not 0.
func (p *plan) measure(u *updates, mask node, along path) {
	length := sub(along.to, along.from)
	for _, g := range p.gauges {
		open := g.open
		if p.fixed() && g.Transient > 0 { // fixed steps keep to their grid
			open = atMost(add(p.origin.node, num(g.Transient-1e-6*p.Dt)), along.from)
		}
		value := g.value.node
		if samples, weights := p.samples(g, along); g.Kind == Mean {
			value = add(value, mul(length, graph.Sum(weights, graph.Map(samples, func(n node) vector { return vector{n} }))[0]))
		} else {
			value = expr.Max(value, samples.Reduce("max"))
		}
		u.set(and(open, mask), g.value, value)
		u.set(and(open, mask), g.duration, add(g.duration.node, length))
	}
}

// samples returns a gauge's expression at places along a path, and their weights in its mean.
// For an extreme, the place of the highest value follows.
func (p *plan) samples(g gauge, along path) (samples vector, weights []float64) {
	first, last := p.bind(along.from, along.first, g.of)[0], p.bind(along.to, along.last, g.of)[0]
	if p.fixed() {
		return vector{first, last}, []float64{0.5, 0.5}
	}
	within := func(fraction node) node {
		t := add(along.from, mul(fraction, sub(along.to, along.from)))
		return p.bind(t, along.at(t), g.of)[0]
	}
	samples = vector{first}
	for _, fraction := range lobattoNodes[1 : len(lobattoNodes)-1] {
		samples = append(samples, within(num(fraction)))
	}
	samples = append(samples, last)
	if g.Kind != Mean {
		samples = append(samples, within(summit(samples)))
	}
	return samples, lobattoWeights
}

// The five-point Gauss-Lobatto rule on [0, 1], which has order 8.
var (
	lobattoNodes   = []float64{0, 0.5 - math.Sqrt(21)/14, 0.5, 0.5 + math.Sqrt(21)/14, 1}
	lobattoWeights = []float64{9. / 180, 49. / 180, 64. / 180, 49. / 180, 9. / 180}
)

// summit returns where the polynomial through samples at the Lobatto nodes is highest, by
// Newton's method from the highest sample.
func summit(samples []node) node {
	differences := slices.Clone(samples) // divided, for Newton's form of the polynomial
	best, at := samples[0], zero
	for j := 1; j < len(samples); j++ {
		best, at = expr.Max(best, samples[j]), choose(less(best, samples[j]), num(lobattoNodes[j]), at)
		for i := len(samples) - 1; i >= j; i-- {
			differences[i] = expr.Scale(1/(lobattoNodes[i]-lobattoNodes[i-j]), sub(differences[i], differences[i-1]))
		}
	}
	for range 2 {
		value, slope, halfBend := zero, zero, zero
		for i := len(samples) - 1; i >= 0; i-- {
			gap := sub(at, num(lobattoNodes[i]))
			value, slope, halfBend = add(mul(value, gap), differences[i]), add(mul(slope, gap), value), add(mul(halfBend, gap), slope)
		}
		at = choose(less(halfBend, zero), clip(sub(at, div(slope, expr.Scale(2, halfBend))), 0, 1), at)
	}
	return at
}

func (in *Integrator) startMeasures(lane int) {
	for _, g := range in.gauges {
		in.put(g.duration, lane, 0)
		if g.Kind == Mean {
			in.put(g.value, lane, 0)
		} else {
			in.put(g.value, lane, math.Inf(-1))
		}
	}
}

// Measures appends a lane's measures so far to dst, in the order of the settings.
func (in *Integrator) Measures(dst []float64, lane int) []float64 {
	for _, g := range in.gauges {
		value, duration := in.get(g.value, lane), in.get(g.duration, lane)
		switch {
		case duration == 0:
			value = math.NaN()
		case g.Kind == Mean:
			value /= duration
		case g.Kind == Min:
			value = -value
		}
		dst = append(dst, value)
	}
	return dst
}
