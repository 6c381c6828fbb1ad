package ode

import (
	"github.com/dynsim/dynsim/expr"
)

// A trial is one step as graphs, before it is accepted or rejected.
type trial struct {
	t, dt, end node
	x, rate    vector // at the start; the rate may be nil

	next, nextRate vector
	coefficients   []vector // of the interpolant

	// estimate returns the square of the error, in units of the tolerance of each element.
	estimate func(weights vector) node
	// stiffness returns dt times the fastest rate in the system.
	stiffness func(weights vector) node
}

// A field gives the rates at a time and a state.
type field func(t node, x vector) vector

func (p *plan) field(rates vector) field {
	return func(t node, x vector) vector { return p.bind(t, x, rates...) }
}

// try completes a trial. A kernel pays only for the parts of it that it uses.
func (m *tableau) try(s *trial, f field) {
	if s.rate == nil {
		s.rate = f(s.t, s.x)
	}
	k, points := []vector{s.rate}, []vector{s.x}
	for i := 1; i < len(m.a); i++ {
		points = append(points, s.advanced(m.a[i], k))
		if i < m.last || m.e != nil {
			k = append(k, f(s.timeAt(m.node(i)), points[i]))
		}
	}
	s.next = points[m.last]
	for _, weights := range m.interpolant() {
		s.coefficients = append(s.coefficients, weighted(weights, k).times(s.dt))
	}
	if m.e == nil {
		return
	}
	s.nextRate = k[m.last]
	s.estimate = func(weights vector) node {
		size := func(e []float64) node { return square(weighted(e, k).zip(mul, weights.times(s.dt)).norm()) }
		fine := size(m.e)
		if m.coarse == nil {
			return fine
		}
		return div(square(fine), add(add(expr.Scale(0.01, size(m.coarse)), num(1e-100)), fine))
	}
	// The last two stages are at one time, so their difference gives the fastest rate of decay.
	// The weights bring out the elements that limit the step.
	s.stiffness = func(weights vector) node {
		rise, run := k[m.last].zip(sub, k[m.last-1]), s.next.zip(sub, points[m.last-1])
		return div(mul(s.dt, rise.zip(mul, weights).norm()), run.zip(mul, weights).norm())
	}
}

// advanced returns x + dt Σ a[j] k[j], with one operation between the newest k and the result.
func (s *trial) advanced(a []float64, k []vector) vector {
	newest := len(a) - 1
	if s.dt.IsConst() || newest < 2 {
		return s.x.plus(s.dt, a, k)
	}
	return s.x.zip(add, weighted(a[:newest], k).times(s.dt)).plus(s.dt, a[newest:], k[newest:])
}

func (s *trial) timeAt(fraction float64) node {
	if fraction > 1-1e-12 {
		return s.end
	}
	return add(s.t, expr.Scale(fraction, s.dt))
}

// evaluations returns how many rates a step computes.
func (m *tableau) evaluations(dense bool) int {
	switch {
	case m == gragg:
		return chains*(chains+1) + 1
	case dense:
		return len(m.a) - 1
	}
	return m.last
}
