package enclose

import (
	"maps"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// ByState splits a box of flat states among the variables of a system, for [expr.Enclose].
func ByState(sys *model.System, box interval.Box) map[*expr.Node]interval.Box {
	values := map[*expr.Node]interval.Box{}
	for _, v := range sys.Vars() {
		values[v], box = box[:v.Shape.Size()], box[v.Shape.Size():]
	}
	return values
}

// Rate returns the rate of a scalar along the flow, and a function that bounds it over a box of flat states. It writes
// nothing out in scalars, and so suits a few boxes of any size.
func Rate(sys *model.System, f *expr.Node) (rate *expr.Node, over func(interval.Box) interval.Interval) {
	values := map[*expr.Node]interval.Box{}
	shield := func(roots []*expr.Node, enclosure func(float64) interval.Interval) []*expr.Node { // as [Graph] does
		return expr.Rewrite(roots, func(_, n *expr.Node) *expr.Node {
			if n.Op != expr.OpConst || n.Equals(0) {
				return n
			}
			symbol := expr.Var("constant", n.Shape)
			for _, x := range n.Data {
				values[symbol] = append(values[symbol], enclosure(x))
			}
			return symbol
		})
	}
	roots := shield(AsWritten(sys, append(sys.Rates(), f)...), interval.Point)
	directions := map[*expr.Node]*expr.Node{}
	for i, v := range sys.Vars() {
		directions[v] = roots[i]
	}
	rate = shield(expr.Tangent(directions, roots[len(roots)-1]), ruleConstant)[0]
	return rate, func(box interval.Box) interval.Interval {
		maps.Copy(values, ByState(sys, box))
		return expr.Enclose(values, rate)[0][0]
	}
}

// Typical returns a graph of one element of each state, and one element of each root, that stands for them all.
// Elementwise functions keep their formulas. Any other array is a symbol: for a constant it has the range of the
// elements, and for anything else the whole line. What is proven of roots of one shape holds of all their elements.
func Typical(sys *model.System, roots ...*expr.Node) (g *Graph, elements []*expr.Node) {
	g = emptyGraph(sys)
	done := map[*expr.Node]*expr.Node{}
	for _, v := range sys.Vars() {
		done[v] = expr.Var(v.Name, nil)
		g.Inputs = append(g.Inputs, done[v])
	}
	roots = expr.Substitute(nil, roots...)
	varies := expr.Dependents(roots, sys.Vars()...)
	var element func(n *expr.Node) *expr.Node
	element = func(n *expr.Node) *expr.Node {
		switch {
		case done[n] != nil:
		case n.Op == expr.OpApply && !opaque(n):
			args := make([]*expr.Node, len(n.Args))
			for i, arg := range n.Args {
				args[i] = element(arg)
			}
			done[n] = expr.Apply(n.Func.Name, args...)
		case n.Op == expr.OpView && slices.Equal(n.Map, expr.BroadcastMaps(n.Args[0].Shape, n.Shape)):
			done[n] = element(n.Args[0])
		case varies[n]:
			done[n] = g.unknown(interval.Entire())
		default:
			done[n] = g.unknown(expr.Enclose(nil, n)[0].Range())
		}
		return done[n]
	}
	for _, root := range roots {
		elements = append(elements, element(root))
	}
	return g, g.shield(elements, ruleConstant)
}

// opaque reports whether an elementwise function switches in a way that algebra does not follow.
func opaque(n *expr.Node) bool {
	return n.Func.Jump && !n.Is("lt") && !n.Is("le") || n.Is("if") && !n.Args[0].IsComparison()
}

// unknown returns a symbol that, unless it has one value, is equal to no other.
func (g *Graph) unknown(x interval.Interval) *expr.Node {
	if x.Is(x.Lo) {
		return g.Constant(x)
	}
	symbol := expr.Var("unknown", nil)
	g.values[symbol] = x
	return symbol
}

// Ranges returns the hull of a box of flat states over the elements of each state, for the inputs of [Typical].
func Ranges(sys *model.System, box interval.Box) interval.Box {
	var ranges interval.Box
	for _, v := range sys.Vars() {
		ranges, box = append(ranges, box[:v.Shape.Size()].Range()), box[v.Shape.Size():]
	}
	return ranges
}
