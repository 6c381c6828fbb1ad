package phase

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// locate returns the bifurcations between two knots. It bisects on the number of unstable eigenvalues and on the
// direction of the curve, so it sees several eigenvalues that cross at once, and does not see a neutral saddle.
func (c *continuation) locate(a, b *knot) []*knot {
	if a.unstable == b.unstable && !turns(a, b) {
		return nil
	}
	if floats.Distance(a.u, b.u, 2) > 1e-6 && floats.Dot(a.tangent, b.tangent) > 0.99 {
		chord := difference(b.u, a.u)
		if middle := c.knot(c.correct(interpolate(a, b, 0.47), chord), chord); middle != nil && floats.Dot(middle.tangent, a.tangent) > 0.99 {
			return append(c.locate(a, middle), c.locate(middle, b)...)
		}
	}
	before, after := a.slope(), b.slope()
	critical := min(a.unstable, b.unstable)
	if a.unstable != b.unstable {
		before, after = real(a.eigenvalues[critical]), real(b.eigenvalues[critical])
	}
	at := *a
	at.u, at.special = between(a.u, b.u, min(max(before/(before-after), 0), 1)), true
	jump, crossing := c.kinked(a, b), max(a.unstable, b.unstable)-critical
	if jump {
		at.u = a.u // steps have crept up to the kink
	}
	point := Bifurcation{Value: c.value(at.u[c.n]), State: c.state(at.u)}
	if c.outside(at.u) > 1e-7 || c.listed(point) {
		return []*knot{&at}
	}
	switch {
	case turns(a, b) && (jump || crossing > 1 || crossing == 1 && !c.forks(&at)):
		point.Type = Fold
	case jump:
		point.Type = Border
	case crossing > 1 && math.Abs(imag(a.eigenvalues[critical])) > 1e6*a.noise:
		point.Type = Hopf
		point.Omega, point.Lyapunov, point.Criticality = c.hopf(at.u)
		if crossing > 2 {
			point.Criticality = Degenerate
		}
	default:
		point.Type, point.Criticality = c.switchBranches(&at)
	}
	c.Points = append(c.Points, point)
	return []*knot{&at}
}

// forks reports whether the curve has no single tangent at a knot. The tip of a pitchfork would otherwise pass for a fold.
func (c *continuation) forks(k *knot) bool {
	size := func(along float64) float64 {
		logarithm, _ := mat.LogDet(c.bordered(moved(k.u, along, k.tangent), k.tangent))
		return logarithm
	}
	return size(0) < min(size(2e-4), size(-2e-4))-math.Log(10)
}

// kinked reports whether the Jacobian jumps between two close knots: it then changes no more over a longer way.
func (c *continuation) kinked(a, b *knot) bool {
	var near, wide mat.Dense
	h := 10 * floats.Distance(a.u, b.u, 2)
	near.Sub(c.jacobian(b.u), c.jacobian(a.u))
	wide.Sub(c.jacobian(moved(b.u, h, b.tangent)), c.jacobian(moved(a.u, -h, a.tangent)))
	return mat.Norm(&near, 2) > mat.Norm(&wide, 2)/2+1e9*a.noise
}

// listed reports whether a point is known. One where branches meet is reached along each, and less exactly.
func (c *continuation) listed(p Bifurcation) bool {
	return slices.ContainsFunc(c.Points, func(q Bifurcation) bool {
		reach := 1e-4
		if q.Type == Fold || q.Type == Hopf {
			reach = 2e-6
		}
		return math.Abs(p.Value-q.Value) < 2e-6*(c.To-c.From) && within(p.State, q.State, c.flow.scale, reach)
	})
}

// switchBranches sows the other branches through a branch point, and tells its type from the sides that they lie on.
func (c *continuation) switchBranches(at *knot) (Type, Criticality) {
	const h = 3e-4
	var svd mat.SVD
	var vectors mat.Dense
	// With the tangent as the last row, what the matrix takes to 0 is the directions across the known branch.
	size := at.noise*1e13 + 1e-3*mat.Norm(c.jacobian(moved(at.u, 0.01, at.tangent)), 2)
	if !svd.Factorize(c.bordered(at.u, floats.ScaleTo(make([]float64, c.n+1), size, at.tangent)), mat.SVDThinV) {
		return BranchPoint, ""
	}
	svd.VTo(&vectors)
	values, across := svd.Values(nil), [][]float64{mat.Col(nil, c.n, &vectors)}
	for k := c.n - 1; k > 0 && values[k] < 1e-6*values[0] && values[k] < 1e3*values[c.n]+1e-9*values[0]; k-- {
		across = append(across, mat.Col(nil, k, &vectors))
	}
	for _, direction := range blends(across) {
		for _, side := range []float64{h, -h} {
			if u := c.correct(moved(at.u, side, direction), direction); u != nil && floats.Distance(u, at.u, 2) < 100*h && math.Abs(u[c.n]-at.u[c.n]) > 1e-13 {
				c.seeds = append(c.seeds, u)
			}
		}
	}
	if len(across) > 1 {
		return BranchPoint, ""
	}
	straight := 0
	for _, direction := range [][]float64{at.tangent, across[0]} {
		one := c.knot(c.correct(moved(at.u, h, direction), direction), direction)
		other := c.knot(c.correct(moved(at.u, -h, direction), direction), direction)
		switch {
		case one == nil || other == nil || math.Abs(one.u[c.n]-at.u[c.n])+math.Abs(other.u[c.n]-at.u[c.n]) < 1e-13:
		case !turns(one, other):
			straight++
		case real(slices.MinFunc(one.eigenvalues, byMagnitude)) < 0:
			return Pitchfork, Supercritical
		default:
			return Pitchfork, Subcritical
		}
	}
	if straight == 2 {
		return Transcritical, ""
	}
	return BranchPoint, ""
}

func byMagnitude(a, b complex128) int { return cmp.Compare(cmplx.Abs(a), cmplx.Abs(b)) }

// blends returns orthonormal vectors, and unit vectors between each pair of the first few.
func blends(basis [][]float64) [][]float64 {
	all := slices.Clone(basis)
	for i, a := range basis[:min(len(basis), 5)] {
		for _, b := range basis[:i] {
			for k := 1.0; k < 6; k++ {
				sin, cos := math.Sincos(k * math.Pi / 6)
				all = append(all, moved(moved(a, cos-1, a), sin, b))
			}
		}
	}
	return all
}
