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
		root, ok := eq.Refine(ctx, estimate)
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
	values, roots := make([]complex128, len(found)), make([]Root, len(found))
	for k, root := range found {
		values[k] = root.Value
	}
	for k, from := range krylov.Order(values) {
		roots[k] = found[from]
	}
	return roots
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

// Refine returns the root near an estimate, and reports whether it satisfies the characteristic equation.
// Following a root as the equation changes costs far less than finding the rightmost anew.
func (eq Equation) Refine(ctx context.Context, estimate Root) (root Root, ok bool) {
	const tolerance = 1e-7
	root = Root{estimate.Value, krylov.Normalised(estimate.Vector)}
	if eq.Size <= maxRefined {
		root = eq.newton(ctx, root)
	}
	residual, _ := eq.residual(root)
	return root, cmplxs.Norm(residual, 2) <= tolerance*eq.scale(root)
}

// newton solves for the vector and the value together, keeping the vector's component along its estimate at 1.
// The real and imaginary part of each unknown are adjacent, with the value last.
func (eq Equation) newton(ctx context.Context, estimate Root) Root {
	n := eq.Size
	unpack := func(x []float64) Root {
		z := make([]complex128, n+1)
		for i := range z {
			z[i] = complex(x[2*i], x[2*i+1])
		}
		return Root{z[n], z[:n]}
	}
	pack := func(dst []float64, z []complex128) {
		for i, v := range z {
			dst[2*i], dst[2*i+1] = real(v), imag(v)
		}
	}
	residual := func(dst, x []float64) {
		root := unpack(x)
		r, _ := eq.residual(root)
		pack(dst, append(r, cmplxs.Dot(estimate.Vector, root.Vector)-1))
	}
	jacobian := func(dst *mat.Dense, x []float64) {
		add := func(i, j int, z complex128) {
			floats.Add(dst.RawRowView(2 * i)[2*j:2*j+2], []float64{real(z), -imag(z)})
			floats.Add(dst.RawRowView(2*i + 1)[2*j:2*j+2], []float64{imag(z), real(z)})
		}
		root := unpack(x)
		_, slope := eq.residual(root)
		dst.Zero()
		for _, t := range eq.Terms {
			add(t.Row, t.Column, -t.at(root.Value))
		}
		for i, v := range estimate.Vector {
			add(i, i, root.Value)
			add(i, n, slope[i])
			add(n, i, cmplx.Conj(v))
		}
	}
	x, scale := make([]float64, 2*n+2), slices.Repeat([]float64{1}, 2*n+2)
	pack(x, append(slices.Clone(estimate.Vector), estimate.Value))
	if size := eq.scale(estimate); size > 0 {
		scale[2*n], scale[2*n+1] = size, size
	}
	solver := newton.Solver{Tolerance: 1e-13, Jacobians: 8}
	solver.Solve(ctx, newton.Problem{Residual: residual, Linearize: (&newton.Dense{Jacobian: jacobian, Scale: scale}).Linearize, Scale: scale}, x)
	root := unpack(x)
	if imag(estimate.Value) == 0 {
		root.Value = complex(real(root.Value), 0)
	}
	return Root{root.Value, krylov.Normalised(root.Vector)}
}
