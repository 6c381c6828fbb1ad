package equilibrium

import (
	"context"
	"fmt"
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

// Point is an equilibrium, or stands for a connected set of them.
type Point struct {
	State []float64
	// Proven means that exactly one equilibrium lies within Error of State, coordinate by coordinate.
	Proven bool
	Error  []float64
	// Eigenvalues of the Jacobian fall by real part, and Eigenvectors[k], of length 1, belongs to Eigenvalues[k].
	// For more than [MaxDense] states they are the leading ones only.
	Eigenvalues  []complex128
	Eigenvectors [][]complex128
	Stability    Stability
	Kind         Kind
	// Isolated is false for a set, which has a Dimension and of which Members are samples.
	Isolated  bool
	Dimension int
	Members   [][]float64
}

// Describe names the stability and the kind, as in "stable focus".
func (p Point) Describe() string {
	switch {
	case !p.Isolated:
		return fmt.Sprintf("set of dimension %d", p.Dimension)
	case p.Stability == Saddle && p.Kind != NonSmooth:
		return string(p.Kind)
	case p.Stability == NonHyperbolic || p.Stability == Undecided || p.Kind == NonSmooth:
		return fmt.Sprintf("%s (%s)", p.Stability, p.Kind)
	}
	return fmt.Sprintf("%s %s", p.Stability, p.Kind)
}

// Stability is what the linearisation says about nearby runs.
type Stability string

// A real part counts as 0 if it is within its own error of 0.
const (
	Stable        Stability = "stable"         // every real part is negative
	Unstable      Stability = "unstable"       // every real part is positive
	Saddle        Stability = "saddle"         // there are both signs
	NonHyperbolic Stability = "non-hyperbolic" // some real part is 0
	Undecided     Stability = "undecided"      // there is no Jacobian, or its eigenvalues were not found
)

// Kind is the shape of the flow near an equilibrium.
type Kind string

// Imaginary eigenvalues do not make a centre, so there is no such kind.
const (
	Node           Kind = "node"
	Star           Kind = "star"            // in the plane, a double eigenvalue with two eigenvectors
	DegenerateNode Kind = "degenerate node" // in the plane, a double eigenvalue with one
	Focus          Kind = "focus"
	SaddlePoint    Kind = "saddle"
	SaddleFocus    Kind = "saddle-focus"
	ZeroEigenvalue Kind = "zero eigenvalue"
	ImaginaryPair  Kind = "imaginary pair"
	NonSmooth      Kind = "non-smooth" // on a kink or a jump of the rates
	Set            Kind = "set of equilibria"
	Unknown        Kind = "unknown"
)

// Classify returns the eigenvalues, stability and kind of the equilibrium x, which it takes to be isolated.
func (f *Field) Classify(ctx context.Context, x []float64) Point {
	if f.size > MaxDense {
		return f.classifyLarge(ctx, x)
	}
	// Without intervals, the Jacobian's uncertainty is how much it changes close by.
	var j mat.Dense
	f.Jacobian(&j, x)
	slopes := interval.At(j.RawMatrix().Data)
	for k := range 4 {
		f.Jacobian(&j, f.wobble(x, k, 1e-11))
		slopes = slopes.Hull(interval.At(j.RawMatrix().Data))
	}
	for i, size := range f.variation(x) {
		for k, scale := range f.Scale {
			if entry := &slopes[i*f.size+k]; f.piecewise && entry.Width()*scale > 1e-3*size/reach {
				entry.Flaws = interval.Jump
			}
		}
	}
	p := f.classify(x, slopes)
	// Newton's method stops some way from a multiple root, where the eigenvalue is small but not yet 0.
	if p.Kind != NonSmooth && p.Stability != NonHyperbolic && f.singular(x) != nil && f.flat(x, p) {
		p.Stability, p.Kind = NonHyperbolic, ZeroEigenvalue
	}
	return p
}

// flat reports whether the smallest eigenvalue changes by its own size within the distance that rounding leaves open
// around a multiple root.
func (f *Field) flat(x []float64, p Point) bool {
	smallest := func(values []complex128) float64 {
		least := math.Inf(1)
		for _, v := range values {
			least = min(least, cmplx.Abs(v))
		}
		return least
	}
	here := smallest(p.Eigenvalues)
	var j mat.Dense
	var eigen mat.Eigen
	for k := range 4 {
		f.Jacobian(&j, f.wobble(x, k, 10*fine))
		if finite.All(j.RawMatrix().Data) && eigen.Factorize(&j, mat.EigenNone) && smallest(eigen.Values(nil)) > 2*here {
			return true
		}
	}
	return false
}

// classify describes x, given bounds on the Jacobian at the true equilibrium.
func (f *Field) classify(x []float64, slopes interval.Box) Point {
	p := Point{State: slices.Clone(x), Isolated: true, Stability: Undecided, Kind: NonSmooth}
	var j mat.Dense
	f.Jacobian(&j, x)
	entries := j.RawMatrix().Data
	var eigen mat.Eigen
	if !finite.All(entries) || !slopes.Bounded() || !krylov.Eigen(&eigen, &j, mat.EigenBoth) {
		return p
	}
	var left, right mat.CDense
	eigen.LeftVectorsTo(&left)
	eigen.VectorsTo(&right)
	spread := make([]float64, len(entries))
	kinked := false
	for i, entry := range entries {
		spread[i] = interval.Sub(slopes[i], interval.Point(entry)).Mag() + 2e-15*math.Abs(entry)
		kinked = kinked || slopes[i].Flaws&interval.Jump != 0 && slopes[i].Width() > 1e-3*max(slopes[i].Mag(), 1e-2)
	}
	values, defective := eigen.Values(nil), defectiveError(entries, spread, f.size)
	var errs []float64
	for _, k := range krylov.Order(values) {
		r := column(&right, k)
		p.Eigenvalues, p.Eigenvectors = append(p.Eigenvalues, values[k]), append(p.Eigenvectors, r)
		firstOrder := eigenvalueError(entries, spread, values[k], column(&left, k), r)
		if !(firstOrder < defective) {
			firstOrder = defective
		}
		errs = append(errs, firstOrder)
	}
	if f.onJump(x) {
		return p
	}
	if kinked {
		p.Stability = stabilityAtKink(slopes, f.size)
		return p
	}
	p.Stability, p.Kind = judge(p.Eigenvalues, errs)
	if f.size == 2 && (p.Stability == Stable || p.Stability == Unstable) {
		p.Kind = planarKind(interval.At(entries).Grown(1, spread))
	}
	return p
}

// onJump reports whether the rates are far from 0 right beside the equilibrium x, where the Jacobian then says nothing.
func (f *Field) onJump(x []float64) bool {
	if !f.piecewise {
		return false
	}
	rate, sizes := make([]float64, f.size), f.variation(x)
	for k := range 4 {
		f.Rate(rate, f.wobble(x, k, 1e-11))
		for i, r := range rate {
			if math.Abs(r) > 1e-3*sizes[i] {
				return true
			}
		}
	}
	return false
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
	sizes, re, im := make([]float64, n), cmplxs.Real(make([]float64, n), right), cmplxs.Imag(make([]float64, n), right)
	cmplxs.Abs(sizes, right)
	var overlap, residual complex128
	moved := 0.0
	for i, l := range left {
		row := a[i*n : (i+1)*n]
		image := complex(floats.Dot(row, re), floats.Dot(row, im)) - value*right[i]
		moved += cmplx.Abs(l) * floats.Dot(spread[i*n:(i+1)*n], sizes)
		overlap, residual = overlap+cmplx.Conj(l)*right[i], residual+cmplx.Conj(l)*image
	}
	return 4 * (moved + cmplx.Abs(residual)) / cmplx.Abs(overlap)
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
	return 1e-5*math.Sqrt(size) + float64(n)*math.Sqrt(blur)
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
	leading := func(sign float64, k int) ([]krylov.Pair, bool) {
		return krylov.Rightmost(ctx, func(dst, v []float64) {
			f.tangent(dst, x, v)
			floats.Scale(sign, dst)
		}, f.size, k, f.basisLimit(max(700, 4*k)))
	}
	pairs, converged := leading(1, f.Leading)
	if !converged {
		return p
	}
	size := floats.Norm(f.variation(x), 2) / reach / floats.Norm(f.Scale, 2)
	var errs []float64
	for _, pair := range pairs {
		p.Eigenvalues, p.Eigenvectors = append(p.Eigenvalues, pair.Value), append(p.Eigenvectors, pair.Vector)
		errs = append(errs, 10*pair.Residual+1e-8*size)
	}
	values := p.Eigenvalues
	if real(values[len(values)-1]) > 0 { // a source or a saddle: the other end of the spectrum tells
		last, converged := leading(-1, 1)
		if !converged {
			return p
		}
		values, errs = append(slices.Clone(values), -last[0].Value), append(errs, 10*last[0].Residual+1e-8*size)
	}
	p.Stability, p.Kind = judge(values, errs)
	return p
}
