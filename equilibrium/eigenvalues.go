package equilibrium

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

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
	neutral := slices.ContainsFunc(values, func(v complex128) bool { return math.Abs(real(v)) <= crude })
	_, turns := krylov.Parts(values)
	fastestTurn := floats.Max(turns)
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
