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
	linear := f.newLinearSolver()
	if f.size > maxDirect {
		const rounding = 100 * fewFloats // of the rates at the coarse distance
		f.solver.Tolerance, linear.negligible = fewFloats, rounding*f.scaledNorm(f.rateSizes(x, coarse))
	}
	problem := newton.Problem{Residual: f.Rate, Linearize: linear.linearize, Scale: f.Scale}
	result := f.solver.Solve(ctx, problem, x)
	if rests := f.rests(x); rests || !(result.Step < coarse) {
		return ctx.Err() == nil && rests
	}
	// Beside a set of equilibria the Jacobian is nearly singular, and rounding drives the steps along the set.
	f.solver.Jacobians, f.dense.Singular = 2, fine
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
	linear, rate, step := f.newLinearSolver(), f.rateAt(x), make([]float64, f.size)
	f.rates.Derivative(step, x, rate)
	first := floats.Norm(rate, 2)
	length, last := firstStep*first/floats.Norm(step, 2), first
	for i := 0; i < steps && last > reduction*first && ctx.Err() == nil; i++ {
		linear.shift, linear.stalled = 1/length, false
		if solve := linear.linearize(x); solve == nil || !solve(rate) {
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
	*Field
	shift   float64
	stalled bool
	// negligible is the size of a residual that gets no step. On a set of equilibria, GMRES would turn rounding into a long one.
	negligible     float64
	factorisations int // still allowed
}

// newLinearSolver serves one search, which it keeps within some seconds even from a poor start and at any size.
func (f *Field) newLinearSolver() *linearSolver {
	const operations, fewest = 1e10, 4
	l := &linearSolver{Field: f, factorisations: fewest + int(operations/f.factorisationCost())}
	f.dense.Scale, f.dense.Shortest, f.dense.Singular = f.Scale, f.size <= MaxDense, 0
	f.dense.Jacobian = func(dst *mat.Dense, x []float64) {
		f.Jacobian(dst, x)
		for i := range x {
			dst.Set(i, i, dst.At(i, i)-l.shift)
		}
	}
	return l
}

// factorise returns nil if the matrix is not usable, or no more factorisations are allowed.
func (l *linearSolver) factorise(at []float64) newton.Linear {
	l.factorised++
	l.operations += l.factorisationCost()
	if l.factorisations--; l.factorisations < 0 {
		return nil
	}
	return l.dense.Linearize(at)
}

func (l *linearSolver) linearize(at []float64) newton.Linear {
	const tolerance, products = 1e-4, 200
	var factors newton.Linear
	if l.size > maxDirect && !l.stalled {
		at = slices.Clone(at) // the search moves on, and may keep its Jacobian
	} else if factors = l.factorise(at); factors == nil {
		return nil
	}
	return func(x []float64) bool {
		l.operations += l.evaluationCost()
		if l.negligible > 0 && l.scaledNorm(x) <= l.negligible {
			clear(x)
			return true
		}
		if factors == nil && !l.stalled {
			scaled := floats.DivTo(make([]float64, l.size), x, l.Scale)
			if krylov.Solve(scaled, l.scaledJacobian(at, l.shift), scaled, tolerance, l.basisLimit(min(products, l.size/2))) || l.size > maxFactorised {
				return finite.All(floats.MulTo(x, scaled, l.Scale))
			}
			l.stalled, factors = true, l.factorise(at)
		}
		return factors != nil && factors(x)
	}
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
