package engine

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// A chain of n products takes n + 1 passes over a triangle. If a kernel's last product leads, element
// by element, to the vector of its first one in the next round, then the chain closes into a cycle
// and n passes do: four in place of five for a Runge-Kutta step of order 4. That vector and the
// half of its product become variables, which an entry kernel sets when a run is not simply resumed.

// A cycle is a chain of products that goes on from round to round.
type cycle struct {
	first, last  *expr.Node
	vector, half *expr.Node // variables
	formula      *expr.Node // of the vector, from the kernel's own variables
}

// An entry readies a machine for a kernel with a cycle.
type entry struct {
	kernel *Kernel
	reads  []Slot
}

// findCycle returns a chain of a plan that may close, or nil.
func (e *emitter) findCycle() *cycle {
	for _, first := range e.nests {
		if first.previous != nil || first.next == nil || first.depth >= preambleDepth {
			continue
		}
		last, formula := first.end(), first.single.Args[1]
		plain := !slices.ContainsFunc(expr.Order(formula), func(n *expr.Node) bool {
			return len(n.Args) > 0 && n.Op != expr.OpApply && !n.IsConst()
		})
		if plain && last.backward && last.depth <= 1 {
			return &cycle{first.single, last.single, expr.Var("vector", formula.Shape), expr.Var("half", formula.Shape), formula}
		}
	}
	return nil
}

// withCycle returns an emitter whose plan closes a chain of that of e, or else e.
func (e *emitter) withCycle(targets, values []*expr.Node) *emitter {
	c, p := e.findCycle(), e.program
	if c == nil {
		return e
	}
	updated := map[*expr.Node]*expr.Node{}
	for i, target := range targets {
		updated[target] = &expr.Node{Op: expr.OpNamed, Shape: target.Shape, Args: []*expr.Node{values[i]}} // so that it rounds as when stored
	}
	p.slot(c.vector, 1)
	p.slot(c.half, 1)
	c.first.Args[1] = c.vector
	closed := newEmitter(p, newPlan(append(slices.Clip(targets), c.vector), append(slices.Clip(values), expr.Substitute(updated, c.formula)[0])))
	first, last := closed.storedBy[c.first], closed.storedBy[c.last]
	between := closed.shared[keyOf(0, c.vector.Shape)]
	if first.next == nil || first.previous != nil || !last.backward || last.depth != 1 || !closed.follows(last, between) || first.end() != last {
		c.first.Args[1] = c.formula
		return e
	}
	closed.cycle = c
	closed.link(last, between, first)
	return closed
}

// half returns where a product finds the triangle that the pass before has summed.
func (e *emitter) half(product *nest) simd.Buffer {
	if e.cycle != nil && product.single == e.cycle.first {
		return e.buffer(e.cycle.half)
	}
	return e.buffer(product.single)
}

// compileEntry returns what sets the variables of a cycle.
func (p *Program) compileEntry(c *cycle, flush bool) (*entry, error) {
	half := *c.first
	half.Args = []*expr.Node{half.Args[0], c.formula}
	e := newEmitter(p, newPlan([]*expr.Node{c.vector, c.half}, []*expr.Node{c.formula, &half}))
	e.storedBy[&half].upperOnly = true
	e.kernel.stop = p.slot(expr.Var("stop", nil), 1).buffer
	err := e.emitKernel()
	e.kernel.flush = flush
	start := &entry{kernel: e.kernel}
	for _, n := range expr.Order(c.formula) {
		if n.Op == expr.OpVar {
			start.reads = append(start.reads, p.slots[n])
		}
	}
	return start, err
}

// enter runs an entry kernel, unless what it reads is as the kernel's last run left it.
func (m *Machine) enter(start *entry) {
	m.packed = m.appendAll(m.packed[:0], start.reads)
	if left, ok := m.left[start]; !ok || !slices.Equal(left, m.packed) {
		m.Run(start.kernel, 1)
	}
}

func (m *Machine) leave(start *entry) { m.left[start] = m.appendAll(m.left[start][:0], start.reads) }

func (m *Machine) appendAll(dst []float64, slots []Slot) []float64 {
	for _, s := range slots {
		dst = m.Append(dst, s, 0)
	}
	return dst
}
