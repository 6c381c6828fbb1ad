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

// naturalUnits returns a power of 2 for each element of the state, the least being 1, in which units the Jacobian at x is
// balanced (Parlett and Reinsch, 1969). They are all 1 for a large system, and if its own units serve nearly as well.
func naturalUnits(f *field.Field, x []float64) []float64 {
	const harmless = 1 << 10 // as a ratio of units
	n := len(x)
	ones, units := slices.Repeat([]float64{1}, n), make([]float64, n)
	if n > equilibrium.MaxDense {
		return ones
	}
	var jacobian mat.Dense
	if f.Jacobian(&jacobian, x); !finite.Is(mat.Sum(&jacobian)) {
		return ones
	}
	gonum.Implementation{}.Dgebal(lapack.Scale, n, jacobian.RawMatrix().Data, n, units)
	if floats.Scale(1/floats.Min(units), units); floats.Max(units) <= harmless {
		return ones
	}
	return units
}
