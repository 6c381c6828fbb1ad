package engine

import (
	"cmp"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A mapping says where each axis of a node is read, in terms of the axes that a
// loop nest runs over.
type mapping [expr.MaxRank]struct{ from, start, step int32 }

func identity(shape expr.Shape) (m mapping) {
	for axis, length := range shape {
		if length > 1 {
			m[axis].from, m[axis].step = int32(axis), 1
		}
	}
	return m
}

// into returns the mapping of a view's source, given that of the view.
func (m mapping) into(view []expr.AxisMap) (source mapping) {
	for axis, v := range view {
		source[axis].start = int32(v.Start)
		if outer := m[v.From]; v.Step != 0 {
			source[axis].from, source[axis].step = outer.from, int32(v.Step)*outer.step
			source[axis].start += int32(v.Step) * outer.start
		}
	}
	return source
}

// onto returns the mapping of an argument that is broadcast to a shape.
func (m mapping) onto(arg *expr.Node, shape expr.Shape) mapping {
	if arg.Shape.Equal(shape) {
		return m
	}
	return m.into(expr.BroadcastMaps(arg.Shape, shape))
}

// stride returns how far in memory one step along an axis of the nest moves.
func (m mapping) stride(l *layout, along int) int {
	stride := 0
	for axis, a := range m {
		if int(a.from) == along {
			stride += int(a.step) * l.strides[axis]
		}
	}
	return stride
}

// repeats reports whether a nest over a shape reads an element more than once.
func (m mapping) repeats(shape expr.Shape) bool {
	var used [expr.MaxRank]bool
	for _, a := range m {
		used[a.from] = used[a.from] || a.step != 0
	}
	for axis, length := range shape {
		if length > 1 && !used[axis] {
			return true
		}
	}
	return false
}

// A nest is one set of loops. It stores either one reduction, concatenation or
// call, or any number of elementwise results of one shape.
type nest struct {
	// depth counts back from the end of a round. Nests of one depth are independent,
	// except that those of depth 0 overwrite variables.
	depth   int
	shape   expr.Shape
	single  *expr.Node
	stores  []*expr.Node
	updates []Update
	// operations counts the nodes that it computes for each element.
	operations int
	backward   bool // its loops run from the end
	chainLink
}

// preambleDepth is the least depth of the nests that run once, before all rounds.
const preambleDepth = 1 << 30

// A use is a place that reads a node. If whole, it needs the array in memory.
type use struct {
	nest  *nest
	at    mapping
	whole bool
}

// A plan says which nodes are stored, and by which nests. Any other node is
// computed inside the nest that uses it.
type plan struct {
	nests    []*nest // in the order in which they run
	storedBy map[*expr.Node]*nest
	uses     map[*expr.Node][]use
	// height is the length of a node's longest chain of dependencies.
	height map[*expr.Node]int
	// iterates says that a round depends on the one before.
	iterates   bool
	longestRow int

	changing map[*expr.Node]bool
	cheap    map[*expr.Node][]*expr.Node
	shared   map[nestKey]*nest
}

type nestKey struct {
	depth int
	shape [expr.MaxRank]int
}

// newPlan places each node as late as its uses allow, working back from the updates.
func newPlan(targets, values []*expr.Node) *plan {
	order := expr.Order(values...)
	p := &plan{
		storedBy: map[*expr.Node]*nest{}, uses: make(map[*expr.Node][]use, len(order)), height: make(map[*expr.Node]int, len(order)),
		changing: expr.Dependents(values, targets...), cheap: map[*expr.Node][]*expr.Node{}, shared: map[nestKey]*nest{},
	}
	for _, n := range order {
		p.survey(n)
	}
	for i, target := range targets {
		if value := values[i]; value != target {
			p.iterates = p.iterates || p.changing[value]
			last := p.elementwise(0, target.Shape)
			last.updates = append(last.updates, Update{target, value})
			p.use(value, use{nest: last, at: identity(target.Shape)})
		}
	}
	for _, n := range slices.Backward(order) {
		if len(n.Args) > 0 && len(p.uses[n]) > 0 {
			p.place(n)
		}
	}
	// Large arrays are updated first, since they read small variables more often
	// than the other way round.
	slices.SortStableFunc(p.nests, func(a, b *nest) int {
		return cmp.Or(b.depth-a.depth, b.shape.Size()-a.shape.Size())
	})
	return p
}

// survey measures a node. It is cheap if computing it again in each nest costs
// less than storing it: it does not fit the fastest cache, and is a few sums and
// products of at most one other such array.
func (p *plan) survey(n *expr.Node) {
	const large, mostOperations = 4096, 24
	for _, length := range n.Shape {
		p.longestRow = max(p.longestRow, length)
	}
	for _, arg := range n.Args {
		p.height[n] = max(p.height[n], p.height[arg]+1)
	}
	if n.Shape.Size() < large || n.Op != expr.OpApply || !n.Has(expr.Cheap) {
		return
	}
	parts, arrays := []*expr.Node{n}, 0
	for _, arg := range n.Args {
		own := p.cheap[arg]
		if own == nil && arg.Shape.Size() >= large {
			own = []*expr.Node{arg}
		}
		for _, part := range own {
			if !slices.Contains(parts, part) {
				if parts = append(parts, part); p.cheap[part] == nil {
					arrays++
				}
			}
		}
	}
	if arrays <= 1 && len(parts) <= mostOperations {
		p.cheap[n] = parts
	}
}

// use records a use. A node with many is stored whatever they are, so only the
// latest few are checked for a repeat.
func (p *plan) use(n *expr.Node, u use) {
	uses := p.uses[n]
	if n.Op != expr.OpConst && !slices.Contains(uses[max(0, len(uses)-mostUses):], u) {
		p.uses[n] = append(uses, u)
	}
}

const mostUses = 8

func keyOf(depth int, shape expr.Shape) nestKey {
	key := nestKey{depth: depth}
	copy(key.shape[:], shape)
	return key
}

func (p *plan) elementwise(depth int, shape expr.Shape) *nest {
	key := keyOf(depth, shape)
	if p.shared[key] == nil {
		p.shared[key] = &nest{depth: depth, shape: shape}
		p.nests = append(p.nests, p.shared[key])
	}
	return p.shared[key]
}

func (p *plan) place(n *expr.Node) {
	if p.inlines(n) {
		for _, u := range p.uses[n] {
			p.passOn(n, u)
		}
		return
	}
	fuses := n.Op != expr.OpReduce && n.Op != expr.OpDot && n.Op != expr.OpConcat && n.Op != expr.OpCall
	depth, own := 0, identity(n.Shape)
	if p.hoisted(n) {
		depth = preambleDepth
	}
	for _, u := range p.uses[n] {
		if fuses && !u.whole && u.nest.single == nil && u.at == own && u.nest.shape.Equal(n.Shape) {
			depth = max(depth, u.nest.depth)
		} else {
			depth = max(depth, u.nest.depth+1)
		}
	}
	if fuses {
		home := p.elementwise(depth, n.Shape)
		home.stores, p.storedBy[n] = append(home.stores, n), home
		p.passOn(n, use{nest: home, at: own})
		return
	}
	home := &nest{depth: depth, shape: n.Shape, single: n}
	p.nests, p.storedBy[n] = append(p.nests, home), home
	whole := n.Op == expr.OpCall || isPacked(n)
	if isPacked(n) {
		home.shape = n.Args[0].Shape
	} else if n.Op == expr.OpReduce || n.Op == expr.OpDot {
		home.shape = span(n)
	}
	for _, arg := range n.Args {
		u := use{home, identity(arg.Shape), whole || n.Op == expr.OpConcat && arg.Op != expr.OpView}
		if !whole && (n.Op == expr.OpReduce || n.Op == expr.OpDot) {
			u.at = identity(home.shape).onto(arg, home.shape)
		}
		p.use(arg, u)
	}
}

// hoisted reports whether a node is the same in every round of a loop.
func (p *plan) hoisted(n *expr.Node) bool { return p.iterates && !p.changing[n] }

// inlines reports whether a node is computed where it is used, and not stored.
func (p *plan) inlines(n *expr.Node) bool {
	uses := p.uses[n]
	switch {
	case slices.ContainsFunc(uses, func(u use) bool { return u.whole }):
		return false
	case n.Op == expr.OpView || n.Op == expr.OpReshape:
		return true
	case n.Op != expr.OpApply && n.Op != expr.OpGather:
		return false
	case slices.ContainsFunc(uses, func(u use) bool { return u.at.repeats(u.nest.shape) || u.nest.concatenates() }):
		return false
	case p.cheap[n] != nil && len(uses) <= mostUses:
		return true
	}
	return len(uses) == 1 && (!p.hoisted(n) || uses[0].nest.depth >= preambleDepth)
}

func (n *nest) calls() bool { return n.single != nil && n.single.Op == expr.OpCall }

func (n *nest) concatenates() bool { return n.single != nil && n.single.Op == expr.OpConcat }

// passOn records the uses of its arguments that computing n makes.
func (p *plan) passOn(n *expr.Node, u use) {
	u.nest.operations += n.Cost()
	for i, arg := range n.Args {
		switch {
		case n.Op == expr.OpView:
			p.use(arg, use{nest: u.nest, at: u.at.into(n.Map)})
		case n.Op == expr.OpReshape || n.Op == expr.OpGather && i == 0:
			p.use(arg, use{nest: u.nest, whole: true})
		default:
			p.use(arg, use{nest: u.nest, at: u.at.onto(arg, n.Shape)})
		}
	}
}
