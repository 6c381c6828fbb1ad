package expr

import (
	"math"
	"slices"
)

// index follows NumPy: slices and None make a view, and then the subscripts
// that are values pick from it.
func (s *Scope) index(x *Node, subscripts []*Syntax, in frame) *Node {
	var shape Shape
	var maps []AxisMap
	picks := map[int]*Node{} // by axis of the view
	take := func(start, step, count int) {
		maps, shape = append(maps, AxisMap{len(shape), start, step}), append(shape, count)
	}
	for _, subscript := range subscripts {
		if subscript.kind == nameSyntax && subscript.text == "None" {
			shape = append(shape, 1)
			continue
		}
		if len(maps) == len(x.Shape) {
			failAt(subscript.pos, "too many indices for a value of shape %v; an array state takes its shape from its initial value", x.Shape)
		}
		length := x.Shape[len(maps)]
		if subscript.kind == sliceSyntax {
			take(s.slice(subscript, length, in))
			continue
		}
		picks[len(shape)] = s.located(subscript.pos, func() *Node { return checkedIndex(s.build(subscript, in), length) })
		take(0, 1, length)
	}
	for _, length := range x.Shape[len(maps):] {
		take(0, 1, length)
	}
	return pick(View(x, shape, maps), picks)
}

// slice applies Python's rules to start:end:step.
func (s *Scope) slice(x *Syntax, length int, in frame) (start, step, count int) {
	step = 1
	if x.args[2] != nil {
		step = whole(s.build(x.args[2], in), "the step of a slice")
	}
	if step == 0 {
		failAt(x.pos, "the step of a slice cannot be 0")
	}
	low, high := 0, length
	bounds := [2]int{low, high}
	if step < 0 {
		low, high = -1, length-1
		bounds = [2]int{high, low}
	}
	for i, bound := range x.args[:2] {
		if bound != nil {
			if bounds[i] = whole(s.build(bound, in), "the bound of a slice"); bounds[i] < 0 {
				bounds[i] += length
			}
			bounds[i] = min(max(bounds[i], low), high)
		}
	}
	count = int(math.Ceil(float64(bounds[1]-bounds[0]) / float64(step)))
	if count < 1 {
		failAt(x.pos, "the slice takes nothing from an axis of length %d; check its bounds", length)
	}
	return bounds[0], step, count
}

// checkedIndex counts a negative index from the end, and refuses a constant one
// that misses the axis.
func checkedIndex(index *Node, length int) *Node {
	if value, ok := Fold(index)[0].Value(); ok {
		for _, i := range value.Data {
			if i != math.Trunc(i) || i < -float64(length) || i >= float64(length) {
				fail("index %g is not on an axis of length %d; indices are whole numbers from 0 to %d", i, length, length-1)
			}
		}
		index = Const(value)
	}
	return If(Less(index, Number(0)), Add(index, Number(float64(length))), index)
}

// pick reads x at the given indices along some axes. An index that misses its
// axis gives NaN, which ends a run with an error.
func pick(x *Node, picks map[int]*Node) *Node {
	var axes []int
	var indices []*Node
	var rest Shape
	maps, fixed := make([]AxisMap, len(x.Shape)), true
	for axis, length := range x.Shape {
		index := picks[axis]
		if index == nil {
			maps[axis], rest = AxisMap{From: len(rest), Step: 1}, append(rest, length)
			continue
		}
		axes, indices = append(axes, axis), append(indices, index)
		if fixed = fixed && index.Op == OpConst && len(index.Shape) == 0; fixed {
			maps[axis].Start = int(index.Data[0])
		}
	}
	if fixed {
		return View(x, rest, maps)
	}
	// The picked axes stay in place if they are neighbours, and otherwise come first.
	picked, place := commonShape(indices...), 0
	if axes[len(axes)-1]-axes[0] == len(axes)-1 {
		place = axes[0]
	}
	shape := slices.Concat(rest[:place], picked, rest[place:])
	positions, valid := make([]*Node, len(x.Shape)), Number(1)
	for axis, m := range maps {
		index := picks[axis]
		switch {
		case index != nil:
			index = Reshape(index, slices.Concat(index.Shape, slices.Repeat(Shape{1}, len(rest)-place)))
			onAxis := Min(Max(Apply("floor", index), Number(0)), Number(float64(x.Shape[axis]-1)))
			positions[axis], valid = index, And(valid, Equal(index, onAxis))
		case m.From < place:
			positions[axis] = along(shape, m.From)
		default:
			positions[axis] = along(shape, m.From+len(picked))
		}
	}
	values := Reshape(Gather(x, positions...), shape)
	if ReduceAll("min", valid).Equals(1) {
		return values
	}
	return If(valid, values, Number(math.NaN()))
}
