package branch

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/symmetry"
)

// A node is what is known of an equilibrium on a curve.
type node struct {
	position []float64
	*spectrum
	// On a curve of bifurcations, tests holds a function that is 0 at each type of point.
	tests       map[string]float64
	criticality string
}

func (n *node) share() float64 { return n.position[len(n.position)-1] }

type (
	point = continuation.Point[*node]
	step  = continuation.Step[*node]
)

// equilibria is the [continuation.Problem] of the equilibria in a subspace that symmetries fix. Its unknowns are a
// coordinate for each colour of the subspace, and then the shares. There a bifurcation that breaks the symmetry is a
// regular point, and so is a bump on a ring.
type equilibria struct {
	*Family
	ctx       context.Context
	subspace  symmetry.Pattern
	dimension int
	// An element of the state is its weight times the coordinate of its colour. Lengths shrink by the same factor
	// in all subspaces, so that a large network takes no more steps than a few neurons.
	weights []float64
	shrink  float64
	last    *linearisation
}

func (f *Family) equilibria(ctx context.Context, subspace symmetry.Pattern) *equilibria {
	const few = 4
	e := &equilibria{Family: f, ctx: ctx, subspace: subspace, dimension: subspace.Dimension(), weights: make([]float64, f.n)}
	e.shrink = max(1, float64(f.n)/few)
	counts := make([]float64, e.dimension+1)
	for _, colour := range subspace {
		counts[max(colour, -colour)]++
	}
	for i, colour := range subspace {
		e.weights[i] = math.Copysign(math.Sqrt(e.shrink/counts[max(colour, -colour)]), float64(colour))
	}
	return e
}

// expand returns the position, or the change in one, for the unknowns.
func (e *equilibria) expand(u []float64) []float64 {
	position := make([]float64, e.n, e.n+len(e.parameters))
	for i, colour := range e.subspace {
		if colour != 0 {
			position[i] = e.weights[i] * u[max(colour, -colour)-1]
		}
	}
	return append(position, u[e.dimension:e.dimension+len(e.parameters)]...)
}

// reduce projects a position or the rates on the subspace. It is the inverse of expand.
func (e *equilibria) reduce(position []float64) []float64 {
	u := make([]float64, e.dimension, e.dimension+len(position)-e.n)
	for i, colour := range e.subspace {
		if colour != 0 {
			u[max(colour, -colour)-1] += e.weights[i] * position[i] / e.shrink
		}
	}
	return append(u, position[e.n:]...)
}

func (e *equilibria) Residual(dst, u []float64) { copy(dst, e.reduce(e.rate(e.expand(u)))) }

func (e *equilibria) Linearize(u, border []float64) newton.Linear {
	const tolerance = 1e-7 // enough for a tangent, and Newton's method makes up the rest
	l := e.linearise(e.expand(u))
	e.last = l
	if e.dimension <= MaxDense {
		m := e.reducedMatrix(l, len(u))
		m.SetRow(e.dimension, border)
		return continuation.Dense(m)
	}
	size := l.size()
	solve := iterative(func(dst, v []float64) {
		floats.ScaleTo(dst[:e.dimension], -1/size, e.reduce(l.times(e.expand(v))))
		dst[e.dimension] = floats.Dot(border, v)
	}, tolerance)
	return func(x []float64) bool {
		floats.Scale(-1/size, x[:e.dimension])
		return solve(x)
	}
}

// reducedMatrix returns a square matrix whose first rows are the derivative of the residual.
func (e *equilibria) reducedMatrix(l *linearisation, size int) *mat.Dense {
	m := mat.NewDense(size, size, nil)
	for j := range e.dimension + len(e.parameters) {
		for i, v := range e.reduce(l.times(e.expand(along(j, size)))) {
			m.Set(i, j, v)
		}
	}
	return m
}

func (e *equilibria) Analyze(_ []float64) (*node, bool) {
	n := &node{position: e.last.where, spectrum: e.last.spectrum(e.ctx)}
	return n, n.spectrum != nil
}

// along returns the unit vector of one of the unknowns.
func along(axis, size int) []float64 {
	v := make([]float64, size)
	v[axis] = 1
	return v
}

// settle returns the equilibrium on the plane through a position with the given normal, or nil.
func (e *equilibria) settle(position, normal []float64) []float64 {
	u := continuation.Solve(e, e.reduce(position), e.reduce(normal), continuation.Tight)
	if u == nil {
		return nil
	}
	return e.expand(u)
}
