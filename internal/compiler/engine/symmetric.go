package engine

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// A large matrix times a vector is bound by reading the matrix. A symmetric one
// is stored and read only above its diagonal, and each element serves twice.

// panel is how many rows are worked on together.
const panel = simd.MaxWidth

// A strip is some panels, from the diagonal to the last column. The square on the
// diagonal is stored halved, so that it too can be used twice.
type strip struct{ first, rows, offset int }

func stripsOf(size int) (strips []strip, elements int) {
	padded := roundUp(size, panel)
	height := roundUp(ceilDiv(padded, 32), panel)
	for first := 0; first < padded; first += height {
		strips = append(strips, strip{first, min(height, padded-first), elements})
		elements += min(height, padded-first) * (padded - first)
	}
	return strips, elements
}

// packSymmetric lays the strips out in the order in which they are read.
func packSymmetric[T float32 | float64](dst []T, w *weights, width int) {
	size := w.rows
	strips, _ := stripsOf(size)
	for _, s := range strips {
		columns := roundUp(size, panel) - s.first
		for row := range min(s.rows, size-s.first) {
			start := s.offset + row/panel*panel*columns + row%panel*width
			for column, x := range w.elements[(s.first+row)*size:][s.first:size] {
				if column < s.rows {
					x /= 2
				}
				dst[start+(column&^(width-1))*panel+column&(width-1)] = T(x)
			}
		}
	}
}

func (e *emitter) emitSymmetric(n *nest) {
	vector, width := n.single.Args[1], e.machine.Width
	strips, elements := stripsOf(vector.Shape[0])
	matrix := e.packed(e.weights(n.single), bySymmetry, elements, packSymmetric, packSymmetric)
	l, own, padded := layoutOf(vector.Shape), identity(vector.Shape), roundUp(vector.Shape[0], panel)
	eachVector := func(length int, body func(t *tile)) { e.tiles(nil, expr.Shape{length}, 0, []int{width}, body) }
	temporary := func() simd.Buffer {
		buffer := e.scratch.take(l.size)
		eachVector(padded, func(t *tile) { t.store(buffer, &l, own, t.b.Number(0)) })
		return buffer
	}

	// The copy of the vector has zeros in its padding, which the sums then include.
	x := temporary()
	eachVector(vector.Shape[0], func(t *tile) {
		t.store(x, &l, own, t.masked(t.load(e.buffer(vector), &l, own), t.b.Number(0)))
	})
	// Each part has sums of its own. Their number does not depend on the threads,
	// and so neither does the rounding.
	sums := make([]simd.Buffer, min(e.possibleParts(n), 4))
	for part := range sums {
		sums[part] = temporary()
	}
	if e.turn() {
		slices.Reverse(strips)
	}
	e.inParts(n, len(sums), func(part int) {
		if e.backward && !e.shares(n) {
			part = len(sums) - 1 - part
		}
		for _, s := range strips {
			columns := padded - s.first
			if (s.offset+s.rows*columns/2)*len(sums)/elements != part {
				continue
			}
			e.b.Loop(s.rows/panel, nil, func(count simd.Index, _ simd.Value) simd.Value {
				start := simd.Index{}.Offset(s.offset).Plus(panel*columns, count)
				e.emitSymmetricPanel(matrix, start, x, sums[part], simd.Index{}.Offset(s.first).Plus(panel, count), s.first, columns)
				return nil
			})
		}
	})
	eachVector(padded, func(t *tile) {
		total := t.load(sums[0], &l, own)
		for _, sum := range sums[1:] {
			total = t.b.Do(simd.Add, total, t.load(sum, &l, own))
		}
		t.store(e.buffer(n.single), &l, own, total)
	})
	for _, buffer := range append(sums, x) {
		e.scratch.giveBack(buffer, l.size)
	}
}

// emitSymmetricPanel adds to y a panel's rows times x, and its columns times x.
func (e *emitter) emitSymmetricPanel(matrix packedMatrix, start simd.Index, x, y simd.Buffer, top simd.Index, left, columns int) {
	b := e.b
	at := func(buffer simd.Buffer, index simd.Index) simd.Address {
		return simd.Address{Buffer: buffer, Index: index}
	}
	sums := b.Loop(columns/b.Width, slices.Repeat(b.Number(0), panel), func(count simd.Index, sums simd.Value) simd.Value {
		column := simd.Index{}.Offset(left).Plus(b.Width, count)
		across, down := b.Read(simd.Load, at(x, column)), b.Read(simd.Load, at(y, column))
		var next simd.Value
		for row := range panel {
			weights := matrix.load(b, start.Plus(panel*b.Width, count).Offset(row*b.Width))
			next = append(next, b.Do(simd.MulAdd, weights, across, sums[row:row+1])...)
			down = b.Do(simd.MulAdd, weights, b.Read(simd.Splat, at(x, top.Offset(row))), down)
		}
		b.Write(simd.Store, at(y, column), down)
		return next
	})
	sums = e.acrossLanes(simd.Primitive(simd.Add), sums)
	for row := range panel {
		result := at(y, top.Offset(row))
		b.Write(simd.StoreOne, result, b.Do(simd.Add, sums[row:row+1], b.Read(simd.Splat, result)))
	}
}
