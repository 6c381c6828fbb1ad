package engine

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/backend"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// Update gives a variable a new value, which is broadcast to its shape.
type Update struct{ Var, Value *expr.Node }

// Kernel is a compiled set of updates. Machines may run it at the same time.
type Kernel struct {
	// loop is the whole kernel. Where that calls Go or uses threads, it is cut into stages instead.
	loop           *backend.Routine
	preamble, body []stage
	entry          *entry // nil unless products form a cycle
	stop           simd.Buffer
	flush, shared  bool
	burst          int

	variablesSize, scratchSize int
}

// A stage is a call, or routines that may run at the same time.
type stage struct {
	parts []*backend.Routine
	call  *call
}

type call struct {
	run  func(out []float64, args [][]float64)
	out  operand
	args []operand
}

// An operand is an array in memory, or else a constant.
type operand struct {
	simd.Buffer
	layout
	constant []float64
}

// Burst returns how many rounds of the kernel take about a millisecond.
func (k *Kernel) Burst() int { return k.burst }

var errTooLarge = expr.Errorf(expr.Pos{}, "the model's arrays need more than the limit of 2 GB for each of states, constants and intermediate values; make them smaller")

// Compile returns the kernel that makes all updates at once: every value reads
// the variables as they were before. So does stop, which may be nil.
func (p *Program) Compile(updates []Update, stop *expr.Node) (kernel *Kernel, err error) {
	defer expr.Catch(&err)
	if p.err != nil {
		return nil, p.err
	}
	p.pool.mutex.Lock()
	defer p.pool.mutex.Unlock()
	targets, values := p.lowered(updates, stop)
	e := newEmitter(p, newPlan(targets, values)).withCycle(targets, values)
	e.kernel.stop = p.slots[targets[len(targets)-1]].buffer
	if err := e.emitKernel(); err != nil {
		return nil, err
	}
	if e.cycle != nil {
		if e.kernel.entry, err = p.compileEntry(e.cycle, e.kernel.flush); err != nil {
			return nil, err
		}
	}
	p.pool.publish()
	return e.kernel, nil
}

// lowered returns the updates as the planner takes them: tuned, with their
// lanes, and ending with one that sets a flag to stop.
func (p *Program) lowered(updates []Update, stop *expr.Node) (targets, values []*expr.Node) {
	for _, u := range updates {
		targets, values = append(targets, u.Var), append(values, expr.Broadcast(u.Value, u.Var.Shape))
	}
	if stop == nil {
		stop = expr.Number(0)
	}
	values = p.tuned(append(values, stop), targets)
	laned := map[*expr.Node]*expr.Node{}
	for _, n := range expr.Order(slices.Concat(targets, values)...) {
		if n.Op == expr.OpVar {
			laned[n] = p.slot(n, p.lanes).laned
		}
	}
	if p.lanes > 1 {
		values = expr.Batch(p.lanes, laned, values...)
	}
	for i, target := range targets {
		targets[i] = laned[target]
	}
	last := len(values) - 1
	values[last] = expr.If(expr.Sum(expr.If(values[last], expr.Number(1), expr.Number(0))), expr.Number(1), expr.Number(0))
	return append(targets, p.slot(expr.Var("stop", nil), 1).laned), p.primitive(values)
}
