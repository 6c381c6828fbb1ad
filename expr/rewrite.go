package expr

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/lists"
)

// Order returns every node that the roots depend on, arguments before users.
func Order(roots ...*Node) []*Node {
	var order []*Node
	seen := make(map[*Node]struct{}, 8*len(roots))
	var visit func(*Node)
	visit = func(n *Node) {
		before := len(seen)
		if seen[n] = struct{}{}; len(seen) == before {
			return
		}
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

// IsElementwiseIn reports whether each element of the node depends on x through at most one element.
func (n *Node) IsElementwiseIn(x *Node) bool {
	onX, views := Dependents([]*Node{n}, x), 0
	for _, part := range Order(n) {
		switch {
		case !onX[part] || part == x:
		case part.Op == OpView || part.Op == OpReshape:
			views++
		case part.Op != OpApply:
			return false
		case slices.Contains(part.Args, x) && views > 0:
			views++
		}
	}
	return views <= 1
}

// Rewrite rebuilds the graph from the leaves up, and merges equal nodes.
// replace sees each old node with its rebuilt form, and returns what is to
// stand for it, in the same shape.
func Rewrite(roots []*Node, replace func(old, rebuilt *Node) *Node) []*Node {
	results, known := make(map[*Node]*Node, 8*len(roots)), newInterner(8*len(roots))
	var visit func(*Node) *Node
	visit = func(n *Node) *Node {
		result := results[n]
		if result == nil {
			result = known.node(replace(n, n.With(lists.Map(n.Args, visit)...)))
			results[n] = result
		}
		return result
	}
	return lists.Map(roots, visit)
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
// Most are elementwise, and have a small key of their own for speed.
type interner struct {
	applied map[application]*Node
	others  map[identity]*Node
}

type application struct {
	f    *Function
	args [3]*Node
}

type identity struct {
	application
	op      Op
	routine *Routine
	data    *float64
	bits    uint64
	layout  string
}

func newInterner(room int) interner {
	return interner{make(map[application]*Node, room), map[identity]*Node{}}
}

// node returns the first node seen that equals n, whose arguments have been
// through the interner. It compares large constants by address only.
func (known interner) node(n *Node) *Node {
	id := identity{application: application{f: n.Func}, op: n.Op, routine: n.Routine, bits: uint64(n.Axis)}
	if copy(id.args[:], n.Args) < len(n.Args) || n.Op == OpVar || n.Op == OpNamed {
		return n
	}
	if n.Op == OpApply {
		return first(known.applied, id.application, n)
	}
	if len(n.Data) == 1 {
		id.bits = math.Float64bits(n.Data[0])
	} else if n.Op == OpConst {
		id.data = &n.Data[0]
	}
	layout := binary.AppendVarint(nil, int64(len(n.Shape)))
	for _, length := range n.Shape {
		layout = binary.AppendVarint(layout, int64(length))
	}
	for _, m := range n.Map {
		layout = binary.AppendVarint(binary.AppendVarint(append(layout, byte(m.From)), int64(m.Start)), int64(m.Step))
	}
	id.layout = string(layout)
	return first(known.others, id, n)
}

func first[K comparable](known map[K]*Node, key K, n *Node) *Node {
	if earlier := known[key]; earlier != nil {
		return earlier
	}
	known[key] = n
	return n
}
