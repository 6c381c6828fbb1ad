// Package engine compiles expression graphs to vector code, and runs it.
//
// A graph describes one run. [Program.Compile] rewrites it for speed (tune.go),
// gives it an axis of lanes for an ensemble, fuses its nodes into loop nests
// (plan.go), and writes those as vector operations (emit.go) for a back end.
package engine

import (
	"runtime"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/backend"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// Program is a set of variables and the kernels that work on them. Its graphs
// describe one run; with several lanes, each lane has its own value of every
// variable. Its methods may be called from several goroutines.
type Program struct {
	lanes, threads int
	backend        *backend.Backend
	err            error // why the back end that was asked for is not the one in use

	pool      *pool
	slots     map[*expr.Node]*slot
	variables arena
}

// NewProgram returns a program with 1 lane, or a multiple of 8.
func NewProgram(lanes int) *Program { return newProgram(lanes, newPool()) }

// Sibling returns a new program that shares the constants of p, so that a large matrix
// is examined and stored once for both.
func (p *Program) Sibling(lanes int) *Program { return newProgram(lanes, p.pool) }

func newProgram(lanes int, constants *pool) *Program {
	p := &Program{
		lanes: lanes, threads: runtime.GOMAXPROCS(0), pool: constants,
		slots: map[*expr.Node]*slot{}, variables: arena{space: simd.Variables},
	}
	p.backend, p.err = backend.Chosen()
	return p
}

// Lanes returns the number of lanes.
func (p *Program) Lanes() int { return p.lanes }

// Width returns the most elements in one of its vectors.
func (p *Program) Width() int { return p.backend.Machine(simd.MaxWidth).Width }

// BestLanes returns how many lanes suit an ensemble in which a run's largest array has the given
// size. It returns 1 when one run is large enough to fill the vectors.
func BestLanes(size int) int {
	switch {
	case size <= 4:
		return 128
	case size <= 2048:
		return 32
	}
	return 1
}

// Backend names what runs the kernels: "avx512", "avx2", "neon" or "interpreter".
func Backend() string {
	chosen, _ := backend.Chosen()
	return chosen.Name
}

// Slot is a variable's place in every machine of a program.
type Slot = *slot

type slot struct {
	laned  *expr.Node // the variable with its axis of lanes
	buffer simd.Buffer
	layout layout
	size   int // in one lane
	end    int
}

// Slot returns the place of a variable. Look it up once, outside loops.
func (p *Program) Slot(v *expr.Node) Slot {
	p.pool.mutex.Lock()
	defer p.pool.mutex.Unlock()
	return p.slot(v, p.lanes)
}

func (p *Program) slot(v *expr.Node, lanes int) *slot {
	if p.slots[v] == nil {
		s := &slot{laned: v, size: v.Shape.Size()}
		if lanes > 1 {
			s.laned = &expr.Node{Op: expr.OpVar, Name: v.Name, Shape: slices.Concat(v.Shape, expr.Shape{lanes})}
		}
		s.layout = layoutOf(s.laned.Shape)
		s.buffer = p.variables.take(s.layout.size)
		s.end = p.variables.size
		p.slots[v], p.slots[s.laned] = s, s
	}
	return p.slots[v]
}
