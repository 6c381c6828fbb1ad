package equilibrium

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/engine"
	"github.com/dynsim/dynsim/model"
)

// MaxDense is the most states for which Newton's method and classification form the Jacobian. Above it they work
// from its products with vectors.
const MaxDense = 200

// Field is the compiled rate of an autonomous system, with its derivatives. It serves one goroutine; [Field.Clone]
// makes another without compiling again.
type Field struct {
	// Scale is the size of a large change in each element of the state: at first the width of its region, or else
	// its initial size but at least 1.
	Scale []float64
	// Leading is the number of eigenvalues that Classify finds for more than MaxDense states.
	Leading int

	sys       *model.System
	size      int
	piecewise bool

	program                    *engine.Program
	machine                    *engine.Machine
	states, directions, inputs []engine.Slot
	rate, product, jacobian    output // the last is not compiled for a large system

	matrix mat.Dense
	lu     mat.LU
}

// An output is a kernel and the variables that it fills.
type output struct {
	kernel *engine.Kernel
	slots  []engine.Slot
}

// NewField compiles sys, with its inputs at their defaults. It refuses a system that depends on time or has noise.
func NewField(sys *model.System) (f *Field, err error) {
	defer expr.Catch(&err)
	if err := sys.RequireAutonomous("has no equilibria"); err != nil {
		return nil, err
	}
	p := engine.NewProgram(1)
	f = &Field{Leading: 6, sys: sys, size: sys.Size(), program: p, machine: p.NewMachine()}
	directions := map[*expr.Node]*expr.Node{}
	for _, v := range sys.Vars() {
		directions[v] = expr.Var("direction", v.Shape)
		f.states, f.directions = append(f.states, p.Slot(v)), append(f.directions, p.Slot(directions[v]))
	}
	for _, input := range sys.Inputs {
		f.inputs = append(f.inputs, p.Slot(input.Var))
		f.machine.Set(p.Slot(input.Var), 0, input.Default)
	}
	if f.rate, err = f.compile(sys.Rates()...); err != nil {
		return nil, err
	}
	if f.product, err = f.compile(expr.Tangent(directions, sys.Rates()...)...); err != nil {
		return nil, err
	}
	if f.size <= MaxDense && work(sys.Rates())*f.size < 1<<22 {
		jacobian, err := sys.Jacobian()
		if err != nil {
			return nil, err
		}
		if f.jacobian, err = f.compile(jacobian); err != nil {
			return nil, err
		}
	}
	f.piecewise = slices.ContainsFunc(expr.Order(sys.Rates()...), func(n *expr.Node) bool {
		return n.Func != nil && (n.Func.Jump || slices.Contains([]string{"abs", "min", "max"}, n.Func.Name))
	})
	f.Scale = givenRanges(sys).Widths()
	for i, x := range sys.Initial() {
		if math.IsInf(f.Scale[i], 0) {
			f.Scale[i] = max(1, math.Abs(x))
		}
	}
	return f, nil
}

// work returns the size of the largest array that is computed on the way to the nodes.
func work(nodes []*expr.Node) int {
	largest := 0
	for _, n := range expr.Order(nodes...) {
		largest = max(largest, n.Shape.Size())
	}
	return largest
}

func (f *Field) compile(nodes ...*expr.Node) (out output, err error) {
	var updates []engine.Update
	for _, n := range nodes {
		v := expr.Var("result", n.Shape)
		updates, out.slots = append(updates, engine.Update{Var: v, Value: n}), append(out.slots, f.program.Slot(v))
	}
	out.kernel, err = f.program.Compile(updates, nil)
	return out, err
}

// Clone returns a copy for another goroutine.
func (f *Field) Clone() *Field {
	g := *f
	g.Scale, g.machine, g.matrix, g.lu = slices.Clone(f.Scale), f.program.NewMachine(), mat.Dense{}, mat.LU{}
	for _, slot := range f.inputs {
		g.machine.Set(slot, 0, f.machine.Append(nil, slot, 0))
	}
	return &g
}

// SetInputs gives the flat values of the parameters that [model.System.Free] left open.
func (f *Field) SetInputs(values ...float64) { f.set(f.inputs, values) }

func (f *Field) set(slots []engine.Slot, values []float64) {
	for _, slot := range slots {
		values = f.machine.Set(slot, 0, values)
	}
}

func (f *Field) run(dst []float64, out output, x []float64) {
	if len(x) != f.size || len(dst) < f.size {
		panic("equilibrium: a slice does not have the length of the state")
	}
	f.set(f.states, x)
	f.machine.Run(out.kernel, 1)
	dst = dst[:0]
	for _, slot := range out.slots {
		dst = f.machine.Append(dst, slot, 0)
	}
}

// Rate sets dst to the rate at the flat state x.
func (f *Field) Rate(dst, x []float64) { f.run(dst, f.rate, x) }

// tangent sets dst to the Jacobian at x times v.
func (f *Field) tangent(dst, x, v []float64) {
	f.set(f.directions, v)
	f.run(dst, f.product, x)
}

// Jacobian sets dst to the derivative of each rate (a row) by each element of the state. An empty dst is resized; it
// may also be a square slice of a larger matrix.
func (f *Field) Jacobian(dst *mat.Dense, x []float64) {
	n := f.size
	if dst.IsEmpty() {
		dst.ReuseAs(n, n)
	}
	if rows, columns := dst.Dims(); rows != n || columns != n {
		panic(mat.ErrShape)
	}
	switch raw := dst.RawMatrix(); {
	case f.jacobian.kernel == nil:
		unit, column := make([]float64, n), make([]float64, n)
		for j := range n {
			clear(unit)
			unit[j] = 1
			f.tangent(column, x, unit)
			dst.SetCol(j, column)
		}
	case raw.Stride == n:
		f.run(raw.Data, f.jacobian, x)
	default:
		f.Jacobian(&f.matrix, x)
		dst.Copy(&f.matrix)
	}
}
