package inspect

import (
	"cmp"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

// A comparison with NaN is false, so it would hide a fault such as sqrt(x) > 1 at a negative x. These
// graphs say where that happens. A model that compares nothing which can be NaN pays nothing.

// canMakeNaN reports whether a node may be NaN although its arguments are finite.
func canMakeNaN(n node) bool {
	if n.Is("pow") {
		power, known := n.Args[1].Uniform()
		return !known || power != math.Trunc(power)
	}
	return n.Has(expr.Partial) && (!n.Is("div") || !n.Args[1].IsConst())
}

// Undefined returns graphs that are 1 where the roots rest on a comparison with NaN. The branch
// that an "if" does not take, or the second half of an "and" or "or" that is not needed, does not count.
func Undefined(roots ...*expr.Node) graph.Vector {
	mayBeNaN, flags := map[node]bool{}, map[node]node{}
	flagOf := func(n node) node { return cmp.Or(flags[n], expr.Zeros(n.Shape)) }
	tested := func(n node) node {
		if mayBeNaN[n] {
			return or(flagOf(n), expr.Not(atMost(n, infinity)))
		}
		return flagOf(n)
	}
	for _, n := range expr.Order(roots...) {
		seesNaN := slices.ContainsFunc(n.Args, func(arg node) bool { return mayBeNaN[arg] })
		inherits := slices.ContainsFunc(n.Args, func(arg node) bool { return flags[arg] != nil })
		mayBeNaN[n] = canMakeNaN(n) || seesNaN && !n.IsComparison()
		flag := zero
		switch {
		case n.IsComparison() && n.Args[0] == n.Args[1]: // x == x asks on purpose
		case n.IsComparison() && seesNaN:
			flag = or(tested(n.Args[0]), tested(n.Args[1]))
		case n.Is("if") && (inherits || mayBeNaN[n.Args[0]]):
			flag = or(tested(n.Args[0]), choose(n.Args[0], flagOf(n.Args[1]), flagOf(n.Args[2])))
		case !inherits:
		case n.Op == expr.OpApply:
			for _, arg := range n.Args {
				flag = or(flag, flagOf(arg))
			}
		case n.Op == expr.OpView || n.Op == expr.OpReshape || n.Op == expr.OpConcat:
			flag = n.With(lists.Map(n.Args, flagOf)...)
		default: // every element may depend on every other
			flag = graph.Some(lists.Map(n.Args, flagOf)...)
		}
		if !flag.Equals(0) {
			flags[n] = expr.Broadcast(flag, n.Shape)
		}
	}
	return lists.Map(roots, flagOf)
}
