package ode

import "github.com/dynsim/dynsim/expr"

// One run of a few scalar equations leaves the vector unit idle, and waits for each stage in
// turn. Extrapolation fills it: the chains of Gragg's midpoint rule with 2, 4, 6, ... substeps
// do not depend on each other, so they run side by side, and n stages give order n (Hairer,
// Nørsett and Wanner, Solving Ordinary Differential Equations I, section II.9).

const (
	chains = 8
	// caution makes a tolerance give the same error as it does with dop853.
	caution = 8
)

// gragg has no table and no interpolant.
var gragg = &tableau{order: 2 * chains, last: 2*chains + 1, e: []float64{}, stable: 8}

// byChain returns an array with a value for each chain, from its number of substeps.
func byChain(value func(substeps float64) float64) node {
	values := make([]float64, chains)
	for j := range values {
		values[j] = value(float64(2*j + 2))
	}
	return expr.Const(expr.Array{Shape: expr.Shape{chains}, Data: values})
}

// limitWeight is a chain's weight in the extrapolation. Both products are exact.
func limitWeight(substeps float64) float64 {
	above, below := 1.0, 1.0
	for other := 2.0; other <= 2*chains; other += 2 {
		if other != substeps {
			above, below = above*substeps*substeps, below*(substeps*substeps-other*other)
		}
	}
	return above / below
}

// gapWeight is what limitWeight loses if the shortest chain is left out.
func gapWeight(substeps float64) float64 { return limitWeight(substeps) * 4 / (substeps * substeps) }

// extrapolate completes a trial.
func (p *plan) extrapolate(s *trial, rates vector) {
	// The moves from x at the even and the odd substeps. A chain that is done adds nothing more.
	moves := [2]vector{s.x.zeros(), s.rate.times(mul(s.dt, byChain(func(n float64) float64 { return 1 / n })))}
	var k vector
	for i := 1; i <= 2*chains; i++ {
		m := float64(i)
		t := add(s.t, mul(s.dt, byChain(func(n float64) float64 { return min(m/n, 1) })))
		k = expr.Batch(chains, p.bindings(t, s.x.zip(add, moves[i%2])), rates...)
		length := byChain(func(n float64) float64 { return max(0, min(n-m+1, 2)) / n }) // the last substep is a half one
		moves[1-i%2] = moves[1-i%2].zip(add, k.times(mul(s.dt, length)))
	}
	combine := func(v vector, weight func(n float64) float64) vector {
		return mapped(v.times(byChain(weight)), expr.Sum)
	}
	ends := moves[0].zip(add, moves[1]).times(num(0.5))
	s.next = s.x.zip(add, combine(ends, limitWeight))
	s.nextRate = p.bind(s.end, s.next, rates...)
	s.estimate = func(weights vector) node {
		return square(expr.Scale(caution, combine(ends, gapWeight).zip(mul, weights).norm()))
	}
	s.stiffness = func(weights vector) node {
		return div(mul(s.dt, combine(k, gapWeight).zip(mul, weights).norm()), combine(moves[0], gapWeight).zip(mul, weights).norm())
	}
}
