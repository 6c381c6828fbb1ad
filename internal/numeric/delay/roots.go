package delay

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/newton"
)

const (
	// MaxSize is the most states for which roots are found, since that factorises a dense matrix.
	MaxSize = 2000
	// maxRefined is the most states for which Newton's method is used. Beyond it the estimates, which converge
	// geometrically with the number of nodes, are only checked.
	maxRefined = 200
	maxNodes   = 400
)

// Roots returns up to count roots with the largest real parts, in that order, and one more if that completes a pair.
// It reports whether they decide the stability: the first is unstable, or every frequency that could be was resolved.
//
// The estimates are eigenvalues of a Chebyshev discretisation (Breda, Maset and Vermiglio 2005).
// Each is refined on the characteristic equation, and dropped unless it then satisfies that.
func (eq Equation) Roots(ctx context.Context, count int) (roots []Root, ok bool) {
	longest := eq.LongestLag()
	if math.IsNaN(longest) || eq.Size > MaxSize {
		return nil, false
	}
	// A polynomial follows a wave once it has half a node for each radian, and some to spare.
	nodesFor := func(realPart float64) float64 {
		const perRadian, spare = 0.6, 10
		if longest == 0 {
			return 1
		}
		return math.Ceil(perRadian*longest*eq.frequencyBound(realPart) + spare)
	}
	needed := nodesFor(0)
	nodes := min(needed, maxNodes)
	if roots = eq.resolved(ctx, int(nodes), count); len(roots) == 0 {
		return nil, false
	}
	// Roots further left oscillate faster, by about half a turn over the longest lag for each that is still missing.
	// The bound is crude, so it may only raise the work a few times.
	more := nodesFor(real(roots[len(roots)-1].Value)) + math.Pi*float64(max(count-len(roots), 0))
	if more = min(more, 3*nodes, maxNodes); longest > 0 && more > nodes+1 && eq.Size <= maxRefined {
		if finer := eq.resolved(ctx, int(more), count); len(finer) > 0 {
			roots = finer
		}
	}
	return roots, ctx.Err() == nil && (needed <= nodes || real(roots[0].Value) > 0)
}

// resolved returns the rightmost roots that so many nodes find.
func (eq Equation) resolved(ctx context.Context, nodes, count int) []Root {
	var found []Root
	for estimate := range newGenerator(eq, nodes).rightmost(ctx, count) {
		if imag(estimate.Value) < 0 {
			continue
		}
		// An estimate that moves far was spurious, and has only run into the root of another.
		const near = 1e-3
		root, ok := eq.refine(ctx, estimate)
		if !ok || cmplx.Abs(root.Value-estimate.Value) > near*eq.scale(root) {
			if len(found) == 0 && real(estimate.Value) > 0 {
				return nil // spurious estimates decay, so the stability is in doubt
			}
			continue
		}
		if found = append(found, root); imag(estimate.Value) > 0 {
			found = append(found, Root{cmplx.Conj(root.Value), krylov.Conjugate(root.Vector)})
		}
		if len(found) >= count {
			break
		}
	}
	slices.SortStableFunc(found, compareRoots)
	return found
}

// residual returns value * v less the rates of the mode, and its derivative by the value.
func (eq Equation) residual(root Root) (residual, slope []complex128) {
	residual, slope = cmplxs.ScaleTo(make([]complex128, eq.Size), root.Value, root.Vector), slices.Clone(root.Vector)
	for _, t := range eq.Terms {
		term := t.at(root.Value) * root.Vector[t.Column]
		residual[t.Row] -= term
		slope[t.Row] += complex(t.Lag, 0) * term
	}
	return residual, slope
}

func (t Term) at(value complex128) complex128 {
	return complex(t.Weight, 0) * cmplx.Exp(complex(-t.Lag, 0)*value)
}

// scale returns the size of the terms that cancel in the equation of a root.
func (eq Equation) scale(root Root) float64 {
	sizes := make([]float64, eq.Size)
	for _, t := range eq.Terms {
		sizes[t.Row] += cmplx.Abs(t.at(root.Value) * root.Vector[t.Column])
	}
	return cmplx.Abs(root.Value) + floats.Norm(sizes, 2)
}

// refine returns the root near an estimate, and reports whether it satisfies the characteristic equation. It is Newton's
// method in the form of inverse iteration (Ruhe 1973), which a multiple root does not make singular.
func (eq Equation) refine(ctx context.Context, estimate Root) (root Root, ok bool) {
	const rounding, tolerance, iterations = 1e-14, 1e-7, 8
	root = Root{estimate.Value, krylov.Normalised(estimate.Vector)}
	lu := newton.Dense{Jacobian: func(dst *mat.Dense, _ []float64) { eq.characteristic(dst, root.Value) }}
	residual, slope := eq.residual(root)
	for k := 0; k < iterations && eq.Size <= maxRefined && ctx.Err() == nil && cmplxs.Norm(residual, 2) > rounding*eq.scale(root); k++ {
		parts := slices.Concat(krylov.Parts(slope))
		if solve := lu.Linearize(parts); solve == nil || !solve(parts) {
			break
		}
		image := cmplxs.Complex(slope, parts[:eq.Size], parts[eq.Size:])
		root = Root{root.Value - 1/cmplxs.Dot(root.Vector, image), krylov.Normalised(image)}
		residual, slope = eq.residual(root)
	}
	if imag(estimate.Value) == 0 {
		root.Value = complex(real(root.Value), 0)
	}
	return root, cmplxs.Norm(residual, 2) <= tolerance*eq.scale(root)
}

// characteristic sets dst to the matrix of the residual, as it acts on the real and then the imaginary parts.
func (eq Equation) characteristic(dst *mat.Dense, value complex128) {
	dst.Zero()
	for i := range eq.Size {
		krylov.AddComplex(dst, i, i, value)
	}
	for _, t := range eq.Terms {
		krylov.AddComplex(dst, t.Row, t.Column, -t.at(value))
	}
}
