package engine

import (
	"github.com/dynsim/dynsim/internal/compiler/backend"
	"github.com/dynsim/dynsim/internal/compiler/native"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// Machine holds a value of every variable, 0 at first. It serves one goroutine.
type Machine struct {
	program *Program
	memory  backend.Memory
	args    [][]float64 // of the Go function being called
	packed  []float64
	team    team
	left    map[*entry][]float64 // what each entry reads, as the last run of its kernel left it
}

// NewMachine returns a machine for all kernels of the program, later ones too.
func (p *Program) NewMachine() *Machine {
	return &Machine{program: p, left: map[*entry][]float64{}, team: team{trials: map[*Kernel]*trial{}}}
}

// reserve makes a space hold size elements, and a vector more that loads may read.
func (m *Machine) reserve(space simd.Space, size int) []float64 {
	if old := m.memory[space]; len(old) < size+simd.MaxWidth {
		m.memory[space] = native.Aligned(size + min(size, 4096) + simd.MaxWidth)
		copy(m.memory[space], old)
	}
	return m.memory[space]
}

func (m *Machine) variable(s Slot) []float64 {
	if len(m.memory[simd.Variables]) < s.end {
		m.reserve(simd.Variables, s.end)
	}
	return m.memory[simd.Variables][s.buffer.Start:]
}

// Set copies the first elements of src into a variable, and returns the rest.
func (m *Machine) Set(s Slot, lane int, src []float64) (rest []float64) {
	dst := m.variable(s)
	if m.program.lanes == 1 {
		s.layout.unpack(dst, src)
		return src[s.size:]
	}
	for i, x := range src[:s.size] {
		dst[i*s.layout.pitch+lane] = x
	}
	return src[s.size:]
}

// Elements gives direct access to a variable that is a vector: element i of the lane is values[i*stride].
// That holds until the machine next runs a kernel that it has not run, or uses a slot that it has not.
func (m *Machine) Elements(s Slot, lane int) (values []float64, stride int) {
	if m.program.lanes == 1 {
		return m.variable(s)[:s.size], 1
	}
	return m.variable(s)[lane:], s.layout.pitch
}

// Append appends the elements of a variable to dst.
func (m *Machine) Append(dst []float64, s Slot, lane int) []float64 {
	src := m.variable(s)
	if s.size == 1 {
		return append(dst, src[lane])
	}
	if m.program.lanes == 1 {
		return s.layout.pack(dst, src)
	}
	for i := range s.size {
		dst = append(dst, src[i*s.layout.pitch+lane])
	}
	return dst
}

// Scalar returns a scalar variable.
func (m *Machine) Scalar(s Slot, lane int) float64 {
	if memory, i := m.memory[simd.Variables], int(s.buffer.Start)+lane; i < len(memory) {
		return memory[i]
	}
	return 0
}

// SetScalar sets a scalar variable.
func (m *Machine) SetScalar(s Slot, lane int, x float64) {
	if len(m.memory[simd.Variables]) < s.end {
		m.reserve(simd.Variables, s.end)
	}
	m.memory[simd.Variables][int(s.buffer.Start)+lane] = x
}

// Run repeats a kernel up to rounds times, and returns how often it did. It ends
// after the round in which any element of stop, in any lane, is not 0 (or NaN).
func (m *Machine) Run(k *Kernel, rounds int) (done int, stopped bool) {
	if k.entry != nil {
		m.enter(k.entry)
	}
	variables := m.reserve(simd.Variables, k.variablesSize)
	m.reserve(simd.Scratch, k.scratchSize)
	m.memory[simd.Pool] = *m.program.pool.memory.Load()
	if k.shared {
		busy.Add(1)
		defer busy.Add(-1)
	}
	if k.loop == nil && rounds > 0 {
		m.runStages(k.preamble, k.flush)
	}
	for done < rounds && !stopped {
		switch {
		case k.shared:
			m.runShared(k)
			done++
		case k.loop == nil:
			m.runStages(k.body, k.flush)
			done++
		default:
			// Native code cannot be preempted, so it returns to Go now and then.
			batch := min(rounds-done, k.burst)
			done += batch - k.loop.Run(&m.memory, batch, k.flush)
		}
		stopped = variables[k.stop.Start] != 0
	}
	if k.entry != nil {
		m.leave(k.entry)
	}
	return done, stopped
}

func (m *Machine) runStages(stages []stage, flush bool) {
	for i := range stages {
		switch s := &stages[i]; len(s.parts) {
		case 0:
			m.call(s.call)
		case 1:
			s.parts[0].Run(&m.memory, 1, flush)
		default:
			m.runParts(s.parts, flush)
		}
	}
}

// call gives a Go function flat arrays: the machine's own memory where that has no gaps.
func (m *Machine) call(c *call) {
	m.args, m.packed = m.args[:0], m.packed[:0]
	for i := range c.args {
		m.args = append(m.args, m.flat(&c.args[i]))
	}
	out := m.flat(&c.out)
	c.run(out, m.args)
	if !c.out.dense() {
		c.out.unpack(m.memory[c.out.Space][c.out.Start:], out)
	}
}

func (m *Machine) flat(a *operand) []float64 {
	if a.constant != nil {
		return a.constant
	}
	memory := m.memory[a.Space][a.Start:]
	if a.dense() {
		return memory[: a.rows*a.length : a.rows*a.length]
	}
	start := len(m.packed)
	m.packed = a.pack(m.packed, memory)
	return m.packed[start:]
}
