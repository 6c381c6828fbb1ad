package ode

import (
	"fmt"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// A variable has a value in each lane. Kernels know it by its node, and Go by its slot.
type variable struct {
	node
	slot engine.Slot
}

type variables []variable

func (vs variables) nodes() vector { return graph.Map(vs, func(v variable) node { return v.node }) }

func (vs variables) size() (size int) {
	for _, v := range vs {
		size += v.Shape.Size()
	}
	return size
}

func (p *plan) adopt(v node) variable { return variable{v, p.program.Slot(v)} }

// like returns a new variable with the shape of a graph.
func (p *plan) like(n node) variable { return p.adopt(expr.Var("ode", n.Shape)) }

// newState returns new variables with the shapes of the states.
func (p *plan) newState() variables { return graph.Map(p.x.nodes(), p.like) }

func (p *plan) declare(scalars ...*variable) {
	for _, v := range scalars {
		*v = p.like(zero)
	}
}

// updates describes a kernel. They are made at once: each reads the variables as they were before.
type updates struct {
	list []engine.Update
	stop node // ends the repeats of the kernel, if there is one lane
}

// set gives a variable a value in the lanes where mask is not 0.
func (u *updates) set(mask node, v variable, value node) {
	u.list = append(u.list, engine.Update{Var: v.node, Value: choose(mask, value, v.node)})
}

func (u *updates) setAll(mask node, vs variables, values vector) {
	for i, v := range vs {
		u.set(mask, v, values[i])
	}
}

// A kernel is built and compiled when it is first needed.
type kernel func() (*engine.Kernel, error)

func (p *plan) kernel(build func(*updates)) kernel {
	return sync.OnceValues(func() (k *engine.Kernel, err error) {
		defer expr.Catch(&err)
		var u updates
		build(&u)
		if p.program.Lanes() > 1 {
			u.stop = nil // one lane's need is not worth stopping the others for
		}
		return p.program.Compile(u.list, u.stop)
	})
}

// A readout computes graphs at a time and a state that Go gives it.
type readout struct {
	results variables
	kernel  kernel
}

func (p *plan) readout(graphs []node) readout {
	results := variables(graph.Map(graphs, p.like))
	return readout{results, p.kernel(func(u *updates) { u.setAll(one, results, p.bind(p.at.node, p.y.nodes(), graphs...)) })}
}

// evaluate appends a readout's results to dst, with the inputs and switches of a lane.
func (in *Integrator) evaluate(dst []float64, r readout, i int, t float64, x []float64) []float64 {
	if len(r.results) == 0 {
		return dst
	}
	in.put(in.at, i, t)
	in.write(in.y, i, x)
	in.execute(r.kernel, 1)
	return in.read(dst, r.results, i)
}

// compiled returns nil after an error, which ends the advance.
func (in *Integrator) compiled(k kernel) *engine.Kernel {
	compiled, err := k()
	if err != nil {
		in.err = err
		return nil
	}
	return compiled
}

func (in *Integrator) execute(k kernel, repeats int) {
	if compiled := in.compiled(k); compiled != nil && repeats > 0 {
		in.machine.Run(compiled, repeats)
	}
}

// repeat runs a kernel until it stops itself or a moment has passed. With several lanes it never
// stops itself, and is run the given number of times.
func (in *Integrator) repeat(k kernel, withLanes int) {
	switch compiled := in.compiled(k); {
	case compiled == nil:
	case len(in.lanes) == 1:
		in.machine.Run(compiled, compiled.Burst())
	default:
		in.machine.Run(compiled, withLanes)
	}
}

func (in *Integrator) get(v variable, i int) float64    { return in.machine.Scalar(v.slot, i) }
func (in *Integrator) put(v variable, i int, x float64) { in.machine.SetScalar(v.slot, i, x) }

func (in *Integrator) putFlag(v variable, i int, holds bool) {
	if holds {
		in.put(v, i, 1)
	} else {
		in.put(v, i, 0)
	}
}

func (in *Integrator) read(dst []float64, vs variables, i int) []float64 {
	for _, v := range vs {
		dst = in.machine.Append(dst, v.slot, i)
	}
	return dst
}

func (in *Integrator) write(vs variables, i int, src []float64) {
	if len(src) != vs.size() {
		panic(fmt.Sprintf("ode: got %d values, want %d", len(src), vs.size()))
	}
	for _, v := range vs {
		src = in.machine.Set(v.slot, i, src)
	}
}
