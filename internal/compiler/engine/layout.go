package engine

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// A layout says how an array lies in memory: in rows along its last axis that is
// longer than 1, each padded to whole vectors. The padding holds any bits.
type layout struct {
	vectorAxis          int // -1 for a single element
	rows, length, pitch int
	size                int
	strides             [expr.MaxRank]int
}

func layoutOf(shape expr.Shape) layout {
	l := layout{vectorAxis: vectorAxis(shape), rows: 1, length: 1, pitch: 1, size: 1}
	if l.vectorAxis < 0 {
		return l
	}
	l.length = shape[l.vectorAxis]
	l.pitch = roundUp(l.length, simd.MaxWidth)
	if l.pitch%512 == 0 || l.pitch%32 == 0 && shape.Size() > 4096 {
		l.pitch += simd.MaxWidth // else a column would fall in a few sets of the cache
	}
	l.strides[l.vectorAxis] = 1
	for axis := l.vectorAxis - 1; axis >= 0; axis-- {
		l.strides[axis] = l.rows * l.pitch
		l.rows *= shape[axis]
	}
	l.size = l.rows * l.pitch
	return l
}

func vectorAxis(shape expr.Shape) int {
	axis := len(shape) - 1
	for axis >= 0 && shape[axis] == 1 {
		axis--
	}
	return axis
}

// dense reports whether the elements follow one another without gaps.
func (l *layout) dense() bool { return l.rows == 1 || l.pitch == l.length }

// unpack spreads flat elements over the rows.
func (l *layout) unpack(dst, flat []float64) {
	for row := range l.rows {
		copy(dst[row*l.pitch:], flat[row*l.length:][:l.length])
	}
}

// pack appends the elements of the rows to flat.
func (l *layout) pack(flat, src []float64) []float64 {
	for row := range l.rows {
		flat = append(flat, src[row*l.pitch:][:l.length]...)
	}
	return flat
}

// maxSpace keeps every address within the 32-bit displacement of an instruction.
const maxSpace = 1<<28 - 1<<20

// An arena hands out the buffers of one space.
type arena struct {
	space simd.Space
	size  int
	free  map[int][]simd.Buffer // by size
}

func (a *arena) take(size int) simd.Buffer {
	if free := a.free[size]; len(free) > 0 {
		a.free[size] = free[:len(free)-1]
		return free[len(free)-1]
	}
	if size > 1 {
		a.size = roundUp(a.size, simd.MaxWidth)
	}
	buffer := simd.Buffer{Space: a.space, Start: int32(a.size)}
	a.size += size
	return buffer
}

func (a *arena) giveBack(buffer simd.Buffer, size int) {
	if a.free == nil {
		a.free = map[int][]simd.Buffer{}
	}
	a.free[size] = append(a.free[size], buffer)
}

func roundUp(n, multiple int) int { return ceilDiv(n, multiple) * multiple }

func ceilDiv(a, b int) int { return (a + b - 1) / b }
