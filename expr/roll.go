package expr

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/lists"
)

// Roll is the inverse of [Scalarize]. Wherever the graphs make a vector of many
// scalars, it computes those that have the same form by one array operation.
func Roll(roots ...*Node) []*Node {
	const fewest = 4
	return Rewrite(roots, func(_, n *Node) *Node {
		switch {
		case n.Is("sub") && isMultiple(n.Args[1]):
			// Terms of either sign get one form.
			return Add(n.Args[0], Mul(Neg(n.Args[1].Args[0]), n.Args[1].Args[1]))
		case n.Op == OpConcat && len(n.Args) >= fewest && len(n.Args) == n.Shape.Size():
			return Reshape(rolled(lists.Map(n.Args, func(arg *Node) *Node { return At(arg, 0) })), n.Shape)
		}
		return n
	})
}

// A form is a set of scalars that are computed together. Strictly, they differ only in their
// numbers and in which elements of arrays they read. Loosely, they apply one function at one
// height in the graph, so their arguments must be gathered from several forms.
type form struct {
	formKey
	members []*Node
	table   *Node // the members as a vector, once it is needed
}

type formKey struct {
	f    *Function
	args [3]*form
	leaf *Node // the array that is read, or a node that is like no other
	// The lowering of some functions depends on a constant second argument.
	constant uint64
	// variables has a bit for each that the members depend on. It keeps inputs in time apart from states.
	variables uint64
	height    int
}

type member struct {
	*form
	position, uses int
}

type roller struct {
	loose     bool
	members   map[*Node]*member
	forms     map[formKey]*form
	variables map[*Node]uint64
	nextBit   uint64
}

func rolled(scalars []*Node) *Node {
	const manyForms = 1000
	r := newRoller(scalars, false)
	if len(r.forms) > manyForms {
		if loose := newRoller(scalars, true); 4*len(loose.forms) < len(r.forms) {
			r = loose
		}
	}
	return Broadcast(r.mixed(scalars), Shape{len(scalars)})
}

func newRoller(scalars []*Node, loose bool) *roller {
	r := &roller{loose, map[*Node]*member{}, map[formKey]*form{}, map[*Node]uint64{}, 1}
	for _, n := range scalars {
		r.classify(n)
	}
	return r
}

// classify counts a use of a scalar, and returns its form.
func (r *roller) classify(n *Node) *form {
	if r.members[n] == nil {
		key := r.key(n)
		if r.forms[key] == nil {
			r.forms[key] = &form{formKey: key}
		}
		f := r.forms[key]
		r.members[n], f.members = &member{form: f, position: len(f.members)}, append(f.members, n)
	}
	r.use(n)
	return r.members[n].form
}

func (r *roller) key(n *Node) formKey {
	switch {
	case n.Op == OpConst:
		return formKey{}
	case isElement(n):
		return formKey{leaf: n.Args[0], variables: r.variablesOf(n.Args[0])}
	case n.Op != OpApply:
		return formKey{leaf: n, variables: r.variablesOf(n)}
	}
	key := formKey{f: n.Func}
	for i, arg := range n.Args {
		f := r.classify(arg)
		key.variables, key.height = key.variables|f.variables, max(key.height, f.height+1)
		if !r.loose || arg.Op == OpConst {
			key.args[i] = f
		}
	}
	if (n.Is("pow") || n.Is("exprel")) && n.Args[1].Op == OpConst {
		key.constant = math.Float64bits(n.Args[1].Data[0])
	}
	return key
}

func (r *roller) variablesOf(n *Node) uint64 {
	bits, known := r.variables[n]
	if !known {
		if n.Op == OpVar {
			bits, r.nextBit = r.nextBit, max(1, r.nextBit<<1)
		}
		for _, arg := range n.Args {
			bits |= r.variablesOf(arg)
		}
		r.variables[n] = bits
	}
	return bits
}

// use counts a use. A multiple is computed again for each, which is faster than fetching it.
func (r *roller) use(n *Node) {
	if r.members[n].uses > 0 && isMultiple(n) {
		r.use(n.Args[1])
	} else {
		r.members[n].uses++
	}
}

func isMultiple(n *Node) bool { return n.Is("mul") && n.Args[0].IsConst() }

func isElement(n *Node) bool { return n.Op == OpView && len(n.Args[0].Shape) == 1 }

// mixed returns scalars as a vector, or as a scalar if they are all the same.
func (r *roller) mixed(scalars []*Node) *Node {
	var order []*form
	places := map[*form][]int{}
	for i, n := range scalars {
		f := r.members[n].form
		if places[f] == nil {
			order = append(order, f)
		}
		places[f] = append(places[f], i)
	}
	if len(order) == 1 {
		return r.alike(scalars)
	}
	parts, positions, next := make([]*Node, len(order)), make([]int, len(scalars)), 0
	for k, f := range order {
		for _, i := range places[f] {
			positions[i], next = next, next+1
		}
		parts[k] = Broadcast(r.alike(lists.Map(places[f], func(i int) *Node { return scalars[i] })), Shape{len(places[f])})
	}
	return picked(Concat(0, parts...), positions)
}

// alike is mixed for scalars of one form.
func (r *roller) alike(scalars []*Node) *Node {
	first, f := scalars[0], r.members[scalars[0]].form
	switch {
	case first.Op == OpConst:
		values := lists.Map(scalars, func(n *Node) float64 { return n.Data[0] })
		if slices.Min(values) == slices.Max(values) {
			return first
		}
		return Const(Array{Shape{len(values)}, values})
	case isElement(first):
		return picked(first.Args[0], lists.Map(scalars, func(n *Node) int { return n.Map[0].Start }))
	case first.Op != OpApply:
		return first
	case !r.loose && !slices.ContainsFunc(scalars, func(n *Node) bool { return r.members[n].uses > 1 }):
		return r.apply(scalars)
	}
	if f.table == nil {
		f.table = r.apply(f.members)
	}
	return picked(f.table, lists.Map(scalars, func(n *Node) int { return r.members[n].position }))
}

func (r *roller) apply(scalars []*Node) *Node {
	args := make([]*Node, len(scalars[0].Args))
	for i := range args {
		args[i] = r.mixed(lists.Map(scalars, func(n *Node) *Node { return n.Args[i] }))
	}
	return Apply(scalars[0].Func.Name, args...)
}

// picked returns elements of a vector: by slices if they come in long runs.
func picked(x *Node, positions []int) *Node {
	const longRun = 16
	if len(x.Shape) == 0 {
		return x
	}
	if slices.Min(positions) == slices.Max(positions) {
		return At(x, positions[0])
	}
	var runs []*Node
	for start, end := 0, 1; end <= len(positions); end++ {
		if end < len(positions) && positions[end] == positions[end-1]+1 {
			continue
		}
		if len(runs)*longRun > len(positions) {
			return Gather(x, Const(Array{Shape{len(positions)}, lists.Map(positions, func(i int) float64 { return float64(i) })}))
		}
		runs, start = append(runs, Slice(x, 0, positions[start], positions[end-1]+1)), end
	}
	return Concat(0, runs...)
}
