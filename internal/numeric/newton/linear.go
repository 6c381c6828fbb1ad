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
	"github.com/dynsim/dynsim/internal/numeric/krylov"
)

// Dense is a [Linear] that factorises the Jacobian, with its rows and columns equilibrated.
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

// Linearize implements [Linear].
func (d *Dense) Linearize(x []float64) bool {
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

// Solve implements [Linear].
func (d *Dense) Solve(step, residual []float64) bool {
	n := len(step)
	floats.MulTo(step, d.weights, residual)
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

// Krylov is a [Linear] that uses GMRES, and so needs only products with the Jacobian. It stalls
// where eigenvalues surround 0, as they do at a saddle of a random network.
type Krylov struct {
	// Product sets dst to the Jacobian at x times v.
	Product func(dst, x, v []float64)
	// Tolerance is the factor by which a solve must reduce the residual, within so many Products.
	Tolerance float64
	Products  int

	at []float64
}

// Linearize implements [Linear].
func (k *Krylov) Linearize(x []float64) bool {
	k.at = append(k.at[:0], x...)
	return true
}

// Solve implements [Linear].
func (k *Krylov) Solve(step, residual []float64) bool {
	product := func(dst, v []float64) { k.Product(dst, k.at, v) }
	return krylov.Solve(step, product, residual, k.Tolerance, k.Products) && finite.All(step)
}
