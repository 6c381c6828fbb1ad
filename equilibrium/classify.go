package equilibrium

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/delay"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Classify returns the eigenvalues, stability and kind of the equilibrium x, which it takes to be isolated.
func (f *Field) Classify(ctx context.Context, x []float64) (p Point) {
	var eq delay.Equation
	if f.delayed != nil {
		eq = f.delayed.At(x)
	}
	switch {
	case eq.LongestLag() != 0:
		p = f.classifyDelayed(ctx, x, eq)
	case f.size > MaxDense:
		p = f.classifyLarge(ctx, x)
	default:
		p = f.classifyDense(x)
	}
	p.BeyondThreshold = f.BeyondThreshold(x)
	return p
}

func (f *Field) classifyDense(x []float64) Point {
	// Without intervals, the Jacobian's uncertainty is how much it changes close by.
	var j mat.Dense
	f.Jacobian(&j, x)
	slopes := interval.At(j.RawMatrix().Data)
	for _, y := range f.around(x, adjacent) {
		if f.Jacobian(&j, y); finite.All(j.RawMatrix().Data) { // x may be at the edge of a domain
			for i, slope := range j.RawMatrix().Data {
				slopes[i] = interval.Hull(slopes[i], interval.Point(slope))
			}
		}
	}
	p := f.classify(x, slopes, adjacent)
	// Newton's method stops some way from a multiple root, where the eigenvalue is small but not yet 0.
	if p.Kind != NonSmooth && p.Stability != NonHyperbolic && f.nullDirections(x) != nil && f.eigenvalueVanishesNearby(x) {
		p.Stability, p.Kind = NonHyperbolic, ZeroEigenvalue
	}
	return p
}

// eigenvalueVanishesNearby reports whether the smallest eigenvalue changes by its own size within the distance that
// rounding leaves open around a multiple root.
func (f *Field) eigenvalueVanishesNearby(x []float64) bool {
	smallest := func(x []float64) float64 {
		var j mat.Dense
		f.Jacobian(&j, x)
		if values := krylov.Eigenvalues(&j); values != nil {
			return cmplx.Abs(cmplxs.MinAbs(values))
		}
		return math.NaN()
	}
	here := smallest(x)
	return slices.ContainsFunc(f.around(x, 10*fine), func(y []float64) bool { return smallest(y) > 2*here })
}

// onKink reports whether the slopes within a distance of x differ by far more than smooth ones would.
func (f *Field) onKink(x []float64, slopes interval.Box, distance float64) bool {
	if !f.piecewise {
		return false
	}
	for i, size := range f.rateSizes(x, coarse) {
		for k, scale := range f.Scale {
			if slopes[i*f.size+k].Width()*scale > math.Sqrt(distance)*size/coarse {
				return true
			}
		}
	}
	return false
}

// classify describes x, given bounds on the Jacobian within the distance at which the true equilibrium lies.
func (f *Field) classify(x []float64, slopes interval.Box, distance float64) Point {
	p := Point{State: slices.Clone(x), Isolated: true, Stability: Undecided, Kind: NonSmooth}
	var j mat.Dense
	f.Jacobian(&j, x)
	var errs []float64
	if f.inList && f.size > manyStates {
		errs = p.setPlainSpectrum(&j, slopes)
	}
	if errs == nil {
		errs = p.setSpectrum(&j, slopes, 0)
	}
	switch {
	case errs == nil || f.onJump(x):
	case f.onKink(x, slopes, distance):
		p.Stability = stabilityAtKink(slopes, f.size)
	default:
		p.Stability, p.Kind = judge(p.Eigenvalues, errs)
		if f.size == 2 && (p.Stability == Stable || p.Stability == Unstable) {
			p.Kind = planarKind(interval.At(j.RawMatrix().Data).Grown(1, spreadOf(&j, slopes)))
		}
	}
	return p
}

// classifyLarge works from the leading eigenvalues alone.
func (f *Field) classifyLarge(ctx context.Context, x []float64) Point {
	p := Point{State: slices.Clone(x), Isolated: true, Stability: Undecided, Kind: Unknown}
	const basis, relativeError = 700, 1e-8
	leading := func(sign float64, k int) ([]krylov.Pair, bool) {
		return krylov.Rightmost(ctx, func(dst, v []float64) {
			f.rates.Derivative(dst, x, v)
			floats.Scale(sign, dst)
		}, f.size, k, f.basisLimit(max(basis, 4*k)))
	}
	pairs, converged := leading(1, f.Leading)
	if !converged {
		return p
	}
	size := floats.Norm(f.rateSizes(x, coarse), 2) / coarse / floats.Norm(f.Scale, 2)
	errorOf := func(pair krylov.Pair) float64 { return 10*pair.Residual + relativeError*size }
	var errs []float64
	for _, pair := range pairs {
		p.Eigenvalues, p.Eigenvectors = append(p.Eigenvalues, pair.Value), append(p.Eigenvectors, pair.Vector)
		errs = append(errs, errorOf(pair))
	}
	values := p.Eigenvalues
	if real(values[len(values)-1]) > 0 { // a source or a saddle: the other end of the spectrum tells
		last, converged := leading(-1, 1)
		if !converged {
			return p
		}
		values, errs = append(slices.Clone(values), -last[0].Value), append(errs, errorOf(last[0]))
	}
	p.Stability, p.Kind = judge(values, errs)
	return p
}

// classifyDelayed describes x by the rightmost roots of its characteristic equation. There are always more roots that
// decay, so a point with one that grows is a saddle.
func (f *Field) classifyDelayed(ctx context.Context, x []float64, eq delay.Equation) Point {
	const relativeError = 1e-9
	p := Point{State: slices.Clone(x), Isolated: true, Stability: Undecided, Kind: Unknown}
	// A kink, and a root at 0, do not depend on the delays.
	undelayed := p
	if f.size <= MaxDense {
		undelayed = f.classifyDense(x)
	}
	roots, decided := eq.Roots(ctx, f.Leading)
	size := 0.0
	for _, root := range roots {
		p.Eigenvalues, p.Eigenvectors = append(p.Eigenvalues, root.Value), append(p.Eigenvectors, root.Vector)
		if real(root.Value) >= real(roots[0].Value) || size == 0 {
			size = max(size, cmplx.Abs(root.Value))
		}
	}
	switch {
	case undelayed.Kind == NonSmooth:
		p.Kind = NonSmooth
	case undelayed.Kind == ZeroEigenvalue:
		p.Stability, p.Kind = NonHyperbolic, ZeroEigenvalue
	case decided:
		// The kind is that of the roots that decide what a run does: those that do not decay, or else the first.
		values := slices.DeleteFunc(slices.Clone(p.Eigenvalues), func(z complex128) bool { return real(z) < min(real(roots[0].Value), -relativeError*size) })
		values = append(values, complex(-size, 0))
		p.Stability, p.Kind = judge(values, slices.Repeat([]float64{relativeError * size}, len(values)))
	}
	return p
}
