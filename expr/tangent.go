package expr

import (
	"slices"

	"github.com/dynsim/dynsim/internal/lists"
)

// Tangent returns the change in each root when some nodes, usually variables,
// change in the given directions. It is forward-mode differentiation, and
// takes the slope of a jump to be 0.
func Tangent(directions map[*Node]*Node, roots ...*Node) []*Node {
	changes := map[*Node]*Node{}
	for _, n := range Order(roots...) {
		change := directions[n]
		if change == nil && slices.ContainsFunc(n.Args, func(arg *Node) bool { return changes[arg] != nil }) {
			change = tangent(n, lists.Map(n.Args, func(arg *Node) *Node { return orZeros(changes[arg], arg) }))
		}
		if change != nil && !change.Equals(0) {
			changes[n] = Broadcast(change, n.Shape)
		}
	}
	return lists.Map(roots, func(root *Node) *Node { return orZeros(changes[root], root) })
}

// Jacobian returns the derivative of each element of f by each element of x,
// in the shape of f followed by the shape of x.
func Jacobian(f, x *Node) *Node {
	return Reshape(JacobianOf([]*Node{f}, []*Node{x}), slices.Concat(f.Shape, x.Shape))
}

// JacobianOf returns the matrix with a row for each element of the roots, and a column for each element of the variables.
func JacobianOf(roots, variables []*Node) *Node {
	return JacobianTimes(roots, variables, Eye(Size(variables...)))
}

// JacobianTimes returns the product of [JacobianOf] with a matrix, without forming the Jacobian.
func JacobianTimes(roots, variables []*Node, matrix *Node) *Node {
	columns, start := matrix.Shape[1], 0
	directions, basis := map[*Node]*Node{}, map[*Node]*Node{}
	for _, v := range variables {
		directions[v] = Var("direction", v.Shape)
		rows := Slice(matrix, 0, start, start+v.Shape.Size())
		basis[directions[v]] = Reshape(rows, slices.Concat(v.Shape, Shape{columns}))
		start += v.Shape.Size()
	}
	blocks := Batch(columns, basis, Tangent(directions, roots...)...)
	for i, block := range blocks {
		blocks[i] = Reshape(block, Shape{block.Shape.Size() / columns, columns})
	}
	return Concat(0, blocks...)
}

func orZeros(change, of *Node) *Node {
	if change == nil {
		return Zeros(of.Shape)
	}
	return change
}

// tangent returns the change in n when its arguments change by d.
func tangent(n *Node, d []*Node) *Node {
	switch {
	case n.Op == OpApply || n.Op == OpCall:
		return sumOverArguments(n, d)
	case n.Op == OpDot:
		return Add(Dot(d[0], n.Args[1], n.Axis), Dot(n.Args[0], d[1], n.Axis))
	case n.Op == OpGather:
		return Gather(d[0], n.Args[1:]...)
	case n.Op == OpReduce && n.Func.Name != "add":
		return Dot(extremeShares(n), d[0], n.Axis)
	case n.Op == OpNamed:
		return d[0]
	}
	return n.With(d...)
}

func sumOverArguments(n *Node, d []*Node) *Node {
	total := Number(0)
	for i, change := range d {
		switch {
		case change.Equals(0):
		case n.Op == OpCall && n.Routine.Tangent == nil:
			fail("%s cannot be differentiated; apply it to parameters only", n.Routine.Name)
		case n.Op == OpCall:
			total = Add(total, orZeros(n.Routine.Tangent(n, i, change), n))
		case n.Func.chain != nil:
			total = Add(total, n.Func.chain(n, i, change))
		}
	}
	return total
}

// extremeShares is 1 at the element that a minimum or maximum picks. A tie
// goes to the first, as in argmin, so that tied units do not move as one.
func extremeShares(n *Node) *Node {
	x := n.Args[0]
	return Equal(along(x.Shape, n.Axis), Expand(extremePosition(x, n, n.Axis), n.Axis))
}

// extremePosition returns where along an axis x first equals its extreme.
func extremePosition(x, extreme *Node, axis int) *Node {
	last := Number(float64(x.Shape[axis] - 1))
	return Reduce("min", If(Equal(x, Expand(extreme, axis)), along(x.Shape, axis), last), axis)
}

// along returns the positions on one axis of a shape, ready to broadcast.
func along(shape Shape, axis int) *Node {
	return Positions(Shape(slices.Repeat([]int{1}, len(shape))).with(axis, shape[axis]))
}
