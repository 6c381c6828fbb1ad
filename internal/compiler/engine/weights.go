package engine

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/native"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// weights is a constant matrix that multiplies vectors. Each question about it is
// answered once, as that may take a pass over a large array.
type weights struct {
	matrixKey
	elements          []float64
	symmetric, single func() bool
	sparse            map[int]*sparseMatrix // by the number of lanes
}

// A matrixKey has the shape of the matrix as it acts: a row for each result.
type matrixKey struct {
	data          *float64
	rows, columns int
	transposed    bool // whether the elements lie column by column
}

// weightsOf returns a constant matrix that is summed along an axis.
func (p *pool) weightsOf(matrix *expr.Node, axis int) *weights {
	key := matrixKey{&matrix.Data[0], matrix.Shape[1-axis], matrix.Shape[axis], axis == 0}
	if p.matrices[key] == nil {
		w := &weights{matrixKey: key, elements: matrix.Data, sparse: map[int]*sparseMatrix{}}
		w.symmetric, w.single = sync.OnceValue(w.isSymmetric), sync.OnceValue(w.isSingle)
		p.matrices[key] = w
	}
	return p.matrices[key]
}

// strides returns how far apart in memory the neighbouring rows and columns are.
func (w *weights) strides() (row, column int) {
	if w.transposed {
		return 1, w.rows
	}
	return w.columns, 1
}

// isSymmetric compares a band of rows at a time, so that their mirror image is read by whole cache lines.
func (w *weights) isSymmetric() bool {
	const band = 16
	n := w.rows
	if n != w.columns {
		return false
	}
	for first := 0; first < n; first += band {
		for j := first; j < n; j++ {
			for i, x := range w.elements[j*n:][first:min(first+band, n)] {
				if x != w.elements[(first+i)*n+j] {
					return false
				}
			}
		}
	}
	return true
}

// isSingle reports whether every element is exactly a float32, as those of a trained network are.
func (w *weights) isSingle() bool {
	const leastHalvable = 0x1p-125 // a symmetric matrix has some elements halved
	return !slices.ContainsFunc(w.elements, func(x float64) bool {
		return float64(float32(x)) != x || x != 0 && math.Abs(x) < leastHalvable
	})
}

// A packedMatrix is weights in the pool, in the order in which a product reads them. Those
// that are exactly float32 are stored so, which halves the traffic and changes no result.
type packedMatrix struct {
	buffer simd.Buffer
	single bool
	size   int // in the pool
}

// A packer arranges weights in memory, as numbers of one type.
type packer[T float32 | float64] func(dst []T, w *weights, width int)

// packed returns the place of an arrangement of size elements.
func (e *emitter) packed(w *weights, arrangement string, size int, double packer[float64], single packer[float32]) packedMatrix {
	key, width := constantKey{w.data, fmt.Sprint(arrangement, e.machine.Width)}, e.machine.Width
	if w.single() {
		return packedMatrix{e.program.pool.place(key, size/2, func(dst []float64) { single(native.Singles(dst), w, width) }), true, size / 2}
	}
	return packedMatrix{e.program.pool.place(key, size, func(dst []float64) { double(dst, w, width) }), false, size}
}

// load returns the vector at an index, which is a multiple of the width.
func (m packedMatrix) load(b *simd.Builder, index simd.Index) simd.Value {
	const (
		line, ahead = 8, 256  // elements of the pool; the processor's own prefetching looks less far
		cached      = 1 << 21 // a smaller matrix is served well by the last cache
	)
	length := b.Width
	if m.single {
		index, _ = index.DivMod(2)
		length /= 2
	}
	if m.size > cached && int(index.Const)&(line-1) < length {
		b.Prefetch(simd.Address{Buffer: m.buffer, Index: index.Offset(ahead)})
	}
	if m.single {
		return b.Widen(simd.Address{Buffer: m.buffer, Index: index})
	}
	return b.Read(simd.Load, simd.Address{Buffer: m.buffer, Index: index})
}

// These names mark the products of a large constant matrix and a vector, which have emitters of their own.
const bySymmetry, byPanels = "symmetric", "panels"

func isPacked(n *expr.Node) bool { return n.Op == expr.OpDot && n.Name != "" }

// asPacked marks a product that qualifies, or returns nil.
func (p *pool) asPacked(n *expr.Node) *expr.Node {
	const least = 96 // a smaller matrix is read from the fastest cache
	matrix, vector := matrixAndVector(n)
	if matrix == nil || matrix.Op != expr.OpConst || slices.Min(matrix.Shape) < least {
		return nil
	}
	marked := &expr.Node{Op: expr.OpDot, Name: byPanels, Shape: n.Shape, Args: []*expr.Node{matrix, expr.Flatten(vector)}, Axis: n.Axis}
	if p.weightsOf(matrix, n.Axis).symmetric() {
		marked.Name = bySymmetry
	}
	return marked
}
