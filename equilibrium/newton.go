package equilibrium

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/internal/proof/krawczyk"
)

// Newton moves x onto an equilibrium by a damped Newton's method, and reports whether it got there. Where the
// Jacobian is singular it takes the shortest step, so it lands on a line of equilibria near where it starts.
func (f *Field) Newton(ctx context.Context, x []float64) bool { return f.dampedNewton(ctx, x, 0) }

// dampedNewton gives up on a step that must be cut to less than a share of itself, where 0 is the solver's default.
func (f *Field) dampedNewton(ctx context.Context, x []float64, minDamping float64) bool {
	const jacobians = 120 // a multiple root is approached only linearly
	f.solver.Jacobians, f.solver.MaxStep, f.solver.MinDamping, f.solver.Tolerance = jacobians, 2, minDamping, krawczyk.Finest
	linear := f.shiftedJacobian(0)
	if f.size > maxDirect {
		const rounding = 100 * fewFloats // of the rates at the coarse distance
		f.solver.Tolerance, linear.negligible = fewFloats, rounding*f.scaledNorm(f.rateSizes(x, coarse))
	}
	f.limitFactorisations()
	problem := newton.Problem{Residual: f.Rate, Linearize: linear.linearize, Scale: f.Scale}
	result := f.solver.Solve(ctx, problem, x)
	if rests := f.rests(x); rests || !(result.Step < coarse) {
		return ctx.Err() == nil && rests
	}
	// Beside a set of equilibria the Jacobian is nearly singular, and rounding drives the steps along the set.
	f.solver.Jacobians, linear.dense.Singular = 2, fine
	f.solver.Solve(ctx, problem, x)
	return ctx.Err() == nil && f.rests(x)
}

// pseudoTransient follows the flow from x with ever longer implicit steps (Kelley and Keyes 1998), and finishes by
// Newton's method. It tends to reach stable equilibria, which Newton's method alone does not favour.
func (f *Field) pseudoTransient(ctx context.Context, x []float64) bool {
	const (
		steps, reduction = 100, 1e-5 // of the speed, at which Newton's method takes over
		firstStep        = 0.25      // of the time in which the rate changes by its own size
		// A step grows as the speed falls, and a little besides, within these bounds.
		growth, mostGrowth, mostShrinkage = 1.05, 1.4, 1.5
	)
	f.limitFactorisations()
	rate, step := f.rateAt(x), make([]float64, f.size)
	f.rates.Derivative(step, x, rate)
	first := floats.Norm(rate, 2)
	length, last := firstStep*first/floats.Norm(step, 2), first
	for i := 0; i < steps && last > reduction*first && ctx.Err() == nil; i++ {
		if solve := f.shiftedJacobian(1 / length).linearize(x); solve == nil || !solve(rate) {
			break
		}
		floats.Sub(x, rate)
		f.Rate(rate, x)
		speed := floats.Norm(rate, 2)
		length, last = length*growth*min(max(last/speed, 1/mostShrinkage), mostGrowth), speed
	}
	return f.Newton(ctx, x)
}

// near returns the equilibrium near start, or nil.
func (f *Field) near(ctx context.Context, start []float64) []float64 {
	for _, method := range []func(context.Context, []float64) bool{f.Newton, f.pseudoTransient} {
		if x := slices.Clone(start); method(ctx, x) {
			return x
		}
	}
	return nil
}

// The most states for which the Jacobian is always factorised, and for which it is when GMRES stalls.
const maxDirect, maxFactorised = 40, 2000

// A linearSolver solves with the Jacobian less a multiple of the identity. GMRES stalls when eigenvalues surround 0,
// as they do at a saddle of a random network; from then on it factorises the matrix.
type linearSolver struct {
	field  *Field
	shift  float64
	at     []float64
	direct bool
	// negligible is the size of a residual that gets no step. On a set of equilibria, GMRES would turn rounding into a long one.
	negligible     float64
	factorisations int // still allowed
	dense          newton.Dense
	factors        newton.Linear
}

// limitFactorisations keeps one search from a poor start within some seconds, at any size.
func (f *Field) limitFactorisations() {
	const operations, fewest = 1e10, 4
	f.linear.factorisations = fewest + int(operations/f.factorisationCost())
}

func (f *Field) shiftedJacobian(shift float64) *linearSolver {
	l := &f.linear
	l.field, l.shift, l.direct, l.negligible = f, shift, f.size <= maxDirect, 0
	l.dense.Jacobian, l.dense.Scale, l.dense.Shortest, l.dense.Singular = l.matrix, f.Scale, f.size <= MaxDense, 0
	return l
}

func (l *linearSolver) matrix(dst *mat.Dense, x []float64) {
	l.field.Jacobian(dst, x)
	for i := range x {
		dst.Set(i, i, dst.At(i, i)-l.shift)
	}
}

func (l *linearSolver) linearize(x []float64) newton.Linear {
	if l.at = append(l.at[:0], x...); l.direct && !l.factorise() {
		return nil
	}
	return l.solve
}

func (l *linearSolver) factorise() bool {
	l.factorisations--
	l.field.factorised++
	l.field.operations += l.field.factorisationCost()
	if l.factors = nil; l.factorisations >= 0 {
		l.factors = l.dense.Linearize(l.at)
	}
	return l.factors != nil
}

func (l *linearSolver) solve(x []float64) bool {
	const tolerance, products = 1e-4, 200
	l.field.operations += l.field.evaluationCost()
	if l.negligible > 0 && l.field.scaledNorm(x) <= l.negligible {
		clear(x)
		return true
	}
	if f := l.field; !l.direct {
		scaled := floats.DivTo(make([]float64, f.size), x, f.Scale)
		if krylov.Solve(scaled, f.scaledJacobian(l.at, l.shift), scaled, tolerance, f.basisLimit(min(products, f.size/2))) || f.size > maxFactorised {
			return finite.All(floats.MulTo(x, scaled, f.Scale))
		}
		l.direct = true
		l.factorise()
	}
	return l.factors != nil && l.factors(x)
}

func (f *Field) scaledNorm(v []float64) float64 {
	return vector.Length(floats.DivTo(make([]float64, f.size), v, f.Scale))
}

// scaledJacobian returns the product with the Jacobian at x, less a shift, for vectors in units of the scale.
func (f *Field) scaledJacobian(x []float64, shift float64) krylov.Operator {
	direction := make([]float64, f.size)
	return func(dst, v []float64) {
		f.rates.Derivative(dst, x, floats.MulTo(direction, v, f.Scale))
		f.operations += f.evaluationCost()
		floats.Div(dst, f.Scale)
		floats.AddScaled(dst, -shift, v)
	}
}

// basisLimit keeps a Krylov basis within about 400 MB.
func (f *Field) basisLimit(wanted int) int { return min(wanted, max(30, 50_000_000/f.size)) }
