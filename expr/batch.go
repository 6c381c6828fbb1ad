package expr

import "slices"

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
	return mapped(roots, b.full)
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
		return Concat(n.Axis, mapped(n.Args, b.full)...)
	case OpGather:
		source, indices := n.Args[0], mapped(n.Args[1:], b.aligned)
		if b.varies(source) {
			source, indices = b.done[source], append(indices, Range(b.length))
		}
		return Gather(source, indices...)
	case OpCall:
		return b.call(n)
	}
	return Broadcast(n.With(mapped(n.Args, b.aligned)...), b.shape(n))
}

// call runs a routine once for each member of the batch.
func (b batcher) call(n *Node) *Node {
	args, varies := slices.Clone(n.Args), mapped(n.Args, b.varies)
	room := n.Shape.Size()
	for i, arg := range n.Args {
		if varies[i] {
			args[i], room = b.done[arg], room+arg.Shape.Size()
		}
	}
	length := b.length
	return Call(&Routine{Name: n.Routine.Name, Run: func(out []float64, all [][]float64) {
		buffer := scratch.Get().(*[]float64)
		defer scratch.Put(buffer)
		*buffer = slices.Grow((*buffer)[:0], room)
		one := slices.Clone(all)
		for member := range length {
			used := (*buffer)[:n.Shape.Size()]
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
