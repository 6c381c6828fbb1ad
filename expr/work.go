package expr

import "github.com/dynsim/dynsim/internal/memory"

// costlyOperation is about the instructions of an elementary function, a gather or a call, for each element.
const costlyOperation = 20

// Work estimates the instructions that the roots take, for one element at a time. It is at least 1.
func Work(roots ...*Node) float64 {
	total := 1.0
	for _, n := range Order(roots...) {
		total += float64(n.Operations()) * float64(n.Cost())
	}
	return total
}

// Operations counts the elements that a node computes, or the terms that it sums.
func (n *Node) Operations() int {
	if n.Op == OpDot || n.Op == OpReduce {
		return commonShape(n.Args...).Size()
	}
	return n.Shape.Size()
}

// Cost estimates the instructions for one of a node's [Node.Operations].
func (n *Node) Cost() int {
	switch {
	case n.Op == OpDot || n.Has(Cheap):
		return 1
	case n.Op == OpApply || n.Op == OpGather || n.Op == OpCall:
		return costlyOperation
	}
	return 0
}

// allocate returns room for the elements of an array, or fails if the memory cannot hold them.
func allocate[T any](shape Shape) []T {
	shape.check()
	if err := memory.Check(shape.Size()); err != nil {
		fail("%v", err)
	}
	return make([]T, shape.Size())
}
