// Package continuation follows a curve of solutions by Keller's pseudo-arclength method (Kuznetsov, Elements of Applied
// Bifurcation Theory, chapter 10). Equilibria, cycles and the curves of their bifurcations are each a [Problem].
package continuation

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A Problem is N equations F(u) = 0 in N+1 unknowns, which are scaled so that the Euclidean length of a change tells
// how large it is. I is what the problem knows about a solution, such as its eigenvalues and test functions.
type Problem[I any] interface {
	// Residual sets dst to F(u).
	Residual(dst, u []float64)
	// Linearize returns a solver for the Jacobian at u with the border as its last row, or nil if there is none.
	Linearize(u, border []float64) newton.Linear
	// Analyze describes a solution. It is always called right after Linearize at the same u.
	Analyze(u []float64) (info I, ok bool)
}

// Dense returns the solver for a square matrix, or nil. A poor condition is no failure, as it is the rule near a branch point.
func Dense(m mat.Matrix) newton.Linear {
	n, _ := m.Dims()
	lu := &newton.Dense{Jacobian: func(dst *mat.Dense, _ []float64) { dst.Copy(m) }}
	return lu.Linearize(make([]float64, n))
}

// A Parameter is one of a system's flat inputs with its range. Among the unknowns it stands as a share of that range.
type Parameter struct {
	Name     string
	Input    int
	From, To float64
}

// Value returns the value at a share of the range.
func (p Parameter) Value(share float64) float64 { return p.From + share*(p.To-p.From) }

// Share is the inverse of Value.
func (p Parameter) Share(value float64) float64 { return (value - p.From) / (p.To - p.From) }

// A Point is a solution U of its problem, with the unit tangent of the curve there.
type Point[I any] struct {
	Problem    Problem[I]
	U, Tangent []float64
	Info       I
}

// Reversed returns the point with the opposite tangent.
func (p *Point[I]) Reversed() *Point[I] {
	back := *p
	back.Tangent = vector.Scaled(-1, p.Tangent)
	return &back
}

// Tight is a tolerance that leaves little but rounding in a solution.
const Tight = 1e-11

// Correct returns the solution on the plane through a guess with the given normal, or nil. Its tangent leans towards
// the normal.
func Correct[I any](p Problem[I], guess, normal []float64, tolerance float64) *Point[I] {
	u := Solve(p, guess, normal, tolerance)
	if u == nil {
		return nil
	}
	return Describe(p, u, normal)
}

// Describe returns the point for a solution, with the tangent that leans towards a direction, or nil.
func Describe[I any](p Problem[I], u, direction []float64) *Point[I] {
	tangent := make([]float64, len(u))
	tangent[len(u)-1] = 1
	if solve := p.Linearize(u, direction); solve == nil || !solve(tangent) {
		return nil
	}
	floats.Scale(1/floats.Norm(tangent, 2), tangent)
	info, ok := p.Analyze(u)
	if !ok {
		return nil
	}
	return &Point[I]{p, u, tangent, info}
}

// Solve is [Correct] without the tangent and the analysis.
func Solve[I any](p Problem[I], guess, normal []float64, tolerance float64) []float64 {
	const (
		jacobians = 6
		reuse     = 0.2  // a factorisation costs many residuals
		rounding  = 1e3  // corrections that stall within this many tolerances are at the level of rounding
		coarsest  = 3e-6 // but never larger ones
	)
	n, u := len(guess)-1, slices.Clone(guess)
	root := math.Sqrt(float64(n + 1)) // Newton's method measures a root mean square
	residual := func(dst, u []float64) {
		p.Residual(dst[:n], u)
		dst[n] = 0
	}
	onPlane := func(u []float64) newton.Linear { return p.Linearize(u, normal) }
	method := newton.Solver{Tolerance: tolerance / root, Jacobians: jacobians, MinDamping: 1, Reuse: reuse}
	result := method.Solve(context.Background(), newton.Problem{Residual: residual, Linearize: onPlane}, u)
	if !result.Converged && !(result.Step*root < min(rounding*tolerance, coarsest)) {
		return nil
	}
	return u
}
