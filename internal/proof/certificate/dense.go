package certificate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A multiplier sets dst, which may be a factor, to the product of two square matrices that are stored without gaps.
type multiplier func(dst, a, b *mat.Dense)

// newMultiplier compiles the product of n-by-n matrices, which is then some twenty times faster than gonum's.
func newMultiplier(n int) multiplier {
	left, right := expr.Var("left", expr.Shape{n, n}), expr.Var("right", expr.Shape{n, n})
	product, err := engine.NewFunction([]*expr.Node{left, right}, expr.MatMul(left, right))
	if err != nil {
		panic(err) // a network has a few thousand states at most, which is far within the compiler's limits
	}
	return func(dst, a, b *mat.Dense) { product.Append(elements(dst)[:0], elements(a), elements(b)) }
}

func elements(a *mat.Dense) []float64 { return a.RawMatrix().Data }

// operator returns the product of a matrix with vectors. It skips the zeros of a matrix that has few other entries.
func operator(a mat.Matrix) krylov.Operator {
	type entry struct {
		row, column int
		value       float64
	}
	const sparse = 8 // a listed entry costs about as much as this many in a row
	dense := mat.DenseCopyOf(a)
	_, columns := dense.Dims()
	if floats.Count(func(x float64) bool { return x != 0 }, elements(dense))*sparse > len(elements(dense)) {
		return func(dst, v []float64) {
			for i := range dst {
				dst[i] = floats.Dot(dense.RawRowView(i), v)
			}
		}
	}
	var entries []entry
	for k, x := range elements(dense) {
		if x != 0 {
			entries = append(entries, entry{k / columns, k % columns, x})
		}
	}
	return func(dst, v []float64) {
		clear(dst)
		for _, e := range entries {
			dst[e.row] += e.value * v[e.column]
		}
	}
}

// topEigenpair estimates the largest eigenvalue of a symmetric matrix from below, with its eigenvector. It returns +Inf
// and nil if it cannot.
func topEigenpair(ctx context.Context, apply krylov.Operator, n int) (value float64, direction []float64) {
	const basis = 40 // gives about three digits even at the edge of a dense spectrum
	pairs, _ := krylov.Rightmost(ctx, apply, n, 1, basis)
	if len(pairs) == 0 {
		return math.Inf(1), nil
	}
	re, im := krylov.Parts(pairs[0].Vector) // rounding may turn a double eigenvalue into a complex pair
	return real(pairs[0].Value), vector.Normalised(vector.Moved(re, 1, im))
}

// A LyapunovSolver serves matrices of one size, on one goroutine.
type LyapunovSolver struct{ multiply multiplier }

// Solve returns the P with A'P + PA = -I, or nil unless the eigenvalues of A all have negative real parts.
// It sums the series for the Cayley transform of A by repeated squaring (Smith, SIAM J. Appl. Math. 16, 1968).
func (s *LyapunovSolver) Solve(ctx context.Context, a *mat.Dense) *mat.SymDense {
	const maxSquarings = 64 // enough for any ratio of time scales that a float can hold
	n, _ := a.Dims()
	logDet, _ := mat.LogDet(a)
	shift := mat.NewDiagDense(n, slices.Repeat([]float64{math.Exp(logDet / float64(n))}, n))
	var cayley, resolvent mat.Dense
	cayley.Sub(shift, a)
	if resolvent.Inverse(&cayley) != nil {
		return nil
	}
	if s.multiply == nil {
		s.multiply = newMultiplier(n)
	}
	multiply, p, term := s.multiply, mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	multiply(p, mat.DenseCopyOf(resolvent.T()), &resolvent)
	p.Scale(2*shift.At(0, 0), p)
	cayley.Add(shift, a)
	multiply(&cayley, &cayley, &resolvent)
	for i := 0; i < maxSquarings && ctx.Err() == nil; i++ {
		if size := mat.Norm(&cayley, 2); size*size < unitRoundoff {
			term.Apply(func(i, j int, x float64) float64 { return (x + p.At(j, i)) / 2 }, p)
			return mat.NewSymDense(n, elements(term))
		} else if !(size < math.Inf(1)) {
			break
		}
		multiply(term, p, &cayley)
		multiply(term, mat.DenseCopyOf(cayley.T()), term)
		p.Add(p, term)
		multiply(&cayley, &cayley, &cayley)
	}
	return nil
}
