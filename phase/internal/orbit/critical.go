package orbit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// withCriticalMultiplier poses a problem with the condition for a kind of bifurcation. A scheme of its own evaluates that, and so
// leaves the factors of the other alone.
func withCriticalMultiplier(kind Type, own scheme) func(*problem) continuation.Problem[*cycle] {
	return func(p *problem) continuation.Problem[*cycle] {
		probe := *p
		probe.scheme, probe.current, probe.borders = own, solution{}, nil
		c := &constrained{problem: p, row: vector.Generic(len(p.weights), 0)}
		// A multiplier at 1 is ill-conditioned beside the trivial one, except in the plane, where Liouville's formula gives it.
		if kind == Fold && len(p.scale) > 2 {
			c.condition = foldCondition(&probe)
			return c
		}
		c.condition = func(u []float64) float64 {
			if probe.bordered(u, c.row, p.axis(0)) == nil {
				return math.NaN()
			}
			found, ok := probe.Analyze(u)
			if !ok {
				return math.NaN()
			}
			return found.leastGrowth(kind)
		}
		return c
	}
}

// foldCondition returns how fast the parameters move across the curve of folds while the cycle changes, which at a
// fold is 0. That is a minimally extended system, whose borders come from the base.
func foldCondition(p *problem) func(u []float64) float64 {
	count := len(p.weights)
	parameters := func(v []float64) []float64 { return v[count-2:] }
	// solveFor returns the direction of the surface of cycles that has a product of 1 with one border, and 0 with the other.
	solveFor := func(solve newton.Linear, border int) []float64 {
		direction := p.origin()
		if parameters(direction)[border] = 1; solve == nil || !solve(direction) {
			floats.AddConst(math.NaN(), direction)
		}
		return direction
	}
	solve := p.bordered(p.origin(), vector.Generic(count, 0), vector.Generic(count, 1))
	null, other := vector.Normalised(solveFor(solve, 0)), vector.Normalised(solveFor(solve, 1))
	if floats.Norm(parameters(null), 2) > floats.Norm(parameters(other), 2) {
		null, other = other, null
	}
	along := p.origin()
	copy(parameters(along), vector.Normalised(parameters(other)))
	null = vector.Normalised(vector.Moved(null, -floats.Dot(null, along)/floats.Dot(other, along), other))
	return func(u []float64) float64 {
		change := parameters(solveFor(p.bordered(u, null, along), 0))
		return change[0]*parameters(along)[1] - change[1]*parameters(along)[0]
	}
}

// constrained is a problem in two parameters with one more equation, whose derivatives are taken by differences.
type constrained struct {
	*problem
	row       []float64
	condition func(u []float64) float64
}

func (c *constrained) Residual(dst, u []float64) {
	c.problem.Residual(dst[:len(dst)-1], u)
	dst[len(dst)-1] = c.condition(u)
}

// Linearize solves with an arbitrary row in place of the condition's gradient, and then moves the solution along the
// direction which that row alone fixes. So the gradient is needed in only two directions.
func (c *constrained) Linearize(u, border []float64) newton.Linear {
	solve, free := c.bordered(u, c.row, border), c.origin()
	at := len(u) - 2
	if free[at] = 1; solve == nil || !solve(free) {
		return nil
	}
	u, value := slices.Clone(u), c.condition(u)
	derivative := func(direction []float64) float64 {
		const way = 1e-6
		length := floats.Norm(direction, 2)
		if length == 0 {
			return 0
		}
		return (c.condition(vector.Moved(u, way/length, direction)) - value) * length / way
	}
	rise := derivative(free)
	return func(x []float64) bool {
		wanted := x[at]
		if x[at] = 0; !solve(x) {
			return false
		}
		shift := (wanted - derivative(x)) / rise
		floats.AddScaled(x, shift, free)
		return finite.Is(shift)
	}
}
