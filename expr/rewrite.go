package expr

import (
	"fmt"
	"math"
	"slices"
)

// Order returns every node that the roots depend on, arguments before users.
func Order(roots ...*Node) []*Node {
	var order []*Node
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, arg := range n.Args {
			visit(arg)
		}
		order = append(order, n)
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}

// Dependents returns the set of nodes under the roots that depend on one of
// the sources, these included.
func Dependents(roots []*Node, sources ...*Node) map[*Node]bool {
	depends := map[*Node]bool{}
	for _, source := range sources {
		depends[source] = true
	}
	for _, n := range Order(roots...) {
		if slices.ContainsFunc(n.Args, func(arg *Node) bool { return depends[arg] }) {
			depends[n] = true
		}
	}
	return depends
}

// DependsOn reports whether n depends on one of the sources.
func (n *Node) DependsOn(sources ...*Node) bool { return Dependents([]*Node{n}, sources...)[n] }

// Rewrite rebuilds the graph from the leaves up, and merges equal nodes.
// replace sees each old node with its rebuilt form, and returns what is to
// stand for it, in the same shape.
func Rewrite(roots []*Node, replace func(old, rebuilt *Node) *Node) []*Node {
	results := map[*Node]*Node{}
	known := interner{}
	for _, n := range Order(roots...) {
		results[n] = known.node(replace(n, n.With(lookUp(results, n.Args)...)))
	}
	return lookUp(results, roots)
}

// Substitute replaces nodes by others, which are broadcast to their shapes.
func Substitute(replacements map[*Node]*Node, roots ...*Node) []*Node {
	return Rewrite(roots, func(old, rebuilt *Node) *Node {
		if replacement := replacements[old]; replacement != nil {
			return Broadcast(replacement, old.Shape)
		}
		return rebuilt
	})
}

// Fold puts the values of parameters in place, and computes all that is then
// constant. Nodes from a [Scope] are folded before they are used.
func Fold(roots ...*Node) []*Node {
	return Rewrite(roots, func(_, n *Node) *Node {
		if n.Op == OpNamed {
			return n.Args[0]
		}
		return n
	})
}

// An interner merges nodes that are the same operation on the same arguments.
type interner map[identity]*Node

type identity struct {
	op      Op
	args    [3]*Node
	f       *Function
	routine *Routine
	data    *float64
	bits    uint64
	layout  string
}

// node returns the first node seen that equals n, whose arguments have been
// through the interner. It compares large constants by address only.
func (known interner) node(n *Node) *Node {
	if n.Op == OpVar || n.Op == OpNamed || len(n.Args) > len(identity{}.args) {
		return n
	}
	id := identity{op: n.Op, f: n.Func, routine: n.Routine, bits: uint64(n.Axis)}
	copy(id.args[:], n.Args)
	if len(n.Data) == 1 {
		id.bits = math.Float64bits(n.Data[0])
	} else if n.Op == OpConst {
		id.data = &n.Data[0]
	}
	if n.Op != OpApply && len(n.Shape)+len(n.Map) > 0 {
		id.layout = fmt.Sprint([]int(n.Shape), n.Map)
	}
	if first := known[id]; first != nil {
		return first
	}
	known[id] = n
	return n
}
