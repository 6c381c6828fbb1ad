// Package method holds the numerical methods. Each writes one step of a system as graphs, and
// leaves it to package ode to size, accept, compile and run the step.
//
//   - explicit.go makes a method of a Runge-Kutta table, from tableau.go or dop853.go.
//   - extrapolation.go is a method of order 16 that fills the vector unit with one run.
//   - rosenbrock.go makes a stiff method of the table in rodas.go.
//   - jacobian.go chooses how that solves its linear systems, by dense.go, or by sparse.go and lu.go.
package method

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
)

type (
	node   = *expr.Node
	vector = graph.Vector
)

var (
	num                = expr.Number
	add, sub, mul, div = expr.Add, expr.Sub, expr.Mul, expr.Div
	zero, one          = num(0), num(1)
)

// Method is one way to take a step.
type Method struct {
	// Try completes a trial. A kernel pays only for the parts of it that it uses.
	Try func(*Trial, *Field)
	// Complete makes the interpolant of a trial from its Stages. An explicit Runge-Kutta method has it.
	Complete func(*Trial, *Field)
	Order    int
	Adaptive bool
	// Degree is that of the interpolant, or 0 if there is none.
	Degree int
	// Stable says that an explicit method is stable for real hλ down to -Stable.
	Stable float64
	// A step has so many Stages that wait for one another. It computes the rates Evaluations
	// times, and ForInterpolant times more if its interpolant is used.
	Stages, Evaluations, ForInterpolant int

	table *tableau
}

// Trial is one step, before it is accepted or rejected.
type Trial struct {
	// The caller gives these. Rate is that at the start, and may be nil for a fixed step.
	T, Dt, End node
	X, Rate    vector
	// Live is 0 in the lanes whose result is not needed, where a method may save its calls of Go.
	Live node

	Next        vector
	Interpolant []vector // see [Interpolate]
	Stages      []vector // the rates that an explicit Runge-Kutta method has computed

	// An adaptive method also gives these. The weights are the inverse of each element's tolerance.
	NextRate vector
	// Error returns the square of the error, by a norm that has the tolerance for its unit.
	Error func(norm func(vector) node) node
	// Stiffness returns Dt times the fastest rate in the system.
	Stiffness func(weights vector) node
}

func (s *Trial) timeAt(fraction float64) node {
	if fraction > 1-1e-12 {
		return s.End
	}
	return add(s.T, expr.Scale(fraction, s.Dt))
}

// At returns the interpolated state at a fraction of the step.
func (s *Trial) At(fraction node) graph.Vector { return Interpolate(s.X, s.Interpolant, fraction) }

// Velocity returns the derivative of [Trial.At].
func (s *Trial) Velocity(fraction float64) graph.Vector {
	theta := expr.Var("theta", nil)
	velocity := expr.Tangent(map[node]node{theta: one}, s.At(theta)...)
	return expr.Substitute(map[node]node{theta: num(fraction)}, velocity...)
}

// Interpolate returns x + θ(c[0] + (1-θ)(c[1] + θ(c[2] + (1-θ)(c[3] + ...)))).
func Interpolate(x vector, c []vector, theta node) graph.Vector {
	sum, factors := x.Zeros(), [2]node{theta, sub(one, theta)}
	for j, coefficient := range slices.Backward(c) {
		sum = coefficient.Plus(sum).Times(factors[j%2])
	}
	return x.Plus(sum)
}

// Field is the rates of a system, as graphs of the variables for its time and state.
type Field struct {
	t        node
	x, rates vector
	work     float64          // in the rates
	sparsity func() *sparsity // nil for a Jacobian that is too full
	sums     []weightedSum
	at       func(t node, x vector) vector // replaces the graphs
}

// FieldOf returns a field for explicit methods, whose rates a function writes down for each stage.
func FieldOf(at func(t node, x graph.Vector) graph.Vector) *Field { return &Field{at: at} }

// At returns the rates at a time and a state.
func (f *Field) At(t node, x vector) graph.Vector {
	if f.at != nil {
		return f.at(t, x)
	}
	return expr.Substitute(f.x.Bindings(f.t, t, x), f.rates...)
}

// A weightedSum is a graph that is a constant plus the states times some numbers.
type weightedSum struct {
	node
	terms []term
}

type term struct {
	state  int
	weight float64
}
