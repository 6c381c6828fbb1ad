package enclose

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// NewScalar returns a graph for functions of one variable, which is its only input.
func NewScalar() *Graph {
	g := emptyGraph(nil)
	g.Inputs = []*expr.Node{expr.Var("u", nil)}
	return g
}

// Slope returns the derivative of a function of one variable. It gives log(1 + exp(z)) the slope sigmoid(z), which
// unlike the chain rule's product has a bounded enclosure for an unbounded z.
func (g *Graph) Slope(f *expr.Node) *expr.Node {
	directions := map[*expr.Node]*expr.Node{g.Inputs[0]: expr.Number(1)}
	for _, n := range expr.Order(f) {
		if z := g.softplusArgument(n); z != nil {
			directions[n] = expr.Mul(expr.Apply("sigmoid", z), expr.Tangent(directions, z)[0])
		}
	}
	return g.shield(expr.Tangent(directions, f), ruleConstant)[0]
}

func (g *Graph) softplusArgument(n *expr.Node) *expr.Node {
	if n.Is("log1p") && n.Args[0].Is("exp") {
		return n.Args[0].Args[0]
	}
	if n.Is("log") && n.Args[0].Is("add") {
		for i, term := range n.Args[0].Args {
			if other, constant := g.Value(n.Args[0].Args[1-i]); term.Is("exp") && constant && other.Is(1) {
				return term.Args[0]
			}
		}
	}
	return nil
}

// SwitchesMeet reports whether f is proven not to jump, although it may be written in pieces, as if(u > 0, u, u/10)
// is: every switch compares something with a constant, and f has one value there whichever side is taken.
func (g *Graph) SwitchesMeet(f *expr.Node) bool {
	nodes := expr.Order(f)
	for _, n := range nodes {
		switch {
		case n.Is("lt") || n.Is("le"):
			if !g.meetsAt(f, n, nodes) {
				return false
			}
		case n.Func != nil && n.Func.Jump, n.Is("if") && !n.Args[0].IsComparison():
			return false
		}
	}
	return true
}

func (g *Graph) meetsAt(f, comparison *expr.Node, nodes []*expr.Node) bool {
	z, level := comparison.Args[0], comparison.Args[1]
	if _, constant := g.Value(z); constant {
		z, level = level, z
	}
	if _, constant := g.Value(level); !constant {
		return false
	}
	// side stands for z - level in the comparisons of those two.
	from := func(side float64) *expr.Node {
		replacements, sides := map[*expr.Node]*expr.Node{z: level}, map[*expr.Node]float64{z: side}
		for _, n := range nodes {
			if n.IsComparison() && slices.Contains(n.Args, z) && slices.Contains(n.Args, level) {
				replacements[n] = expr.Number(n.Func.Eval(sides[n.Args[0]], sides[n.Args[1]], 0))
			}
		}
		return expr.Substitute(replacements, f)[0]
	}
	limits := g.shield([]*expr.Node{from(-1), from(0), from(1)}, ruleConstant)
	if limits[0] == limits[1] && limits[1] == limits[2] {
		return true
	}
	all := g.Tape(limits).Over(interval.Box{interval.Entire()}).Group(0).Range()
	return all.Is(all.Lo)
}
