package engine

import (
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// A large matrix times a vector is bound by reading the matrix. The stages of a step
// multiply by the same one, with only elementwise work between, so one reading can serve
// two products. A pass down the lower triangle completes a product, a panel of rows at a
// time. That gives those elements of the next vector, and the weights that are loaded for
// the panels below also add to the next product. A pass up the upper triangle completes
// that one and begins a third. No arithmetic changes, and the traffic is halved.

// panelVectors is the height of a panel. Two products then keep twelve sums in registers, which
// hides their latency, and read six streams, which memory serves faster than one.
const panelVectors = 6

// A chainLink is a product's place among those that follow one another.
type chainLink struct {
	previous, next *nest
	between        *nest // makes the vector of the next product
	serial         bool  // it shares its passes with its neighbours, and so runs on one core
	upperOnly      bool  // it sums only the triangle that a pass upward does for the next product
}

// end returns the last product of a chain that is not a cycle.
func (n *nest) end() *nest {
	for n.next != nil {
		n = n.next
	}
	return n
}

// chainProducts links the products of one square matrix, and lets them alternate in direction.
func (e *emitter) chainProducts() {
	for _, n := range slices.Clone(e.nests) {
		if n.single == nil || n.single.Name != byPanels {
			continue
		}
		if between := e.shared[keyOf(n.depth-1, n.single.Shape)]; e.follows(n, between) {
			if next := e.nextProduct(n, between); next != nil {
				e.link(n, between, next)
			}
		}
	}
}

// follows reports whether a nest is free to run inside the loop of a product, as it reads that element by element.
func (e *emitter) follows(product, between *nest) bool {
	if between == nil || between.previous != nil || product.shape[0] != product.shape[1] {
		return false
	}
	elementwise := use{nest: between, at: identity(between.shape)}
	return !slices.ContainsFunc(e.uses[product.single], func(u use) bool { return u.nest == between && u != elementwise })
}

// nextProduct returns a product of the same matrix as a first one, whose vector a nest makes, or nil.
func (e *emitter) nextProduct(first, between *nest) *nest {
	for _, vector := range between.stores {
		for _, u := range e.uses[vector] {
			if n := u.nest.single; n != nil && n.Name == byPanels && e.weights(n) == e.weights(first.single) {
				return u.nest
			}
		}
	}
	return nil
}

func (e *emitter) link(product, between, next *nest) {
	product.between, product.next, between.previous = between, next, product
	next.previous, next.backward = product, !product.backward
	// One core that shares the passes is about as fast as two that read the whole matrix for each product.
	if min(e.program.threads, e.possibleParts(product)) <= 2 {
		product.serial, next.serial = true, true
		e.merge(product, between)
	}
}

// merge lets a product take the place of the elementwise nest that runs inside its loop.
func (e *emitter) merge(product, between *nest) {
	e.nests = slices.DeleteFunc(e.nests, func(n *nest) bool { return n == product })
	first := slices.IndexFunc(e.nests, func(n *nest) bool { return n.depth == between.depth })
	product.depth = between.depth
	e.nests = slices.DeleteFunc(slices.Insert(e.nests, first, product), func(n *nest) bool { return n == between })
}

func (e *emitter) weights(product *expr.Node) *weights {
	return e.program.pool.weightsOf(product.Args[0], product.Axis)
}

// packPanels makes a stream of each group of rows that fills a vector, column after column.
func packPanels[T float32 | float64](dst []T, w *weights, width int) {
	const chunk = 128 // columns whose place in dst stays in the fastest cache
	rowStride, columnStride := w.strides()
	for top := 0; top < w.rows; top += width {
		for left := 0; left < w.columns; left += chunk {
			to := dst[top*w.columns+left*width:]
			for lane := range min(width, w.rows-top) {
				from := w.elements[(top+lane)*rowStride+left*columnStride:]
				for column := range min(chunk, w.columns-left) {
					to[column*width+lane] = T(from[column*columnStride])
				}
			}
		}
	}
}

// A pass writes the code of one product.
type pass struct {
	*emitter
	*weights
	nest   *nest
	matrix packedMatrix
	// resumes says that the pass before has summed one triangle, and leads that this one does so for the next.
	resumes, leads bool
	between        func(*tile) // writes the nest that leads there
}

// A rowPanel is some rows, from top on.
type rowPanel struct {
	top  simd.Index
	rows int
}

func (e *emitter) emitPanels(n *nest) {
	w, width := e.weights(n.single), e.machine.Width
	matrix := e.packed(w, fmt.Sprint(byPanels, w.rows, w.transposed), roundUp(w.rows, width)*w.columns, packPanels, packPanels)
	p := pass{e, w, n, matrix, n.serial && n.previous != nil, n.serial && n.next != nil, nil}
	if p.leads {
		p.between = e.elementwiseBody(n.between)
	}
	if n.previous == nil && n.next == nil {
		n.backward = e.turn()
	}
	height := panelVectors * width
	count, parts := (ceilDiv(w.rows, width)+panelVectors-2)/panelVectors, 1 // the last panel has at least two vectors
	if e.shares(n) {
		parts = min(count, e.possibleParts(n), e.program.threads)
	}
	at := func(index simd.Index) rowPanel { return rowPanel{simd.Index{}.Plus(height, index), height} }
	e.inParts(n, parts, func(part int) {
		// The outer panels stand apart, as a triangle may have no columns there.
		first, last := count*part/parts, count*(part+1)/parts-1
		from, to, direction := at(simd.Index{}.Offset(first)), at(simd.Index{}.Offset(last)), 1
		if last == count-1 {
			to.rows = w.rows - last*height
		}
		if first == last {
			p.emitPanel(to)
			return
		}
		if n.backward {
			from, to, direction = to, from, -1
		}
		p.emitPanel(from)
		e.b.Loop(last-first-1, nil, func(i simd.Index, _ simd.Value) simd.Value {
			p.emitPanel(rowPanel{from.top.Plus(direction*height, i.Offset(1)), height})
			return nil
		})
		p.emitPanel(to)
	})
}

// emitPanel completes some rows of the product. Their terms are added in one order whether
// passes are shared or not, so that the result does not depend on the number of threads.
func (p *pass) emitPanel(r rowPanel) {
	n, shape := p.nest, p.nest.single.Shape
	l, own := layoutOf(shape), identity(shape)
	points := p.extended([]point{{}}, 0, true, r.top, r.rows)
	tileOf := func(n *nest) *tile { return &tile{p.emitter, n, 0, points, map[mappedNode]simd.Value{}} }
	zeros := slices.Repeat(p.b.Number(0), len(points))
	sums := zeros
	if p.resumes {
		sums = tileOf(n).load(p.half(n), &l, own)
	}
	add := func(from, to simd.Index, forNextToo bool) {
		if !forNextToo {
			sums = p.addColumns(points, from, to, sums, n)
			return
		}
		both := p.addColumns(points, from, to, slices.Concat(sums, zeros), n, n.next)
		sums = both[:len(points)]
		tileOf(n).store(p.half(n.next), &l, own, both[len(points):])
	}
	left, bottom, right := simd.Index{}, r.top.Offset(r.rows), simd.Index{}.Offset(p.columns)
	switch {
	case n.upperOnly:
		add(bottom, right, false)
	case n.previous == nil && n.next == nil:
		add(left, right, false)
	case n.backward:
		if !p.resumes {
			add(left, r.top, false)
		}
		add(r.top, bottom, false)
		add(bottom, right, p.leads)
	default:
		if !p.resumes {
			add(bottom, right, false)
		}
		add(left, r.top, p.leads)
		add(r.top, bottom, false)
	}
	tileOf(n).store(p.buffer(n.single), &l, own, sums)
	if p.leads {
		p.between(tileOf(n.between))
	}
}

// addColumns adds some columns of a panel to the sums of each product.
func (p *pass) addColumns(points []point, from, to simd.Index, sums simd.Value, products ...*nest) simd.Value {
	b := p.b
	add := func(first simd.Index, count int, sums simd.Value) simd.Value {
		sums = slices.Clone(sums)
		for i := range count {
			column := first.Offset(i)
			for j, point := range points {
				weights := p.matrix.load(b, simd.Index{}.Plus(p.columns, point.at[0]).Plus(b.Width, column))
				for k, product := range products {
					x := b.Read(simd.Splat, simd.Address{Buffer: p.buffer(product.single.Args[1]), Index: column})
					sum := sums[k*len(points)+j:][:1]
					copy(sum, b.Do(simd.MulAdd, weights, x, sum))
				}
			}
		}
		return sums
	}
	unrolled := min(4, b.Width) // the last panel has more rows than this, so no loop is empty
	rounds, rest := to.Plus(-1, from).DivMod(unrolled)
	sums = b.VaryingLoop(rounds, sums, func(round simd.Index, sums simd.Value) simd.Value {
		return add(from.Plus(unrolled, round), unrolled, sums)
	})
	return add(to.Offset(-rest), rest, sums)
}
