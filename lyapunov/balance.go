package lyapunov

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// naturalUnits returns the balanced units of the Jacobian at x, or ones for a large system.
func naturalUnits(f *field.Field, x []float64) []float64 {
	if len(x) > equilibrium.MaxDense {
		return slices.Repeat([]float64{1}, len(x))
	}
	var jacobian mat.Dense
	f.Jacobian(&jacobian, x)
	return balancedUnits(&jacobian)
}

// balancedUnits overwrites a matrix, and returns a power of 2 for each element of the state, the least being 1, in which
// units it is balanced (Parlett and Reinsch, 1969). They are all 1 if the system's own units serve nearly as well.
func balancedUnits(jacobian *mat.Dense) []float64 {
	const harmless = 1 << 10 // as a ratio of units
	n, _ := jacobian.Dims()
	ones, units := slices.Repeat([]float64{1}, n), make([]float64, n)
	if n > equilibrium.MaxDense || !finite.Is(mat.Sum(jacobian)) {
		return ones
	}
	gonum.Implementation{}.Dgebal(lapack.Scale, n, jacobian.RawMatrix().Data, n, units)
	if floats.Scale(1/floats.Min(units), units); floats.Max(units) <= harmless {
		return ones
	}
	return units
}
