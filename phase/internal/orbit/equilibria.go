package orbit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/cyclic"
)

// A rest is the equilibrium that a state lies beside.
type rest struct {
	kind restKind
	// nonlinearity is the share of the distance that one step of Newton's method leaves.
	distance, nonlinearity float64
}

type restKind int

const (
	none restKind = iota
	sink          // or an equilibrium of a large system, which is not classified
	saddle
	source
)

// jacobian cuts that by the states out of the wider one, which the branches of equilibria have had compiled.
func (t *tracker) jacobian(x, inputs []float64) mat.Matrix {
	wide := mat.NewDense(len(x), len(x)+len(inputs), nil)
	t.field.SetInputs(inputs...)
	t.field.Jacobian(wide, x)
	return wide.Slice(0, len(x), 0, len(x))
}

// equilibriumNear tells what lies within a distance of a state.
func (t *tracker) equilibriumNear(x, inputs, scale []float64, distance float64) rest {
	const accuracy, products, jacobians = 1e-3, 100, 6
	t.field.SetInputs(inputs...)
	metric, root := vector.Metric{Unit: scale}, slices.Clone(x)
	p := newton.Problem{Scale: scale, Residual: func(dst, y []float64) {
		if t.field.Rate(dst, y); !metric.Within(x, y, distance) {
			dst[0] = math.NaN()
		}
	}}
	p.Linear = &newton.Dense{Scale: scale, Jacobian: func(dst *mat.Dense, y []float64) { dst.Copy(t.jacobian(y, inputs)) }}
	if len(x) > mostDense {
		p.Linear = &newton.Krylov{Tolerance: accuracy, Products: products, Product: func(dst, y, v []float64) { t.field.Derivative(dst, y, v) }}
	}
	solver := newton.Solver{Tolerance: accuracy * accuracy * distance, Jacobians: jacobians, MinDamping: 1}
	result := solver.Solve(t.ctx, p, root)
	if !result.Converged {
		return rest{}
	}
	beside := rest{sink, metric.Distance(x, root), result.Contraction}
	if len(x) > mostDense {
		return beside
	}
	values := cyclic.Eigenvalues(t.jacobian(root, inputs))
	if unstable := len(slices.DeleteFunc(values, func(z complex128) bool { return real(z) <= 0 })); unstable == len(x) {
		beside.kind = source
	} else if unstable > 0 {
		beside.kind = saddle
	}
	return beside
}

// equilibriumPassed tells what a cycle passes at its slowest, within a share of its extent. Only a reset or a jump lets it leave a
// sink, or come back to a source, which then counts as a saddle.
func (t *tracker) equilibriumPassed(c *cycle, near float64) restKind {
	path := t.scheme.path(c.solution)
	if path == nil {
		return none
	}
	beside := t.equilibriumNear(path.Slowest(vector.Metric{Unit: c.problem.scale}), c.inputs, c.problem.scale, near).kind
	if beside == sink && t.sys.continuous && t.sys.size > mostDense || beside == source && !t.sys.continuous {
		return saddle
	}
	return beside
}
