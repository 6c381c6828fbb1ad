// Package backend runs vector programs: as machine code for AVX-512, AVX2 or
// NEON, or in an interpreter.
package backend

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/dynsim/dynsim/internal/compiler/native"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// Backend is one way to run programs.
type Backend struct {
	Name string
	// widest is the machine at its full width, and narrowest its least width.
	widest    simd.Machine
	narrowest int
	encode    func(m simd.Machine, instrs []simd.Instr) []byte
}

var (
	avx512      = &Backend{"avx512", simd.Machine{Width: 8, Registers: 32, MemoryArguments: true, Broadcasts: true}, 2, encodeX86}
	avx2        = &Backend{"avx2", simd.Machine{Width: 4, Registers: 15, MemoryArguments: true}, 2, encodeX86}
	neon        = &Backend{"neon", simd.Machine{Width: 2, Registers: 31}, 2, encodeNEON}
	interpreter = &Backend{"interpreter", simd.Machine{Width: simd.MaxWidth, Registers: interpreterRegisters}, 1, nil}
)

// Available returns the back ends that work here, the fastest first.
var Available = sync.OnceValue(func() []*Backend {
	var usable []*Backend
	if _, err := native.Load([]byte{0}); err == nil {
		x86 := runtime.GOARCH == "amd64" && cpu.X86.HasAVX2 && cpu.X86.HasFMA
		if x86 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
			usable = append(usable, avx512)
		}
		if x86 {
			usable = append(usable, avx2)
		}
		if runtime.GOARCH == "arm64" {
			usable = append(usable, neon)
		}
	}
	return append(usable, interpreter)
})

// Chosen returns the back end that DYNSIM_BACKEND names, or else the fastest.
// With an error it returns the fastest too.
func Chosen() (*Backend, error) {
	name, usable := os.Getenv("DYNSIM_BACKEND"), Available()
	if i := slices.IndexFunc(usable, func(b *Backend) bool { return b.Name == name || name == "" }); i >= 0 {
		return usable[i], nil
	}
	return usable[0], fmt.Errorf("DYNSIM_BACKEND is %q, which cannot run here; unset it, or choose from %v", name, usable)
}

func (b *Backend) String() string { return b.Name }

// Machine returns the narrowest machine whose vectors hold the given number of
// elements, or else the widest.
func (b *Backend) Machine(elements int) simd.Machine {
	m := b.widest
	for m.Width > b.narrowest && m.Width/2 >= elements {
		m.Width /= 2
	}
	return m
}

// Memory holds a block for each [simd.Space].
type Memory = [simd.Spaces][]float64

// Routine is a program that is ready to run.
type Routine struct {
	simd.Program
	width int
	code  *native.Code
}

// Prepare encodes a program that was allocated for one of the back end's machines.
func (b *Backend) Prepare(m simd.Machine, program simd.Program) (*Routine, error) {
	r := &Routine{Program: program, width: m.Width}
	r.Literals = native.Aligned(len(program.Literals))
	copy(r.Literals, program.Literals)
	if b.encode == nil {
		return r, nil
	}
	code, err := native.Load(b.encode(m, program.Instrs))
	if err != nil {
		return nil, fmt.Errorf("no executable memory (%w); set DYNSIM_BACKEND=interpreter", err)
	}
	r.code, r.Instrs = code, nil
	return r, nil
}

// Run runs the routine, its Repeat loop up to rounds times, and returns how many
// rounds are left. With flush, subnormal results may become 0.
func (r *Routine) Run(memory *Memory, rounds int, flush bool) int {
	memory[simd.Literals] = r.Literals
	if r.code == nil {
		return interpret(r.Instrs, r.width, memory, rounds)
	}
	return r.code.Call(memory, rounds, flush)
}

// A registerCache remembers which integer register holds which part of an address.
type registerCache[K comparable] struct {
	registers []int // the least recently used first
	holds     map[int]K
}

// find returns the register for a key, and whether it holds the key already.
func (c *registerCache[K]) find(key K) (register int, ready bool) {
	i := slices.IndexFunc(c.registers, func(register int) bool {
		held, ok := c.holds[register]
		return ok && held == key
	})
	register = c.registers[max(i, 0)]
	c.registers = append(slices.Delete(c.registers, max(i, 0), max(i, 0)+1), register)
	c.holds[register] = key
	return register, i >= 0
}

// reset starts a stretch of code in which the given registers are free.
func (c *registerCache[K]) reset(registers []int) {
	c.registers, c.holds = slices.Clone(registers), map[int]K{}
}
