package method

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// One run of a few scalar equations leaves the vector unit idle, and waits for each stage in
// turn. Extrapolation fills it: the chains of Gragg's midpoint rule with 2, 4, 6, ... substeps
// do not depend on each other, so they run side by side, and n stages give order n (Hairer,
// Nørsett and Wanner, Solving Ordinary Differential Equations I, section II.9).

const (
	chains = 8
	// caution makes a tolerance give the same error as it does with dop853.
	caution = 8
)

// Extrapolation has no interpolant.
var Extrapolation = &Method{
	Try: extrapolate, Order: 2 * chains, Adaptive: true, Stable: 8,
	Stages: 2*chains + 1, Evaluations: chains*(chains+1) + 1,
}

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

func inEachChain(x node) node { return expr.Broadcast(x, expr.Shape{chains}) }

func extrapolate(s *Trial, f *Field) {
	// The moves from x at the even and the odd substeps. A chain that is done adds nothing more.
	batch := func(bound map[node]node, roots ...node) []node { return expr.Batch(chains, bound, roots...) }
	length := mul(s.Dt, byChain(func(n float64) float64 { return 1 / n }))
	k, moves := s.Rate, [2]vector{s.X.Zeros(), s.X.Zeros()}
	for i := 1; ; i++ {
		m, from := float64(i), vector(lists.Map(s.X.Plus(moves[i%2]), inEachChain))
		moves[i%2] = moves[i%2].Plus(k.Times(length))
		if i > 2*chains {
			break
		}
		t := add(s.T, mul(s.Dt, byChain(func(n float64) float64 { return min(m/n, 1) })))
		k = f.atStage(t, from.Plus(k.Times(length)), from, length, k, batch)
		length = mul(s.Dt, byChain(func(n float64) float64 { return max(0, min(n-m+1, 2)) / n })) // the last substep is a half one
	}
	combine := func(v vector, weight func(n float64) float64) vector {
		return lists.Map(v.Times(byChain(weight)), expr.Sum)
	}
	ends := moves[0].Plus(moves[1]).Times(num(0.5))
	s.Next = s.X.Plus(combine(ends, limitWeight))
	s.NextRate = f.At(s.End, s.Next)
	s.Error = func(norm func(vector) node) node {
		return graph.Square(expr.Scale(caution, norm(combine(ends, gapWeight))))
	}
	s.Stiffness = func(weights vector) node {
		rise, run := combine(k, gapWeight), combine(moves[0], gapWeight)
		return div(mul(s.Dt, rise.WeightedNorm(weights)), run.WeightedNorm(weights))
	}
}
