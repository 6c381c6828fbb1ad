// Package randexpr draws random expression graphs for property tests.
package randexpr

import (
	"math/rand/v2"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// Generator draws graphs whose values stay moderate.
type Generator struct {
	// Values holds a value for each variable drawn so far, and Vars their order.
	Values map[*expr.Node][]float64
	Vars   []*expr.Node

	random  *rand.Rand
	lengths []int
	earlier []*expr.Node
}

// New returns a generator whose axes have the given lengths.
func New(seed uint64, lengths ...int) *Generator {
	return &Generator{Values: map[*expr.Node][]float64{}, random: rand.New(rand.NewPCG(seed, 0)), lengths: lengths}
}

func pick[T any](g *Generator, items ...T) T { return items[g.random.IntN(len(items))] }

// Shape draws a shape of up to two axes.
func (g *Generator) Shape() expr.Shape {
	return expr.Shape{pick(g, g.lengths...), pick(g, g.lengths...)}[:g.random.IntN(3)]
}

// Numbers draws elements for an array.
func (g *Generator) Numbers(shape expr.Shape) []float64 {
	data := make([]float64, shape.Size())
	for i := range data {
		data[i] = 2*g.random.Float64() - 1
	}
	return data
}

// Node draws a graph of a shape and a depth, which may reuse earlier nodes.
func (g *Generator) Node(shape expr.Shape, depth int) *expr.Node {
	if alike := slices.DeleteFunc(slices.Clone(g.earlier), func(n *expr.Node) bool { return !n.Shape.Equal(shape) }); len(alike) > 0 && g.random.IntN(4+4*depth) < 3 {
		return pick(g, alike...)
	}
	var node *expr.Node
	switch {
	case depth == 0 && g.random.IntN(3) == 0:
		node = expr.Const(expr.Array{Shape: shape, Data: g.Numbers(shape)})
	case depth == 0:
		node = expr.Var("x", shape)
		g.Vars, g.Values[node] = append(g.Vars, node), g.Numbers(shape)
	default:
		node = expr.Broadcast(pick(g, g.unary, g.binary, g.binary, g.reduction, g.rearranged)(shape, depth-1), shape)
	}
	g.earlier = append(g.earlier, node)
	return node
}

func (g *Generator) unary(shape expr.Shape, depth int) *expr.Node {
	x := g.Node(shape, depth)
	if g.random.IntN(2) == 0 {
		return expr.Apply(pick(g, "neg", "tanh", "sigmoid", "sin", "cos", "atan", "erf"), x)
	}
	inside := expr.Add(expr.Number(0.5), expr.Scale(0.3, expr.Apply("sin", x)))
	return expr.Apply(pick(g, "exp", "expm1", "log", "log1p", "sqrt", "square", "abs", "tan", "sinh", "cosh", "atanh"), inside)
}

func (g *Generator) binary(shape expr.Shape, depth int) *expr.Node {
	narrow := slices.Clone(shape[g.random.IntN(len(shape)+1):])
	if len(narrow) > 0 && g.random.IntN(3) == 0 {
		narrow[g.random.IntN(len(narrow))] = 1
	}
	a, b := g.Node(shape, depth), g.Node(pick(g, shape, narrow), depth)
	positive := expr.Add(expr.Number(2), expr.Apply("cos", b))
	switch g.random.IntN(12) {
	case 0:
		return expr.Div(a, positive)
	case 1:
		return expr.Apply("pow", positive, pick(g, expr.Apply("sin", a), expr.Number(-1.5), expr.Number(3)))
	case 2:
		return expr.If(expr.Less(a, expr.Number(0.123)), b, a)
	case 3:
		return expr.Apply(pick(g, "min", "max"), a, expr.Add(b, expr.Number(0.123)))
	}
	return expr.Apply(pick(g, "add", "sub", "mul"), a, b)
}

func (g *Generator) reduction(shape expr.Shape, depth int) *expr.Node {
	length := pick(g, g.lengths...)
	average := expr.Number(1 / float64(length))
	if len(shape) == 2 {
		return expr.Mul(average, expr.MatMul(g.Node(expr.Shape{shape[0], length}, depth), g.Node(expr.Shape{length, shape[1]}, depth)))
	}
	axis := g.random.IntN(len(shape) + 1)
	wider := slices.Insert(slices.Clone(shape), axis, length)
	switch x := g.Node(wider, depth); {
	case g.random.IntN(2) == 0:
		return expr.Mul(average, expr.Reduce(pick(g, "add", "min", "max"), x, axis))
	case axis == 0:
		return expr.Mul(average, expr.MatMul(g.Node(expr.Shape{length}, depth), x))
	default:
		return expr.Mul(average, expr.MatMul(x, g.Node(expr.Shape{length}, depth)))
	}
}

func (g *Generator) rearranged(shape expr.Shape, depth int) *expr.Node {
	if len(shape) == 0 {
		x := g.Node(g.Shape(), depth)
		return expr.At(x, g.random.IntN(x.Shape.Size()))
	}
	axis := g.random.IntN(len(shape))
	resized := func(length int) *expr.Node {
		other := slices.Clone(shape)
		other[axis] = length
		return g.Node(other, depth)
	}
	reversed := slices.Clone(shape)
	slices.Reverse(reversed)
	switch cut := g.random.IntN(shape[axis]); g.random.IntN(6) {
	case 0:
		return expr.Transpose(g.Node(reversed, depth))
	case 1:
		return expr.Reshape(g.Node(pick(g, reversed, expr.Shape{shape.Size()}), depth), shape)
	case 2:
		maps := expr.BroadcastMaps(shape, shape)
		maps[axis] = expr.AxisMap{From: axis, Start: 2*shape[axis] - 1, Step: -2}
		return expr.View(resized(2*shape[axis]), shape, maps)
	case 3:
		position := func(shape expr.Shape) *expr.Node {
			return expr.Apply("floor", expr.Add(expr.Number(1.123), expr.Scale(3, g.Node(shape, depth))))
		}
		if len(shape) == 2 && axis == 0 { // whole rows
			return expr.Gather(g.Node(expr.Shape{pick(g, g.lengths...), shape[1]}, depth), position(expr.Shape{shape[0], 1}), expr.Range(shape[1]))
		}
		return expr.Gather(g.Node(expr.Shape{pick(g, g.lengths...)}, depth), position(shape))
	case 4:
		if cut > 0 {
			return expr.Concat(axis, resized(cut), resized(shape[axis]-cut))
		}
	}
	return expr.Slice(resized(shape[axis]+2), axis, 1, shape[axis]+1)
}
