package phase

import (
	"context"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// continuum returns the attractor if x is on a set of equilibria, and so is a state some way along it, or else nil.
func (s *seeker) continuum(x []float64) *Attractor {
	root := s.level(s.ctx, s.field, x, 1e-4)
	if root == nil {
		return nil
	}
	point := s.field.Classify(s.ctx, root)
	for _, v := range s.directions(&point) {
		for _, side := range []float64{1e-2, -1e-2} {
			if other := s.level(s.ctx, s.field, moved(root, side, v), 2e-2); other != nil && !within(other, root, s.scale, 5e-3) {
				point.Isolated, point.Stability, point.Kind = false, equilibrium.NonHyperbolic, equilibrium.Set
				return &Attractor{Kind: Continuum, State: root, Orbit: &Path{[]float64{0}, root}, Equilibrium: &point}
			}
		}
	}
	return nil
}

// level returns a state within reach of x at which the rates and the leading eigenvalue are as good as 0, or nil.
//
// It takes long implicit steps. Newton's method would go far along a ring of finitely many neurons, to the nearest of
// the true equilibria, which a run takes billions of time constants to reach.
func (f *Flow) level(ctx context.Context, field *equilibrium.Field, x []float64, reach float64) []float64 {
	const flat = 3e-10
	root, rate := slices.Clone(x), make([]float64, len(x))
	if len(x) > equilibrium.MaxDense {
		if field.Newton(ctx, root) && within(x, root, f.scale, reach) {
			if point := field.Classify(ctx, root); point.Kind == equilibrium.ZeroEigenvalue && !grows(point.Eigenvalues) {
				return root
			}
		}
		return nil
	}
	var jacobian mat.Dense
	for range 6 {
		field.Rate(rate, root)
		field.Jacobian(&jacobian, root)
		shift := 1e-4*max(-mat.Trace(&jacobian), 0) + 1e-100
		for i := range rate {
			jacobian.Set(i, i, jacobian.At(i, i)-shift)
		}
		step := solve(&jacobian, rate)
		if step == nil {
			return nil
		}
		floats.Sub(root, step)
		if !within(x, root, f.scale, reach) {
			return nil
		} else if !within(step, make([]float64, len(x)), f.scale, 1e-8) {
			continue
		}
		var eigen mat.Eigen
		field.Jacobian(&jacobian, root)
		if !finite.All(jacobian.RawMatrix().Data) || !eigen.Factorize(&jacobian, mat.EigenNone) {
			return nil
		}
		if values := eigen.Values(nil); cmplx.Abs(slices.MinFunc(values, byFallingRealPart)) <= flat*cmplx.Abs(slices.MaxFunc(values, byMagnitude)) {
			return root
		}
		break
	}
	return nil
}
