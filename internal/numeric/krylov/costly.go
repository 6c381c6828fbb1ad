package krylov

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// These serve a matrix whose products cost far more than anything else, as when each is a whole run.

// Recycling returns a function like [Solve] that overwrites its right-hand side, and keeps its directions for the next
// one. That then needs only the products which tell something new. It is the generalised conjugate residual method, in
// the adaptive form of Jiránek and Rozložník (2010).
func Recycling(apply Operator, tolerance float64, products int) func(x []float64) (converged bool) {
	const progress = 0.9 // a residual that fell by less is too much like the last direction to be the next
	var directions [][]float64
	var images arnoldi // its basis holds the products with the directions
	return func(x []float64) bool {
		residual, before := slices.Clone(x), floats.Norm(x, 2)
		target, limit := tolerance*before, len(directions)+products
		clear(x)
		for k := 0; ; k++ {
			if k == len(directions) {
				size, next := floats.Norm(residual, 2), residual
				if !(size > target) || k == limit {
					return size <= target
				} else if k > limit-products && size > progress*before {
					next = images.basis[k-1]
				}
				direction, image := slices.Clone(next), make([]float64, len(x))
				apply(image, direction)
				h := images.push(image)
				if h[k] == 0 {
					return false
				}
				for i, earlier := range directions {
					floats.AddScaled(direction, -h[i], earlier)
				}
				floats.Scale(1/h[k], direction)
				directions, before = append(directions, direction), size
			}
			share := floats.Dot(images.basis[k], residual)
			floats.AddScaled(residual, -share, images.basis[k])
			floats.AddScaled(x, share, directions[k])
		}
	}
}

// TowardsLargest yields ever better estimates for [Largest], so that the caller can stop at the accuracy that it needs.
func TowardsLargest(ctx context.Context, apply Operator, n, k, limit int) iter.Seq[[]Pair] {
	const first = 12
	return func(yield func([]Pair) bool) {
		a, random, limit := arnoldi{apply: apply}, rand.New(rand.NewPCG(1, 1)), min(limit, n)
		for m := min(first, limit); a.grow(ctx, random, n, m); m = min(m*5/4, limit) {
			if pairs, _ := a.ritz(k, orderByModulus); pairs == nil || !yield(pairs) || m == limit {
				return
			}
		}
	}
}
