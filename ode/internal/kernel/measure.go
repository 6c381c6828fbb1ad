package kernel

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// Measure is the integral, the last value or the maximum of a scalar graph of the system, after a transient.
type Measure struct {
	Of        *expr.Node
	Integral  bool
	Last      bool
	Transient float64

	e *Equations
	// Value and the Duration that it covers are set by [New].
	Value, Duration Variable
	open            node // 1 once the transient is over
}

// Empty returns the value before the first step.
func (m Measure) Empty() float64 {
	if m.Integral {
		return 0
	}
	return math.Inf(-1)
}

// Measures are taken by the kernels that step.
type Measures []Measure

func newMeasures(e *Equations, wanted []Measure) (ms Measures) {
	for _, m := range wanted {
		m.e, m.Of, m.open = e, e.freeze(expr.Reshape(e.translate(m.Of)[0], nil))[0], one
		e.declare(&m.Value, &m.Duration)
		if !e.Fixed() && m.Transient > 0 { // a switch, so steps land on it
			m.open = e.freeze(atMost(add(e.Origin.node, num(m.Transient)), e.T.node))[0]
		}
		ms = append(ms, m)
	}
	return ms
}

func (ms Measures) graphs() []node { return lists.Map(ms, func(m Measure) node { return m.Of }) }

// take adds a path to the measures of the lanes where mask is not 0.
func (ms Measures) take(u *updates, mask node, along path) {
	for _, m := range ms {
		along, open := m.afterTransient(along)
		length := sub(along.to, along.from)
		samples, weights := m.samples(along)
		value := expr.Max(m.Value.node, samples.Reduce("max"))
		if m.Integral {
			mean := graph.Sum(weights, lists.Map(samples, func(n node) vector { return vector{n} }))[0]
			value = add(m.Value.node, mul(length, mean))
		} else if m.Last {
			value = m.e.bind(along.to, along.last, m.Of)[0]
		}
		u.set(and(open, mask), m.Value, value)
		u.set(and(open, mask), m.Duration, add(m.Duration.node, length))
	}
}

// readsEnds reports whether only the ends of steps are read. With very many delays a fixed step
// is the default, and must give as many digits as an adaptive one.
func (m Measure) readsEnds() bool { return m.e.Fixed() && (m.e.Noisy() || !m.e.Past.SuitsFixedSteps()) }

// afterTransient returns the part of a path that is measured, and whether there is one.
func (m Measure) afterTransient(along path) (part path, open node) {
	switch {
	case !m.e.Fixed() || m.Transient == 0:
		return along, m.open
	case m.readsEnds():
		return along, atMost(add(m.e.Origin.node, num(m.Transient-1e-6*m.e.Dt)), along.from)
	}
	along.from = expr.Max(along.from, add(m.e.Origin.node, num(m.Transient)))
	along.first = along.at(along.from)
	return along, less(along.from, along.to)
}

// samples returns the expression at places along a path, and their weights in its mean. For a
// maximum, the place of the highest value follows.
func (m Measure) samples(along path) (samples vector, weights []float64) {
	first, last := m.e.bind(along.from, along.first, m.Of)[0], m.e.bind(along.to, along.last, m.Of)[0]
	if m.readsEnds() {
		return vector{first, last}, []float64{0.5, 0.5}
	}
	within := func(fraction node) node {
		t := add(along.from, mul(fraction, sub(along.to, along.from)))
		return m.e.bind(t, along.at(t), m.Of)[0]
	}
	samples = vector{first}
	for _, fraction := range lobattoNodes[1 : len(lobattoNodes)-1] {
		samples = append(samples, within(num(fraction)))
	}
	samples = append(samples, last)
	if !m.Integral {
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
