package expr

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// MaxSize is the most elements that one array may have.
	MaxSize = 1 << 27
	// MaxRank is the most axes that one array may have.
	MaxRank = 8
)

// Shape holds the length of each axis. A scalar has no axes.
type Shape []int

// Size returns the number of elements.
func (s Shape) Size() int {
	size := 1
	for _, n := range s {
		size *= n
	}
	return size
}

// Equal reports whether two shapes are the same.
func (s Shape) Equal(other Shape) bool { return slices.Equal(s, other) }

// Squeezed returns the shape without its axes of length 1.
func (s Shape) Squeezed() Shape {
	return slices.DeleteFunc(slices.Clone(s), func(length int) bool { return length == 1 })
}

// String gives "scalar", or the lengths as in "(3, 2)".
func (s Shape) String() string {
	if len(s) == 0 {
		return "scalar"
	}
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(s)), "[]"), " ", ", ") + ")"
}

// Index returns the position along each axis of the flat, row-major element i.
func (s Shape) Index(i int) []int {
	index := make([]int, len(s))
	for axis := len(s) - 1; axis >= 0; axis-- {
		index[axis], i = i%s[axis], i/s[axis]
	}
	return index
}

func (s Shape) check() {
	if len(s) > MaxRank {
		fail("an array of %d axes is past the limit of %d", len(s), MaxRank)
	}
	size := 1.0
	for _, n := range s {
		if n < 1 {
			fail("an array of shape %v would be empty; every axis needs at least one element", s)
		}
		size *= float64(n)
	}
	if size > MaxSize {
		fail("an array of shape %v is past the limit of %d elements; use a smaller size", s, MaxSize)
	}
}

func (s Shape) without(axis int) Shape { return slices.Concat(s[:axis], s[axis+1:]) }

func (s Shape) with(axis, length int) Shape {
	changed := slices.Clone(s)
	changed[axis] = length
	return changed
}

// strides returns how far an array of this shape moves along each axis of the
// shape that it is broadcast to.
func (s Shape) strides(broadcast Shape) []int {
	strides := make([]int, len(broadcast))
	step := 1
	for axis := len(s) - 1; axis >= 0; axis-- {
		if s[axis] > 1 {
			strides[axis+len(broadcast)-len(s)] = step
		}
		step *= s[axis]
	}
	return strides
}

// commonShape applies NumPy's broadcasting rule.
func commonShape(nodes ...*Node) Shape {
	var common Shape
	for _, node := range nodes {
		long, short := common, node.Shape
		if len(long) < len(short) {
			long, short = short, long
		}
		for i, n := range short {
			axis := i + len(long) - len(short)
			if long[axis] == 1 && n != 1 {
				long = long.with(axis, n)
			} else if n != 1 && n != long[axis] {
				fail("shapes %v and %v do not match; lengths must agree from the last axis on, or be 1 (the matrix product is @)", common, node.Shape)
			}
		}
		common = long
	}
	return common
}

// walk visits the elements of shape in order, with the offset that each list
// of strides gives them.
func walk(shape Shape, strides [][]int, visit func(i int, offsets []int)) {
	position, offsets := make([]int, len(shape)), make([]int, len(strides))
	for i := range shape.Size() {
		visit(i, offsets)
		for axis := len(shape) - 1; axis >= 0; axis-- {
			move := 1
			if position[axis]+1 == shape[axis] {
				move = -position[axis]
			}
			position[axis] += move
			for k, s := range strides {
				offsets[k] += move * s[axis]
			}
			if move == 1 {
				break
			}
		}
	}
}

// Array is a block of numbers in row-major order.
type Array struct {
	Shape Shape
	Data  []float64
}

// Nested returns a float64 for a scalar, and otherwise lists within lists.
func (a Array) Nested() any {
	switch len(a.Shape) {
	case 0:
		return a.Data[0]
	case 1:
		return a.Data
	}
	rows := make([]any, a.Shape[0])
	for i := range rows {
		rows[i] = a.Row(i).Nested()
	}
	return rows
}

// Row returns entry i along the first axis. It shares the array's data.
func (a Array) Row(i int) Array {
	size := a.Shape[1:].Size()
	return Array{a.Shape[1:], a.Data[i*size : (i+1)*size]}
}
