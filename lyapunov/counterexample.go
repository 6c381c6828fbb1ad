package lyapunov

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// A falsifier looks for a counterexample in floating point, by sampling and by gradient ascent of the energy's rate. Unlike
// branch and bound it works in any dimension.
type falsifier struct {
	sys       *model.System
	box       interval.Box
	exact     *expr.Node                           // the rate
	enclosure func(interval.Box) interval.Interval // of that
	// measure gives the rate and the sum of the sizes of its terms, and slope its gradient if there is one.
	measure, slope *field.Function
}

func newFalsifier(sys *model.System, box interval.Box) (c *falsifier, err error) {
	c = &falsifier{sys: sys, box: box}
	c.exact, c.enclosure = enclose.Rate(sys, sys.Energy)
	rate, size := energyRate(sys)
	if c.measure, err = field.Compile(sys, rate, size); err == nil && hasGradient(rate) {
		c.slope, err = field.Compile(sys, expr.Gradients(rate, sys.Vars()...)...)
	}
	return c, err
}

func hasGradient(f *expr.Node) bool {
	return !slices.ContainsFunc(expr.Order(f), func(n *expr.Node) bool { return n.Op == expr.OpCall && n.Routine.Adjoint == nil })
}

// energyRate returns the rate of the energy, and the sum of the sizes of its terms.
func energyRate(sys *model.System) (rate, size *expr.Node) {
	rate, size = expr.Number(0), expr.Number(0)
	for i, gradient := range expr.Gradients(sys.Energy, sys.Vars()...) {
		terms := expr.Mul(gradient, sys.States[i].Rate)
		rate, size = expr.Add(rate, expr.Sum(terms)), expr.Add(size, expr.Sum(expr.Apply("abs", terms)))
	}
	return rate, size
}

// A sample is a state and the energy's rate there, or -Inf if it has none.
type sample struct {
	x    []float64
	rate float64
}

func (c *falsifier) at(x []float64) sample {
	for i, bounds := range c.box {
		x[i] = min(max(x[i], bounds.Lo), bounds.Hi)
	}
	if rate := c.measure.Append(nil, 0, x)[0]; finite.Is(rate) {
		return sample{x, rate}
	}
	return sample{x, math.Inf(-1)}
}

// search returns a counterexample, or nil.
func (c *falsifier) search(ctx context.Context, equilibria [][]float64) *Counterexample {
	rng := rand.New(rand.NewPCG(c.sys.Seed, 5))
	around := func(centre []float64, spread float64) sample {
		x := slices.Clone(centre)
		for i := range x {
			x[i] += spread * (rng.Float64() - 0.5) * c.box[i].Width()
		}
		return c.at(x)
	}
	const fewestSamples, mostSamples, sampledElements, beside = 12, 500, 20_000, 0.01
	const firstFew, bestFew, mostEquilibria = 4, 3, 8 // from which to ascend
	spreads := []float64{1, 1, 0.3, 0.1}              // of the region, as a rise may lie in a small part near its middle
	var samples []sample
	for i := 0; i < min(mostSamples, max(fewestSamples, sampledElements/len(c.box))) && ctx.Err() == nil; i++ {
		samples = append(samples, around(c.box.Mid(), spreads[i%len(spreads)]))
	}
	// The best samples may all lie on one plateau, so ascend from some others, and from beside equilibria, too.
	starts := append([]sample{around(c.sys.Initial(), beside)}, samples[:min(firstFew, len(samples))]...)
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(b.rate, a.rate) })
	starts = append(samples[:min(bestFew, len(samples))], starts...)
	for _, x := range equilibria[:min(mostEquilibria, len(equilibria))] {
		starts = append(starts, around(x, beside))
	}
	for _, start := range starts {
		if top := c.ascend(ctx, start); top.rate > 0 {
			if found := c.confirm(top); found != nil {
				return found
			}
		}
	}
	return nil
}

// ascend goes up the gradient of the rate, with a step that grows while it helps.
func (c *falsifier) ascend(ctx context.Context, best sample) sample {
	if c.slope == nil {
		return best
	}
	scale, direction := c.box.Widths(), make([]float64, len(c.box))
	const maxSteps, firstStep, longestStep = 150, 0.02, 0.25 // steps are fractions of the region
	const growth, shrinkage = 1.5, 3
	for i, step, moved := 0, firstStep, true; i < maxSteps && step > smallestCell && ctx.Err() == nil; i++ {
		if moved {
			floats.MulTo(direction, c.slope.Append(nil, 0, best.x), scale)
			floats.Scale(1/floats.Norm(direction, math.Inf(1)), direction)
			floats.Mul(direction, scale)
		}
		next := c.at(floats.AddScaledTo(make([]float64, len(scale)), best.x, step, direction))
		moved = next.rate > best.rate
		if moved {
			best, step = next, min(growth*step, longestStep)
		} else {
			step /= shrinkage
		}
	}
	return best
}

// confirm returns a sample as a counterexample if its rate is more than rounding. On a kink the rate has no one
// value, so the intervals are taken over a few floats each way.
func (c *falsifier) confirm(s sample) *Counterexample {
	size := c.measure.Append(nil, 0, s.x)[1]
	const fewFloats = 1e-17 // of the region
	rate := c.enclosure(interval.At(s.x).Grown(fewFloats, c.box.Widths()))
	const differenceError = 1e-6 // of the derivatives of a Go function
	if proven := negative(interval.Neg(rate)); proven || !c.boundable() && s.rate > max(differenceError*size, rounding) {
		return &Counterexample{State: s.x, Rate: s.rate, Proven: proven}
	}
	return nil
}

func (c *falsifier) boundable() bool {
	return !slices.ContainsFunc(expr.Order(c.exact), func(n *expr.Node) bool {
		return n.Op == expr.OpCall || n.Op == expr.OpApply && n.Func.Range == nil
	})
}

// near returns a counterexample at x or, if it can ascend from there, a plainer one. It is nil if neither passes
// the check.
func (c *falsifier) near(ctx context.Context, x []float64) *Counterexample {
	start := c.at(slices.Clone(x))
	return cmp.Or(c.confirm(c.ascend(ctx, start)), c.confirm(start))
}
