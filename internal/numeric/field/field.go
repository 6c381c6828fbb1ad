// Package field compiles the rates of a system with their exact derivatives, and any other graphs of it.
package field

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/model"
)

// A Field is the rate of a system as a function of the flat state, with derivatives of any order
// by the state and the inputs. It serves one goroutine: see [Field.Clone].
//
// Each derivative is compiled when it is first used. [New] has checked that it exists, so that
// fails only at a limit of size, by a panic with an [*expr.Error]. A slice of the wrong length panics too.
type Field struct {
	// Time is the value of t, at first the start.
	Time float64
	// Wide cuts the Jacobian by the state out of that by the inputs too, for a caller who would otherwise compile both.
	Wide bool
	// Evaluations counts those of the rates, and one more for each direction of a derivative.
	Evaluations int

	sys      *model.System
	size     int
	inputs   []float64
	formable bool      // whether the Jacobian's graph is small enough to compile
	programs *sync.Map // from a form to a func() (*Function, error), shared by the fields of a system
	own      map[form]*Function

	still, result []float64
	further       [][]float64
}

// A form is one of the functions of a field: its derivative along some directions, or an operation on that.
type form struct {
	operation  operation
	directions int
}

type operation int

const (
	value operation = iota
	byStates
	byStatesAndInputs
	adjoint
)

// maxJacobianWork is the most elements of one array in the graph of a Jacobian. A larger Jacobian is computed column by column.
const maxJacobianWork = 1 << 22

// New compiles the rates of a system without delays, with its inputs at their defaults.
func New(sys *model.System) (f *Field, err error) {
	defer expr.Catch(&err)
	f = &Field{Time: sys.Start, sys: sys, size: sys.Size(), inputs: sys.Defaults(), own: map[form]*Function{}}
	f.programs, _ = model.Cached(sys, form{}, func() (*sync.Map, error) { return &sync.Map{}, nil })
	f.still = make([]float64, len(f.inputs))
	largest := 0
	for _, n := range expr.Order(sys.Rates()...) {
		largest = max(largest, n.Shape.Size())
	}
	f.formable = largest*(f.size+len(f.inputs)) < maxJacobianWork
	Along(sys.Arguments(), sys.Rates())
	f.function(form{})
	return f, nil
}

// Clone returns a copy for another goroutine. The two share what either compiles.
func (f *Field) Clone() *Field {
	return &Field{
		Time: f.Time, Wide: f.Wide, sys: f.sys, size: f.size, inputs: slices.Clone(f.inputs), formable: f.formable,
		programs: f.programs, own: map[form]*Function{}, still: f.still,
	}
}

// SetInputs gives the flat values of the parameters that [model.System.Free] left open.
func (f *Field) SetInputs(values ...float64) { copy(f.inputs, values[:len(f.inputs)]) }

// Rate sets dst to the rate at x.
func (f *Field) Rate(dst, x []float64) { f.Derivative(dst, x) }

// Derivative sets dst to the derivative of the rate at x along each of the directions in turn: with one
// it is the Jacobian's product, and with two the bilinear form of the second derivatives. A direction
// has the length of the state, or goes on with a change in each input.
func (f *Field) Derivative(dst, x []float64, directions ...[]float64) {
	f.Evaluations += 1 + len(directions)
	f.run(dst[:0:f.size], value, x, directions)
}

// Adjoint sets dst to the product of the transposed Jacobian at x with w.
func (f *Field) Adjoint(dst, x, w []float64) {
	f.function(form{adjoint, 0}).Append(dst[:0:f.size], f.Time, x[:f.size], w[:f.size])
}

// Jacobian sets dst to the derivative of each rate (a row) by each element of the state, or with directions,
// to that of [Field.Derivative]. If dst is wider than high, a column for each input follows. It
// may be a slice of a larger matrix, and is made square if it is empty.
func (f *Field) Jacobian(dst *mat.Dense, x []float64, directions ...[]float64) {
	if dst.IsEmpty() {
		dst.ReuseAs(f.size, f.size)
	}
	rows, columns := dst.Dims()
	if rows != f.size || columns != f.size && columns != f.size+len(f.inputs) {
		panic(mat.ErrShape)
	}
	if !f.formable {
		unit, column := make([]float64, columns), make([]float64, rows)
		directions = append(slices.Clip(directions), unit)
		for j := range columns {
			clear(unit)
			unit[j] = 1
			f.Derivative(column, x, directions...)
			dst.SetCol(j, column)
		}
		return
	}
	by := byStates
	if columns > f.size || f.Wide {
		by, columns = byStatesAndInputs, f.size+len(f.inputs)
	}
	f.result = f.run(f.result[:0], by, x, directions)
	for i := range rows {
		copy(dst.RawRowView(i), f.result[i*columns:])
	}
}

// Equilibria returns the problem of where the rates vanish. Its Jacobian is less a shift, which turns Newton's method into
// the implicit Euler method. For up to mostDense states that is factorised, and shortest is as in [newton.Dense].
func (f *Field) Equilibria(scale []float64, shift float64, mostDense int, shortest bool) newton.Problem {
	const tolerance, products = 1e-4, 200 // a rough solve serves, since the next step makes up the rest
	dense := &newton.Dense{Scale: scale, Shortest: shortest, Jacobian: func(dst *mat.Dense, x []float64) {
		f.Jacobian(dst, x)
		for i := range x {
			dst.Set(i, i, dst.At(i, i)-shift)
		}
	}}
	return newton.Problem{Residual: f.Rate, Scale: scale, Linearize: func(x []float64) newton.Linear {
		if f.size <= mostDense {
			return dense.Linearize(x)
		}
		x = slices.Clone(x)
		shifted := func(dst, v []float64) {
			f.Derivative(dst, x, v)
			floats.AddScaled(dst, -shift, v)
		}
		// GMRES stalls where eigenvalues surround 0, as they do at a saddle of a random network.
		return func(b []float64) bool { return krylov.Solve(b, shifted, b, tolerance, products) && finite.All(b) }
	}}
}

func (f *Field) run(dst []float64, op operation, x []float64, directions [][]float64) []float64 {
	if len(x) != f.size {
		panic("field: x does not have the length of the state")
	}
	f.further = f.further[:0]
	for _, direction := range directions {
		if f.further = append(f.further, direction); len(direction) != f.size+len(f.inputs) {
			f.further = append(f.further, f.still)
		}
	}
	return f.function(form{op, len(directions)}).Append(dst, f.Time, x, f.further...)
}

func (f *Field) function(wanted form) *Function {
	function := f.own[wanted]
	if function == nil {
		sys := f.sys
		once, _ := f.programs.LoadOrStore(wanted, sync.OnceValues(func() (*Function, error) { return wanted.compile(sys) }))
		shared, err := once.(func() (*Function, error))()
		if err != nil {
			panic(err)
		}
		function = shared.Clone()
		function.Inputs = f.inputs
		f.own[wanted] = function
	}
	return function
}

func (wanted form) compile(sys *model.System) (*Function, error) {
	nodes := sys.Rates()
	var further []*expr.Node
	for range wanted.directions {
		var directions []*expr.Node
		nodes, directions = Along(sys.Arguments(), nodes)
		further = append(further, directions...)
	}
	switch wanted.operation {
	case byStates:
		nodes = []*expr.Node{expr.JacobianOf(nodes, sys.Vars())}
	case byStatesAndInputs:
		nodes = []*expr.Node{expr.JacobianOf(nodes, sys.Arguments())}
	case adjoint:
		further = []*expr.Node{expr.Var("weights", expr.Shape{sys.Size()})}
		weighted := expr.Sum(expr.Mul(further[0], expr.Flatten(nodes...)))
		nodes = expr.Gradients(weighted, sys.Vars()...)
	}
	return CompileWith(sys, further, nodes...)
}

// Along returns the change in the nodes when the variables move along new directions.
func Along(variables, nodes []*expr.Node) (changes, directions []*expr.Node) {
	along := map[*expr.Node]*expr.Node{}
	for _, v := range variables {
		along[v] = expr.Var("direction", v.Shape)
		directions = append(directions, along[v])
	}
	return expr.Tangent(along, nodes...), directions
}
