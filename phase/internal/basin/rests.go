package basin

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// A restFinder finds and checks states at which the rates vanish. It serves one goroutine.
type restFinder struct {
	ctx   context.Context
	flow  *flow.Flow
	field *field.Field
	// directions favour no axis, and are a width of the region long. There are two, as terms may cancel along one.
	directions [2][]float64
	// work counts all that is neither a tracer's nor an evaluation of the field.
	work float64
}

const (
	// Small is the most elements for which a factorisation or a spectrum costs no more than a short run.
	Small = 32
	// neutral is the ratio of two rates at which the slower is taken for 0. A ring of finitely many neurons has
	// isolated equilibria, but a run takes billions of time constants to reach one, so it counts as a continuum.
	neutral = 3e-10
	// slight is the ratio of two rates at which the slower has no say while the faster acts, but is plainly not 0.
	slight = 1e-4
	// rounding is the error of a rate as a share of its terms, which may be many, and finest the least step that still tells.
	rounding = 64 * 0x1p-52
	finest   = 64 * rounding
	// underflow is the size below which the solver no longer follows an element or its sign.
	underflow = 1e-280
)

func newRestFinder(ctx context.Context, f *flow.Flow) *restFinder {
	generic := vector.Generic(f.Size(), 0)
	floats.Mul(generic, f.Unit)
	return &restFinder{ctx: ctx, flow: f, field: f.Field(), directions: [2][]float64{vector.Scaled(1/f.Norm(generic), generic), f.Unit}}
}

func (r *restFinder) spent() float64 { return r.work + float64(r.field.Evaluations)*r.flow.Cost.Single }

func (r *restFinder) rate(x []float64) []float64 { return r.derivative(x) }

// derivative returns that of the rates at x along each of some directions in turn.
func (r *restFinder) derivative(x []float64, directions ...[]float64) []float64 {
	result := make([]float64, len(x))
	r.field.Derivative(result, x, directions...)
	return result
}

// fastestRate estimates the largest modulus of an eigenvalue at x, by the power method.
func (r *restFinder) fastestRate(x []float64) (rate float64) {
	const products = 4
	v := r.directions[0]
	for range products {
		v = r.derivative(x, v)
		if rate = r.flow.Norm(v); !(rate > 0) {
			return 0
		}
		floats.Scale(1/rate, v)
	}
	return rate
}

// negligible reports whether the rates at x are so beside the fastest rate there, or are rounding errors.
func (r *restFinder) negligible(rate, x []float64, fastest float64) bool {
	return r.flow.Norm(rate) <= fastest*(neutral*stride+rounding*r.flow.Norm(x))
}

// imbalance returns the rates at x, with 0 for each that is small beside its own change across the region.
func (r *restFinder) imbalance(x []float64) []float64 {
	rate, one, other := r.rate(x), r.derivative(x, r.directions[0]), r.derivative(x, r.directions[1])
	for i, v := range rate {
		if math.Abs(v) <= slight*max(math.Abs(one[i]), math.Abs(other[i])) {
			rate[i] = 0
		}
	}
	return rate
}

// atRest wants the rates to balance too. In a very stiff system, a run that is well on its way is slow beside the fastest rate.
func (r *restFinder) atRest(x []float64, fastest float64) bool {
	return r.negligible(r.rate(x), x, fastest) && r.flow.Norm(r.imbalance(x)) == 0
}

// crossPlateau follows the path from x by its length, with the midpoint rule, over rates that are too small for any clock,
// as in the tail of a Gaussian. Those that balance are left out, since their rounding errors would swamp the rest. It returns
// where the solver can take over, or nil if x is at rest or the path does not speed up again.
func (r *restFinder) crossPlateau(x []float64) []float64 {
	const mostSteps, brisk = 4 / narrow, 1 / float64(flow.Fine) / flow.Forever // the speed at which the clock has digits to spare
	for step := range int(mostSteps) {
		rate := r.imbalance(x)
		speed := r.flow.Norm(rate)
		if speed > brisk && step > 0 {
			return x
		} else if !(speed > underflow) || speed > brisk { // jumps and events can hold a run where the rates are not 0
			return nil
		}
		middle := r.imbalance(vector.Moved(x, narrow/2/speed, rate))
		if ahead := r.flow.Norm(middle); ahead > 0 && ahead <= brisk {
			rate, speed = middle, ahead
		}
		x = vector.Moved(x, narrow/speed, rate)
	}
	return nil
}

// relax takes steps of the implicit Euler method from x, whose length is the inverse of the shift, and returns where they
// end within reach, or are done. Without a shift that is Newton's method, which goes on until rounding stops it.
func (r *restFinder) relax(x []float64, reach, shift float64, steps int, done func(rate, y []float64) bool) []float64 {
	solver, problem := newton.Solver{Jacobians: steps, MinDamping: 1}, r.field.Equilibria(r.flow.Unit, shift, Small, true)
	problem.Residual = func(dst, y []float64) {
		if r.field.Rate(dst, y); !r.flow.Within(x, y, reach) {
			dst[0] = math.NaN()
		} else if done != nil && done(dst, y) {
			clear(dst)
		}
	}
	end := slices.Clone(x)
	if done != nil && done(r.rate(x), x) {
		return end
	}
	if len(x) > Small { // further steps would each take many products
		solver.Tolerance = finest
	}
	if jacobians := solver.Solve(r.ctx, problem, end).Jacobians; len(x) <= Small {
		r.work += 2 * float64(jacobians) * r.flow.Cost.Factorisation
	}
	return end
}

// root returns the equilibrium close to x to which Newton's method leads, or nil.
func (r *restFinder) root(x []float64, fastest float64) []float64 {
	const mostSteps = 100 // a multiple root is approached only linearly
	root := r.relax(x, 2*narrow, 0, mostSteps, nil)
	if !r.flow.Within(x, root, narrow) || !r.atRest(root, max(fastest, r.fastestRate(root))) {
		return nil
	}
	r.flow.Wrap(root)
	return root
}

// project returns the state within reach of x at which a run from there comes to rest, or nil. Newton's method would
// go far along a nearly neutral direction.
func (r *restFinder) project(x []float64, reach, fastest float64) []float64 {
	const mostSteps = 8
	rest := r.relax(x, reach, slight*fastest, mostSteps, func(rate, y []float64) bool { return r.negligible(rate, y, fastest) })
	if r.atRest(rest, fastest) {
		return rest
	}
	return r.slide(x, reach)
}

// slide returns the state within reach of x at which a run is held on jumps of the rates, or nil. Euler steps of
// shrinking length chatter onto the jumps. The state is a rest, in the sense of Filippov, if the rates that are then met
// on their various sides can cancel.
func (r *restFinder) slide(x []float64, reach float64) []float64 {
	const steps, shrinking = 24, 4 // at each length: enough to undo the overshoot of the last, on several jumps
	if !r.flow.Jumps {
		return nil
	}
	y, sides := slices.Clone(x), [steps][]float64{}
	for length := max(reach/steps, finest); length >= finest; length /= shrinking {
		for k := range sides {
			if sides[k] = r.rate(y); !(r.flow.Norm(sides[k]) > 0) {
				return nil
			}
			floats.AddScaled(y, length/r.flow.Norm(sides[k]), sides[k])
			floats.Div(sides[k], r.flow.Unit)
		}
	}
	// What is left of the first rate across the differences of the others is the distance from 0 to their affine hull.
	var differences [][]float64
	noise := math.Sqrt(finest) * floats.Norm(sides[0], 2) // more than a smooth rate changes within the last steps
	for _, side := range sides[1:] {
		if v := vector.Orthogonal(vector.Difference(side, sides[0]), differences...); floats.Norm(v, 2) > noise {
			differences = append(differences, vector.Normalised(v))
		}
	}
	if !r.flow.Within(x, y, reach) || floats.Norm(vector.Orthogonal(sides[0], differences...), 2) > noise {
		return nil
	}
	return y
}
