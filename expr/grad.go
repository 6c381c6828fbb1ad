package expr

import (
	"slices"

	"github.com/dynsim/dynsim/internal/lists"
)

// Grad returns the gradient of the scalar f with respect to x, in the shape of
// x. It is reverse-mode differentiation, and costs a few evaluations of f.
func Grad(f, x *Node) *Node { return Gradients(f, x)[0] }

// Gradients is [Grad] for several nodes in one pass.
func Gradients(f *Node, by ...*Node) []*Node {
	if len(f.Shape) != 0 {
		fail("a gradient needs a scalar, not shape %v; take its sum or mean first", f.Shape)
	}
	depends := Dependents([]*Node{f}, by...)
	gradients := map[*Node]*Node{f: Number(1)}
	for _, n := range slices.Backward(Order(f)) {
		g := gradients[n]
		if g == nil || g.Equals(0) {
			continue
		}
		start := 0
		for i, arg := range n.Args {
			if depends[arg] {
				gradients[arg] = Add(orZeros(gradients[arg], arg), orZeros(adjoint(n, i, start, g), arg))
			}
			if n.Op == OpConcat {
				start += arg.Shape[n.Axis]
			}
		}
	}
	return lists.Map(by, func(x *Node) *Node { return orZeros(gradients[x], x) })
}

// adjoint returns the gradient for argument i of n, or nil for zero, given the
// gradient g for n. A part of a concatenation begins at start.
func adjoint(n *Node, i, start int, g *Node) *Node {
	arg := n.Args[i]
	switch n.Op {
	case OpApply:
		return applyAdjoint(n, i, g)
	case OpView:
		return viewAdjoint(n, g)
	case OpReduce:
		if n.Func.Name != "add" {
			return Mul(extremeShares(n), Expand(g, n.Axis))
		}
		return Broadcast(Expand(g, n.Axis), arg.Shape)
	case OpDot:
		return sumProduct(Expand(g, n.Axis), n.Args[1-i], commonShape(n.Args...), arg.Shape)
	case OpConcat:
		return Slice(g, n.Axis, start, start+arg.Shape[n.Axis])
	case OpGather:
		if i > 0 {
			return nil
		}
		return scatter(g, arg.Shape, n.Args[1:])
	case OpCall:
		if n.Routine.Adjoint == nil {
			fail("%s has no gradient; apply it to parameters only", n.Routine.Name)
		}
		return n.Routine.Adjoint(n, i, g)
	}
	return Reshape(g, arg.Shape)
}

func applyAdjoint(n *Node, i int, g *Node) *Node {
	if n.Func.chain == nil {
		return nil
	}
	term := n.Func.chain(n, i, g)
	if n.Func.steep {
		// A branch that is not taken must not spoil the sum with 0*Inf.
		term = If(g, term, Number(0))
	}
	return sumProduct(term, Number(1), n.Shape, n.Args[i].Shape)
}

// sumProduct undoes a broadcast: it sums a*b, of the shape from, down to a shape.
func sumProduct(a, b *Node, from, to Shape) *Node {
	var repeated []int
	for axis, stride := range to.strides(from) {
		if stride == 0 && from[axis] > 1 {
			repeated = append(repeated, axis)
		}
	}
	if len(repeated) == 0 {
		return Reshape(Broadcast(Mul(a, b), from), to)
	}
	if !commonShape(a, b).Equal(from) {
		a = View(a, from, BroadcastMaps(a.Shape, from))
	}
	sum := Dot(a, b, repeated[0])
	for done, axis := range repeated[1:] {
		sum = Reduce("add", sum, axis-1-done)
	}
	return Reshape(sum, to)
}

// viewAdjoint sums over what a view repeats, and pads with zeros what it leaves out.
func viewAdjoint(view, g *Node) *Node {
	source := view.Args[0].Shape
	kept := Shape(slices.Repeat([]int{1}, len(view.Shape)))
	block := Shape(slices.Repeat([]int{1}, len(source)))
	back := make([]AxisMap, len(kept))
	for axis, m := range view.Map {
		if m.Step == 0 {
			continue
		}
		if m.Step != 1 || kept[m.From] > 1 {
			return scatter(g, source, lists.Map(view.Map, func(m AxisMap) *Node {
				return Broadcast(Add(Number(float64(m.Start)), Scale(float64(m.Step), along(view.Shape, m.From))), view.Shape)
			}))
		}
		kept[m.From], block[axis] = view.Shape[m.From], view.Shape[m.From]
		back[m.From] = AxisMap{From: axis, Step: 1}
	}
	g = View(sumProduct(g, Number(1), view.Shape, kept), block, back)
	for axis, m := range view.Map {
		g = padded(g, axis, m.Start, source[axis])
	}
	return g
}

// scatter is the transpose of Gather: it adds values into zeros of a shape.
func scatter(values *Node, shape Shape, indices []*Node) *Node {
	onValues := func(rule func(call, d *Node) *Node) func(*Node, int, *Node) *Node {
		return func(call *Node, i int, d *Node) *Node {
			if i > 0 {
				return nil
			}
			return rule(call, d)
		}
	}
	return Call(&Routine{
		Name: "scatter",
		Run: func(out []float64, args [][]float64) {
			clear(out)
			walkGathered(shape, indices, func(axis, at int) float64 { return args[axis+1][at] },
				func(i, target int) { out[target] += args[0][i] })
		},
		Tangent: onValues(func(call, d *Node) *Node { return scatter(d, shape, call.Args[1:]) }),
		Adjoint: onValues(func(call, g *Node) *Node { return Gather(g, call.Args[1:]...) }),
	}, shape, append([]*Node{values}, indices...)...)
}
