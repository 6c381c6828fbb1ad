package engine

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/simd"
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
	// pending are the stretches of code between calls, with the stages that will hold them.
	pending []*simd.Builder
	stages  []stage
	delayed []delayedUpdate
	written map[*nest]bool
	sweeps  int // how many symmetric products there have been
}

// A delayedUpdate waits in a buffer until nothing reads the old value any more.
type delayedUpdate struct {
	target *expr.Node
	from   simd.Buffer
}

func newEmitter(p *Program, plan *plan) *emitter {
	return &emitter{
		plan: plan, program: p, kernel: &Kernel{}, machine: p.backend.Machine(plan.longestRow),
		scratch: arena{space: simd.Scratch}, buffers: map[*expr.Node]simd.Buffer{},
		expires: map[int][]*expr.Node{}, written: map[*nest]bool{},
	}
}

func (e *emitter) emitKernel() error {
	split := slices.ContainsFunc(e.nests, func(n *nest) bool { return n.single != nil && n.single.Op == expr.OpCall })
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
	if split {
		k.preamble, k.body = e.stages[:preambleStages], e.stages[preambleStages:]
	} else {
		k.loop = e.stages[0].routine
	}
	const operationsPerMillisecond = 2e6
	k.burst, k.variablesSize = max(1, operationsPerMillisecond/(work+50)), e.program.variables.size
	// Changing the rounding mode costs too much between short calls to Go.
	k.flush = e.iterates && (!split || work > 1000*len(k.body))
	return nil
}

func (e *emitter) prepareStages() (err error) {
	if max(e.scratch.size, e.program.variables.size, e.program.poolSpace.size) > maxSpace {
		return errTooLarge
	}
	e.kernel.scratchSize = e.scratch.size
	for i, b := range e.pending {
		if b == nil {
			continue
		}
		program := b.Allocate(e.machine, roundUp(e.scratch.size+simd.MaxWidth, simd.MaxWidth))
		e.kernel.scratchSize = max(e.kernel.scratchSize, program.ScratchSize)
		if e.stages[i].routine, err = e.program.backend.Prepare(e.machine, program); err != nil {
			return err
		}
	}
	return nil
}

// builder returns the open stretch of code, and starts one after a call.
func (e *emitter) builder() *simd.Builder {
	if e.b == nil {
		e.b = simd.NewBuilder(e.machine.Width)
		e.pending, e.stages = append(e.pending, e.b), append(e.stages, stage{})
	}
	return e.b
}

// emitNests returns a rough count of the vector instructions that the nests run.
func (e *emitter) emitNests(nests []*nest) (work int) {
	for i, n := range nests {
		work += ceilDiv(n.shape.Size(), e.machine.Width) * (n.operations + 1)
		if n.single != nil && n.single.Op == expr.OpCall {
			e.emitCall(n.single)
			work += 100 * n.shape.Size()
		} else {
			e.builder()
			e.emitNest(n)
		}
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
	case n.single.Op == expr.OpConcat:
		e.emitConcat(n)
	case symmetricProduct(n.single):
		e.emitSymmetric(n.single)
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
		e.buffers[n] = e.program.constant(n)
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
	// Several vectors go side by side to hide latency, as far as registers and
	// the instruction cache allow.
	vectors := min(max(e.machine.Registers/7, 2), max(1, 6000/(n.operations+1)))
	e.tiles(n, n.shape, l.vectorAxis, e.tileSizes(n.shape, l.vectorAxis, vectors, vectors), func(t *tile) {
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
	})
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
	whole := n.single
	l, buffer, start := layoutOf(whole.Shape), e.buffer(whole), 0
	for _, part := range whole.Args {
		own, along := identity(part.Shape), l.vectorAxis
		to := own
		to[whole.Axis].start = int32(start)
		if part.Shape[along] == 1 {
			along = -1
		}
		// A last vector that would reach into the next row keeps what is there.
		overruns := along == whole.Axis && start+roundUp(part.Shape[along], e.b.Width) > l.pitch
		e.tiles(n, part.Shape, along, e.tileSizes(part.Shape, along, 4, 4), func(t *tile) {
			values := t.value(part, own)
			if !overruns {
				t.store(buffer, &l, to, values)
				return
			}
			for i := range t.points {
				one := t.only(i)
				one.store(buffer, &l, to, one.masked(simd.Value{values[i%len(values)]}, one.load(buffer, &l, to)))
			}
		})
		start += part.Shape[whole.Axis]
	}
}
