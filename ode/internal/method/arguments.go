package method

import (
	"cmp"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A few scalar equations wait for each operation of a stage in turn. The argument of a costly function is often
// a weighted sum of states, such as a neuron's input. It then advances from stage to stage as a state does,
// and waits for the newest rates alone, not for the states that they lead to.

// weightedSums returns such arguments in the rates.
func (f *Field) weightedSums() (sums []weightedSum) {
	const mostStates, mostWork = 4, 400 // larger systems are bound by the count of operations
	if len(f.x) > mostStates || f.x.Size() > len(f.x) || f.work > mostWork {
		return nil
	}
	timed := expr.Dependents(f.rates, f.t)
	for _, n := range expr.Order(f.rates...) {
		if n.Op != expr.OpApply || !slices.ContainsFunc([]string{"sigmoid", "tanh", "exp"}, n.Is) {
			continue
		}
		if arg := n.Args[0]; len(arg.Shape) == 0 && len(arg.Args) > 0 && !timed[arg] {
			if terms := f.termsOf(arg); terms != nil {
				sums = append(sums, weightedSum{arg, terms})
			}
		}
	}
	return sums
}

// termsOf returns the terms of a sum, or nil for any other graph. Mirror images must round alike, or a run would leave a
// symmetry that it starts in. So terms go by the size of their weights, and a sum with two of one size stays as written.
func (f *Field) termsOf(sum node) (terms []term) {
	moving := expr.Dependents(vector{sum}, f.x...)
	if slices.ContainsFunc(expr.Order(sum), func(n node) bool { return moving[n] && len(n.Args) > 0 && !isArithmetic(n) }) {
		return nil
	}
	for i, state := range f.x {
		weight, known := expr.Tangent(map[node]node{state: one}, sum)[0].Uniform()
		place, tied := slices.BinarySearchFunc(terms, math.Abs(weight), func(t term, size float64) int { return cmp.Compare(size, math.Abs(t.weight)) })
		if !known || tied {
			return nil
		}
		if weight != 0 {
			terms = slices.Insert(terms, place, term{i, weight})
		}
	}
	return terms
}

func isArithmetic(n node) bool {
	return n.Op == expr.OpNamed || slices.ContainsFunc([]string{"add", "sub", "neg", "mul", "div"}, n.Is)
}

// atStage returns the rates at the point from + length*k, which the caller also gives as it has rounded it.
// bind is [expr.Substitute] or a batched form of it.
func (f *Field) atStage(t node, point, from vector, length node, k vector, bind func(map[node]node, ...node) []node) vector {
	bound := f.x.Bindings(f.t, t, point)
	for _, sum := range f.sums {
		value := bind(f.x.Bindings(f.t, t, from), sum.node)[0]
		for _, t := range sum.terms {
			value = add(value, mul(expr.Scale(t.weight, length), k[t.state]))
		}
		bound[sum.node] = value
	}
	return bind(bound, f.rates...)
}
