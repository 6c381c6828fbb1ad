package field

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/model"
)

// A Function is some graphs of a system, compiled. It serves one goroutine: see [Function.Clone].
type Function struct {
	// Inputs holds the flat values of the system's inputs, at first their defaults.
	Inputs []float64
	// Run is the number of the run, for graphs that draw random numbers.
	Run float64

	compiled *engine.Function
	scalars  [2]float64
	values   [][]float64
}

// Compile compiles graphs of a system as a function of the time and the flat state.
func Compile(sys *model.System, nodes ...*expr.Node) (*Function, error) {
	return CompileWith(sys, nil, nodes...)
}

// CompileWith is [Compile] for graphs that also use further variables.
func CompileWith(sys *model.System, further []*expr.Node, nodes ...*expr.Node) (*Function, error) {
	return compile(sys, slices.Concat([]*expr.Node{sys.Time, sys.Run}, sys.Arguments(), further), nodes)
}

func compile(sys *model.System, variables, nodes []*expr.Node) (*Function, error) {
	used := expr.Order(nodes...)
	for _, delay := range sys.Delays {
		if slices.Contains(used, delay.Var) && !slices.Contains(variables, delay.Var) {
			return nil, expr.Errorf(delay.Pos, "this delayed value is known only during a run, so it cannot be used here")
		}
	}
	compiled, err := engine.NewFunction(variables, nodes...)
	if err != nil {
		return nil, err
	}
	return &Function{Inputs: sys.Defaults(), compiled: compiled}, nil
}

// Clone returns the function for another goroutine. It compiles nothing anew.
func (f *Function) Clone() *Function {
	return &Function{Inputs: slices.Clone(f.Inputs), Run: f.Run, compiled: f.compiled.Clone()}
}

// Append appends the elements of the graphs to dst. Each of the further slices holds a whole number of the further variables.
func (f *Function) Append(dst []float64, t float64, x []float64, further ...[]float64) []float64 {
	f.scalars = [2]float64{t, f.Run}
	f.values = append(append(f.values[:0], f.scalars[:], x, f.Inputs), further...)
	return f.compiled.Append(dst, f.values...)
}

// A Batch is a [Function] for a fixed number of points at once, which fills the processor's vectors.
type Batch struct{ *Function }

// CompileBatch compiles graphs of a system for count points.
func CompileBatch(sys *model.System, count int, nodes ...*expr.Node) (b Batch, err error) {
	defer expr.Catch(&err)
	batches := map[*expr.Node]*expr.Node{}
	batched := func(v *expr.Node) *expr.Node {
		batches[v] = expr.Var(v.Name, slices.Concat(v.Shape, expr.Shape{count}))
		return batches[v]
	}
	variables := []*expr.Node{batched(sys.Time), sys.Run}
	for i, v := range sys.Arguments() {
		if i < len(sys.States) {
			v = batched(v)
		}
		variables = append(variables, v)
	}
	b.Function, err = compile(sys, variables, expr.Batch(count, batches, nodes...))
	return b, err
}

// Clone returns the batch for another goroutine.
func (b Batch) Clone() Batch { return Batch{b.Function.Clone()} }

// Append appends the elements of the graphs to dst. In points and in the result, the values of
// one element at all points are adjacent: element i of point k is at i*count + k.
func (b Batch) Append(dst, times, points []float64) []float64 {
	b.scalars[0] = b.Run
	b.values = append(b.values[:0], times, b.scalars[:1], points, b.Inputs)
	return b.compiled.Append(dst, b.values...)
}
