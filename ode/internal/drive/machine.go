package drive

import (
	"context"

	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/ode/internal/kernel"
)

// A machine holds the values of a program's variables, and runs its kernels.
type machine struct {
	values *engine.Machine
	size   int             // of the store of the past
	ctx    context.Context // of the advance in progress
	err    error           // ends that advance
}

// Begin starts an advance.
func (m *machine) Begin(ctx context.Context) { m.ctx, m.err = ctx, nil }

// Abort ends the advance, unless the error is nil.
func (m *machine) Abort(err error) {
	if m.err == nil {
		m.err = err
	}
}

// Err returns what has ended the advance, or nil.
func (m *machine) Err() error { return m.err }

// Proceeding reports whether the advance goes on, and notices a cancellation.
func (m *machine) Proceeding() bool {
	m.Abort(m.ctx.Err())
	return m.err == nil
}

// compiled returns nil after an error, which ends the advance.
func (m *machine) compiled(k kernel.Kernel) *engine.Kernel {
	compiled, err := k[m.size]()
	m.Abort(err)
	return compiled
}

func (m *machine) execute(k kernel.Kernel, repeats int) {
	if compiled := m.compiled(k); compiled != nil && repeats > 0 {
		m.values.Run(compiled, repeats)
	}
}

func (m *machine) get(v kernel.Variable, i int) float64    { return m.values.Scalar(v.Slot, i) }
func (m *machine) put(v kernel.Variable, i int, x float64) { m.values.SetScalar(v.Slot, i, x) }

// countSet returns how many of some flags are not 0.
func countSet(flags []float64) (count int) {
	for _, x := range flags {
		if x != 0 {
			count++
		}
	}
	return count
}

func flag(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// Read appends a lane's values of some variables to dst.
func (m *machine) Read(dst []float64, i int, vs ...kernel.Variable) []float64 {
	for _, v := range vs {
		dst = m.values.Append(dst, v.Slot, i)
	}
	return dst
}

func (m *machine) write(src []float64, i int, vs ...kernel.Variable) {
	for _, v := range vs {
		src = m.values.Set(v.Slot, i, src)
	}
}

// A matrix is a lane's part of a variable. It is valid until the machine next meets a new kernel or variable.
type matrix struct {
	values                  []float64
	rowStride, columnStride int
}

func (m *matrix) at(row, column int) *float64 {
	return &m.values[row*m.rowStride+column*m.columnStride]
}
