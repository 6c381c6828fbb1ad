package kernel

import (
	"cmp"
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

type (
	node   = *expr.Node
	vector = graph.Vector
)

// Epsilon is the distance from 1 to the next number.
const Epsilon = 0x1p-52

// GridSlack is the share of a time within which another counts as the same point of the grid.
const GridSlack = 8 * Epsilon

var (
	add, sub, mul, div   = expr.Add, expr.Sub, expr.Mul, expr.Div
	less, atMost, choose = expr.Less, expr.AtMost, expr.If
	and, or, not, some   = expr.And, expr.Or, expr.Not, graph.Some
	num, abs             = expr.Number, graph.Abs
	zero, one, infinity  = num(0), num(1), num(math.Inf(1))
)

func clip(x node, low, high float64) node { return expr.Min(expr.Max(x, num(low)), num(high)) }

// differs is false for NaN, as of the floor of one.
func differs(a, b node) node { return less(zero, abs(sub(a, b))) }

// either returns a where the condition holds, and otherwise b.
func either(condition node, a, b vector) vector {
	return a.Zip(func(a, b node) node { return choose(condition, a, b) }, b)
}

// A Variable has a value in each lane. Kernels know it by its node, and Go by its slot.
type Variable struct {
	node
	Slot engine.Slot
}

// Variables are read and written together, as one flat vector.
type Variables []Variable

func (vs Variables) nodes() vector { return lists.Map(vs, func(v Variable) node { return v.node }) }

// A Kernel is built and compiled when it is first needed. With delays there is one for each of the
// [Sizes] of the store, and otherwise only the first.
type Kernel []func() (*engine.Kernel, error)

// updates describes a kernel. They are made at once: each reads the variables as they were before.
type updates struct {
	list []engine.Update
	stop node // ends the repeats of the kernel, if there is one lane
	// readsNearby says that no result is used which reads more than [mostRead] steps of the past through one lag.
	readsNearby bool
}

// set gives a variable a value in the lanes where mask is not 0.
func (u *updates) set(mask node, v Variable, value node) {
	if value = choose(mask, value, v.node); value != v.node {
		u.list = append(u.list, engine.Update{Var: v.node, Value: value})
	}
}

func (u *updates) setAll(mask node, vs Variables, values vector) {
	for i, v := range vs {
		u.set(mask, v, values[i])
	}
}

// rewrite changes the graphs of the updates so far.
func (u *updates) rewrite(change func([]node) []node) {
	values := change(append(u.values(), cmp.Or(u.stop, zero)))
	for i := range u.list {
		u.list[i].Value = values[i]
	}
	if u.stop != nil {
		u.stop = values[len(u.list)]
	}
}

func (u *updates) values() []node {
	return lists.Map(u.list, func(update engine.Update) node { return update.Value })
}

// A compiler makes the variables and kernels of one program.
type compiler struct{ Engine *engine.Program }

func (c compiler) adopt(v node) Variable { return Variable{v, c.Engine.Slot(v)} }

// like returns a new variable with the shape of a graph.
func (c compiler) like(n node) Variable { return c.adopt(expr.Var("ode", n.Shape)) }

func (c compiler) declare(scalars ...*Variable) {
	for _, v := range scalars {
		*v = c.like(zero)
	}
}
