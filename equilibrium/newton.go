package equilibrium

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
)

// Newton moves x onto an equilibrium by a damped Newton's method, and reports whether it got there. Where the
// Jacobian is singular it takes the shortest step, so it lands on a line of equilibria near where it starts.
func (f *Field) Newton(ctx context.Context, x []float64) bool {
	const iterations = 120 // a multiple root is approached only linearly
	n := f.size
	rate, step, weights, trial := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	f.Rate(rate, x)
	for i, crawls := 0, 0; i < iterations && crawls < 6 && ctx.Err() == nil; i++ {
		if !f.solve(step, weights, x, rate, 0) {
			break
		}
		size := f.distance(step, nil)
		if size == 0 {
			break
		}
		before, damping := weightedNorm(rate, weights), min(1, 2/size)
		for ; damping*max(1, size) > 1e-3; damping /= 2 {
			f.Rate(rate, floats.AddScaledTo(trial, x, damping, step))
			if weightedNorm(rate, weights) < before {
				break
			}
		}
		if !(weightedNorm(rate, weights) < before) {
			break
		}
		copy(x, trial)
		if damping < 0.1 {
			crawls++
		}
		if size < 1e-30 || n > MaxDense && size < 1e-12 || negligible(step, x) {
			break
		}
	}
	return ctx.Err() == nil && f.rests(x)
}

func negligible(step, x []float64) bool {
	for i := range x {
		if math.Abs(step[i]) > 1e-15*math.Abs(x[i]) {
			return false
		}
	}
	return true
}

func weightedNorm(v, weights []float64) float64 {
	sum := 0.0
	for i, w := range weights {
		sum += (v[i] * w) * (v[i] * w)
	}
	return math.Sqrt(sum)
}

// distance returns the largest difference between x and y, or the origin if y is nil, as a fraction of the scale.
func (f *Field) distance(x, y []float64) float64 {
	d := 0.0
	for i, v := range x {
		if y != nil {
			v -= y[i]
		}
		d = max(d, math.Abs(v)/f.Scale[i])
	}
	return d
}

// maxFactorised is the most states for which a Newton step falls back on the Jacobian as a matrix.
const maxFactorised = 2000

// solve sets step to the solution of (shift I - J) step = rate, and weights to factors that make the rates comparable.
func (f *Field) solve(step, weights, x, rate []float64, shift float64) bool {
	if !finite.All(rate) {
		return false
	}
	n := f.size
	if n > MaxDense {
		converged := krylov.Solve(step, func(dst, v []float64) {
			f.tangent(dst, x, v)
			floats.Scale(-1, dst)
			floats.AddScaled(dst, shift, v)
		}, rate, 1e-4, f.basisLimit(200))
		for i := range weights {
			weights[i] = 1
		}
		// GMRES stalls when eigenvalues surround 0, as they do at a saddle of a random network.
		if converged || n > maxFactorised {
			return finite.All(step)
		}
	}
	a := f.balanced(weights, x, shift)
	if a == nil {
		return false
	}
	b, s := mat.NewVecDense(n, floats.MulTo(make([]float64, n), weights, rate)), mat.NewVecDense(n, step)
	const singular = 1e-13
	f.lu.Factorize(a)
	if !(f.lu.Cond() < 1/singular) || f.lu.SolveVecTo(s, false, b) != nil {
		var svd mat.SVD
		if n > MaxDense || !svd.Factorize(a, mat.SVDThin) || svd.Rank(singular) == 0 {
			return false
		}
		svd.SolveVecTo(s, b, svd.Rank(singular))
	}
	floats.Mul(step, f.Scale)
	return finite.All(step)
}

// basisLimit keeps a Krylov basis within about 400 MB.
func (f *Field) basisLimit(wanted int) int { return min(wanted, max(30, 50_000_000/f.size)) }

// balanced returns shift I - J with each column times its scale, and each row times a weight that makes its largest
// entry 1. It returns nil if J is not finite.
func (f *Field) balanced(weights, x []float64, shift float64) *mat.Dense {
	a := &f.matrix
	f.Jacobian(a, x)
	for i := range weights {
		row := a.RawRowView(i)
		row[i] -= shift
		floats.Mul(row, f.Scale)
		if !finite.All(row) {
			return nil
		}
		weights[i] = 1 / floats.Norm(row, math.Inf(1))
		if weights[i] > 1e300 {
			weights[i] = 1
		}
		floats.Scale(-weights[i], row)
	}
	return a
}

// reach is the fraction of the scale over which variation looks.
const reach = 0.01

// wobble returns the k-th of a few fixed directions that favour no axis or diagonal, times a fraction of the scale.
func (f *Field) wobble(x []float64, k int, fraction float64) []float64 {
	y := make([]float64, len(x))
	for i := range y {
		y[i] = x[i] + float64(1-k%2*2)*fraction*max(f.Scale[i], math.Abs(x[i]))*math.Cos(float64((i+1)*(1+k/2*3))*0.9)
	}
	return y
}

// variation returns how large each rate is a little way from x. It is the yardstick for a rate that should be 0.
func (f *Field) variation(x []float64) []float64 {
	sizes, rate := make([]float64, f.size), make([]float64, f.size)
	for k := range 4 {
		f.Rate(rate, f.wobble(x, k, reach))
		for i, r := range rate {
			if r-r == 0 {
				sizes[i] = max(sizes[i], math.Abs(r))
			}
		}
	}
	return sizes
}

// rests reports whether the rates at x are 0 to within rounding. Being small is not enough, as a rate is small in the
// tail of an exponential, or where two equilibria have just vanished.
func (f *Field) rests(x []float64) bool {
	rate := make([]float64, f.size)
	f.Rate(rate, x)
	sizes := f.variation(x)
	if f.size > MaxDense { // one row's variation may be small by chance
		return finite.All(rate) && floats.Norm(rate, 2) <= 1e-10*floats.Norm(sizes, 2)
	}
	for i, r := range rate {
		if !(math.Abs(r) <= 1e-11*sizes[i]) && !f.roundedAway(x, i, r, sizes[i]) {
			return false
		}
	}
	return true
}

// roundedAway reports whether a rate r that is nearly 0 changes by as much within a few floats of x.
func (f *Field) roundedAway(x []float64, i int, r, size float64) bool {
	if !(math.Abs(r) <= 1e-7*size) {
		return false
	}
	rate := make([]float64, f.size)
	for k := range 4 {
		f.Rate(rate, f.wobble(x, k, 1e-14))
		if math.Abs(rate[i]-r) >= math.Abs(r)/4 {
			return true
		}
	}
	return math.Abs(r) <= 1e-15
}

// settle follows the flow from x with ever longer implicit steps (pseudo-transient continuation), and finishes by
// Newton's method. It tends to reach stable equilibria, which Newton's method alone has no taste for.
func (f *Field) settle(ctx context.Context, x []float64) bool {
	n := f.size
	rate, step, weights := make([]float64, n), make([]float64, n), make([]float64, n)
	f.Rate(rate, x)
	f.tangent(step, x, rate)
	first := floats.Norm(rate, 2)
	shift, last := 4*floats.Norm(step, 2)/first, first
	for i := 0; i < 100 && last > 1e-5*first && ctx.Err() == nil && f.solve(step, weights, x, rate, shift); i++ {
		floats.Add(x, step)
		f.Rate(rate, x)
		size := floats.Norm(rate, 2)
		shift, last = shift*0.95*min(max(size/last, 0.7), 1.5), size
	}
	return f.Newton(ctx, x)
}

// near returns the equilibrium near start, or nil.
func (f *Field) near(ctx context.Context, start []float64) []float64 {
	for _, method := range []func(context.Context, []float64) bool{f.Newton, f.settle} {
		if x := slices.Clone(start); method(ctx, x) {
			return x
		}
	}
	return nil
}
