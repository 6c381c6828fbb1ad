package basin

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/phase/internal/flow"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// rests finds and checks states at which the rates vanish. It serves one goroutine.
type rests struct {
	ctx     context.Context
	flow    *flow.Flow
	field   *field.Field
	generic []float64
	solver  newton.Solver
	// work counts all that is not a tracer's.
	work float64
}

const (
	// Small is the most elements for which a factorisation or a spectrum costs no more than a short run.
	Small = 32
	// neutral is the ratio of two rates at which the slower is taken for 0. A ring of finitely many neurons has
	// isolated equilibria, but a run takes billions of time constants to reach one, so it counts as a continuum.
	neutral = 3e-10
)

func newRests(ctx context.Context, f *flow.Flow) *rests {
	const mostJacobians = 100 // a multiple root is approached only linearly
	r := &rests{ctx: ctx, flow: f, field: f.Field(), generic: f.GenericDirection()}
	r.solver = newton.Solver{Jacobians: mostJacobians, MinDamping: 1}
	if f.Size() > Small {
		r.solver.Tolerance = 1e-12
	}
	return r
}

func (r *rests) rate(dst, x []float64) {
	r.field.Rate(dst, x)
	r.work += r.flow.Cost.Single
}

// slope sets dst to the Jacobian at x times v.
func (r *rests) slope(dst, x, v []float64) {
	r.field.Derivative(dst, x, v)
	r.work += 2 * r.flow.Cost.Single
}

// fastestRate estimates the largest modulus of an eigenvalue at x, by the power method.
func (r *rests) fastestRate(x []float64) (rate float64) {
	const products = 4
	v, image := slices.Clone(r.generic), make([]float64, len(x))
	for range products {
		r.slope(image, x, v)
		if rate = r.flow.Norm(image); !(rate > 0) {
			return 0
		}
		floats.ScaleTo(v, 1/rate, image)
	}
	return rate
}

// vanishes reports whether the rates at x are negligible beside the fastest rate there, or are rounding errors.
func (r *rests) vanishes(x []float64, fastest float64) bool {
	const rounding = 1e-14
	rate := make([]float64, len(x))
	r.rate(rate, x)
	return r.flow.Norm(rate) <= fastest*(neutral*stride+rounding*r.flow.Norm(x))
}

// linear returns a solver for the Jacobian less a multiple of the identity.
func (r *rests) linear(shift float64) newton.Linear {
	const tolerance, mostProducts = 1e-4, 100
	if r.flow.Size() > Small {
		return &newton.Krylov{Tolerance: tolerance, Products: mostProducts, Product: func(dst, x, v []float64) {
			r.slope(dst, x, v)
			floats.AddScaled(dst, -shift, v)
		}}
	}
	return &newton.Dense{Scale: r.flow.Unit, Shortest: true, Jacobian: func(dst *mat.Dense, x []float64) {
		r.field.Jacobian(dst, x)
		for i := range x {
			dst.Set(i, i, dst.At(i, i)-shift)
		}
		r.work += 2 * r.flow.Cost.Factorisation
	}}
}

// root returns the state close to x to which Newton's method leads, if the rates vanish there, or else nil.
func (r *rests) root(x []float64, fastest float64) []float64 {
	root := slices.Clone(x)
	r.solver.Solve(r.ctx, newton.Problem{Scale: r.flow.Unit, Linear: r.linear(0), Residual: func(dst, y []float64) {
		if r.rate(dst, y); !r.flow.Within(x, y, 2*narrow) {
			dst[0] = math.NaN()
		}
	}}, root)
	if !r.flow.Within(x, root, narrow) || !r.vanishes(root, max(fastest, r.fastestRate(root))) || !r.balances(root) {
		return nil
	}
	r.flow.Wrap(root)
	return root
}

// linearRadius returns how far from an equilibrium, along some directions, the nonlinear terms stay well below a
// rate of decay, and there is no threshold.
func (r *rests) linearRadius(x []float64, directions [][]float64, decay float64) float64 {
	const (
		widest    = 0.05
		nonlinear = 0.25 // the largest share of the decay that they may undo
		least     = 1e-6 // in the size of the state, where rounding begins to matter
	)
	radius, floor := widest, least*max(r.flow.Norm(x), 1e-4)
	rate, slope := make([]float64, len(x)), make([]float64, len(x))
	for _, v := range directions {
		r.slope(slope, x, v)
		for d := floor; d < 2*radius; d *= 2 {
			for _, side := range []float64{d, -d} {
				probe := vector.Moved(x, side, v)
				r.rate(rate, probe)
				if floats.AddScaled(rate, -side, slope); r.flow.Unreachable(probe) || !(r.flow.Norm(rate) <= nonlinear*decay*d) {
					radius = min(radius, d/2)
				}
			}
		}
	}
	return radius
}
