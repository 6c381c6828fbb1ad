package engine

import (
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/simd"
)

// A large matrix times a vector is bound by reading the matrix. A symmetric one
// is stored and read only above its diagonal, and each element serves twice.

// panel is how many rows are worked on together.
const panel = simd.MaxWidth

// symmetricProduct reports whether a node is a large constant symmetric matrix times a vector.
func symmetricProduct(n *expr.Node) bool { return n.Op == expr.OpDot && n.Name == "symmetric" }

// asSymmetric marks a product that qualifies, or returns nil. known remembers
// the matrices that have been checked.
func asSymmetric(n *expr.Node, known map[*expr.Node]bool) *expr.Node {
	const least = 96 // a smaller matrix is read from the fastest cache
	matrix, vector, _ := matrixAndVector(n)
	if matrix == nil || matrix.Shape[0] != matrix.Shape[1] || matrix.Shape[0] < least {
		return nil
	}
	if _, checked := known[matrix]; !checked {
		known[matrix] = isSymmetric(matrix.Data, matrix.Shape[0])
	}
	if !known[matrix] {
		return nil
	}
	return &expr.Node{Op: expr.OpDot, Name: "symmetric", Shape: n.Shape, Args: []*expr.Node{matrix, vector}, Axis: 1}
}

func isSymmetric(matrix []float64, size int) bool {
	for i := range size {
		for j, x := range matrix[i*size:][:i] {
			if x != matrix[j*size+i] {
				return false
			}
		}
	}
	return true
}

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
func packSymmetric(dst []float64, matrix *expr.Node, width int) {
	size := matrix.Shape[0]
	strips, _ := stripsOf(size)
	for _, s := range strips {
		columns := roundUp(size, panel) - s.first
		for row := range min(s.rows, size-s.first) {
			start := s.offset + row/panel*panel*columns + row%panel*width
			for column, x := range matrix.Data[(s.first+row)*size:][s.first:size] {
				if column < s.rows {
					x /= 2
				}
				dst[start+(column&^(width-1))*panel+column&(width-1)] = x
			}
		}
	}
}

func (e *emitter) emitSymmetric(n *expr.Node) {
	b, matrix, width := e.b, n.Args[0], e.b.Width
	strips, elements := stripsOf(n.Shape[0])
	packed := e.program.pooled(constantKey{&matrix.Data[0], fmt.Sprint("symmetric", width)}, elements, func(dst []float64) { packSymmetric(dst, matrix, width) })

	// The copy of the vector has zeros in its padding, which the sums then include.
	l, own, padded := layoutOf(n.Shape), identity(n.Shape), roundUp(n.Shape[0], panel)
	x, y := e.scratch.take(l.size), e.buffer(n)
	defer e.scratch.giveBack(x, l.size)
	e.tiles(nil, expr.Shape{padded}, 0, []int{width}, func(t *tile) {
		t.store(x, &l, own, b.Number(0))
		t.store(y, &l, own, b.Number(0))
	})
	e.tiles(nil, n.Shape, 0, []int{width}, func(t *tile) {
		t.store(x, &l, own, t.masked(t.load(e.buffer(n.Args[1]), &l, own), b.Number(0)))
	})

	// Every other product runs backward, and so begins with what is still in the cache.
	if e.sweeps++; e.sweeps%2 == 0 {
		slices.Reverse(strips)
	}
	for _, s := range strips {
		columns := padded - s.first
		b.Loop(s.rows/panel, nil, func(count simd.Index, _ simd.Value) simd.Value {
			start := simd.Address{Buffer: packed, Index: simd.Index{}.Offset(s.offset).Plus(panel*columns, count)}
			e.emitPanel(start, x, y, simd.Index{}.Offset(s.first).Plus(panel, count), s.first, columns)
			return nil
		})
	}
}

// emitPanel adds to y a panel's rows times x, and its columns times x.
func (e *emitter) emitPanel(start simd.Address, x, y simd.Buffer, top simd.Index, left, columns int) {
	b := e.b
	at := func(buffer simd.Buffer, index simd.Index) simd.Address {
		return simd.Address{Buffer: buffer, Index: index}
	}
	sums := b.Loop(columns/b.Width, slices.Repeat(b.Number(0), panel), func(count simd.Index, sums simd.Value) simd.Value {
		column := simd.Index{}.Offset(left).Plus(b.Width, count)
		across, down := b.Read(simd.Load, at(x, column)), b.Read(simd.Load, at(y, column))
		var next simd.Value
		for row := range panel {
			weights := b.Read(simd.Load, at(start.Buffer, start.Plus(panel*b.Width, count).Offset(row*b.Width)))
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
