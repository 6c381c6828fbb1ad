package expr

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Eval computes nodes directly in Go, from the flat elements of their
// variables. It is the reference that compiled code is tested against, and
// suits values that are needed once. The results must not be changed.
func Eval(vars map[*Node][]float64, roots ...*Node) []Array {
	values := map[*Node][]float64{}
	for _, n := range Order(roots...) {
		switch n.Op {
		case OpConst:
			values[n] = n.Data
		case OpVar:
			if values[n] = vars[n]; len(values[n]) != n.Shape.Size() {
				fail("%s needs %d values, and has %d", n.Name, n.Shape.Size(), len(values[n]))
			}
		default:
			values[n] = compute(n, lookUp(values, n.Args))
		}
	}
	return lists.Map(roots, func(root *Node) Array { return Array{root.Shape, values[root]} })
}

// Scalarize returns a scalar node for each element of each root. A variable's
// elements are taken from vars, or else are views of it. Besides those views,
// only calls and gathers at computed positions remain as arrays in the result.
func Scalarize(vars map[*Node][]*Node, roots ...*Node) [][]*Node {
	elements := map[*Node][]*Node{}
	known := newInterner(0)
	pack := func(n *Node) *Node {
		if n.IsConst() {
			return n
		}
		return Reshape(Stack(elements[n]...), n.Shape)
	}
	for _, n := range Order(roots...) {
		computed := n.Op == OpGather && slices.ContainsFunc(n.Args[1:], func(index *Node) bool { return !index.IsConst() })
		switch {
		case vars[n] != nil:
			elements[n] = vars[n]
		case len(n.Args) == 0 || n.Op == OpCall || computed:
			whole := n.With(lists.Map(n.Args, pack)...)
			for i := range n.Shape.Size() {
				elements[n] = append(elements[n], known.node(At(whole, i)))
			}
		default:
			elements[n] = evaluate(n, lookUp(elements, n.Args), algebra[*Node]{
				apply: func(f *Function, a, b, c *Node) *Node {
					return known.node(Apply(f.Name, []*Node{a, b, c}[:f.Arity]...))
				},
				number: func(x *Node) float64 { return x.Data[0] },
			})
		}
	}
	return lookUp(elements, roots)
}

// An algebra is the arithmetic of one kind of element.
type algebra[T any] struct {
	apply  func(f *Function, a, b, c T) T
	number func(T) float64
}

var floats = algebra[float64]{
	apply:  func(f *Function, a, b, c float64) float64 { return f.Eval(a, b, c) },
	number: func(x float64) float64 { return x },
}

func compute(n *Node, args [][]float64) []float64 {
	if n.Op != OpCall && !isMatrixProduct(n) {
		return evaluate(n, args, floats)
	}
	out := allocate[float64](n.Shape)
	if n.Op == OpCall {
		n.Routine.Run(out, args)
	} else {
		rows, inner, columns := n.Shape[0], n.Args[1].Shape[0], n.Shape[1]
		mat.NewDense(rows, columns, out).Mul(mat.NewDense(rows, inner, args[0]), mat.NewDense(inner, columns, args[1]))
	}
	return out
}

// isMatrixProduct recognises what [MatMul] makes of two matrices, if it is large enough for gonum to be faster.
func isMatrixProduct(n *Node) bool {
	const large = 1 << 14
	return n.Op == OpDot && n.Axis == 1 && len(n.Shape) == 2 && len(n.Args[1].Shape) == 2 && n.Args[1].Shape[1] == n.Shape[1] &&
		n.Args[0].Shape.Equal(Shape{n.Shape[0], n.Args[1].Shape[0], 1}) && n.Operations() >= large
}

// evaluate defines every array operation, for any kind of element.
func evaluate[T any](n *Node, args [][]T, with algebra[T]) []T {
	if n.Op == OpNamed || n.Op == OpReshape {
		return args[0]
	}
	out := allocate[T](n.Shape)
	switch n.Op {
	case OpApply:
		evaluateElementwise(out, n, args, with)
	case OpView:
		start, strides := 0, make([]int, len(n.Shape))
		for axis, stride := range n.Args[0].Shape.strides(n.Args[0].Shape) {
			m := n.Map[axis]
			if start += m.Start * stride; m.Step != 0 {
				strides[m.From] += m.Step * stride
			}
		}
		walk(n.Shape, [][]int{strides}, func(i int, at []int) { out[i] = args[0][start+at[0]] })
	case OpReduce, OpDot:
		evaluateReduction(out, n, args, with)
	case OpConcat:
		out = out[:0]
		blocks := n.Shape[:n.Axis].Size()
		for block := range blocks {
			for _, part := range args {
				size := len(part) / blocks
				out = append(out, part[block*size:(block+1)*size]...)
			}
		}
	case OpGather:
		walkGathered(n.Args[0].Shape, n.Args[1:], func(axis, at int) float64 { return with.number(args[axis+1][at]) },
			func(i, source int) { out[i] = args[0][source] })
	}
	return out
}

// evaluateElementwise goes row by row, since large constants are computed here.
func evaluateElementwise[T any](out []T, n *Node, args [][]T, with algebra[T]) {
	shape := n.Shape
	if len(shape) == 0 {
		shape = Shape{1}
	}
	strides, axis := broadcastStrides(shape, n.Args), len(shape)-1
	second, last := min(1, len(args)-1), len(args)-1
	walk(shape[:axis], strides, func(row int, at []int) {
		a, b, c := args[0][at[0]:], args[second][at[second]:], args[last][at[last]:]
		da, db, dc := strides[0][axis], strides[second][axis], strides[last][axis]
		for i := range shape[axis] {
			out[row*shape[axis]+i] = with.apply(n.Func, a[i*da], b[i*db], c[i*dc])
		}
	})
}

func evaluateReduction[T any](out []T, n *Node, args [][]T, with algebra[T]) {
	both := commonShape(n.Args...)
	strides, steps := broadcastStrides(both, n.Args), make([]int, len(args))
	for k := range strides {
		steps[k], strides[k] = strides[k][n.Axis], Shape(strides[k]).without(n.Axis)
	}
	combine, multiply := n.Func, table["mul"]
	if n.Op == OpDot {
		combine = table["add"]
	}
	walk(n.Shape, strides, func(i int, at []int) {
		for j := range both[n.Axis] {
			term := args[0][at[0]+j*steps[0]]
			if n.Op == OpDot {
				term = with.apply(multiply, term, args[1][at[1]+j*steps[1]], term)
			}
			if j > 0 {
				term = with.apply(combine, out[i], term, term)
			}
			out[i] = term
		}
	})
}

// walkGathered visits each element of a gather with the flat position that it
// reads. index gives one element of the indices for an axis.
func walkGathered(source Shape, indices []*Node, index func(axis, at int) float64, visit func(i, source int)) {
	shape := commonShape(indices...)
	walk(shape, broadcastStrides(shape, indices), func(i int, at []int) {
		flat := 0
		for axis, length := range source {
			flat *= length
			if position := index(axis, at[axis]); position > 0 {
				flat += int(min(position, float64(length-1)))
			}
		}
		visit(i, flat)
	})
}

func broadcastStrides(shape Shape, nodes []*Node) [][]int {
	return lists.Map(nodes, func(n *Node) []int { return n.Shape.strides(shape) })
}

func lookUp[T any](values map[*Node]T, nodes []*Node) []T {
	return lists.Map(nodes, func(n *Node) T { return values[n] })
}

// Enclose is [Eval] in interval arithmetic. A routine, or an index that is not one number, gives unknown values.
func Enclose(vars map[*Node]interval.Box, roots ...*Node) []interval.Box {
	intervals := algebra[interval.Interval]{
		apply: func(f *Function, a, b, c interval.Interval) interval.Interval {
			if f.Range == nil {
				return interval.Unknown()
			}
			return f.Range(a, b, c)
		},
		number: func(x interval.Interval) float64 { return x.Lo },
	}
	uncertain := func(index interval.Box) bool {
		return slices.ContainsFunc(index, func(x interval.Interval) bool { return !x.Is(x.Lo) })
	}
	values := map[*Node]interval.Box{}
	for _, n := range Order(roots...) {
		switch args := lookUp(values, n.Args); {
		case n.Op == OpConst:
			values[n] = lists.Map(n.Data, interval.Point)
		case n.Op == OpVar && vars[n] != nil:
			values[n] = vars[n]
		case n.Op == OpVar || n.Op == OpCall || n.Op == OpGather && slices.ContainsFunc(args[1:], uncertain):
			values[n] = slices.Repeat(interval.Box{interval.Unknown()}, n.Shape.Size())
		default:
			values[n] = evaluate(n, lists.Map(args, func(b interval.Box) []interval.Interval { return b }), intervals)
		}
	}
	return lookUp(values, roots)
}
