package expr

import (
	"slices"

	"github.com/dynsim/dynsim/internal/lists"
)

// Batch evaluates the roots for many values of some variables at once. Each
// value in batches has its variable's shape and then one more axis, of the
// given length; so has each result. What depends on none of them is shared.
func Batch(length int, batches map[*Node]*Node, roots ...*Node) []*Node {
	b := batcher{length, map[*Node]*Node{}}
	for _, n := range Order(roots...) {
		if batch := batches[n]; batch != nil {
			b.done[n] = batch
		} else if slices.ContainsFunc(n.Args, b.varies) {
			b.done[n] = b.batch(n)
		}
	}
	return lists.Map(roots, b.full)
}

type batcher struct {
	length int
	done   map[*Node]*Node
}

func (b batcher) varies(n *Node) bool { return b.done[n] != nil }

func (b batcher) shape(n *Node) Shape { return slices.Concat(n.Shape, Shape{b.length}) }

// aligned returns n with a last axis that broadcasts along the batch.
func (b batcher) aligned(n *Node) *Node {
	switch {
	case b.varies(n):
		return b.done[n]
	case len(n.Shape) == 0:
		return n
	}
	return Expand(n, len(n.Shape))
}

func (b batcher) full(n *Node) *Node { return Broadcast(b.aligned(n), b.shape(n)) }

func (b batcher) batch(n *Node) *Node {
	switch n.Op {
	case OpView:
		return View(b.done[n.Args[0]], b.shape(n), append(slices.Clone(n.Map), AxisMap{From: len(n.Shape), Step: 1}))
	case OpReshape:
		return Reshape(b.done[n.Args[0]], b.shape(n))
	case OpConcat:
		return Concat(n.Axis, lists.Map(n.Args, b.full)...)
	case OpGather:
		source, indices := n.Args[0], lists.Map(n.Args[1:], b.aligned)
		if b.varies(source) {
			source, indices = b.done[source], append(indices, Range(b.length))
		}
		return Gather(source, indices...)
	case OpCall:
		return b.call(n)
	case OpDot:
		if matrix, vector := n.Args[0], n.Args[1]; len(matrix.Shape) == 2 && len(vector.Shape) == 1 && n.Axis == 1 &&
			matrix.Shape[1] == vector.Shape[0] && !b.varies(matrix) {
			if d, first := diagonalOf(b.done[vector]); d != nil { // as in a Jacobian, which then takes n^2 operations and not n^3
				return padded(Mul(matrix, d), 1, first, b.length)
			}
		}
	}
	return Broadcast(n.With(lists.Map(n.Args, b.aligned)...), b.shape(n))
}

// call runs a routine once for each member of the batch.
func (b batcher) call(n *Node) *Node {
	args, varies := slices.Clone(n.Args), lists.Map(n.Args, b.varies)
	room := n.Shape.Size()
	for i, arg := range n.Args {
		if varies[i] {
			args[i], room = b.done[arg], room+arg.Shape.Size()
		}
	}
	length := b.length
	return Call(&Routine{Name: n.Routine.Name, Run: func(out []float64, all [][]float64) {
		one, buffer := slices.Clone(all), make([]float64, 0, room)
		for member := range length {
			used := buffer[:n.Shape.Size()]
			for i, arg := range all {
				if varies[i] {
					start := len(used)
					for j := member; j < len(arg); j += length {
						used = append(used, arg[j])
					}
					one[i] = used[start:]
				}
			}
			result := used[:n.Shape.Size()]
			n.Routine.Run(result, one)
			for j, value := range result {
				out[j*length+member] = value
			}
		}
	}}, b.shape(n), args...)
}

// diagonalOf returns the vector d if a matrix is plainly 0 but for d[i] in row i and column first + i, and otherwise nil.
func diagonalOf(matrix *Node) (d *Node, first int) {
	if len(matrix.Shape) != 2 {
		return nil, 0
	}
	rows, columns := matrix.Shape[0], matrix.Shape[1]
	if matrix.Is("mul") {
		for i, factor := range matrix.Args {
			if other := matrix.Args[1-i]; slices.Equal(other.Shape, matrix.Shape) && (len(factor.Shape) == 0 || factor.Shape[len(factor.Shape)-1] == 1) {
				if d, first = diagonalOf(other); d != nil {
					return Mul(Reshape(factor, Shape{factor.Shape.Size()}), d), first
				}
			}
		}
	}
	if matrix.Op != OpConst {
		return nil, 0
	}
	first = slices.IndexFunc(matrix.Data, func(x float64) bool { return x != 0 })
	if first < 0 || first+rows > columns {
		return nil, 0
	}
	entries := make([]float64, rows)
	for k, x := range matrix.Data {
		if k%columns == first+k/columns {
			entries[k/columns] = x
		} else if x != 0 {
			return nil, 0
		}
	}
	return Const(Array{Shape{rows}, entries}), first
}
