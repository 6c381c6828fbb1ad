package expr

import (
	"math"
	"slices"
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
			return Reshape(rolled(mapped(n.Args, func(arg *Node) *Node { return At(arg, 0) })), n.Shape)
		}
		return n
	})
}

// A form is what scalars have in common that differ only in their numbers, and in
// which elements of arrays they read.
type form struct {
	members []*Node
	table   *Node // the members as a vector, once it is needed
}

type formKey struct {
	f     *Function
	args  [3]*form
	leaf  *Node  // the array that is read, or a node that is like no other
	power uint64 // a constant exponent has its own lowering
}

type member struct {
	*form
	position, uses int
}

type roller map[*Node]*member

func rolled(scalars []*Node) *Node {
	r, forms := roller{}, map[formKey]*form{}
	var order []*form
	alike := map[*form][]int{}
	for i, n := range scalars {
		f := r.classify(n, forms)
		if alike[f] == nil {
			order = append(order, f)
		}
		alike[f] = append(alike[f], i)
	}
	parts, positions, next := make([]*Node, len(order)), make([]int, len(scalars)), 0
	for k, f := range order {
		for _, i := range alike[f] {
			positions[i], next = next, next+1
		}
		parts[k] = Broadcast(r.vector(mapped(alike[f], func(i int) *Node { return scalars[i] })), Shape{len(alike[f])})
	}
	return Broadcast(picked(Concat(0, parts...), positions), Shape{len(scalars)})
}

// classify counts a use of a scalar, and returns its form.
func (r roller) classify(n *Node, forms map[formKey]*form) *form {
	if r[n] == nil {
		key := formKey{f: n.Func}
		switch {
		case n.Op == OpApply:
			for i, arg := range n.Args {
				key.args[i] = r.classify(arg, forms)
			}
			if n.Is("pow") && n.Args[1].Op == OpConst {
				key.power = math.Float64bits(n.Args[1].Data[0])
			}
		case isElement(n):
			key.leaf = n.Args[0]
		case n.Op != OpConst:
			key.leaf = n
		}
		if forms[key] == nil {
			forms[key] = &form{}
		}
		f := forms[key]
		r[n], f.members = &member{form: f, position: len(f.members)}, append(f.members, n)
	}
	r.use(n)
	return r[n].form
}

// use counts a use. A multiple is computed again for each, which is faster than fetching it.
func (r roller) use(n *Node) {
	if r[n].uses > 0 && isMultiple(n) {
		r.use(n.Args[1])
	} else {
		r[n].uses++
	}
}

func isMultiple(n *Node) bool { return n.Is("mul") && n.Args[0].IsConst() }

func isElement(n *Node) bool { return n.Op == OpView && len(n.Args[0].Shape) == 1 }

// vector returns scalars of one form as a vector, or as a scalar if they are all the same.
func (r roller) vector(scalars []*Node) *Node {
	first, f := scalars[0], r[scalars[0]].form
	switch {
	case first.Op == OpConst:
		values := mapped(scalars, func(n *Node) float64 { return n.Data[0] })
		if slices.Min(values) == slices.Max(values) {
			return first
		}
		return Const(Array{Shape{len(values)}, values})
	case isElement(first):
		return picked(first.Args[0], mapped(scalars, func(n *Node) int { return n.Map[0].Start }))
	case first.Op != OpApply:
		return first
	case !slices.ContainsFunc(scalars, func(n *Node) bool { return r[n].uses > 1 }):
		return r.apply(scalars)
	}
	if f.table == nil {
		f.table = r.apply(f.members)
	}
	return picked(f.table, mapped(scalars, func(n *Node) int { return r[n].position }))
}

func (r roller) apply(scalars []*Node) *Node {
	args := make([]*Node, len(scalars[0].Args))
	for i := range args {
		args[i] = r.vector(mapped(scalars, func(n *Node) *Node { return n.Args[i] }))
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
			return Gather(x, Const(Array{Shape{len(positions)}, mapped(positions, func(i int) float64 { return float64(i) })}))
		}
		runs, start = append(runs, Slice(x, 0, positions[start], positions[end-1]+1)), end
	}
	return Concat(0, runs...)
}
