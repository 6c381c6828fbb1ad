package method

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A few scalar equations wait for each operation of a stage in turn. The argument of a costly function is often
// a weighted sum of states, such as a neuron's input. It then advances from stage to stage as a state does,
// and waits for the newest rates alone, not for the states that they lead to.

// A weightedSum is a graph that is a constant plus the states times some numbers.
type weightedSum struct {
	node
	weights []float64
}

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
			if weights := f.weightsIn(arg); weights != nil {
				sums = append(sums, weightedSum{arg, weights})
			}
		}
	}
	return sums
}

// weightsIn returns the weight of each state in a sum, or nil for any other graph.
func (f *Field) weightsIn(sum node) (weights []float64) {
	moving := expr.Dependents(vector{sum}, f.x...)
	if slices.ContainsFunc(expr.Order(sum), func(n node) bool { return moving[n] && len(n.Args) > 0 && !isArithmetic(n) }) {
		return nil
	}
	for _, state := range f.x {
		weight, known := expr.Tangent(map[node]node{state: one}, sum)[0].Uniform()
		if !known {
			return nil
		}
		weights = append(weights, weight)
	}
	return weights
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
		for i, weight := range sum.weights {
			value = add(value, mul(expr.Scale(weight, length), k[i]))
		}
		bound[sum.node] = value
	}
	return bind(bound, f.rates...)
}
