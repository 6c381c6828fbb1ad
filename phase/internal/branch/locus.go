package branch

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

// A locus is the [continuation.Problem] of the equilibria with a critical eigenvalue λ, in two parameters. It is the
// minimally augmented system (Govaerts, Numerical Methods for Bifurcations of Dynamical Equilibria, 2000): g(λ) is the
// last element of the null vector that the bordered characteristic matrix gives, and it is 0 where Δ(λ) is singular.
//
// For a Hopf point, ω² is one more unknown, and the even and odd parts of g are both 0. In that form the curve goes
// smoothly through a Bogdanov-Takens point, where ω is 0.
type locus struct {
	*equilibria
	kind string
	borders
	// frequency is the ω that has the coordinate asinh(1)/stretch.
	frequency float64
}

// stretch keeps a large change of frequency from taking many steps.
const stretch = 8

// eigenvalue returns λ for the unknowns. In place of 0 it gives a complex step, for which the odd part of g is g'(0).
func (c *locus) eigenvalue(u []float64) complex128 {
	const tiny = 1e-30i
	if c.kind != Hopf || u[len(u)-1] == 0 {
		return tiny
	}
	return complex(c.frequency, 0) * cmplx.Sqrt(complex(-math.Sinh(stretch*u[len(u)-1]), 0))
}

// evenAndOdd returns the even part of a real function of λ, and its odd part over λ.
func evenAndOdd(lambda complex128, g func(complex128) complex128) []float64 {
	ahead := g(lambda)
	behind := cmplx.Conj(ahead)
	if real(lambda) != 0 {
		behind = g(-lambda)
	}
	return []float64{real(ahead+behind) / 2, real((ahead - behind) / (2 * lambda))}
}

func (c *locus) conditions(l *linearisation, lambda complex128) []float64 {
	return evenAndOdd(lambda, func(z complex128) complex128 { return l.bordered(z, c.borders).nullVector(c.n, 0)[c.n] })
}

func (c *locus) Residual(dst, u []float64) {
	c.equilibria.Residual(dst, u)
	copy(dst[c.dimension:], c.conditions(c.linearise(c.expand(u)), c.eigenvalue(u)))
}

// Linearize takes differences of Δ, since a solution needs only the residual to be exact.
func (c *locus) Linearize(u, border []float64) newton.Linear {
	const h = 1e-7
	l, lambda, size := c.linearise(c.expand(u)), c.eigenvalue(u), len(u)
	m := c.reducedMatrix(l, size)
	m.SetRow(size-1, border)
	changes := map[complex128]func(*linearisation) complex128{}
	for j := range size {
		moved := vector.Moved(u, h, along(j, size))
		var slopes []float64
		if there := c.linearise(c.expand(moved)); j < c.dimension+len(c.parameters) {
			slopes = evenAndOdd(lambda, func(z complex128) complex128 {
				if changes[z] == nil {
					changes[z] = c.change(l, z)
				}
				return changes[z](there)
			})
		} else {
			slopes = vector.Difference(c.conditions(l, c.eigenvalue(moved)), c.conditions(l, lambda))
		}
		for i := c.dimension; i < size-1; i++ {
			m.Set(i, j, slopes[i-c.dimension]/h)
		}
	}
	c.last = l
	return continuation.Dense(m)
}

// change returns a function that gives the change in g, to first order, from one linearisation to another.
func (c *locus) change(from *linearisation, lambda complex128) func(to *linearisation) complex128 {
	solve := from.bordered(lambda, c.borders)
	v := solve.nullVector(c.n, 0)[:c.n]
	before := from.characteristic(lambda, v)
	return func(to *linearisation) complex128 {
		return solve(cmplxs.SubTo(make([]complex128, c.n), before, to.characteristic(lambda, v)))[c.n]
	}
}

// Analyze gives the spectrum without the critical eigenvalues, and the test functions.
func (c *locus) Analyze(u []float64) (*node, bool) {
	l, lambda := c.last, c.eigenvalue(u)
	all := l.spectrum(c.ctx)
	if all == nil {
		return nil, false
	}
	others, critical := all.values, []complex128{lambda}
	if c.kind == Hopf {
		critical = append(critical, -lambda)
	}
	for _, value := range slices.Repeat(critical, len(c.left)) {
		slices.SortFunc(others, func(a, b complex128) int { return cmp.Compare(cmplx.Abs(a-value), cmplx.Abs(b-value)) })
		others = others[min(1, len(others)):]
	}
	n := &node{position: l.where, spectrum: newSpectrum(others, all.noise), tests: map[string]float64{}}
	n.truncated = all.truncated
	switch {
	case len(c.left) > 1:
	case c.kind != Hopf:
		n.tests[BogdanovTakens] = c.conditions(l, lambda)[1]
		if solve := l.bordered(0, c.borders); c.kind == Fold {
			v := solve.nullVector(c.n, 0)
			n.tests[Cusp] = real(solve(l.form(v, v))[c.n])
		}
	case u[len(u)-1] > near*near && c.delays == nil: // the coefficient has a pole where ω is 0
		n.tests[Bautin], n.criticality = l.lyapunov(imag(lambda), c.borders)
	}
	return n, true
}

// adapted returns the point with borders that are its own null vectors, which keeps the bordered matrix regular.
func adapted(p *point) *point {
	c := *p.Problem.(*locus)
	c.borders = c.linearise(p.Info.position).aligned(c.eigenvalue(p.U), c.borders)
	return &point{Problem: &c, U: p.U, Tangent: p.Tangent, Info: p.Info}
}

// aligned returns the real parts of the left and right null vectors that some borders give.
func (l *linearisation) aligned(lambda complex128, b borders) borders {
	m := l.borderedMatrix(lambda, b)
	nullVectors := func(m mat.Matrix) (vectors [][]float64) {
		solve := inParts(l.n+len(b.left), continuation.Dense(m))
		for k := range b.left {
			re, _ := krylov.Parts(solve.nullVector(l.n, k)[:l.n])
			vectors = append(vectors, vector.Normalised(re))
		}
		return vectors
	}
	return borders{left: nullVectors(m.T()), right: nullVectors(m)}
}
