package equilibrium

import (
	"context"
	"math/cmplx"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/delay"
)

// classifyDelayed describes x by the rightmost roots of its characteristic equation. There are always more roots that
// decay, so a point with one that grows is a saddle.
func (f *Field) classifyDelayed(ctx context.Context, x []float64, eq delay.Equation) Point {
	const relativeError = 1e-9
	p := Point{State: slices.Clone(x), Isolated: true, Stability: Undecided, Kind: Unknown}
	// A kink, and a root at 0, do not depend on the delays.
	undelayed := p
	if f.size <= MaxDense {
		undelayed = f.classifyDense(x)
	}
	roots, decided := eq.Roots(ctx, f.Leading)
	size := 0.0
	for _, root := range roots {
		p.Eigenvalues, p.Eigenvectors = append(p.Eigenvalues, root.Value), append(p.Eigenvectors, root.Vector)
		if real(root.Value) >= real(roots[0].Value) || size == 0 {
			size = max(size, cmplx.Abs(root.Value))
		}
	}
	switch {
	case undelayed.Kind == NonSmooth:
		p.Kind = NonSmooth
	case undelayed.Kind == ZeroEigenvalue:
		p.Stability, p.Kind = NonHyperbolic, ZeroEigenvalue
	case decided:
		// The kind is that of the roots that decide what a run does: those that do not decay, or else the first.
		values := slices.DeleteFunc(slices.Clone(p.Eigenvalues), func(z complex128) bool { return real(z) < min(real(roots[0].Value), -relativeError*size) })
		values = append(values, complex(-size, 0))
		p.Stability, p.Kind = judge(values, slices.Repeat([]float64{relativeError * size}, len(values)))
	}
	return p
}
