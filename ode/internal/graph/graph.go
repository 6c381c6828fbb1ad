// Package graph has the arithmetic of whole states, as graphs of package expr.
package graph

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
)

// A Vector holds one array for each state of a system.
type Vector []*expr.Node

// Zip applies f to each array of v and its partner in w.
func (v Vector) Zip(f func(a, b *expr.Node) *expr.Node, w Vector) Vector {
	result := make(Vector, len(v))
	for i := range v {
		result[i] = f(v[i], w[i])
	}
	return result
}

// Plus returns v + w.
func (v Vector) Plus(w Vector) Vector { return v.Zip(expr.Add, w) }

// Minus returns v - w.
func (v Vector) Minus(w Vector) Vector { return v.Zip(expr.Sub, w) }

// Times returns c v.
func (v Vector) Times(c *expr.Node) Vector {
	return lists.Map(v, func(x *expr.Node) *expr.Node { return expr.Mul(c, x) })
}

// Zeros returns zeros in the shapes of v.
func (v Vector) Zeros() Vector {
	return lists.Map(v, func(x *expr.Node) *expr.Node { return expr.Zeros(x.Shape) })
}

// PlusSum returns v + Σ (c weights[j]) terms[j]. The last term is added last, so it waits for least.
func (v Vector) PlusSum(c *expr.Node, weights []float64, terms []Vector) Vector {
	for j, weight := range weights {
		if weight != 0 {
			v = v.Plus(terms[j].Times(expr.Scale(weight, c)))
		}
	}
	return v
}

// Sum returns Σ weights[j] terms[j].
func Sum(weights []float64, terms []Vector) Vector {
	return terms[0].Zeros().PlusSum(expr.Number(1), weights, terms)
}

// Reduce combines all elements by "add", "min" or "max", in a balanced tree.
func (v Vector) Reduce(function string) *expr.Node {
	if len(v) == 1 {
		return expr.ReduceAll(function, v[0])
	}
	return expr.Apply(function, v[:len(v)/2].Reduce(function), v[len(v)/2:].Reduce(function))
}

// Norm returns the largest magnitude, or NaN if there is one.
func (v Vector) Norm() *expr.Node { return Vector(lists.Map(v, Abs)).Reduce("max") }

// WeightedNorm returns the norm of v with each element times its weight.
func (v Vector) WeightedNorm(weights Vector) *expr.Node { return v.Zip(expr.Mul, weights).Norm() }

// Size returns the number of elements.
func (v Vector) Size() int { return expr.Size(v...) }

// Bindings maps a variable t and the variables of v to values, for [expr.Substitute] or [expr.Tangent].
func (v Vector) Bindings(t, time *expr.Node, values Vector) map[*expr.Node]*expr.Node {
	bound := map[*expr.Node]*expr.Node{t: time}
	for i, variable := range v {
		bound[variable] = values[i]
	}
	return bound
}

// Abs returns |x|.
func Abs(x *expr.Node) *expr.Node { return expr.Apply("abs", x) }

// Sqrt returns the square root of x.
func Sqrt(x *expr.Node) *expr.Node { return expr.Apply("sqrt", x) }

// Square returns x².
func Square(x *expr.Node) *expr.Node { return expr.Apply("square", x) }

// Calls reports whether the roots call a Go function.
func Calls(roots ...*expr.Node) bool {
	return slices.ContainsFunc(expr.Order(roots...), func(n *expr.Node) bool { return n.Op == expr.OpCall })
}
