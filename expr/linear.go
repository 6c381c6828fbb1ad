package expr

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// solve returns the x with a @ x = b, or NaN where the square matrix a is singular.
func solve(a, b *Node) *Node {
	if len(a.Shape) != 2 || a.Shape[0] != a.Shape[1] || len(b.Shape) == 0 || len(b.Shape) > 2 || b.Shape[0] != a.Shape[0] {
		if len(a.Shape)+len(b.Shape) == 0 {
			return Div(b, a)
		}
		fail("solve takes a square matrix and a vector or matrix with as many rows, not shapes %v and %v", a.Shape, b.Shape)
	}
	n, columns := a.Shape[0], b.Shape[1:].Size()
	limitProducts(n * n * (n/3 + columns))
	return Call(&Routine{
		Name: "solve",
		Run: func(out []float64, args [][]float64) {
			copy(out, args[1])
			x := blas64.General{Rows: n, Cols: columns, Stride: columns, Data: out}
			if !solveEquilibrated(x, blas64.General{Rows: n, Cols: n, Stride: n, Data: slices.Clone(args[0])}) {
				fillNaN(out)
			}
		},
		Tangent: func(x *Node, i int, d *Node) *Node {
			if i == 0 {
				d = Neg(MatMul(d, x))
			}
			return solve(x.Args[0], d)
		},
		Adjoint: func(x *Node, i int, g *Node) *Node {
			forRight := solve(Transpose(x.Args[0]), g)
			if i == 1 {
				return forRight
			}
			return Neg(MatMul(Reshape(forRight, Shape{n, columns}), Transpose(Reshape(x, Shape{n, columns}))))
		},
	}, b.Shape, a, b)
}

// solveEquilibrated sets x, which starts as the right-hand side, and overwrites a. It first scales the rows and then the columns
// of a to a size of 1, so that the units of the equations and the unknowns do not decide whether it counts as singular.
func solveEquilibrated(x, a blas64.General) bool {
	n := a.Rows
	if !finite.All(a.Data) {
		return false
	}
	for i := range n {
		row := blas64.Vector{N: n, Inc: 1, Data: a.Data[i*n:]}
		blas64.Scal(normalise(row), blas64.Vector{N: x.Cols, Inc: 1, Data: x.Data[i*x.Cols:]})
	}
	units := make([]float64, n)
	for j := range n {
		units[j] = normalise(blas64.Vector{N: n, Inc: n, Data: a.Data[j:]})
	}
	pivots := make([]int, n)
	lapack64.Getrf(a, pivots)
	for i := range n {
		if math.Abs(a.Data[i*n+i]) <= float64(n)*0x1p-52 { // what rounding leaves of a 0
			return false
		}
	}
	lapack64.Getrs(blas.NoTrans, a, x, pivots)
	for i, unit := range units {
		blas64.Scal(unit, blas64.Vector{N: x.Cols, Inc: 1, Data: x.Data[i*x.Cols:]})
	}
	return true
}

// normalise brings the largest element of v near 1 by an exact power of 2, which it returns.
func normalise(v blas64.Vector) float64 {
	_, exponent := math.Frexp(v.Data[blas64.Iamax(v)*v.Inc])
	factor := math.Ldexp(1, -exponent)
	blas64.Scal(factor, v)
	return factor
}

// pseudoInverse takes singular values at the level of rounding for 0.
func pseudoInverse(a *Node) *Node {
	if len(a.Shape) != 2 {
		fail("pinv takes a matrix, not shape %v", a.Shape)
	}
	rows, columns := a.Shape[0], a.Shape[1]
	limitProducts(16 * rows * columns * min(rows, columns))
	return Call(&Routine{Name: "pinv", Run: func(out []float64, args [][]float64) {
		var svd mat.SVD
		if !finite.All(args[0]) ||
			!svd.Factorize(mat.NewDense(rows, columns, args[0]), mat.SVDThin) {
			fillNaN(out)
			return
		}
		var u, v mat.Dense
		svd.UTo(&u)
		svd.VTo(&v)
		values := svd.Values(nil)
		v.Apply(func(_, j int, x float64) float64 {
			if values[j] <= float64(max(rows, columns))*0x1p-52*values[0] {
				return 0
			}
			return x / values[j]
		}, &v)
		mat.NewDense(columns, rows, out).Mul(&v, u.T())
	}}, Shape{columns, rows}, a)
}

func fillNaN(values []float64) {
	for i := range values {
		values[i] = math.NaN()
	}
}
