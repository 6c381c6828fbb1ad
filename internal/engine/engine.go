// Package engine compiles expression graphs and runs them.
package engine

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// Program is a set of variables and the kernels that work on them. Its graphs
// describe one run; with several lanes, each lane has its own value of every
// variable. Its methods may be called from several goroutines.
type Program struct{ lanes int }

// NewProgram returns a program with 1 lane, or a multiple of 8.
func NewProgram(lanes int) *Program { return &Program{lanes} }

// Lanes returns the number of lanes.
func (p *Program) Lanes() int { return p.lanes }

// BestLanes returns how many lanes suit an ensemble whose state has the given
// size. It returns 1 when one run is large enough to fill the vectors.
func BestLanes(size int) int {
	if size > 2000 {
		return 1
	}
	return 8
}

// Backend names what runs the kernels: "avx512", "avx2", "neon" or "interpreter".
func Backend() string { return "interpreter" }

// Slot is a variable's place in every machine of a program.
type Slot struct{ v *expr.Node }

// Slot returns the place of a variable. Look it up once, outside loops.
func (p *Program) Slot(v *expr.Node) Slot { return Slot{v} }

// Update gives a variable a new value, which is broadcast to its shape.
type Update struct{ Var, Value *expr.Node }

// Kernel is a compiled set of updates. Machines may run it at the same time.
type Kernel struct {
	updates []Update
	stop    *expr.Node
}

// Compile returns the kernel that makes all updates at once: every value reads
// the variables as they were before. So does stop, which may be nil.
func (p *Program) Compile(updates []Update, stop *expr.Node) (*Kernel, error) {
	if stop == nil {
		stop = expr.Number(0)
	}
	return &Kernel{updates, stop}, nil
}

// Burst returns how many rounds of the kernel take about a millisecond.
func (k *Kernel) Burst() int { return 100 }

// Machine holds a value of every variable, 0 at first. It serves one goroutine.
type Machine struct{ lanes []map[*expr.Node][]float64 }

// NewMachine returns a machine for all kernels of the program, later ones too.
func (p *Program) NewMachine() *Machine {
	m := &Machine{}
	for range p.lanes {
		m.lanes = append(m.lanes, map[*expr.Node][]float64{})
	}
	return m
}

func (m *Machine) values(v *expr.Node, lane int) []float64 {
	if m.lanes[lane][v] == nil {
		m.lanes[lane][v] = make([]float64, v.Shape.Size())
	}
	return m.lanes[lane][v]
}

// Set copies the first elements of src into a variable, and returns the rest.
func (m *Machine) Set(s Slot, lane int, src []float64) (rest []float64) {
	return src[copy(m.values(s.v, lane), src):]
}

// Append appends the elements of a variable to dst.
func (m *Machine) Append(dst []float64, s Slot, lane int) []float64 {
	return append(dst, m.values(s.v, lane)...)
}

// Scalar returns a scalar variable.
func (m *Machine) Scalar(s Slot, lane int) float64 { return m.values(s.v, lane)[0] }

// SetScalar sets a scalar variable.
func (m *Machine) SetScalar(s Slot, lane int, x float64) { m.values(s.v, lane)[0] = x }

// Run repeats a kernel up to rounds times, and returns how often it did. It ends
// after the round in which any element of stop, in any lane, is not 0 (or NaN).
func (m *Machine) Run(k *Kernel, rounds int) (done int, stopped bool) {
	roots := []*expr.Node{k.stop}
	for _, u := range k.updates {
		roots = append(roots, expr.Broadcast(u.Value, u.Var.Shape))
	}
	order := expr.Order(roots...)
	for ; done < rounds && !stopped; done++ {
		for lane, vars := range m.lanes {
			for _, n := range order {
				if n.Op == expr.OpVar {
					m.values(n, lane)
				}
			}
			results := expr.Eval(vars, roots...)
			stopped = stopped || slices.ContainsFunc(results[0].Data, func(x float64) bool { return x != 0 })
			for i, u := range k.updates {
				vars[u.Var] = slices.Clone(results[i+1].Data)
			}
		}
	}
	return done, stopped
}
