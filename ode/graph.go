package ode

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// This file holds shorthand for building graphs.

type node = *expr.Node

const epsilon = 0x1p-52

var (
	num                  = expr.Number
	add, sub, mul, div   = expr.Add, expr.Sub, expr.Mul, expr.Div
	less, atMost, choose = expr.Less, expr.AtMost, expr.If
	and, or, not         = expr.And, expr.Or, expr.Not
	zero, one, infinity  = num(0), num(1), num(math.Inf(1))
)

func abs(x node) node    { return expr.Apply("abs", x) }
func sqrt(x node) node   { return expr.Apply("sqrt", x) }
func square(x node) node { return expr.Apply("square", x) }

func clip(x node, low, high float64) node { return expr.Min(expr.Max(x, num(low)), num(high)) }

// A vector holds one array for each state of a system.
type vector []node

func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func (v vector) zip(f func(a, b node) node, w vector) vector {
	result := make(vector, len(v))
	for i := range v {
		result[i] = f(v[i], w[i])
	}
	return result
}

func (v vector) times(c node) vector { return mapped(v, func(x node) node { return mul(c, x) }) }

func (v vector) zeros() vector { return mapped(v, func(x node) node { return expr.Zeros(x.Shape) }) }

// plus returns v + Σ (c weights[j]) terms[j]. The last term is added last, so it waits for least.
func (v vector) plus(c node, weights []float64, terms []vector) vector {
	for j, weight := range weights {
		if weight != 0 {
			v = v.zip(add, terms[j].times(expr.Scale(weight, c)))
		}
	}
	return v
}

func weighted(weights []float64, terms []vector) vector {
	return terms[0].zeros().plus(one, weights, terms)
}

// reduce combines all elements by "add", "min" or "max", in a balanced tree.
func (v vector) reduce(function string) node {
	if len(v) == 1 {
		return expr.ReduceAll(function, v[0])
	}
	return expr.Apply(function, v[:len(v)/2].reduce(function), v[len(v)/2:].reduce(function))
}

// norm returns the largest magnitude, or NaN if there is one.
func (v vector) norm() node { return vector(mapped(v, abs)).reduce("max") }

// some returns the largest of flags that are 0 or 1, or 0 if there are none.
func some(flags ...node) node {
	if len(flags) == 0 {
		return zero
	}
	return vector(flags).reduce("max")
}

// least returns the smallest element, or +Inf if there is none.
func least(values ...node) node {
	if len(values) == 0 {
		return infinity
	}
	return vector(values).reduce("min")
}

// interpolate returns x + θ(c[0] + (1-θ)(c[1] + θ(c[2] + ...))).
func interpolate(x vector, c []vector, theta node) vector {
	sum, factors := x.zeros(), [2]node{theta, sub(one, theta)}
	for j, coefficient := range slices.Backward(c) {
		sum = coefficient.zip(add, sum).times(factors[j%2])
	}
	return x.zip(add, sum)
}

// slopes is [expr.Tangent], with zeros if a routine among the roots has no derivative.
func slopes(directions map[node]node, roots ...node) (changes []node) {
	var err error
	defer func() {
		if err != nil {
			changes = vector(roots).zeros()
		}
	}()
	defer expr.Catch(&err)
	return expr.Tangent(directions, roots...)
}

// work estimates the operations that the roots take.
func work(roots ...node) float64 {
	total := 0
	for _, n := range expr.Order(roots...) {
		switch n.Op {
		case expr.OpDot:
			total += n.Shape.Size() * max(n.Args[0].Shape.Size()/n.Shape.Size(), slices.Max(slices.Concat(n.Args[0].Shape, n.Args[1].Shape)))
		case expr.OpApply, expr.OpGather:
			total += n.Shape.Size()
		case expr.OpReduce:
			total += n.Args[0].Shape.Size()
		case expr.OpCall:
			total += 20 * n.Shape.Size()
		}
	}
	return float64(max(total, 1))
}
