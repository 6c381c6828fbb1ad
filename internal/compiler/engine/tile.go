package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// A point is the position of one vector in a nest, and how many of its lanes
// are within the array.
type point struct {
	at    [expr.MaxRank]simd.Index
	lanes int
}

// A tile is the vectors that one round of a nest's innermost loop works on.
type tile struct {
	*emitter
	nest   *nest
	along  int // the axis of the lanes, or -1 if all lanes are equal
	points []point
	known  map[mappedNode]simd.Value
}

type mappedNode struct {
	node *expr.Node
	at   mapping
}

// tileSizes returns the extent of a tile on each axis: up to some vectors in a
// row, and as many rows as make a total.
func (e *emitter) tileSizes(shape expr.Shape, along, inRow, total int) []int {
	sizes, vectors := slices.Repeat([]int{1}, len(shape)), 1
	if along >= 0 {
		vectors = evenly(ceilDiv(shape[along], e.machine.Width), inRow)
		sizes[along] = vectors * e.machine.Width
	}
	for axis, length := range slices.Backward(shape) {
		if axis != along && length > 1 {
			sizes[axis] = evenly(length, max(1, total/vectors))
			break
		}
	}
	return sizes
}

// evenly returns the size of the fewest, nearly equal pieces of n that are no larger than most.
func evenly(n, most int) int { return ceilDiv(n, ceilDiv(n, most)) }

// tiles writes loops over a shape, and then what whole tiles leave over.
func (e *emitter) tiles(n *nest, shape expr.Shape, along int, sizes []int, body func(*tile)) {
	// Threads divide the first axis that has enough tiles.
	order, cut, part, parts := loopOrder(n, shape), -1, 0, 1
	for _, axis := range order {
		if count := ceilDiv(shape[axis], sizes[axis]); e.shares(n) && min(count, e.possibleParts(n), e.program.threads) > parts {
			cut, parts = axis, min(count, e.possibleParts(n), e.program.threads)
		}
	}
	var descend func(axes []int, points []point)
	descend = func(axes []int, points []point) {
		if len(axes) == 0 {
			body(&tile{e, n, along, points, map[mappedNode]simd.Value{}})
			return
		}
		axis := axes[0]
		first, end := 0, shape[axis]
		if axis == cut {
			count := ceilDiv(end, sizes[axis])
			first, end = count*part/parts*sizes[axis], min(end, count*(part+1)/parts*sizes[axis])
		}
		e.pieces(end-first, sizes[axis], nil, func(start simd.Index, length int, _ simd.Value) simd.Value {
			if n != nil && n.backward && length == sizes[axis] {
				start = simd.Index{}.Offset(((end-first)/length-1)*length).Plus(-1, start)
			}
			descend(axes[1:], e.extended(points, axis, axis == along, start.Offset(first), length))
			return nil
		})
	}
	e.inParts(n, parts, func(i int) {
		part = i
		descend(order, []point{{lanes: e.machine.Width}})
	})
}

// loopOrder lists the axes from the outermost loop in. A product of matrices passes over its
// larger factor once, while the smaller stays in the cache.
func loopOrder(n *nest, shape expr.Shape) []int {
	order := make([]int, len(shape))
	for axis := range order {
		order[axis] = axis
	}
	if n != nil && n.single != nil && n.single.Op == expr.OpDot {
		larger := slices.MaxFunc(n.single.Args, func(a, b *expr.Node) int { return a.Shape.Size() - b.Shape.Size() })
		lengths := slices.Concat(slices.Repeat([]int{1}, len(shape)-len(larger.Shape)), larger.Shape)
		slices.SortStableFunc(order, func(a, b int) int { return min(lengths[b], 2) - min(lengths[a], 2) })
	}
	return order
}

// pieces loops over a length in pieces of a size, and then visits the rest.
func (e *emitter) pieces(length, size int, carry simd.Value, body func(start simd.Index, length int, carry simd.Value) simd.Value) simd.Value {
	carry = e.b.Loop(length/size, carry, func(count simd.Index, carry simd.Value) simd.Value {
		return body(simd.Index{}.Plus(size, count), size, carry)
	})
	if rest := length % size; rest > 0 {
		carry = body(simd.Index{}.Offset(length-rest), rest, carry)
	}
	return carry
}

// extended repeats each point along an axis, by vectors or by elements.
func (e *emitter) extended(points []point, axis int, byVectors bool, start simd.Index, length int) []point {
	var all []point
	for _, p := range points {
		for i := 0; i < length; i++ {
			p.at[axis] = start.Offset(i)
			if byVectors {
				p.lanes = min(length-i, e.machine.Width)
				i += e.machine.Width - 1
			}
			all = append(all, p)
		}
	}
	return all
}

// at returns a tile of the same nest with other points.
func (t *tile) at(points []point) *tile {
	return &tile{t.emitter, t.nest, t.along, points, map[mappedNode]simd.Value{}}
}

func (p *point) address(buffer simd.Buffer, l *layout, m mapping) simd.Address {
	var index simd.Index
	for axis, a := range m[:l.vectorAxis+1] {
		index = index.Offset(int(a.start)*l.strides[axis]).Plus(int(a.step)*l.strides[axis], p.at[a.from])
	}
	return simd.Address{Buffer: buffer, Index: index}
}

func (t *tile) load(buffer simd.Buffer, l *layout, m mapping) simd.Value {
	stride := m.stride(l, t.along)
	values := make(simd.Value, 0, len(t.points))
	for i := range t.points {
		switch at := t.points[i].address(buffer, l, m); stride {
		case 0:
			values = append(values, t.b.Read(simd.Splat, at)...)
		case 1:
			values = append(values, t.b.Read(simd.Load, at)...)
		default:
			values = append(values, t.b.Gather(simd.Gather, at, t.strided(i, stride))...)
		}
	}
	return values
}

// strided returns the integers that step through memory with the lanes of a point.
func (t *tile) strided(point, stride int) simd.Value {
	offsets := make([]float64, t.b.Width)
	for lane := range t.points[point].lanes {
		offsets[lane] = math.Float64frombits(uint64(lane * stride))
	}
	return t.literal(offsets)
}

// gather reads at computed offsets. Those of whole rows lead to their first elements.
func (t *tile) gather(n *expr.Node, m mapping) (values simd.Value) {
	source, index := n.Args[0], m.onto(n.Args[1], n.Shape)
	l, row, column := layoutOf(source.Shape), layoutOf(nil), mapping{}
	if n.Axis != 0 {
		row, column[0] = layoutOf(n.Shape[len(n.Shape)-1:]), m[len(n.Shape)-1]
	}
	indexLayout, stride := layoutOf(n.Args[1].Shape), column.stride(&row, t.along)
	buffer, offsets := t.buffer(source), t.value(n.Args[1], index)
	if n.Axis == runs {
		buffer.Start += int32(n.Data[0])
	} else {
		offsets = t.b.Integers(offsets, l.size-l.pitch+l.length-row.length)
	}
	for i := range t.points {
		op, offset := simd.Gather, simd.Value{offsets[i%len(offsets)]}
		switch oneOffset := index.stride(&indexLayout, t.along) == 0; {
		case oneOffset && stride == 0:
			op = simd.GatherOne
		case oneOffset && stride == 1:
			op = simd.GatherRun
		case stride != 0:
			offset = t.b.Do(simd.IntAdd, offset, t.strided(i, stride))
		}
		values = append(values, t.b.Gather(op, t.points[i].address(buffer, &row, column), offset)...)
	}
	return values
}

func (t *tile) store(buffer simd.Buffer, l *layout, m mapping, values simd.Value) {
	op := simd.Store
	if m.stride(l, t.along) == 0 {
		op = simd.StoreOne
	}
	for i := range t.points {
		t.b.Write(op, t.points[i].address(buffer, l, m), simd.Value{values[i%len(values)]})
	}
}

// literal returns a vector whose lanes differ.
func (e *emitter) literal(lanes []float64) simd.Value {
	var bits [simd.MaxWidth]uint64
	for i, x := range lanes {
		bits[i] = math.Float64bits(x)
	}
	buffer := e.program.pool.place(constantKey{arrangement: fmt.Sprint(bits)}, simd.MaxWidth, func(dst []float64) { copy(dst, lanes) })
	return e.b.Read(simd.Load, simd.Address{Buffer: buffer})
}

// masked returns inside in the lanes that are within the array, and outside in
// the others. All points of the tile must have the same number of lanes.
func (t *tile) masked(inside, outside simd.Value) simd.Value {
	if lanes := t.points[0].lanes; lanes < t.b.Width {
		return t.b.Do(simd.IfLess, t.literal([]float64{0, 1, 2, 3, 4, 5, 6, 7}), t.b.Number(float64(lanes)), inside, outside)
	}
	return inside
}

// value returns a node at the tile's points.
func (t *tile) value(n *expr.Node, m mapping) simd.Value {
	key := mappedNode{n, m}
	value := t.known[key]
	if value == nil {
		value = t.compute(n, m)
		t.known[key] = value
	}
	return value
}

func (t *tile) compute(n *expr.Node, m mapping) simd.Value {
	if home := t.storedBy[n]; home != nil && home != t.nest || len(n.Args) == 0 {
		if n.Op == expr.OpConst && len(n.Data) == 1 {
			return t.b.Number(n.Data[0])
		}
		l := layoutOf(n.Shape)
		return t.load(t.buffer(n), &l, m)
	}
	switch n.Op {
	case expr.OpView:
		return t.value(n.Args[0], m.into(n.Map))
	case expr.OpNamed:
		return t.value(n.Args[0], m)
	case expr.OpReshape:
		l := layoutOf(n.Shape)
		return t.load(t.buffer(n.Args[0]), &l, m)
	case expr.OpGather:
		return t.gather(n, m)
	}
	if fused := t.fused(n, m); fused != nil {
		return fused
	}
	return n.Func.Lower(t.b, t.arguments(n, m)...)
}

// arguments computes the one with the longest chain first, which holds the
// fewest values meanwhile.
func (t *tile) arguments(n *expr.Node, m mapping) []simd.Value {
	highest := slices.MaxFunc(n.Args, func(a, b *expr.Node) int { return t.height[a] - t.height[b] })
	t.value(highest, m.onto(highest, n.Shape))
	args := make([]simd.Value, len(n.Args))
	for i, arg := range n.Args {
		args[i] = t.value(arg, m.onto(arg, n.Shape))
	}
	return args
}

// fused returns a sum or difference with a product as one operation, or nil.
// The choice depends on the graph alone, so a node that several nests compute
// has one value.
func (t *tile) fused(n *expr.Node, m mapping) simd.Value {
	if !n.Is("add") && !n.Is("sub") {
		return nil
	}
	which := -1
	for i, arg := range n.Args {
		if (arg.Is("mul") || arg.Is("square")) && t.storedBy[arg] == nil && (which < 0 || t.height[arg] >= t.height[n.Args[0]]) {
			which = i
		}
	}
	if which < 0 || n.Args[0] == n.Args[1] {
		return nil
	}
	op, product, other := simd.MulAdd, n.Args[which], n.Args[1-which]
	if n.Is("sub") {
		op = [2]simd.Op{simd.MulSub, simd.NegMulAdd}[which]
	}
	if t.height[other] > t.height[product] {
		t.value(other, m.onto(other, n.Shape))
	}
	factors := t.arguments(product, m.onto(product, n.Shape))
	return t.b.Do(op, factors[0], factors[len(factors)-1], t.value(other, m.onto(other, n.Shape)))
}
