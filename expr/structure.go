package expr

import (
	"slices"

	"github.com/dynsim/dynsim/internal/lists"
)

// AxisMap says where one axis of a view's source is read: at Start + Step*i,
// for position i along the view's axis From. With Step 0, From is unused.
type AxisMap struct{ From, Start, Step int }

// View returns x indexed through one map for each of its axes. Slices,
// transposes and broadcasts are all views.
func View(x *Node, shape Shape, maps []AxisMap) *Node {
	shape.check()
	maps = slices.Clone(maps)
	identity := shape.Equal(x.Shape)
	for axis, m := range maps {
		if m.Step == 0 || shape[m.From] == 1 {
			maps[axis] = AxisMap{Start: m.Start}
		}
		identity = identity && (x.Shape[axis] == 1 || m == AxisMap{axis, 0, 1})
	}
	if identity {
		return x
	}
	if x.Op == OpView {
		composed := slices.Clone(x.Map)
		for axis, inner := range composed {
			if inner.Step != 0 {
				outer := maps[inner.From]
				composed[axis] = AxisMap{outer.From, inner.Start + inner.Step*outer.Start, inner.Step * outer.Step}
			}
		}
		return View(x.Args[0], shape, composed)
	}
	view := &Node{Op: OpView, Shape: shape, Args: []*Node{x}, Map: maps}
	if shape.Size() > x.Shape.Size() {
		return view
	}
	return finish(view)
}

// axisMaps returns the maps that read axis a of the source along axis from(a).
func axisMaps(rank int, from func(axis int) int) []AxisMap {
	maps := make([]AxisMap, rank)
	for axis := range maps {
		maps[axis] = AxisMap{From: from(axis), Step: 1}
	}
	return maps
}

// BroadcastMaps returns the maps of the view that broadcasts from to a shape.
func BroadcastMaps(from, to Shape) []AxisMap {
	maps := axisMaps(len(from), func(axis int) int { return axis + len(to) - len(from) })
	for axis, length := range from {
		if length == 1 {
			maps[axis] = AxisMap{}
		}
	}
	return maps
}

// Broadcast repeats x to fill a shape.
func Broadcast(x *Node, shape Shape) *Node {
	if x.Shape.Equal(shape) {
		return x
	}
	if !commonShape(x, &Node{Shape: shape}).Equal(shape) {
		fail("a value of shape %v does not fit the shape %v", x.Shape, shape)
	}
	return View(x, shape, BroadcastMaps(x.Shape, shape))
}

// Expand inserts an axis of length 1 at a position.
func Expand(x *Node, axis int) *Node {
	return Reshape(x, slices.Insert(slices.Clone(x.Shape), axis, 1))
}

// Transpose reverses the order of the axes.
func Transpose(x *Node) *Node {
	shape := slices.Clone(x.Shape)
	slices.Reverse(shape)
	return View(x, shape, axisMaps(len(shape), func(axis int) int { return len(shape) - 1 - axis }))
}

// Slice returns the positions from start up to end along an axis.
func Slice(x *Node, axis, start, end int) *Node {
	maps := BroadcastMaps(x.Shape, x.Shape)
	maps[axis].Start = start
	return View(x, x.Shape.with(axis, end-start), maps)
}

// At returns the flat, row-major element i of x as a scalar.
func At(x *Node, i int) *Node {
	maps := make([]AxisMap, len(x.Shape))
	for axis, position := range x.Shape.Index(i) {
		maps[axis].Start = position
	}
	return View(x, nil, maps)
}

// Reshape returns the elements of x, in row-major order, in another shape.
func Reshape(x *Node, shape Shape) *Node {
	shape.check()
	if shape.Size() != x.Shape.Size() {
		fail("the %d elements of shape %v do not make the shape %v", x.Shape.Size(), x.Shape, shape)
	}
	if value, ok := x.Uniform(); ok {
		return Broadcast(Number(value), shape)
	}
	switch x.Op {
	case OpConst:
		return Const(Array{shape, x.Data})
	case OpReshape:
		return Reshape(x.Args[0], shape)
	}
	// Adding or dropping axes of length 1 moves nothing, so it is a view.
	maps, next := make([]AxisMap, len(x.Shape)), 0
	for axis, length := range x.Shape {
		if length == 1 {
			continue
		}
		for shape[next] == 1 {
			next++
		}
		if shape[next] != length {
			return finish(&Node{Op: OpReshape, Shape: shape, Args: []*Node{x}})
		}
		maps[axis] = AxisMap{From: next, Step: 1}
		next++
	}
	return View(x, shape, maps)
}

// Flatten returns the elements of all parts as one vector.
func Flatten(parts ...*Node) *Node {
	return Concat(0, lists.Map(parts, func(part *Node) *Node { return Reshape(part, Shape{part.Shape.Size()}) })...)
}

// Concat joins arrays along an existing axis.
func Concat(axis int, parts ...*Node) *Node {
	length := 0
	for _, part := range parts {
		if axis >= len(part.Shape) || !part.Shape.with(axis, 0).Equal(parts[0].Shape.with(axis, 0)) {
			fail("shapes %v and %v cannot be joined along axis %d; the other axes must agree", parts[0].Shape, part.Shape, axis)
		}
		length += part.Shape[axis]
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return finish(&Node{Op: OpConcat, Shape: parts[0].Shape.with(axis, length), Args: parts, Axis: axis})
}

// padded returns x with zeros on either side along an axis, so that it lies from start on within the given length.
func padded(x *Node, axis, start, length int) *Node {
	parts := []*Node{x}
	if start > 0 {
		parts = []*Node{Zeros(x.Shape.with(axis, start)), x}
	}
	if after := length - start - x.Shape[axis]; after > 0 {
		parts = append(parts, Zeros(x.Shape.with(axis, after)))
	}
	return Concat(axis, parts...)
}

// Stack joins arrays of one shape along a new first axis.
func Stack(parts ...*Node) *Node {
	if len(parts) == 0 {
		fail("the list is empty; give it at least one element")
	}
	for i, part := range parts {
		if !part.Shape.Equal(parts[0].Shape) {
			fail("entry %d of the list has shape %v, and the first has %v; make them alike", i+1, part.Shape, parts[0].Shape)
		}
	}
	return Concat(0, lists.Map(parts, func(part *Node) *Node { return Expand(part, 0) })...)
}

// Gather reads x at computed positions, given by one array of whole numbers for
// each axis. The arrays broadcast together. A position is clamped to its axis.
func Gather(x *Node, indices ...*Node) *Node {
	shape := commonShape(indices...)
	if value, ok := x.Uniform(); ok {
		return Broadcast(Number(value), shape)
	}
	return finish(&Node{Op: OpGather, Shape: shape, Args: append([]*Node{x}, indices...)})
}

// Reduce combines x along an axis with the function "add", "min" or "max".
func Reduce(function string, x *Node, axis int) *Node {
	switch {
	case x.Shape[axis] == 1:
		return Reshape(x, x.Shape.without(axis))
	case x.Equals(0):
		return Zeros(x.Shape.without(axis))
	}
	return finish(&Node{Op: OpReduce, Shape: x.Shape.without(axis), Args: []*Node{x}, Func: table[function], Axis: axis})
}

// ReduceAll combines all elements of x into a scalar, as [Reduce] does.
func ReduceAll(function string, x *Node) *Node {
	for len(x.Shape) > 0 {
		x = Reduce(function, x, 0)
	}
	return x
}

// Sum adds all elements of x.
func Sum(x *Node) *Node { return ReduceAll("add", x) }

// maxProducts bounds the work in one product or factorisation at about a minute's.
const maxProducts = 1 << 38

func limitProducts(count int) {
	if count > maxProducts {
		fail("this takes %d multiplications, past the limit of %d; use smaller arrays", count, maxProducts)
	}
}

// Dot sums a*b along an axis of their broadcast shape, without forming a*b.
func Dot(a, b *Node, axis int) *Node {
	both := commonShape(a, b)
	shape := both.without(axis)
	shape.check()
	limitProducts(both.Size())
	switch {
	case a.Equals(0) || b.Equals(0):
		return Zeros(shape)
	case both[axis] == 1:
		return Reshape(Mul(a, b), shape)
	}
	return finish(&Node{Op: OpDot, Shape: shape, Args: []*Node{a, b}, Axis: axis})
}

// Products returns the number of multiplications in a node that [Dot] made, and 0 for any other.
func (n *Node) Products() int {
	if n.Op != OpDot {
		return 0
	}
	return commonShape(n.Args[0], n.Args[1]).Size()
}

// MatMul returns a @ b for vectors and matrices.
func MatMul(a, b *Node) *Node {
	if len(a.Shape) == 0 || len(b.Shape) == 0 || len(a.Shape) > 2 || len(b.Shape) > 2 {
		fail("@ takes vectors and matrices, not shapes %v and %v; use * for a number, and give an array state an initial value of its shape", a.Shape, b.Shape)
	}
	inner := len(a.Shape) - 1
	if a.Shape[inner] != b.Shape[0] {
		fail("shapes %v @ %v do not match: the left ends in %d and the right starts with %d; check the sizes, or transpose one", a.Shape, b.Shape, a.Shape[inner], b.Shape[0])
	}
	if len(b.Shape) == 1 {
		return Dot(a, b, inner)
	}
	return Dot(Expand(a, inner+1), b, inner)
}
