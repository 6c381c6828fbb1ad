package expr

import (
	"math/bits"
	"slices"
)

// This file holds the built-in inputs in time. They are made of comparisons and
// floor, so that a solver sees where they switch.

func modulo(a, b *Node) *Node { return Sub(a, Mul(b, Apply("floor", Div(a, b)))) }

func pulse(c call) *Node {
	t, start, width := c.scope.Time, c.args[0], c.args[1]
	return And(AtMost(start, t), Less(t, Add(start, width)))
}

func sequence(c call) *Node {
	t, patterns, duration, gap := c.scope.Time, c.args[0], c.args[1], c.args[2]
	count := patterns.Shape[axisOf(patterns, Number(0))]
	period := duration
	if gap != nil {
		period = Add(duration, gap)
	}
	if len(period.Shape) > 0 || Less(Number(0), Fold(duration)[0]).Equals(0) || Fold(Less(period, duration))[0].Equals(1) {
		fail("the duration of a sequence must be one positive number, and its gap must not be negative")
	}
	shown := row(patterns, modulo(Apply("floor", Div(t, period)), Number(float64(count))))
	if gap == nil {
		return shown
	}
	return If(Less(modulo(t, period), duration), shown, Number(0))
}

// row reads rows of x at positions that are known to be on its first axis.
func row(x, position *Node) *Node {
	shape := slices.Concat(position.Shape, x.Shape[1:])
	indices := []*Node{byRow(position, x)}
	for axis := len(position.Shape); axis < len(shape); axis++ {
		indices = append(indices, along(shape, axis))
	}
	return Reshape(Gather(x, indices...), shape)
}

// byRow shapes values so that each one broadcasts over a row of table.
func byRow(values, table *Node) *Node {
	return Reshape(values, slices.Concat(values.Shape, slices.Repeat(Shape{1}, len(table.Shape)-1)))
}

// segment returns the last position in xs that x has reached, or else 0. It is
// a binary search written out, so a long table costs little.
func segment(x, xs, ys *Node) *Node {
	if len(xs.Shape) != 1 || len(ys.Shape) == 0 || ys.Shape[0] != xs.Shape[0] {
		fail("a table needs a vector of positions and a row of values for each, not shapes %v and %v", xs.Shape, ys.Shape)
	}
	if value, ok := Fold(xs)[0].Value(); ok {
		for i := 1; i < len(value.Data); i++ {
			if !(value.Data[i] >= value.Data[i-1]) {
				fail("the positions of a table must rise, but entry %d is %g after %g; sort the rows", i+1, value.Data[i], value.Data[i-1])
			}
		}
	}
	last, found := xs.Shape[0]-1, Zeros(x.Shape)
	for bit := bits.Len(uint(last)) - 1; bit >= 0; bit-- {
		candidate := Min(Add(found, Number(float64(int(1)<<bit))), Number(float64(last)))
		found = If(AtMost(Gather(xs, candidate), x), candidate, found)
	}
	return found
}

func hold(c call) *Node { return row(c.args[2], segment(c.args[0], c.args[1], c.args[2])) }

func interp(c call) *Node {
	x, xs, ys := c.args[0], c.args[1], c.args[2]
	left := segment(x, xs, ys)
	right := Add(left, Number(1))
	inside := And(AtMost(At(xs, 0), x), Less(x, At(xs, xs.Shape[0]-1)))
	fraction := If(inside, Div(Sub(x, Gather(xs, left)), Sub(Gather(xs, right), Gather(xs, left))), Number(0))
	return Add(row(ys, left), Mul(byRow(fraction, ys), Sub(row(ys, right), row(ys, left))))
}
