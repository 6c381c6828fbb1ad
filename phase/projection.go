package phase

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A Projection maps states onto the directions in which a set of states varies most. Goroutines may share one.
type Projection struct {
	Mean      []float64
	Axes      [][]float64 // orthonormal, the most varied first; zero where the states do not vary
	Explained []float64   // the share of the variance along each axis
}

// PrincipalComponents finds the first k principal axes of the states, one per row.
//
// Each is the leading eigenvector of the covariance that the earlier ones leave (Hotelling's deflation). Arnoldi's method
// finds it in a time proportional to the size of the matrix. Each axis has its largest element positive.
func PrincipalComponents(states mat.Matrix, k int) (*Projection, error) {
	const basis, rounding = 18, 1e-24 // the vectors that tell close variances apart, and a share of the variance
	if rows, size := states.Dims(); k < 1 || rows*size == 0 {
		return nil, errors.New("principal components need at least one state and one axis")
	}
	centred := mat.DenseCopyOf(states)
	rows, size := centred.Dims()
	p := &Projection{Mean: make([]float64, size), Explained: make([]float64, k)}
	for i := range rows {
		floats.AddScaled(p.Mean, 1/float64(rows), centred.RawRowView(i))
	}
	for i := range rows {
		floats.Sub(centred.RawRowView(i), p.Mean)
	}
	for range k {
		p.Axes = append(p.Axes, make([]float64, size))
	}
	spread := mat.Norm(centred, 2)
	if !finite.Is(spread) {
		return nil, errors.New("cannot project states that are not finite")
	}
	if spread < 1e-300 {
		return p, nil
	}
	centred.Scale(1/spread, centred)
	scores := mat.NewVecDense(rows, nil)
	covariance := func(dst, v []float64) {
		scores.MulVec(centred, mat.NewVecDense(size, v))
		mat.NewVecDense(size, dst).MulVec(centred.T(), scores)
	}
	for i, axis := range p.Axes {
		pairs, _ := krylov.Largest(context.Background(), covariance, size, 1, basis)
		if pairs == nil {
			return nil, errors.New("the principal components did not converge")
		} else if real(pairs[0].Value) < rounding {
			break
		}
		p.Explained[i] = real(pairs[0].Value)
		cmplxs.Real(axis, krylov.Normalised(pairs[0].Vector))
		copy(axis, vector.Normalised(vector.Orthogonal(axis, p.Axes[:i]...))) // in case it has not converged
		found := mat.NewVecDense(size, axis)
		scores.MulVec(centred, found)
		centred.RankOne(centred, -1, scores, found)
	}
	return p, nil
}

// Along returns the coordinate of each state, one per row, along an axis.
func (p *Projection) Along(axis int, states mat.Matrix) []float64 {
	rows, size := states.Dims()
	coordinates, state := make([]float64, rows), make([]float64, size)
	for i := range coordinates {
		floats.Sub(mat.Row(state, i, states), p.Mean)
		coordinates[i] = floats.Dot(state, p.Axes[axis])
	}
	return coordinates
}
