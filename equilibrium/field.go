package equilibrium

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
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

	inputs                  []float64
	rate, product, jacobian *engine.Function // the last is nil for a large system

	matrix mat.Dense
	lu     mat.LU
}

// NewField compiles sys, with its inputs at their defaults. It refuses a system that depends on time or has noise.
func NewField(sys *model.System) (f *Field, err error) {
	defer expr.Catch(&err)
	if err := sys.RequireAutonomous("has no equilibria"); err != nil {
		return nil, err
	}
	f = &Field{Leading: 6, sys: sys, size: sys.Size(), inputs: sys.Defaults()}
	if f.rate, err = engine.NewFunction(sys.Arguments(), sys.Rates()...); err != nil {
		return nil, err
	}
	directions, arguments := map[*expr.Node]*expr.Node{}, sys.Arguments()
	for _, v := range sys.Vars() {
		directions[v] = expr.Var("direction", v.Shape)
		arguments = append(arguments, directions[v])
	}
	if f.product, err = engine.NewFunction(arguments, expr.Tangent(directions, sys.Rates()...)...); err != nil {
		return nil, err
	}
	if f.size <= MaxDense && work(sys.Rates())*f.size < 1<<22 {
		jacobian, err := sys.Jacobian()
		if err != nil {
			return nil, err
		}
		if f.jacobian, err = engine.NewFunction(sys.Arguments(), jacobian); err != nil {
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

// Clone returns a copy for another goroutine.
func (f *Field) Clone() *Field {
	g := *f
	g.Scale, g.inputs, g.matrix, g.lu = slices.Clone(f.Scale), slices.Clone(f.inputs), mat.Dense{}, mat.LU{}
	g.rate, g.product = f.rate.Clone(), f.product.Clone()
	if f.jacobian != nil {
		g.jacobian = f.jacobian.Clone()
	}
	return &g
}

// SetInputs gives the flat values of the parameters that [model.System.Free] left open.
func (f *Field) SetInputs(values ...float64) { copy(f.inputs, values[:len(f.inputs)]) }

func (f *Field) run(dst []float64, function *engine.Function, x, direction []float64) {
	if len(x) != f.size || len(dst) < f.size {
		panic("equilibrium: a slice does not have the length of the state")
	}
	function.Append(dst[:0], x, f.inputs, direction)
}

// Rate sets dst to the rate at the flat state x.
func (f *Field) Rate(dst, x []float64) { f.run(dst, f.rate, x, nil) }

// tangent sets dst to the Jacobian at x times v.
func (f *Field) tangent(dst, x, v []float64) { f.run(dst, f.product, x, v) }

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
	case f.jacobian == nil:
		unit, column := make([]float64, n), make([]float64, n)
		for j := range n {
			clear(unit)
			unit[j] = 1
			f.tangent(column, x, unit)
			dst.SetCol(j, column)
		}
	case raw.Stride == n:
		f.run(raw.Data, f.jacobian, x, nil)
	default:
		f.Jacobian(&f.matrix, x)
		dst.Copy(&f.matrix)
	}
}
