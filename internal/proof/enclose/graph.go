// Package enclose bounds expressions, and their derivatives, over boxes.
package enclose

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// The size of the largest graph that is written out in scalars.
const (
	maxOperations = 100_000
	maxStates     = 200
)

// ErrTooLarge reports equations that are too large to write out in scalars.
var ErrTooLarge = errors.New("the equations are too large for interval arithmetic")

// Graph holds scalar expressions in the coordinates of a box.
//
// Package expr folds constants in floating point, and a rounded derivative would void a proof. So here every constant
// but 0 and ±1 is a symbol, whose arithmetic is left to intervals.
type Graph struct {
	// Inputs are the elements of the state, and Rates their rates.
	Inputs, Rates []*expr.Node

	sys      *model.System
	elements map[*expr.Node][]*expr.Node
	symbols  map[interval.Interval]*expr.Node
	values   map[*expr.Node]interval.Interval
}

// NewGraph writes out an autonomous system, with its inputs at their defaults. An error says why that cannot be done.
func NewGraph(sys *model.System) (g *Graph, err error) {
	if sys.Size() > maxStates {
		return nil, ErrTooLarge
	}
	g = emptyGraph(sys)
	for _, v := range sys.Vars() {
		for range v.Shape.Size() {
			g.elements[v] = append(g.elements[v], expr.Var(v.Name, nil))
		}
		g.Inputs = append(g.Inputs, g.elements[v]...)
	}
	if g.Rates, err = g.Scalars(sys.Rates()...); err != nil {
		return nil, err
	}
	return g, nil
}

func emptyGraph(sys *model.System) *Graph {
	return &Graph{
		sys:      sys,
		elements: map[*expr.Node][]*expr.Node{},
		symbols:  map[interval.Interval]*expr.Node{},
		values:   map[*expr.Node]interval.Interval{},
	}
}

// Constant returns the node for a number that is known to lie in x.
func (g *Graph) Constant(x interval.Interval) *expr.Node {
	if x.Is(0) || x.Is(1) || x.Is(-1) {
		return expr.Number(x.Lo)
	}
	return g.Symbol(x)
}

// Symbol returns a node for a number in x that no simplification will compute with.
func (g *Graph) Symbol(x interval.Interval) *expr.Node {
	symbol := g.symbols[x]
	if symbol == nil {
		symbol = expr.Var("constant", nil)
		g.symbols[x], g.values[symbol] = symbol, x
	}
	return symbol
}

// Value returns the value of a constant or its symbol.
func (g *Graph) Value(n *expr.Node) (interval.Interval, bool) {
	if n.Op == expr.OpConst {
		return interval.Point(n.Data[0]), true
	}
	x, ok := g.values[n]
	return x, ok
}

// Scalars returns the elements of the roots, one after another. The roots are graphs of the system.
func (g *Graph) Scalars(roots ...*expr.Node) ([]*expr.Node, error) {
	roots = AsWritten(g.sys, roots...)
	operations := 0
	for _, n := range expr.Order(roots...) {
		operations += n.Shape.Size() + 2*n.Products()
		if operations > maxOperations {
			return nil, ErrTooLarge
		}
		if n.Op == expr.OpNamed && n.Args[0].IsConst() {
			value, _ := n.Args[0].Value()
			g.elements[n] = nil
			for _, x := range value.Data {
				g.elements[n] = append(g.elements[n], g.Symbol(interval.Point(x)))
			}
		}
	}
	scalars := slices.Concat(expr.Scalarize(g.elements, roots...)...)
	for _, n := range slices.Backward(expr.Order(scalars...)) { // a call before its arguments
		_, constant := g.Value(n)
		switch {
		case n.Op == expr.OpCall:
			return nil, fmt.Errorf("interval arithmetic cannot bound %s", n.Routine.Name)
		case n.Op == expr.OpGather:
			return nil, errors.New("interval arithmetic cannot bound an index that depends on the state")
		case n.Op == expr.OpVar && !constant && !slices.Contains(g.Inputs, n):
			return nil, fmt.Errorf("the equations depend on %s", n.Name)
		}
	}
	// Only once the literals are shielded may weights of 0 drop their terms.
	zeros := map[*expr.Node]*expr.Node{g.Symbol(interval.Point(0)): expr.Number(0)}
	return g.unguarded(g.shield(expr.Substitute(zeros, g.shield(scalars, interval.Point)...), ruleConstant)), nil
}

// unguarded drops the guard that [expr.Grad] puts on a steep slope, if(g, slope*g, 0), wherever the slope is always
// defined. Intervals would take it for a jump at g = 0, which is just where a gradient flow rests.
func (g *Graph) unguarded(roots []*expr.Node) []*expr.Node {
	var guards, terms []*expr.Node
	for _, n := range expr.Order(roots...) {
		if n.Is("if") && n.Args[2].Equals(0) && n.Args[1].Is("mul") && slices.Contains(n.Args[1].Args, n.Args[0]) {
			guards, terms = append(guards, n), append(terms, n.Args[1])
		}
	}
	if guards == nil {
		return roots
	}
	needless := map[*expr.Node]bool{}
	for i, term := range g.Tape(terms).Over(slices.Repeat(interval.Box{interval.Entire()}, len(g.Inputs))).Group(0) {
		needless[guards[i]] = term.Defined()
	}
	return expr.Rewrite(roots, func(old, n *expr.Node) *expr.Node {
		if needless[old] && n.Is("if") {
			return n.Args[1]
		}
		return n
	})
}

// Continued returns the roots with each fractional power above 1 continued as 0 to negative bases. They are then
// smooth at the edge of their domain, where a Hill function has its rest.
func (g *Graph) Continued(roots ...*expr.Node) []*expr.Node {
	return expr.Rewrite(roots, func(_, n *expr.Node) *expr.Node {
		if !n.Is("pow") {
			return n
		}
		if exponent := g.Tape(n.Args[1:]); exponent.Len(0) == 0 && !slices.Contains(g.Inputs, n.Args[1]) {
			if p := exponent.Group(0)[0]; p.Lo > 1 && math.Floor(p.Hi) < p.Lo {
				return n.With(expr.Max(n.Args[0], expr.Number(0)), n.Args[1])
			}
		}
		return n
	})
}

// shield replaces constants by symbols, and merges equal nodes.
func (g *Graph) shield(roots []*expr.Node, enclosure func(float64) interval.Interval) []*expr.Node {
	return expr.Rewrite(roots, func(_, n *expr.Node) *expr.Node {
		if n.Op == expr.OpConst {
			return g.Constant(enclosure(n.Data[0]))
		}
		return n
	})
}

// ruleConstant encloses a constant that a rule of differentiation brought in. Small multiples of 1/2 are exact; any
// other, such as 2/sqrt(pi), has been rounded.
func ruleConstant(x float64) interval.Interval {
	if 2*x == math.Trunc(2*x) {
		return interval.Point(x)
	}
	return interval.Scale(x, interval.New(1-0x1p-50, 1+0x1p-50))
}

// Along returns the rate at which each root changes when the inputs change at the given rates.
func (g *Graph) Along(rates []*expr.Node, roots ...*expr.Node) []*expr.Node {
	directions := map[*expr.Node]*expr.Node{}
	for i, input := range g.Inputs {
		directions[input] = rates[i]
	}
	return g.shield(expr.Tangent(directions, roots...), ruleConstant)
}

// Jacobian returns the derivative of each root by each input, row by row.
func (g *Graph) Jacobian(roots ...*expr.Node) []*expr.Node {
	n := len(g.Inputs)
	entries := make([]*expr.Node, len(roots)*n)
	for j, input := range g.Inputs {
		for i, entry := range expr.Tangent(map[*expr.Node]*expr.Node{input: expr.Number(1)}, roots...) {
			entries[i*n+j] = entry
		}
	}
	return g.shield(entries, ruleConstant)
}

// Dot returns the inner product of two lists of scalars.
func Dot(a, b []*expr.Node) *expr.Node {
	sum := expr.Number(0)
	for i := range a {
		sum = expr.Add(sum, expr.Mul(a[i], b[i]))
	}
	return sum
}

// AsWritten returns graphs of an autonomous system with the arithmetic on parameters still spelled out, and the inputs
// at their defaults. Constant parts that are data rather than formulas are computed in floating point: indices, random
// numbers, matrix products, and the results of routines.
func AsWritten(sys *model.System, roots ...*expr.Node) []*expr.Node {
	roots = slices.Clone(roots)
	for i, root := range roots {
		roots[i] = sys.AsWritten(root)
	}
	defaults := map[*expr.Node]*expr.Node{sys.Run: expr.Number(0)}
	for _, input := range sys.Inputs {
		defaults[input.Var] = expr.Const(expr.Array{Shape: input.Var.Shape, Data: input.Default})
	}
	roots = expr.Substitute(defaults, roots...)
	varies := expr.Dependents(roots, append(sys.Vars(), sys.Time)...)
	return expr.Rewrite(roots, func(old, n *expr.Node) *expr.Node {
		if !varies[old] && (n.Op == expr.OpCall || n.Op == expr.OpDot || n.Op == expr.OpApply && n.Func.Range == nil) {
			return expr.Fold(n)[0]
		}
		if n.Op == expr.OpGather {
			return n.With(append(n.Args[:1:1], expr.Fold(n.Args[1:]...)...)...)
		}
		return n
	})
}
