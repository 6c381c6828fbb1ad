package expr

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// Solve returns the x with a @ x = b, or NaN where the square matrix a is singular.
func Solve(a, b *Node) *Node {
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
			if !solveEquilibrated(mat.NewDense(n, columns, out), mat.NewDense(n, n, args[0]), mat.NewDense(n, columns, args[1])) {
				fillNaN(out)
			}
		},
		Tangent: func(x *Node, i int, d *Node) *Node {
			if i == 0 {
				d = Neg(MatMul(d, x))
			}
			return Solve(x.Args[0], d)
		},
		Adjoint: func(x *Node, i int, g *Node) *Node {
			forRight := Solve(Transpose(x.Args[0]), g)
			if i == 1 {
				return forRight
			}
			return Neg(MatMul(Reshape(forRight, Shape{n, columns}), Transpose(Reshape(x, Shape{n, columns}))))
		},
	}, b.Shape, a, b)
}

// solveEquilibrated scales the rows and then the columns of a to a size of 1, by exact powers of 2,
// so that the units of the equations and the unknowns do not decide whether it counts as singular.
func solveEquilibrated(x, a, b *mat.Dense) bool {
	n, _ := a.Dims()
	var scaled, right mat.Dense
	scaled.CloneFrom(a)
	rows := inverseSizes(n, scaled.RowView)
	scaled.Apply(func(i, _ int, v float64) float64 { return v * rows[i] }, a)
	right.Apply(func(i, _ int, v float64) float64 { return v * rows[i] }, b)
	columns := inverseSizes(n, scaled.ColView)
	scaled.Apply(func(_, j int, v float64) float64 { return v * columns[j] }, &scaled)
	if !finite.All(scaled.RawMatrix().Data) || x.Solve(&scaled, &right) != nil {
		return false
	}
	x.Apply(func(i, _ int, v float64) float64 { return v * columns[i] }, x)
	return true
}

func inverseSizes(n int, vector func(int) mat.Vector) []float64 {
	factors := make([]float64, n)
	for i := range factors {
		_, exponent := math.Frexp(mat.Norm(vector(i), math.Inf(1)))
		factors[i] = math.Ldexp(1, -exponent)
	}
	return factors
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
