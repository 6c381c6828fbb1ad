package interval

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Matrix is the set of matrices whose entries lie within Rad of Mid. An exact entry has radius 0.
// Its products follow Rump, Fast and parallel interval arithmetic (1999).
type Matrix struct{ Mid, Rad *mat.Dense }

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, columns int) Matrix { return Exact(mat.NewDense(rows, columns, nil)) }

// Exact returns the set that holds m alone. It keeps m.
func Exact(m *mat.Dense) Matrix {
	rows, columns := m.Dims()
	return Matrix{m, mat.NewDense(rows, columns, nil)}
}

// Dims returns the numbers of rows and columns.
func (a Matrix) Dims() (rows, columns int) { return a.Mid.Dims() }

// At returns an entry.
func (a Matrix) At(i, j int) Interval { return Around(a.Mid.At(i, j), a.Rad.At(i, j)) }

// Around returns the numbers within a radius of a centre, or the whole line if either has overflowed.
func Around(centre, radius float64) Interval {
	if x := New(addDown(centre, -radius), addUp(centre, radius)); x.Bounded() {
		return x
	}
	return Entire()
}

// Set makes an entry cover x.
func (a Matrix) Set(i, j int, x Interval) {
	centre, radius := 0.0, inf
	if x.Bounded() {
		centre, radius = x.Ball()
	}
	a.Mid.Set(i, j, centre)
	a.Rad.Set(i, j, radius)
}

// T returns a transposed copy.
func (a Matrix) T() Matrix { return Matrix{mat.DenseCopyOf(a.Mid.T()), mat.DenseCopyOf(a.Rad.T())} }

// Neg returns -a.
func (a Matrix) Neg() Matrix {
	var mid mat.Dense
	mid.Scale(-1, a.Mid)
	return Matrix{&mid, mat.DenseCopyOf(a.Rad)}
}

// Support returns, for each row, the columns of the entries that may not be 0.
func (a Matrix) Support() [][]int {
	rows, _ := a.Dims()
	support := make([][]int, rows)
	for i := range support {
		radii := a.Rad.RawRowView(i)
		for j, x := range a.Mid.RawRowView(i) {
			if x != 0 || radii[j] != 0 {
				support[i] = append(support[i], j)
			}
		}
	}
	return support
}

// MulVec returns a x, rounding each term. The box may be unbounded.
func (a Matrix) MulVec(x Box) Box {
	rows, _ := a.Dims()
	y := make(Box, rows)
	for i := range y {
		centres, radii := a.Mid.RawRowView(i), a.Rad.RawRowView(i)
		for j, v := range x {
			if centres[j] != 0 || radii[j] != 0 || v.Flaws != 0 {
				y[i] = Add(y[i], Mul(Around(centres[j], radii[j]), v))
			}
		}
	}
	return y
}

// Mul returns a b. Where the factors are sparse it rounds each term, so that what is exact stays so.
func (a Matrix) Mul(b Matrix) Matrix {
	const termsPerEntry = 4 // beyond this, BLAS is faster
	rows, _ := a.Dims()
	_, columns := b.Dims()
	left, right, terms := a.Support(), b.Support(), 0
	for _, row := range left {
		for _, k := range row {
			terms += len(right[k])
		}
	}
	if terms > termsPerEntry*rows*columns {
		return a.mulDense(b)
	}
	product, sums := NewMatrix(rows, columns), make(Box, columns)
	for i, row := range left {
		clear(sums)
		for _, k := range row {
			for _, j := range right[k] {
				sums[j] = Add(sums[j], Mul(a.At(i, k), b.At(k, j)))
			}
		}
		for j, sum := range sums {
			product.Set(i, j, sum)
		}
	}
	return product
}

// sumError bounds the rounding error of a sum of n products, in any order, as a fraction of the sum of their sizes.
// It has room to spare for the few operations that form such a bound. [Underflow] covers the rest.
func sumError(n int) float64 { return float64(2*n+8) * unit }

// Underflow bounds what underflow takes from a sum of products.
const Underflow = safe

func (a Matrix) mulDense(b Matrix) Matrix {
	_, inner := a.Dims()
	rounding := sumError(inner)
	var mid, rad, sizes, spread, reach, more mat.Dense
	mid.Mul(a.Mid, b.Mid)
	sizes.Apply(func(_, _ int, x float64) float64 { return math.Abs(x) }, a.Mid)
	spread.Apply(func(i, j int, x float64) float64 { return b.Rad.At(i, j) + mulUp(rounding, math.Abs(x)) }, b.Mid)
	reach.Apply(func(i, j int, x float64) float64 { return b.Rad.At(i, j) + math.Abs(x) }, b.Mid)
	rad.Mul(&sizes, &spread)
	more.Mul(a.Rad, &reach)
	rad.Apply(func(i, j int, r float64) float64 { return (r+more.At(i, j))*(1+rounding) + Underflow }, &rad)
	return Matrix{&mid, &rad}
}

// Inverse encloses the inverses of a, if all of them are proven to exist.
//
// With R near the inverse and E = I - R a, the inverse is R + E (I - E)^-1 R wherever the norm of E is below 1.
func (a Matrix) Inverse() (inverse Matrix, ok bool) {
	n, columns := a.Dims()
	inverse = NewMatrix(n, n)
	if n == columns && a.isDiagonal() {
		for i := range n {
			if a.At(i, i).Contains(0) {
				return Matrix{}, false
			}
			inverse.Set(i, i, Div(Point(1), a.At(i, i)))
		}
		return inverse, true
	}
	if n != columns || inverse.Mid.Inverse(a.Mid) != nil {
		return Matrix{}, false
	}
	product := inverse.Mul(a)
	rowSums, columnSizes := make([]float64, n), make([]float64, n)
	for i := range n {
		for j := range n {
			residual := Sub(product.At(i, j), Point(float64(bit(i == j))))
			rowSums[i] = addUp(rowSums[i], residual.Mag())
			columnSizes[j] = max(columnSizes[j], math.Abs(inverse.Mid.At(i, j)))
		}
	}
	gap := addDown(1, -floats.Max(rowSums))
	inverse.Rad.Apply(func(i, j int, _ float64) float64 { return mulUp(divUp(rowSums[i], gap), columnSizes[j]) }, inverse.Rad)
	return inverse, gap > 0
}

// isDiagonal reports whether every entry off the diagonal is exactly 0.
func (a Matrix) isDiagonal() bool {
	for i, row := range a.Support() {
		if len(row) > 1 || len(row) == 1 && row[0] != i {
			return false
		}
	}
	return true
}
