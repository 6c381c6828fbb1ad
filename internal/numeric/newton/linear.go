package newton

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// Dense factorises the Jacobian, with its rows and columns equilibrated.
type Dense struct {
	// Jacobian fills dst, a square matrix of the size of x.
	Jacobian func(dst *mat.Dense, x []float64)
	// Scale is that of the problem.
	Scale []float64
	// Shortest asks for the shortest step where the Jacobian is singular, so that a search lands on
	// a line of roots near where it starts. Without it, only an exactly singular Jacobian fails.
	Shortest bool
	// Singular is the share of the largest pivot or singular value below which that takes one for 0. The default is near rounding.
	Singular float64

	matrix, factors mat.Dense
	weights         []float64
	pivots          []int
	svd             mat.SVD
	rank            int // of the SVD if that is in use, and otherwise 0
}

const defaultSingular = 1e-13

// Linearize is that of a [Problem].
func (d *Dense) Linearize(x []float64) Linear {
	if !d.factorise(x) {
		return nil
	}
	return d.solve
}

func (d *Dense) factorise(x []float64) bool {
	n := len(x)
	if len(d.weights) != n {
		d.matrix, d.factors = *mat.NewDense(n, n, nil), *mat.NewDense(n, n, nil)
		d.weights, d.pivots = make([]float64, n), make([]int, n)
	}
	d.Jacobian(&d.matrix, x)
	for i := range n {
		row := d.matrix.RawRowView(i)
		if d.Scale != nil {
			floats.Mul(row, d.Scale)
		}
		if !finite.All(row) {
			return false
		}
		if d.weights[i] = 1 / floats.Norm(row, math.Inf(1)); !finite.Is(d.weights[i]) {
			d.weights[i] = 1
		}
		floats.Scale(d.weights[i], row)
	}
	d.factors.Copy(&d.matrix)
	regular := lapack64.Getrf(d.factors.RawMatrix(), d.pivots)
	if d.rank = 0; !d.Shortest {
		return regular
	}
	singular := cmp.Or(d.Singular, defaultSingular)
	for i := range n {
		if math.Abs(d.factors.At(i, i)) < singular {
			if d.svd.Factorize(&d.matrix, mat.SVDThin) {
				d.rank = d.svd.Rank(singular)
			}
			return d.rank > 0
		}
	}
	return true
}

func (d *Dense) solve(step []float64) bool {
	n := len(step)
	floats.Mul(step, d.weights)
	if d.rank > 0 {
		d.svd.SolveVecTo(mat.NewVecDense(n, step), mat.NewVecDense(n, slices.Clone(step)), d.rank)
	} else {
		d.substitute(step)
	}
	if d.Scale != nil {
		floats.Mul(step, d.Scale)
	}
	return finite.All(step)
}

// substitute solves with the factors in place. gonum's Getrs would take a call for each of their entries.
func (d *Dense) substitute(b []float64) {
	for i, pivot := range d.pivots {
		b[i], b[pivot] = b[pivot], b[i]
	}
	n, factors, v := len(b), d.factors.RawMatrix().Data, blas64.Vector{N: len(b), Inc: 1, Data: b}
	blas64.Trsv(blas.NoTrans, blas64.Triangular{N: n, Stride: n, Data: factors, Uplo: blas.Lower, Diag: blas.Unit}, v)
	blas64.Trsv(blas.NoTrans, blas64.Triangular{N: n, Stride: n, Data: factors, Uplo: blas.Upper, Diag: blas.NonUnit}, v)
}
