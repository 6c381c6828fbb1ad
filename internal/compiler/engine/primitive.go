package engine

import (
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/simd"
)

// primitive rewrites graphs into what the emitter knows. Afterwards a gather has
// one index, an offset in memory; a reshape moves nothing; every function has a
// lowering; and a named node is a copy.
func (p *Program) primitive(roots []*expr.Node) []*expr.Node {
	order := expr.Order(roots...)
	done := make(map[*expr.Node]*expr.Node, len(order))
	integers := map[*expr.Node]*expr.Node{}
	for _, old := range order {
		n := *old // a plain copy, since the constructors would undo some of these changes
		n.Args = slices.Clone(old.Args)
		for i, arg := range n.Args {
			n.Args[i] = done[arg]
		}
		switch {
		case len(n.Args) == 0:
			done[old] = old
		case n.Op == expr.OpApply && n.Func.Lower == nil:
			done[old] = throughGo(&n)
		case n.Op == expr.OpGather && takesRuns(n.Args[0], n.Args[1]):
			clamped := n.Args[1].Args[0]
			if integers[clamped] == nil {
				integers[clamped] = asIntegers(clamped)
			}
			n.Args, n.Axis, n.Data = []*expr.Node{n.Args[0], integers[clamped]}, runs, n.Args[1].Args[1].Data[:1]
			done[old] = &n
		case n.Op == expr.OpGather:
			done[old] = flatGather(n.Args[0], n.Shape, n.Args[1:])
		case n.Op == expr.OpReshape:
			done[old] = reshaped(&n)
		case n.Op == expr.OpDot || n.Op == expr.OpReduce:
			if done[old] = p.pool.asPacked(&n); done[old] == nil {
				done[old] = p.pool.oriented(&n)
			}
		default:
			done[old] = &n
		}
	}
	results := make([]*expr.Node, len(roots))
	for i, root := range roots {
		results[i] = done[root]
	}
	return results
}

// throughGo calls a rare function element by element.
func throughGo(n *expr.Node) *expr.Node {
	f, args := n.Func, make([]*expr.Node, len(n.Args))
	for i, arg := range n.Args {
		args[i] = expr.Broadcast(arg, n.Shape)
	}
	return expr.Call(&expr.Routine{Name: f.Name, Run: func(out []float64, args [][]float64) {
		var at [3]float64
		for i := range out {
			for k, arg := range args {
				at[k] = arg[i]
			}
			out[i] = f.Eval(at[0], at[1], at[2])
		}
	}}, n.Shape, args...)
}

// wholeRows, as the Axis of a gather, says that the last axis of the result is that of the source.
// Likewise, runs says that it runs along a vector, from Data[0] elements after an offset that is an integer already.
const wholeRows, runs = 1, 2

func flatGather(source *expr.Node, shape expr.Shape, indices []*expr.Node) *expr.Node {
	strides, offset, kind := layoutOf(source.Shape).strides, expr.Number(0), 0
	if takesRows(source, indices) {
		indices, kind = indices[:len(indices)-1], wholeRows
	}
	for axis, index := range indices {
		if len(source.Shape) > 1 { // a single index is clamped with the offset
			index = expr.Min(expr.Max(index, expr.Number(0)), expr.Number(float64(source.Shape[axis]-1)))
		}
		offset = expr.Add(offset, expr.Scale(float64(strides[axis]), index))
	}
	return &expr.Node{Op: expr.OpGather, Shape: shape, Args: []*expr.Node{source, offset}, Axis: kind}
}

// takesRows reports whether the last index runs along a whole row, while the others stay.
func takesRows(source *expr.Node, indices []*expr.Node) bool {
	last := len(indices) - 1
	length, alongRow := source.Shape[last], func(n *expr.Node) bool { return len(n.Shape) > 0 && n.Shape[len(n.Shape)-1] > 1 }
	return last > 0 && alongRow(indices[last]) && !slices.ContainsFunc(indices[:last], alongRow) && indices[last].Op == expr.OpConst &&
		indices[last].Shape[len(indices[last].Shape)-1] == length && slices.Equal(indices[last].Data, expr.Range(length).Data)
}

// takesRuns reports whether an index has the form min(max(offset, 0), limit) + [first, first+1, ...],
// stays inside a vector, and has the same offset along the last axis.
func takesRuns(source, index *expr.Node) bool {
	if len(source.Shape) != 1 || !index.Is("add") || !index.Args[0].Is("min") || !index.Args[0].Args[0].Is("max") {
		return false
	}
	clamped, run := index.Args[0], index.Args[1]
	limit, known := clamped.Args[1].Uniform()
	if rank := len(clamped.Shape); !known || !clamped.Args[0].Args[1].Equals(0) || rank > 0 && clamped.Shape[rank-1] > 1 {
		return false
	}
	if run.Op != expr.OpConst || len(run.Shape) != 1 || run.Data[0] < 0 || limit+run.Data[len(run.Data)-1] >= float64(source.Shape[0]) {
		return false
	}
	return slices.EqualFunc(run.Data, expr.Range(len(run.Data)).Data, func(position, i float64) bool { return position == run.Data[0]+i })
}

// asIntegers converts such offsets. As a node of its own, that is done for a whole vector of them at once.
func asIntegers(clamped *expr.Node) *expr.Node {
	limit, _ := clamped.Args[1].Uniform()
	lower := func(b *simd.Builder, x ...simd.Value) simd.Value { return b.Integers(x[0], int(limit)) }
	return &expr.Node{Op: expr.OpApply, Shape: clamped.Shape, Args: clamped.Args[0].Args[:1], Func: &expr.Function{Name: "integer", Arity: 1, Lower: lower}}
}

// reshaped keeps a reshape whose two layouts agree, and makes a gather of any other.
func reshaped(n *expr.Node) *expr.Node {
	from, to := layoutOf(n.Args[0].Shape), layoutOf(n.Shape)
	if from.length == to.length || from.dense() && to.dense() {
		return n
	}
	offsets := make([]float64, n.Shape.Size())
	for i := range offsets {
		offsets[i] = float64(i/from.length*from.pitch + i%from.length)
	}
	return &expr.Node{Op: expr.OpGather, Shape: n.Shape, Args: []*expr.Node{n.Args[0], expr.Const(expr.Array{Shape: n.Shape, Data: offsets})}}
}

// A reduction runs its vectors either across its results, or along the axis that
// it sums, which costs a sum over the lanes for each result.

// span returns the shape that a reduction runs over, its own axis included.
func span(n *expr.Node) expr.Shape {
	length := 1
	for _, arg := range n.Args {
		if axis := n.Axis - (len(n.Shape) + 1 - len(arg.Shape)); axis >= 0 {
			length = max(length, arg.Shape[axis])
		}
	}
	return slices.Insert(slices.Clone(n.Shape), n.Axis, length)
}

// acrossResults returns the axis of the span along which results are neighbours, or -1.
func acrossResults(n *expr.Node) int {
	axis := vectorAxis(n.Shape)
	if axis >= n.Axis {
		axis++
	}
	return axis
}

// smooth reports whether an argument of a reduction can be read by whole vectors
// along an axis of the span.
func smooth(arg *expr.Node, span expr.Shape, axis int) bool {
	m := identity(span).into(expr.BroadcastMaps(arg.Shape, span))
	if arg.Op == expr.OpView {
		m, arg = m.into(arg.Map), arg.Args[0]
	}
	l := layoutOf(arg.Shape)
	stride := m.stride(&l, axis)
	return stride == 0 || stride == 1
}

// runsAlong reports whether a reduction should run its vectors along its own axis.
func runsAlong(n *expr.Node) bool {
	whole := span(n)
	allSmooth := func(axis int) bool {
		return !slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { return !smooth(arg, whole, axis) })
	}
	across := acrossResults(n)
	return across < 0 || !allSmooth(across) && allSmooth(n.Axis)
}

// oriented transposes an argument of a reduction where that lets vectors run
// across the results, and costs little: it is read many times, or is constant
// and has short rows.
func (p *pool) oriented(n *expr.Node) *expr.Node {
	const shortRow, fewTimes = 64, 4
	whole, across := span(n), acrossResults(n)
	for i, arg := range n.Args {
		if across < 0 || smooth(arg, whole, across) {
			continue
		}
		enough := 1 // reads to pay for the copy
		if whole[n.Axis] > shortRow {
			enough *= fewTimes // long rows do well as they are
		}
		if !arg.IsConst() {
			enough *= fewTimes
		}
		if whole.Size() >= enough*arg.Shape.Size() {
			n.Args[i] = p.storedAlong(arg, across-(len(whole)-len(arg.Shape)))
		}
	}
	return n
}

// storedAlong returns x, as a view of a copy whose rows run along the given axis.
func (p *pool) storedAlong(x *expr.Node, axis int) *expr.Node {
	last := len(x.Shape) - 1
	swap, shape := make([]expr.AxisMap, len(x.Shape)), slices.Clone(x.Shape)
	for i := range swap {
		swap[i] = expr.AxisMap{From: i, Step: 1}
	}
	swap[axis].From, swap[last].From = last, axis
	shape[axis], shape[last] = shape[last], shape[axis]
	return &expr.Node{Op: expr.OpView, Shape: x.Shape, Args: []*expr.Node{p.copyOf(x, shape, swap)}, Map: swap}
}

// copyOf returns a view of x as an array of its own. All stages and kernels share that of a constant.
func (p *pool) copyOf(x *expr.Node, shape expr.Shape, view []expr.AxisMap) *expr.Node {
	if x.Op != expr.OpConst {
		return &expr.Node{Op: expr.OpNamed, Shape: shape, Args: []*expr.Node{expr.View(x, shape, view)}}
	}
	key := constantKey{&x.Data[0], fmt.Sprint(x.Shape, view)}
	if p.copies[key] == nil {
		p.copies[key] = expr.View(x, shape, view)
	}
	return p.copies[key]
}
