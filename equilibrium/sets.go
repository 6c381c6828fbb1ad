package equilibrium

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// nullDirections returns the directions, of length 1 in units of the scale, in which the Jacobian at x is nearly 0.
func (f *Field) nullDirections(x []float64) (directions [][]float64) {
	const flat = 1e-4 // a row this far below its slopes nearby is 0, and not merely small
	if f.size > maxDirect {
		return f.nullDirectionsByProducts(x)
	}
	var a, v mat.Dense
	f.Jacobian(&a, x)
	for i, size := range f.rateSizes(x, coarse) {
		row := a.RawRowView(i)
		floats.Mul(row, f.Scale)
		if largest := floats.Norm(row, math.Inf(1)); largest > flat*size/coarse {
			floats.Scale(1/largest, row)
		} else {
			floats.Scale(0, row)
		}
	}
	var lu mat.LU
	var svd mat.SVD
	if !finite.All(a.RawMatrix().Data) {
		return nil
	}
	if lu.Factorize(&a); lu.Cond() < 1/fine || !svd.Factorize(&a, mat.SVDThin) {
		return nil
	}
	svd.VTo(&v)
	for j := svd.Rank(fine); j < f.size; j++ {
		directions = append(directions, mat.Col(nil, j, &v))
	}
	return directions
}

// nullDirectionsByProducts uses inverse iteration: if the Jacobian is singular, the solution for a random right side
// grows without bound along a null direction.
func (f *Field) nullDirectionsByProducts(x []float64) (directions [][]float64) {
	const most, products, independent = 8, 60, 1e-3
	jacobian, random := f.scaledJacobian(x, 0), rand.New(rand.NewPCG(1, 1))
	for len(directions) < most {
		b, image := vector.Gaussian(random, f.size), make([]float64, f.size)
		jacobian(image, b)
		gain, v := floats.Norm(image, 2)/floats.Norm(b, 2), make([]float64, f.size)
		for range 2 { // the shift keeps the solution finite, and so accurate
			krylov.Solve(v, f.scaledJacobian(x, same*gain), b, fine, f.basisLimit(products))
			copy(b, v)
		}
		if v = vector.Orthogonal(v, directions...); !(floats.Norm(v, 2) > independent*floats.Norm(b, 2)) {
			break
		}
		v = vector.Normalised(v)
		if jacobian(image, v); !(floats.Norm(image, 2) <= fine*gain) {
			break
		}
		directions = append(directions, v)
	}
	return directions
}

// dimension returns the number of independent directions in which equilibria continue from x.
func (f *Field) dimension(ctx context.Context, x []float64) int {
	var basis [][]float64
	for _, v := range f.nullDirections(x) {
		for _, sign := range []float64{1, -1} {
			// Other equilibria at two distances are no accident.
			moved := f.follow(ctx, x, v, sign*coarse/2)
			if moved == nil || f.follow(ctx, x, v, sign*coarse/14) == nil {
				continue
			}
			if fresh := vector.Orthogonal(moved, basis...); floats.Norm(fresh, 2) > 0.5 {
				basis = append(basis, vector.Normalised(fresh))
			}
			break
		}
	}
	return len(basis)
}

// follow steps from x along v and returns to equilibrium. If that ends about as far from x, it returns the direction.
func (f *Field) follow(ctx context.Context, x, v []float64, by float64) []float64 {
	y := vector.Moved(x, by, floats.MulTo(make([]float64, len(x)), v, f.Scale))
	if !f.Newton(ctx, y) {
		return nil
	}
	floats.Sub(y, x)
	floats.Div(y, f.Scale)
	if ratio := floats.Norm(y, 2) / math.Abs(by); ratio < 0.5 || ratio > 2 {
		return nil
	}
	return vector.Normalised(y)
}
