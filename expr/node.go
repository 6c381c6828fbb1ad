package expr

import "slices"

// Op is the kind of a node.
type Op uint8

// The kinds of node, each with the fields that it uses.
const (
	OpConst   Op = iota // Data
	OpVar               // Name
	OpNamed             // Args[0], shielded from constant folding until [Fold]
	OpApply             // Func on each element of the broadcast Args
	OpView              // Args[0], indexed through Map
	OpReshape           // the elements of Args[0], in order
	OpReduce            // Args[0] combined along Axis by Func
	OpDot               // the sum along Axis of the broadcast product of two Args
	OpConcat            // Args joined along Axis
	OpGather            // Args[0] at the broadcast indices Args[1:], one for each axis
	OpCall              // Routine on Args
)

// Node is an array-valued expression. Its fields are for reading: nodes are
// made by this package's constructors and never change.
type Node struct {
	Op      Op
	Shape   Shape
	Args    []*Node
	Name    string
	Data    []float64
	Func    *Function
	Axis    int
	Map     []AxisMap
	Routine *Routine
}

// Routine is a Go function used as a node. Arrays are flat and row-major.
type Routine struct {
	Name string
	// Run fills out. It may be called from several goroutines at once, and
	// must neither change nor keep its arguments.
	Run func(out []float64, args [][]float64)
	// Tangent returns the change in call when argument i changes by d, and
	// Adjoint the gradient for argument i given the gradient g for call.
	// Either may be nil, or return nil for zero.
	Tangent func(call *Node, i int, d *Node) *Node
	Adjoint func(call *Node, i int, g *Node) *Node
}

// Const returns a constant. It keeps a's data, which must not change afterwards.
func Const(a Array) *Node {
	a.Shape.check()
	if len(a.Data) != a.Shape.Size() {
		fail("%d numbers do not fill an array of shape %v", len(a.Data), a.Shape)
	}
	return &Node{Op: OpConst, Shape: a.Shape, Data: a.Data}
}

// Number returns a scalar constant.
func Number(x float64) *Node { return &Node{Op: OpConst, Data: []float64{x}} }

// Zeros returns an array of zeros, which takes no memory.
func Zeros(shape Shape) *Node { return Broadcast(Number(0), shape) }

// Range returns the vector 0, 1, ..., n-1.
func Range(n int) *Node { return Positions(Shape{n}) }

// Positions returns an array that holds each element's flat index.
func Positions(shape Shape) *Node {
	data := allocate[float64](shape)
	for i := range data {
		data[i] = float64(i)
	}
	return Const(Array{shape, data})
}

// Eye returns the n by n identity matrix.
func Eye(n int) *Node { return Equal(Expand(Range(n), 1), Range(n)) }

// Var returns a new variable. Two variables differ even if their names agree.
func Var(name string, shape Shape) *Node {
	shape.check()
	return &Node{Op: OpVar, Name: name, Shape: shape}
}

// Call returns the result, of the given shape, of a Go function.
func Call(routine *Routine, shape Shape, args ...*Node) *Node {
	return finish(&Node{Op: OpCall, Shape: shape, Args: args, Routine: routine})
}

// Is reports whether the node applies the elementwise function of that name.
func (n *Node) Is(function string) bool { return n.Op == OpApply && n.Func.Name == function }

// Uniform returns the value of a constant that is one number, broadcast or not.
func (n *Node) Uniform() (value float64, ok bool) {
	if n.Op == OpView {
		n = n.Args[0]
	}
	if n.Op == OpConst && len(n.Data) == 1 {
		return n.Data[0], true
	}
	return 0, false
}

// Equals reports whether the node is known to be x in every element.
func (n *Node) Equals(x float64) bool {
	value, ok := n.Uniform()
	return ok && value == x
}

// IsConst reports whether the node is a constant, broadcast or not.
func (n *Node) IsConst() bool {
	return n.Op == OpConst || n.Op == OpView && n.Args[0].Op == OpConst
}

// Value returns the elements of a constant. They must not be changed.
func (n *Node) Value() (value Array, ok bool) {
	if !n.IsConst() {
		return Array{}, false
	}
	if n.Op == OpView {
		return Array{n.Shape, compute(n, [][]float64{n.Args[0].Data})}, true
	}
	return Array{n.Shape, n.Data}, true
}

// Size returns the number of elements in all the nodes.
func Size(nodes ...*Node) (size int) {
	for _, n := range nodes {
		size += n.Shape.Size()
	}
	return size
}

// finish checks a new node's size, and folds it if all its arguments are constant.
func finish(n *Node) *Node {
	n.Shape.check()
	if slices.ContainsFunc(n.Args, func(arg *Node) bool { return !arg.IsConst() }) {
		return n
	}
	args := make([][]float64, len(n.Args))
	for i, arg := range n.Args {
		value, _ := arg.Value()
		args[i] = value.Data
	}
	return Const(Array{n.Shape, compute(n, args)})
}

// With returns the same operation on other arguments of the same shapes.
func (n *Node) With(args ...*Node) *Node {
	if slices.Equal(args, n.Args) {
		return n
	}
	switch n.Op {
	case OpApply:
		return Apply(n.Func.Name, args...)
	case OpView:
		return View(args[0], n.Shape, n.Map)
	case OpReshape:
		return Reshape(args[0], n.Shape)
	case OpReduce:
		return Reduce(n.Func.Name, args[0], n.Axis)
	case OpDot:
		return Dot(args[0], args[1], n.Axis)
	case OpConcat:
		return Concat(n.Axis, args...)
	case OpGather:
		return Gather(args[0], args[1:]...)
	case OpCall:
		return Call(n.Routine, n.Shape, args...)
	}
	return named(args[0])
}

// named keeps a parameter recognisable while a formula is read, so that its
// gradient and the limit at its 0/0 point can still be taken.
func named(value *Node) *Node {
	return &Node{Op: OpNamed, Shape: value.Shape, Args: []*Node{value}}
}
