package lyapunov

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// A climber looks for a counterexample in floating point, by sampling and by climbing the energy's rate. Unlike
// branch and bound it works in any dimension.
type climber struct {
	sys    *model.System
	box    interval.Box
	arrays *enclose.Arrays
	exact  *expr.Node // the rate, for arrays
	// measure gives the rate and the sum of the sizes of its terms, and slope its gradient if there is one.
	measure, slope func(x []float64) []float64
}

func newClimber(sys *model.System, box interval.Box) (c *climber, err error) {
	c = &climber{sys: sys, box: box, arrays: enclose.NewArrays(sys)}
	c.exact = c.arrays.Rate(sys.Energy)
	rate, size := energyRate(sys)
	if c.measure, err = compile(sys, rate, size); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(expr.Order(rate), func(n *expr.Node) bool { return n.Op == expr.OpCall && n.Routine.Adjoint == nil }) {
		return c, nil
	}
	var gradient []*expr.Node
	for _, v := range sys.Vars() {
		gradient = append(gradient, expr.Grad(rate, v))
	}
	c.slope, err = compile(sys, gradient...)
	return c, err
}

// energyRate returns the rate of the energy, and the sum of the sizes of its terms.
func energyRate(sys *model.System) (rate, size *expr.Node) {
	rate, size = expr.Number(0), expr.Number(0)
	for _, state := range sys.States {
		terms := expr.Mul(expr.Grad(sys.Energy, state.Var), state.Rate)
		rate, size = expr.Add(rate, expr.Sum(terms)), expr.Add(size, expr.Sum(expr.Apply("abs", terms)))
	}
	return rate, size
}

// compile returns a function from a flat state to the elements of the nodes, which the next call overwrites.
func compile(sys *model.System, nodes ...*expr.Node) (func(x []float64) []float64, error) {
	function, err := engine.NewFunction(sys.Arguments(), nodes...)
	inputs, values := sys.Defaults(), []float64(nil)
	return func(x []float64) []float64 {
		values = function.Append(values[:0], x, inputs)
		return values
	}, err
}

// A sample is a state and the energy's rate there, or -Inf if it has none.
type sample struct {
	x    []float64
	rate float64
}

func (c *climber) at(x []float64) sample {
	for i, bounds := range c.box {
		x[i] = min(max(x[i], bounds.Lo), bounds.Hi)
	}
	if rate := c.measure(x)[0]; rate-rate == 0 {
		return sample{x, rate}
	}
	return sample{x, math.Inf(-1)}
}

func byFallingRate(a, b sample) int { return cmp.Compare(b.rate, a.rate) }

// search returns a counterexample, or nil.
func (c *climber) search(ctx context.Context, equilibria []equilibrium.Point) *Counterexample {
	rng := rand.New(rand.NewPCG(c.sys.Seed, 5))
	near := func(centre []float64, spread float64) sample {
		x := slices.Clone(centre)
		for i := range x {
			x[i] += spread * (rng.Float64() - 0.5) * c.box[i].Width()
		}
		return c.at(x)
	}
	var samples []sample
	for i := 0; i < min(500, max(12, 20_000/len(c.box))) && ctx.Err() == nil; i++ {
		samples = append(samples, near(c.box.Mid(), []float64{1, 1, 0.3, 0.1}[i%4]))
	}
	// The best samples may all lie on one plateau, so climb from some others, and from beside equilibria, too.
	starts := append([]sample{near(c.sys.Initial(), 0.01)}, samples[:min(4, len(samples))]...)
	slices.SortStableFunc(samples, byFallingRate)
	starts = append(samples[:min(3, len(samples))], starts...)
	for _, p := range equilibria[:min(8, len(equilibria))] {
		starts = append(starts, near(p.State, 0.01))
	}
	for _, start := range starts {
		if top := c.climb(ctx, start); top.rate > 0 {
			if found := c.confirm(top); found != nil {
				return found
			}
		}
	}
	return nil
}

// climb goes up the gradient of the rate, with a step that grows while it helps.
func (c *climber) climb(ctx context.Context, best sample) sample {
	if c.slope == nil {
		return best
	}
	scale, direction := c.box.Widths(), make([]float64, len(c.box))
	for i, step, moved := 0, 0.02, true; i < 150 && step > 1e-7 && ctx.Err() == nil; i++ {
		if moved {
			floats.MulTo(direction, c.slope(best.x), scale)
			floats.Scale(1/floats.Norm(direction, math.Inf(1)), direction)
			floats.Mul(direction, scale)
		}
		next := c.at(floats.AddScaledTo(make([]float64, len(scale)), best.x, step, direction))
		moved = next.rate > best.rate
		if moved {
			best, step = next, min(1.5*step, 0.25)
		} else {
			step /= 3
		}
	}
	return best
}

// confirm returns a sample as a counterexample if its rate is more than rounding. On a kink the rate has no one
// value, so the intervals are taken over a few floats each way.
func (c *climber) confirm(s sample) *Counterexample {
	size := c.measure(s.x)[1]
	rate := c.arrays.Over(interval.At(s.x).Grown(1e-17, c.box.Widths()), c.exact)[0][0]
	if proven := rate.Lo > 0 && rate.Defined(); proven || !c.boundable() && s.rate > 1e-6*size && s.rate > 1e-12 {
		return &Counterexample{State: s.x, Rate: s.rate, Proven: proven}
	}
	return nil
}

func (c *climber) boundable() bool {
	return !slices.ContainsFunc(expr.Order(c.exact), func(n *expr.Node) bool {
		return n.Op == expr.OpCall || n.Op == expr.OpApply && n.Func.Range == nil
	})
}

// worsened returns a counterexample at x or, if it can climb from there, a plainer one. It is nil if neither passes
// the check.
func (c *climber) worsened(ctx context.Context, x []float64) *Counterexample {
	start := c.at(slices.Clone(x))
	return cmp.Or(c.confirm(c.climb(ctx, start)), c.confirm(start))
}
