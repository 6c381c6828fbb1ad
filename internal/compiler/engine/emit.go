package engine

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/simd"
	"github.com/dynsim/dynsim/internal/memory"
)

// An emitter writes the nests of a plan as vector code.
type emitter struct {
	*plan
	program *Program
	kernel  *Kernel
	machine simd.Machine
	b       *simd.Builder

	scratch arena
	buffers map[*expr.Node]simd.Buffer
	expires map[int][]*expr.Node // the stored nodes that no nest after a depth reads
	// pending holds the code of each stage, until the scratch space is laid out.
	pending  [][]*simd.Builder
	stages   []stage
	delayed  []delayedUpdate
	written  map[*nest]bool
	cycle    *cycle
	backward bool // the direction of the last product with a vector
}

// A delayedUpdate waits in a buffer until nothing reads the old value any more.
type delayedUpdate struct {
	target *expr.Node
	from   simd.Buffer
}

func newEmitter(p *Program, plan *plan) *emitter {
	e := &emitter{
		plan: plan, program: p, kernel: &Kernel{}, machine: p.backend.Machine(plan.longestRow),
		scratch: arena{space: simd.Scratch}, buffers: map[*expr.Node]simd.Buffer{},
		expires: map[int][]*expr.Node{}, written: map[*nest]bool{},
	}
	e.chainProducts()
	return e
}

func (e *emitter) emitKernel() error {
	split := slices.ContainsFunc(e.nests, func(n *nest) bool { return n.calls() || e.shares(n) })
	first := slices.IndexFunc(e.nests, func(n *nest) bool { return n.depth < preambleDepth })
	e.emitNests(e.nests[:first])
	preambleStages := len(e.stages)
	if split {
		e.b = nil
	} else {
		e.builder().Repeat()
	}
	work := e.emitNests(e.nests[first:])
	for _, update := range e.delayed {
		e.copyArray(e.buffer(update.target), update.from, update.target.Shape)
	}
	if !split {
		e.b.Until(simd.Address{Buffer: e.kernel.stop})
	}
	if err := e.prepareStages(); err != nil {
		return err
	}
	k := e.kernel
	k.shared = slices.ContainsFunc(e.nests, e.shares)
	if split {
		k.preamble, k.body = e.stages[:preambleStages], e.stages[preambleStages:]
	} else {
		k.loop = e.stages[0].parts[0]
	}
	const operationsPerMillisecond = 2e6
	k.burst, k.variablesSize = max(1, operationsPerMillisecond/(work+50)), e.program.variables.size
	// Changing the rounding mode costs too much between short calls to Go.
	k.flush = e.iterates && (!slices.ContainsFunc(e.nests, (*nest).calls) || work > 10_000)
	return nil
}

func (e *emitter) prepareStages() error {
	if max(e.scratch.size, e.program.variables.size, e.program.pool.space.size) > maxSpace {
		return errTooLarge
	}
	if err := memory.Check(e.scratch.size + e.program.variables.size + e.program.pool.growth()); err != nil {
		return expr.Errorf(expr.Pos{}, "%v", err)
	}
	e.kernel.scratchSize = e.scratch.size
	for i, parts := range e.pending {
		used := e.scratch.size // parts run at once, so each spills to a place of its own
		for _, b := range parts {
			program := b.Allocate(e.machine, roundUp(used+simd.MaxWidth, simd.MaxWidth))
			routine, err := e.program.backend.Prepare(e.machine, program)
			if err != nil {
				return err
			}
			used, e.stages[i].parts = program.ScratchSize, append(e.stages[i].parts, routine)
		}
		e.kernel.scratchSize = max(e.kernel.scratchSize, used)
	}
	return nil
}

// builder returns the open stretch of code, and starts one after a call.
func (e *emitter) builder() *simd.Builder {
	if e.b == nil {
		e.b = simd.NewBuilder(e.machine.Width)
		e.pending, e.stages = append(e.pending, []*simd.Builder{e.b}), append(e.stages, stage{})
	}
	return e.b
}

// turn reports whether a product with a vector runs backward. Every other one does, and so
// begins with the part of its matrix that is still in the cache.
func (e *emitter) turn() bool {
	e.backward = !e.backward
	return e.backward
}

// work is a rough count of the vector instructions that a nest runs.
func (e *emitter) work(n *nest) int {
	if n.calls() {
		return 100 * n.shape.Size()
	}
	return ceilDiv(n.shape.Size(), e.machine.Width) * (n.operations + 1)
}

// possibleParts returns into how many parts a nest divides, each still worth
// handing to another core.
func (e *emitter) possibleParts(n *nest) int {
	const leastWork, most = 8000, 32
	return min(max(e.work(n)/leastWork, 1), most)
}

// shares reports whether threads share a nest. An ensemble has them busy already.
func (e *emitter) shares(n *nest) bool {
	return n != nil && !n.serial && e.program.threads > 1 && e.program.lanes == 1 && !n.calls() && !n.concatenates() && e.possibleParts(n) > 1
}

// inParts writes independent parts of a nest: as one stage if threads share it,
// and otherwise one after another.
func (e *emitter) inParts(n *nest, count int, write func(part int)) {
	shared := e.shares(n) && count > 1
	var parts []*simd.Builder
	for part := range count {
		if shared {
			e.b = simd.NewBuilder(e.machine.Width)
			parts = append(parts, e.b)
		}
		e.builder()
		write(part)
	}
	if shared {
		e.b, e.pending, e.stages = nil, append(e.pending, parts), append(e.stages, stage{})
	}
}

// emitNests returns the work of the nests.
func (e *emitter) emitNests(nests []*nest) (work int) {
	for i, n := range nests {
		work += e.work(n)
		e.emitNest(n)
		if i+1 == len(nests) || nests[i+1].depth != n.depth {
			for _, done := range e.expires[n.depth] {
				e.scratch.giveBack(e.buffers[done], layoutOf(done.Shape).size)
			}
		}
	}
	return work
}

func (e *emitter) emitNest(n *nest) {
	switch {
	case n.single == nil:
		e.emitElementwise(n)
	case n.calls():
		e.emitCall(n.single)
	case n.concatenates():
		e.emitConcat(n)
	case n.single.Name == bySymmetry:
		e.emitSymmetric(n)
	case n.single.Name == byPanels:
		e.emitPanels(n)
	default:
		e.emitReduction(n)
	}
}

// buffer returns where an array is, and finds room for a stored one on first use.
func (e *emitter) buffer(n *expr.Node) simd.Buffer {
	if buffer, ok := e.buffers[n]; ok {
		return buffer
	}
	switch n.Op {
	case expr.OpVar:
		e.buffers[n] = e.program.slots[n].buffer
	case expr.OpConst:
		e.buffers[n] = e.program.pool.constant(n)
	default:
		e.buffers[n] = e.scratch.take(layoutOf(n.Shape).size)
		last := slices.MinFunc(e.uses[n], func(a, b use) int { return a.nest.depth - b.nest.depth }).nest.depth
		if last >= preambleDepth || e.storedBy[n].depth < preambleDepth {
			e.expires[last] = append(e.expires[last], n)
		}
	}
	return e.buffers[n]
}

func (e *emitter) emitCall(n *expr.Node) {
	c := &call{run: n.Routine.Run, out: operand{Buffer: e.buffer(n), layout: layoutOf(n.Shape)}}
	for _, arg := range n.Args {
		if arg.Op == expr.OpConst {
			c.args = append(c.args, operand{constant: arg.Data})
		} else {
			c.args = append(c.args, operand{Buffer: e.buffer(arg), layout: layoutOf(arg.Shape)})
		}
	}
	e.b, e.pending, e.stages = nil, append(e.pending, nil), append(e.stages, stage{call: c})
}

func (e *emitter) emitElementwise(n *nest) {
	// Several vectors go side by side to hide latency, as far as registers and
	// the instruction cache allow.
	vectors, along := min(max(e.machine.Registers/7, 3), max(1, 6000/(n.operations+1))), vectorAxis(n.shape)
	e.tiles(n, n.shape, along, e.tileSizes(n.shape, along, vectors, vectors), e.elementwiseBody(n))
}

// elementwiseBody returns what writes a tile of an elementwise nest.
func (e *emitter) elementwiseBody(n *nest) func(*tile) {
	l, own := layoutOf(n.shape), identity(n.shape)
	targets := make([]simd.Buffer, len(n.updates))
	for i, u := range n.updates {
		targets[i] = e.buffer(u.Var)
		stillRead := slices.ContainsFunc(e.uses[u.Var], func(u use) bool {
			return u.nest.depth == 0 && !e.written[u.nest] && (u.nest != n || u.whole || u.at != own)
		})
		if stillRead {
			targets[i] = e.scratch.take(l.size)
			e.delayed = append(e.delayed, delayedUpdate{u.Var, targets[i]})
		}
	}
	e.written[n] = true
	return func(t *tile) {
		for _, node := range slices.Backward(n.stores) {
			t.store(e.buffer(node), &l, own, t.value(node, own))
		}
		values := make([]simd.Value, len(n.updates))
		for i, u := range n.updates {
			values[i] = t.value(u.Value, own)
		}
		for i, target := range targets {
			t.store(target, &l, own, values[i])
		}
	}
}

func (e *emitter) copyArray(to, from simd.Buffer, shape expr.Shape) {
	l, own := layoutOf(shape), identity(shape)
	e.tiles(nil, shape, l.vectorAxis, e.tileSizes(shape, l.vectorAxis, 4, 4), func(t *tile) {
		t.store(to, &l, own, t.load(from, &l, own))
	})
}

// emitConcat copies the parts in order, so that each overwrites the padding of
// the one before.
func (e *emitter) emitConcat(n *nest) {
	whole, axis := n.single, n.single.Axis
	l, start := layoutOf(whole.Shape), 0
	copyRange := func(part *expr.Node, first, end, along int) {
		shape := slices.Clone(part.Shape)
		shape[axis] = end - first
		from, to := identity(shape), identity(shape)
		from[axis].start, to[axis].start = int32(first), int32(start+first)
		if along >= 0 && shape[along] == 1 {
			along = -1
		}
		e.tiles(n, shape, along, e.tileSizes(shape, along, 4, 4), func(t *tile) { t.store(e.buffer(whole), &l, to, t.value(part, from)) })
	}
	for _, part := range whole.Args {
		length := part.Shape[axis]
		byVectors := length
		// A last vector that would reach into the next row goes element by element.
		if axis == l.vectorAxis && start+roundUp(length, e.machine.Width) > l.pitch {
			byVectors -= length % e.machine.Width
		}
		if byVectors > 0 {
			copyRange(part, 0, byVectors, l.vectorAxis)
		}
		if byVectors < length {
			copyRange(part, byVectors, length, -1)
		}
		start += length
	}
}
