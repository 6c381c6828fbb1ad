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
		var eigen mat.Eigen
		if f.Jacobian(&j, x); !finite.All(j.RawMatrix().Data) || !eigen.Factorize(&j, mat.EigenNone) {
			return math.NaN()
		}
		return cmplx.Abs(cmplxs.MinAbs(eigen.Values(nil)))
	}
	here, nearby := smallest(x), f.around(x, 10*fine)
	return slices.ContainsFunc(nearby[:], func(y []float64) bool { return smallest(y) > 2*here })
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

// spreadOf returns how far each entry of a matrix may be from the true one, which lies in slopes.
func spreadOf(a *mat.Dense, slopes interval.Box) []float64 {
	spread := make([]float64, len(slopes))
	for i, entry := range a.RawMatrix().Data {
		spread[i] = interval.Sub(slopes[i], interval.Point(entry)).Mag() + 2*fewFloats*math.Abs(entry)
	}
	return spread
}

// setSpectrum gives the point the eigenvalues and eigenvectors of a matrix. It returns their errors, each at least
// floor, or nil if it found none.
func (p *Point) setSpectrum(a *mat.Dense, slopes interval.Box, floor float64) (errs []float64) {
	entries := a.RawMatrix().Data
	var eigen mat.Eigen
	if !finite.All(entries) || !slopes.Bounded() || !krylov.Eigen(&eigen, a, mat.EigenBoth) {
		return nil
	}
	var left, right mat.CDense
	eigen.LeftVectorsTo(&left)
	eigen.VectorsTo(&right)
	values, spread := eigen.Values(nil), spreadOf(a, slopes)
	defective := defectiveError(entries, spread, len(values))
	for _, k := range krylov.Order(values) {
		r := column(&right, k)
		p.Eigenvalues, p.Eigenvectors = append(p.Eigenvalues, values[k]), append(p.Eigenvectors, r)
		// The sharper estimate is dear, and matters only where the crude one leaves a sign in doubt.
		v, estimate := values[k], defective
		if math.Abs(real(v)) <= defective || imag(v) != 0 && math.Abs(imag(v)) <= defective {
			if firstOrder := eigenvalueError(entries, spread, v, column(&left, k), r); firstOrder < defective {
				estimate = firstOrder
			}
		}
		errs = append(errs, max(estimate, floor))
	}
	return errs
}

// setPlainSpectrum is setSpectrum with the leading eigenvectors alone. It declines where an eigenvalue's error could
// change the kind of the point, since the sharp estimate of that needs its left and right vectors.
func (p *Point) setPlainSpectrum(a *mat.Dense, slopes interval.Box) (errs []float64) {
	entries := a.RawMatrix().Data
	if !finite.All(entries) || !slopes.Bounded() {
		return nil
	}
	values, nextVector := krylov.Spectrum(a, krylov.Order)
	if values == nil {
		return nil
	}
	crude := defectiveError(entries, spreadOf(a, slopes), len(values))
	var neutral bool
	var fastestTurn float64
	for _, v := range values {
		neutral, fastestTurn = neutral || math.Abs(real(v)) <= crude, max(fastestTurn, imag(v))
	}
	rounding := float64(len(values)) * fewFloats * cmplx.Abs(cmplxs.MaxAbs(values)) // splits a repeated eigenvalue into a pair
	if neutral || rounding < fastestTurn && fastestTurn <= crude {
		return nil
	}
	p.Eigenvalues = values
	for range leadingVectors {
		p.Eigenvectors = append(p.Eigenvectors, nextVector())
	}
	return slices.Repeat([]float64{crude}, len(values))
}

func column(m *mat.CDense, j int) []complex128 {
	n, _ := m.Dims()
	v := make([]complex128, n)
	for i := range v {
		v[i] = m.At(i, j)
	}
	return v
}

// eigenvalueError estimates how far an eigenvalue moves when each entry of a moves by its spread, and adds the
// solver's own error. Working entry by entry keeps slow eigenvalues distinct from 0 beside fast ones.
func eigenvalueError(a, spread []float64, value complex128, left, right []complex128) float64 {
	n := len(right)
	re, im := krylov.Parts(right)
	sizes := make([]float64, n)
	cmplxs.Abs(sizes, right)
	var overlap, residual complex128
	moved := 0.0
	for i, l := range left {
		row := a[i*n : (i+1)*n]
		image := complex(floats.Dot(row, re), floats.Dot(row, im)) - value*right[i]
		moved += cmplx.Abs(l) * floats.Dot(spread[i*n:(i+1)*n], sizes)
		overlap, residual = overlap+cmplx.Conj(l)*right[i], residual+cmplx.Conj(l)*image
	}
	const safety = 4 // the estimate is of first order only
	return safety * (moved + cmplx.Abs(residual)) / cmplx.Abs(overlap)
}

// defectiveError stands in for eigenvalueError at a defective eigenvalue, which moves by a root of the change.
func defectiveError(a, spread []float64, n int) float64 {
	var size, blur float64
	for i := range n {
		for j := range n {
			size = max(size, math.Abs(a[i*n+j]*a[j*n+i]))
			blur = max(blur, spread[i*n+j]*(math.Abs(a[j*n+i])+spread[j*n+i]))
		}
	}
	const solverError = 1e-5 // the cube root of the rounding, as for a triple eigenvalue
	return solverError*math.Sqrt(size) + float64(n)*math.Sqrt(blur)
}

// judge reads stability and kind from eigenvalues and their errors.
func judge(values []complex128, errs []float64) (Stability, Kind) {
	var growing, decaying, turning, imaginary bool
	for k, v := range values {
		switch {
		case cmplx.Abs(v) <= errs[k]:
			return NonHyperbolic, ZeroEigenvalue
		case math.Abs(real(v)) <= errs[k]:
			imaginary = true
		}
		growing, decaying = growing || real(v) > 0, decaying || real(v) < 0
		turning = turning || math.Abs(imag(v)) > errs[k]
	}
	stability := Stable
	if growing {
		stability = Unstable
	}
	switch {
	case imaginary:
		return NonHyperbolic, ImaginaryPair
	case growing && decaying && turning:
		return Saddle, SaddleFocus
	case growing && decaying:
		return Saddle, SaddlePoint
	case turning:
		return stability, Focus
	}
	return stability, Node
}

// planarKind tells the kinds of sink or source apart by the discriminant of the Jacobian [a b; c d].
func planarKind(j interval.Box) Kind {
	difference := interval.Sub(j[0], j[3])
	discriminant := interval.Add(interval.Square(difference), interval.Scale(4, interval.Mul(j[1], j[2])))
	switch {
	case discriminant.Lo > 0:
		return Node
	case discriminant.Hi < 0:
		return Focus
	case difference.Contains(0) && j[1].Contains(0) && j[2].Contains(0):
		return Star
	}
	return DegenerateNode
}

// stabilityAtKink decides if distance from the equilibrium falls, or grows, under the slopes of every side.
func stabilityAtKink(slopes interval.Box, n int) Stability {
	switch {
	case interval.PositiveDefinite(slopes, n):
		return Unstable
	case interval.NegativeDefinite(slopes, n):
		return Stable
	}
	return Undecided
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
