// Package krylov solves linear systems and finds eigenvalues from products with a matrix alone.
package krylov

import (
	"cmp"
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// Operator sets dst to a matrix times v.
type Operator func(dst, v []float64)

// arnoldi holds an orthonormal basis V and the columns of a Hessenberg matrix H, with A V[:m] = V[:m+1] H.
type arnoldi struct {
	apply   Operator
	basis   [][]float64
	columns [][]float64
	// onePass lets the basis lose some orthogonality, which does GMRES no harm (Paige, Rozložník and Strakoš 2006).
	onePass bool
}

// push orthonormalises w against the basis and appends it. It returns the coordinates of w, whose last is 0 if w was
// in the span already.
func (a *arnoldi) push(w []float64) []float64 {
	h := make([]float64, len(a.basis)+1)
	before := vector.Length(w)
	for range 2 { // once is not enough in floating point
		for i, v := range a.basis {
			c := floats.Dot(v, w)
			floats.AddScaled(w, -c, v)
			h[i] += c
		}
		const nearlyInSpan = 1e-4 // which takes the second pass to decide
		if a.onePass && vector.Length(w) > nearlyInSpan*before {
			break
		}
	}
	if after := vector.Length(w); after > 1e-13*before {
		h[len(a.basis)] = after
		floats.Scale(1/after, w)
		a.basis = append(a.basis, w)
	}
	return h
}

// extend adds a column to H, and returns it.
func (a *arnoldi) extend() []float64 {
	v := a.basis[len(a.columns)]
	w := make([]float64, len(v))
	a.apply(w, v)
	a.columns = append(a.columns, a.push(w))
	return a.columns[len(a.columns)-1]
}

// Solve sets x to an approximate solution of A x = b by GMRES. It stops when the residual has fallen by the factor
// tolerance, or after the given number of products, and reports whether it was the first. x and b may be the same.
func Solve(x []float64, apply Operator, b []float64, tolerance float64, products int) (converged bool) {
	a := arnoldi{apply: apply, onePass: true}
	g := a.push(slices.Clone(b))
	target := tolerance * g[0]
	var cos, sin []float64
	for m := 0; m < min(products, len(a.basis)) && math.Abs(g[m]) > target; m++ {
		h := a.extend()
		for i := range m {
			h[i], h[i+1] = cos[i]*h[i]+sin[i]*h[i+1], cos[i]*h[i+1]-sin[i]*h[i]
		}
		r := math.Hypot(h[m], h[m+1])
		if !(r > 0) {
			break
		}
		cos, sin = append(cos, h[m]/r), append(sin, h[m+1]/r)
		g = append(g, -sin[m]*g[m])
		h[m], g[m] = r, cos[m]*g[m]
	}
	clear(x)
	for j := len(cos) - 1; j >= 0; j-- {
		y := g[j] / a.columns[j][j]
		floats.AddScaled(g[:j], -y, a.columns[j][:j])
		floats.AddScaled(x, y, a.basis[j])
	}
	return math.Abs(g[len(g)-1]) <= target
}

// Pair is an approximate eigenvalue with its unit vector, and the length of A v - value v.
type Pair struct {
	Value    complex128
	Vector   []complex128
	Residual float64
}

// Rightmost returns the k eigenvalues of largest real part of an n-by-n matrix by Arnoldi's method, and one more if
// that completes a conjugate pair. The basis grows until they have converged or it has limit vectors. A repeated
// eigenvalue may be listed fewer times than it occurs.
func Rightmost(ctx context.Context, apply Operator, n, k, limit int) (pairs []Pair, converged bool) {
	const first = 40 // the right edge of a spectrum may hide behind larger eigenvalues for a while
	return leading(ctx, apply, n, k, first, limit, Order)
}

// Largest is [Rightmost] for the eigenvalues of largest modulus.
func Largest(ctx context.Context, apply Operator, n, k, limit int) (pairs []Pair, converged bool) {
	const first = 12 // these emerge at once, and a product may be a whole run
	return leading(ctx, apply, n, k, first, limit, orderByModulus)
}

// leading looks at its estimates when the basis has first vectors, and then as it grows.
func leading(ctx context.Context, apply Operator, n, k, first, limit int, order func([]complex128) []int) (pairs []Pair, converged bool) {
	a := arnoldi{apply: apply}
	rng := rand.New(rand.NewPCG(1, 1))
	limit = min(limit, n)
	for m := min(max(first, 3*k), limit); a.grow(ctx, rng, n, m); m = min(m*3/2, limit) {
		if pairs, converged = a.ritz(k, order); converged || m == limit {
			return pairs, converged
		}
	}
	return nil, false
}

// grow extends H to m columns, unless it is cancelled.
func (a *arnoldi) grow(ctx context.Context, rng *rand.Rand, n, m int) bool {
	for len(a.columns) < m && ctx.Err() == nil {
		for len(a.basis) == len(a.columns) { // at the start, and after an invariant subspace
			a.push(vector.Gaussian(rng, n))
		}
		a.extend()
	}
	return ctx.Err() == nil
}

// ritz returns the leading eigenpairs of A within the basis.
func (a *arnoldi) ritz(k int, order func([]complex128) []int) (pairs []Pair, converged bool) {
	m := len(a.columns)
	h := mat.NewDense(m, m, nil)
	for j, column := range a.columns {
		for i, v := range column[:min(len(column), m)] {
			h.Set(i, j, v)
		}
	}
	if !finite.Is(mat.Sum(h)) {
		return nil, false
	}
	values, nextVector := Spectrum(h, order)
	if values == nil {
		return nil, false
	}
	k = min(k, m)
	if k < m && imag(values[k-1]) > 0 {
		k++
	}
	converged = true
	tolerance := 1e-9 * mat.Norm(h, 1)
	for _, value := range values[:k] {
		weights := nextVector()
		p := Pair{value, Combine(a.basis, weights), a.columns[m-1][m] * cmplx.Abs(weights[m-1])}
		pairs, converged = append(pairs, p), converged && p.Residual <= tolerance
	}
	return pairs, converged
}

// Compare orders eigenvalues by falling real part, and then by falling imaginary part.
func Compare(a, b complex128) int {
	return cmp.Or(cmp.Compare(real(b), real(a)), cmp.Compare(imag(b), imag(a)))
}

// CompareModuli is [Compare] by falling modulus.
func CompareModuli(a, b complex128) int {
	return cmp.Or(cmp.Compare(cmplx.Abs(b), cmplx.Abs(a)), cmp.Compare(imag(b), imag(a)))
}

// Order returns the indices of values in the order of [Compare].
func Order(values []complex128) []int { return orderBy(values, Compare) }

func orderByModulus(values []complex128) []int { return orderBy(values, CompareModuli) }

func orderBy(values []complex128, compare func(a, b complex128) int) []int {
	order := vector.Indices(len(values))
	slices.SortStableFunc(order, func(i, j int) int { return compare(values[i], values[j]) })
	return order
}
