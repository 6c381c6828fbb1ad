package orbit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A rest is the equilibrium that a state lies beside. It has no stability if there is none, and that of a large system is
// taken to be stable.
type rest struct {
	stability equilibrium.Stability
	// nonlinearity is the share of the distance that one step of Newton's method leaves.
	distance, nonlinearity float64
}

// equilibriumNear tells what lies within a distance of a state.
func (t *tracker) equilibriumNear(x, inputs, scale []float64, distance float64) rest {
	const jacobians = 6
	t.field.SetInputs(inputs...)
	metric, root, p := vector.Metric{Unit: scale}, slices.Clone(x), t.field.Equilibria(scale, 0, mostDense, false)
	p.Residual = func(dst, y []float64) {
		if t.field.Rate(dst, y); !metric.Within(x, y, distance) {
			dst[0] = math.NaN()
		}
	}
	solver := newton.Solver{Tolerance: tolerance * distance, Jacobians: jacobians, MinDamping: 1}
	result := solver.Solve(t.ctx, p, root)
	if !result.Converged {
		return rest{}
	}
	beside := rest{equilibrium.Stable, metric.Distance(x, root), result.Contraction}
	if len(x) > mostDense {
		return beside
	}
	var jacobian mat.Dense
	t.field.Jacobian(&jacobian, root)
	if unstable := len(slices.DeleteFunc(krylov.Eigenvalues(&jacobian), func(z complex128) bool { return real(z) <= 0 })); unstable == len(x) {
		beside.stability = equilibrium.Unstable
	} else if unstable > 0 {
		beside.stability = equilibrium.Saddle
	}
	return beside
}

// equilibriumPassed tells what a cycle passes at its slowest, within a share of its extent. Only a reset or a jump lets it leave a
// sink, or come back to a source, which then counts as a saddle.
func (t *tracker) equilibriumPassed(c *cycle, near float64) equilibrium.Stability {
	path := t.scheme.path(c.solution)
	if path == nil {
		return ""
	}
	beside := t.equilibriumNear(path.Slowest(vector.Metric{Unit: c.problem.scale}), c.inputs, c.problem.scale, near).stability
	if beside == equilibrium.Stable && t.sys.continuous && t.sys.size > mostDense || beside == equilibrium.Unstable && !t.sys.continuous {
		return equilibrium.Saddle
	}
	return beside
}
