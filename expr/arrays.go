package expr

import (
	"slices"

	"github.com/dynsim/dynsim/internal/lists"
)

// This file holds the built-in functions that build and rearrange arrays.

// sizes reads a shape from numbers, or from one list of them.
func sizes(args []*Node) Shape {
	if len(args) == 1 && len(args[0].Shape) == 1 && args[0].Shape[0] <= MaxRank {
		args = Scalarize(nil, args[0])[0]
	}
	return lists.Map(args, func(n *Node) int { return whole(n, "a size") })
}

// axisOf checks an axis of x, counting a negative one from the end.
func axisOf(x, given *Node) int {
	axis := whole(given, "an axis")
	if axis < -len(x.Shape) || axis >= len(x.Shape) {
		fail("a value of shape %v has no axis %d; axes count from 0", x.Shape, axis)
	}
	return (axis + len(x.Shape)) % len(x.Shape)
}

func reduction(reduce func(x *Node, axis int) *Node) func(call) *Node {
	return func(c call) *Node {
		x := c.args[0]
		if c.args[1] != nil {
			return reduce(x, axisOf(x, c.args[1]))
		}
		for len(x.Shape) > 0 {
			x = reduce(x, 0)
		}
		return x
	}
}

func position(extreme string) func(call) *Node {
	return func(c call) *Node {
		x, axis := c.args[0], 0
		if c.args[1] == nil {
			x = Flatten(x)
		} else {
			axis = axisOf(x, c.args[1])
		}
		return extremePosition(x, Reduce(extreme, x, axis), axis)
	}
}

func reshape(c call) *Node {
	x, shape := c.args[0], sizes(c.args[1:])
	if open := slices.Index(shape, -1); open >= 0 {
		shape.without(open).check()
		shape[open] = max(1, x.Shape.Size()/shape.without(open).Size())
	}
	return Reshape(x, shape)
}

func concat(c call) *Node {
	parts, axis := slices.Clone(c.args[:len(c.args)-1]), 0
	for i, part := range parts {
		if len(part.Shape) == 0 {
			parts[i] = Expand(part, 0)
		}
	}
	if given := c.args[len(parts)]; given != nil {
		axis = axisOf(parts[0], given)
	} else if len(parts) == 1 && len(parts[0].Shape) > 1 {
		shape := parts[0].Shape // a list of arrays, as NumPy takes them
		return Reshape(parts[0], shape[1:].with(0, shape[0]*shape[1]))
	}
	return Concat(axis, parts...)
}

func diagonal(c call) *Node {
	switch x := c.args[0]; len(x.Shape) {
	case 1:
		return If(Eye(x.Shape[0]), x, Number(0))
	case 2:
		return View(x, Shape{slices.Min(x.Shape)}, axisMaps(2, func(int) int { return 0 }))
	}
	fail("diag takes a vector or a matrix, not shape %v", c.args[0].Shape)
	return nil
}

func roll(c call) *Node {
	x, axis := Flatten(c.args[0]), 0
	if c.args[2] != nil {
		x, axis = c.args[0], axisOf(c.args[0], c.args[2])
	}
	length := x.Shape[axis]
	if cut := (length - whole(c.args[1], "the shift")%length) % length; cut > 0 {
		x = Concat(axis, Slice(x, axis, cut, length), Slice(x, axis, 0, cut))
	}
	return Reshape(x, c.args[0].Shape)
}

func linspace(c call) *Node {
	from, to, count := c.args[0], c.args[1], whole(c.args[2], "the count")
	if len(from.Shape)+len(to.Shape) > 0 {
		fail("the ends of linspace must be numbers, not shapes %v and %v", from.Shape, to.Shape)
	}
	// Dividing last keeps whole numbers whole.
	i, last := Range(count), Number(float64(max(1, count-1)))
	return If(Equal(i, last), to, Add(from, Div(Mul(Sub(to, from), i), last)))
}

// correlate adds up shifted slices, which is several times faster than gathering each window.
func correlate(c call) *Node {
	const maxTaps = 1 << 14
	x, w := c.args[0], c.args[1]
	if len(x.Shape) != 1 || len(w.Shape) != 1 || w.Shape[0] > min(x.Shape[0], maxTaps) {
		fail("correlate takes a vector, and a kernel no longer than it or than %d, not shapes %v and %v", maxTaps, x.Shape, w.Shape)
	}
	count := x.Shape[0] - w.Shape[0] + 1
	total := Zeros(Shape{count})
	for i := range w.Shape[0] {
		total = Add(total, Mul(At(w, i), Slice(x, 0, i, i+count)))
	}
	return total
}
