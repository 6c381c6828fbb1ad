package krylov

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// Resolution is the share of a matrix's norm within which [Unstable] cannot tell a real part from 0.
const Resolution = 1e-8

// Unstable returns the eigenvalues of an n-by-n matrix that are not in the left half plane, each as often as it occurs,
// and then the first that is. It stops once it has more than most of them. size is about the norm of the matrix.
// Each is right to about a hundredth of the real part nearest 0, since that settles the count. It returns nil if a
// basis of limit vectors is not enough, and also an estimate of its arithmetic, apart from the products.
//
// Arnoldi's method finds a multiple eigenvalue once, so it is repeated with what it has found moved to the left
// (Schur-Wielandt deflation; Saad, Numerical Methods for Large Eigenvalue Problems, 2011).
func Unstable(ctx context.Context, apply Operator, n, most, limit int, size float64) (values []complex128, work float64) {
	var found arnoldi
	random := rand.New(rand.NewPCG(1, 1))
	deflated := func(dst, v []float64) {
		rest := vector.Orthogonal(v, found.basis...)
		apply(dst, rest)
		floats.AddScaledTo(dst, vector.Orthogonal(dst, found.basis...), size, rest)
		floats.AddScaled(dst, -size, v)
	}
	for {
		a := arnoldi{apply: deflated}
		unstable, next := a.unstable(ctx, random, n, most-len(values), min(limit, n), Resolution*size)
		work += 5 * math.Pow(float64(len(a.columns)), 3)
		for _, pair := range unstable {
			part, im := Parts(pair.Vector)
			if imag(pair.Value) < 0 { // the other of a conjugate pair gives the real part
				part = im
			}
			found.push(part)
			values = append(values, pair.Value)
		}
		switch {
		case len(values) > most:
			return values, work
		case len(unstable) == 0 && len(next) == 0:
			return nil, work
		case len(unstable) == 0:
			for _, pair := range next {
				values = append(values, pair.Value)
			}
			return values, work
		}
	}
}

// unstable grows the basis until the pairs that are not stable and the next one, with its conjugate, are settled.
func (a *arnoldi) unstable(ctx context.Context, random *rand.Rand, n, most, limit int, noise float64) (unstable, next []Pair) {
	const first, share = 30, 0.01
	for m := min(first, limit); a.grow(ctx, random, n, m); m = min(m*3/2, limit) {
		pairs, _ := a.ritz(most+2, Order)
		count := slices.IndexFunc(pairs, func(p Pair) bool { return real(p.Value) < -noise })
		if count < 0 {
			count = len(pairs)
		}
		inDoubt := func(p Pair) bool { return p.Residual > max(real(p.Value), noise) }
		if count > most && !slices.ContainsFunc(pairs[:most+1], inDoubt) {
			return pairs[:count], nil
		}
		end := min(count+1, len(pairs))
		if end < len(pairs) && imag(pairs[count].Value) > 0 {
			end++
		}
		tolerance := math.Inf(1)
		for _, p := range pairs[:end] {
			tolerance = min(tolerance, max(share*math.Abs(real(p.Value)), noise/10))
		}
		if !slices.ContainsFunc(pairs[:end], func(p Pair) bool { return p.Residual > tolerance }) {
			return pairs[:count], pairs[count:end]
		} else if m == limit {
			break
		}
	}
	return nil, nil
}
