package engine

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/native"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// A pool holds the constants of some programs, and what is known of their matrices.
type pool struct {
	mutex     sync.Mutex // guards the programs too
	space     arena
	places    map[constantKey]simd.Buffer
	matrices  map[matrixKey]*weights
	copies    map[constantKey]*expr.Node
	unwritten []func(memory []float64)
	memory    atomic.Pointer[[]float64]
}

func newPool() *pool {
	p := &pool{
		space: arena{space: simd.Pool}, places: map[constantKey]simd.Buffer{},
		matrices: map[matrixKey]*weights{}, copies: map[constantKey]*expr.Node{},
	}
	p.memory.Store(new([]float64))
	return p
}

// A constantKey tells apart the arrangements of one array in the pool.
type constantKey struct {
	data        *float64
	arrangement string
}

// place returns the buffer of a constant, which write fills in later.
func (p *pool) place(key constantKey, size int, write func(dst []float64)) simd.Buffer {
	buffer, ok := p.places[key]
	if !ok {
		buffer = p.space.take(size)
		p.places[key] = buffer
		p.unwritten = append(p.unwritten, func(memory []float64) { write(memory[buffer.Start:][:size]) })
	}
	return buffer
}

func (p *pool) constant(n *expr.Node) simd.Buffer {
	l := layoutOf(n.Shape)
	return p.place(constantKey{&n.Data[0], fmt.Sprint(l.rows, l.length)}, l.size, func(dst []float64) { l.unpack(dst, n.Data) })
}

// growth returns how many elements publishing would allocate.
func (p *pool) growth() int {
	if len(*p.memory.Load()) >= p.space.size+simd.MaxWidth {
		return 0
	}
	return p.space.size + 1024 + p.space.size/32 // with room for the small constants of later kernels, which should not copy a large pool
}

// publish writes the new constants. Running machines keep the old memory.
func (p *pool) publish() {
	if len(p.unwritten) == 0 {
		return
	}
	memory := *p.memory.Load()
	if size := p.growth(); size > 0 {
		memory = native.Aligned(size)
		copy(memory, *p.memory.Load())
	}
	for _, write := range p.unwritten {
		write(memory)
	}
	p.unwritten = nil
	p.memory.Store(&memory)
}
