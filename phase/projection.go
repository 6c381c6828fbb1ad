package phase

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// A Projection maps states onto the directions in which a set of states varies most. Goroutines may share one.
type Projection struct {
	Mean      []float64
	Axes      [][]float64 // orthonormal, the most varied first; zero where the states do not vary
	Explained []float64   // the share of the variance along each axis
}

// PrincipalComponents finds the first k principal axes of the states, one per row.
//
// It iterates on a subspace a little larger than k (Halko, Martinsson and
// Tropp, 2011), so the time is proportional to the size of the matrix. Each
// axis has its largest element positive.
func PrincipalComponents(states mat.Matrix, k int) (*Projection, error) {
	const spare, rounds = 6, 4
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

	random := rand.New(rand.NewPCG(1, 1))
	mix := mat.NewDense(min(k+spare, rows, size), rows, nil)
	mix.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, mix)
	var sketch, axes mat.Dense
	var svd mat.SVD
	for range rounds {
		// The first factorisation finds the axes within the sketch; the second makes the next mix orthonormal.
		var scores, left mat.Dense
		sketch.Mul(mix, centred)
		if !svd.Factorize(&sketch, mat.SVDThinV) {
			return nil, errNoComponents
		}
		svd.VTo(&axes)
		scores.Mul(centred, &axes)
		if !svd.Factorize(&scores, mat.SVDThin) {
			return nil, errNoComponents
		}
		svd.UTo(&left)
		mix.Copy(left.T())
	}
	var turn, turned mat.Dense
	svd.VTo(&turn)
	turned.Mul(&axes, &turn)
	for i, value := range svd.Values(nil) {
		if i < k && value > 1e-12 {
			axis := mat.Col(p.Axes[i], i, &turned)
			floats.Scale(math.Copysign(1, floats.Max(axis)+floats.Min(axis)), axis)
			p.Explained[i] = value * value
		}
	}
	return p, nil
}

var errNoComponents = errors.New("the principal components did not converge")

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
