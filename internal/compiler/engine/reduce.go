package engine

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// A reduction writes a sum, minimum, maximum or product of matrices. A tile of
// results stays in registers while a loop runs along the reduced axis.
type reduction struct {
	node    *expr.Node
	span    expr.Shape
	combine simd.Lowering
	neutral float64
	// chains is how many partial results each result has, so that the latency of
	// one does not limit the loop.
	chains int
	// step is how many elements of the reduced axis one term covers, and terms
	// how many there are in a round.
	step, terms int
}

func (e *emitter) emitReduction(n *nest) {
	node, length := n.single, n.shape[n.single.Axis]
	r := reduction{node: node, span: n.shape, combine: simd.Primitive(simd.Add), step: 1}
	if node.Op == expr.OpReduce {
		r.combine, r.neutral = node.Func.Lower, map[string]float64{"min": math.Inf(1), "max": math.Inf(-1)}[node.Func.Name]
	}
	results := slices.Clone(n.shape)
	results[node.Axis] = 1
	along, sizes := e.reductionTile(n, results)
	if along == node.Axis {
		r.step = e.machine.Width
	}
	vectors := expr.Shape(sizes).Size() / e.machine.Width
	allTerms := ceilDiv(length, r.step)
	r.chains = max(1, min(8/vectors, allTerms/2, 4))
	r.terms = r.chains * max(1, 48/(r.chains*vectors*(n.operations+1)))
	if allTerms < 2*r.terms {
		r.terms = allTerms
	}

	if matrix, _ := matrixAndVector(node); matrix != nil {
		n.backward = e.turn()
	}
	l, buffer := layoutOf(node.Shape), e.buffer(node)
	var to mapping
	own := identity(results)
	copy(to[:], slices.Delete(own[:], node.Axis, node.Axis+1))
	store := func(values func(*tile) simd.Value) {
		e.tiles(n, results, along, sizes, func(t *tile) { t.store(buffer, &l, to, values(t)) })
	}
	// A long product of matrices goes by stretches that stay in the cache for all tiles. That changes no rounding.
	const stretch = 128
	if isMatrixProduct(node) && along != node.Axis && r.chains == 1 && length > max(2*stretch, slices.Max(results)) && !e.shares(n) {
		store(func(t *tile) simd.Value { return t.b.Number(0) })
		e.pieces(length, stretch, nil, func(from simd.Index, count int, _ simd.Value) simd.Value {
			store(func(t *tile) simd.Value { return r.accumulate(t, t.load(buffer, &l, to), from, count) })
			return nil
		})
		return
	}
	store(func(t *tile) simd.Value {
		values := r.accumulate(t, slices.Repeat(t.b.Number(r.neutral), len(t.points)*r.chains), simd.Index{}, length)
		if along == node.Axis {
			return e.acrossLanes(r.combine, values)
		}
		return values
	})
}

func isMatrixProduct(n *expr.Node) bool { return n.Op == expr.OpDot && len(n.Shape) == 2 }

// reductionTile returns the axis of the lanes, and the extent on each axis of the results that registers hold.
func (e *emitter) reductionTile(n *nest, results expr.Shape) (along int, sizes []int) {
	node, registers := n.single, e.machine.Registers
	along, inRow, total := acrossResults(node), 8, 8
	switch {
	case runsAlong(node) && isMatrixProduct(node) && n.operations == 0:
		// In a tile that is nearly square, the rows of both factors share their loads.
		side := int(math.Sqrt(float64(registers)))
		sizes = []int{evenly(node.Shape[0], side), evenly(node.Shape[1], side-1)}
		return node.Axis, slices.Insert(sizes, node.Axis, e.machine.Width)
	case runsAlong(node):
		if along = node.Axis; n.operations > 0 {
			total = registers / 7
		}
	case n.operations > 8:
		inRow, total = 4, 4
	case node.Op == expr.OpDot && results.Size() > results[along]:
		inRow, total = (registers+1)/8, (registers+1)*3/4
	}
	return along, e.tileSizes(results, along, inRow, total)
}

// accumulate adds some terms to the chains at the points of a tile, and returns their results.
func (r *reduction) accumulate(t *tile, chains simd.Value, from simd.Index, terms int) simd.Value {
	b, axis, count := t.b, r.node.Axis, len(t.points)
	// Written out in full, a chain starts from its first term.
	started := r.terms*r.step < r.span[axis]
	chains = t.pieces(terms, r.terms*r.step, chains, func(start simd.Index, length int, chains simd.Value) simd.Value {
		chains = slices.Clone(chains)
		for term := range ceilDiv(length, r.step) {
			chain := chains[term%r.chains*count:][:count]
			points := t.extended(t.points, axis, t.along == axis, start.Plus(1, from).Offset(term*r.step), min(r.step, length-term*r.step))
			values := r.include(t.at(points), chain, started || term >= r.chains)
			for i := range chain {
				chain[i] = values[i%len(values)]
			}
		}
		return chains
	})
	parts := slices.Collect(slices.Chunk(chains, count))
	for len(parts) > 1 {
		parts = append(parts[2:], r.combine(b, parts[0], parts[1]))
	}
	return parts[0]
}

// include combines a chain with the term at a tile.
func (r *reduction) include(t *tile, chain simd.Value, started bool) simd.Value {
	var args []simd.Value
	for _, arg := range r.node.Args {
		args = append(args, t.value(arg, identity(r.span).onto(arg, r.span)))
	}
	next := args[0]
	switch {
	case len(args) == 2 && started:
		next = t.b.Do(simd.MulAdd, args[0], args[1], chain)
	case len(args) == 2:
		next = t.b.Do(simd.Mul, args...)
	case started:
		next = r.combine(t.b, chain, args[0])
	}
	if t.along == r.node.Axis {
		return t.masked(next, chain)
	}
	return next
}

// acrossLanes combines the lanes of each vector, and leaves the result in all of them.
func (e *emitter) acrossLanes(combine simd.Lowering, values simd.Value) simd.Value {
	for distance := e.machine.Width / 2; distance > 0; distance /= 2 {
		values = combine(e.b, values, e.b.DoBy(simd.Swap, distance, values))
	}
	return values
}
