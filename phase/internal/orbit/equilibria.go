package orbit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/cyclic"
	"github.com/dynsim/dynsim/phase/internal/vector"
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

// dwelling tells what a cycle passes at its slowest, within a share of its extent. Only a reset or a jump lets it leave a
// sink, or come back to a source, which then counts as a saddle.
func (t *tracker) dwelling(c *cycle, near float64) restKind {
	path := t.scheme.path(c.solution)
	if path == nil {
		return none
	}
	metric, slowest := vector.Metric{Unit: c.problem.scale}, 1
	for i := 1; i < path.Len(); i++ {
		if path.Speed(i, metric) < path.Speed(slowest, metric) {
			slowest = i
		}
	}
	beside := t.equilibriumNear(path.At(slowest), c.inputs, metric.Unit, near).kind
	if beside == sink && t.sys.continuous && t.sys.size > mostDense || beside == source && !t.sys.continuous {
		return saddle
	}
	return beside
}

// eigenvector returns that of the eigenvalue iω at a Hopf point, or nil. Its largest element is one width of the
// region, and it is real.
func (t *tracker) eigenvector(hopf Hopf, inputs []float64) (re, im []float64) {
	find := t.byInverseIteration
	if len(hopf.State) > mostFactored {
		find = t.byArnoldi
	}
	v := find(hopf, inputs)
	if v == nil {
		return nil, nil
	}
	cmplxs.Scale(1/cmplxs.MaxAbs(v), v)
	re, im = vector.Parts(v)
	return floats.MulTo(re, re, t.widths), floats.MulTo(im, im, t.widths)
}

// mostFactored is the most states for which the Jacobian at a Hopf point is factored.
const mostFactored = 200

// byInverseIteration returns the eigenvector in widths of the region. It solves the complex system as a real one.
func (t *tracker) byInverseIteration(hopf Hopf, inputs []float64) []complex128 {
	const rounds, shift = 2, 1e-9 // which keeps the matrix regular
	n, omega := len(hopf.State), math.Abs(hopf.Omega)
	jacobian := t.jacobian(hopf.State, inputs)
	shifted := mat.NewDense(2*n, 2*n, nil)
	for i := range n {
		for j := range n {
			entry := jacobian.At(i, j) * t.widths[j] / t.widths[i] / omega
			shifted.Set(i, j, entry)
			shifted.Set(n+i, n+j, entry)
		}
		shifted.Set(i, n+i, 1+shift)
		shifted.Set(n+i, i, -1-shift)
	}
	solve, v := continuation.Dense(shifted), arbitrary(2*n)
	for range rounds {
		if solve == nil || !solve(v) {
			return nil
		}
	}
	return cmplxs.Complex(make([]complex128, n), v[:n], v[n:])
}

// byArnoldi does the same for a large system, whose Hopf points are those of its rightmost eigenvalues.
func (t *tracker) byArnoldi(hopf Hopf, inputs []float64) []complex128 {
	const pair = 2
	t.field.SetInputs(inputs...)
	product := func(dst, v []float64) {
		t.field.Derivative(dst, hopf.State, floats.MulTo(make([]float64, len(v)), v, t.widths))
		floats.Div(dst, t.widths)
	}
	pairs, _ := krylov.Rightmost(t.ctx, product, len(hopf.State), pair, mostProducts)
	if len(pairs) == 0 {
		return nil
	}
	return pairs[0].Vector // if it is poor, Newton's method finds no cycle from it
}
