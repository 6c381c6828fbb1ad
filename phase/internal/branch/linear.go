package branch

import (
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/delay"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

const (
	// MaxDense is the most states for which all eigenvalues are found. Arnoldi's method is quicker beyond it.
	MaxDense = 64
	// mostUnstable is the most unstable eigenvalues that are told apart in a larger system.
	mostUnstable = 6
	// MaxFactorised is the most states for which linear systems may be solved by factorising the Jacobian.
	MaxFactorised = 200
)

// A linearisation is the derivative A of the rates at a position, with the characteristic matrix Δ(λ) = λ - A.
// With delays, each term of A is multiplied by exp(-λ lag) there.
type linearisation struct {
	*Family
	where  []float64
	formed *mat.Dense
	lagged []delay.Term
}

func (f *Family) linearise(position []float64) *linearisation {
	return &linearisation{Family: f, where: position}
}

// matrix returns the derivative by the whole position.
func (l *linearisation) matrix() *mat.Dense {
	if l.formed != nil {
		return l.formed
	}
	if l.wide == nil {
		l.wide = mat.NewDense(l.n, l.n+len(l.inputs), nil)
	}
	l.field.Jacobian(l.wide, l.at(l.where))
	l.formed = mat.NewDense(l.n, len(l.where), nil)
	for i, unit := range l.unit {
		from, row := l.wide.RawRowView(i), l.formed.RawRowView(i)
		floats.MulTo(row[:l.n], from[:l.n], l.unit)
		for k, p := range l.parameters {
			row[l.n+k] = from[l.n+p.Input] * (p.To - p.From)
		}
		floats.Scale(1/unit, row)
	}
	return l.formed
}

// terms returns the entries of A with their lags, or nil if the system has no delays.
func (l *linearisation) terms() []delay.Term {
	if l.delays != nil && l.lagged == nil {
		x := l.at(l.where)
		l.delays.SetInputs(l.inputs...)
		l.lagged = l.delays.At(x).Terms
		for k, term := range l.lagged {
			l.lagged[k].Weight *= l.unit[term.Column] / l.unit[term.Row]
		}
	}
	return l.lagged
}

// lagging returns what a term's delay adds to Δ(λ).
func lagging(term delay.Term, lambda complex128) complex128 {
	return complex(term.Weight, 0) * (1 - cmplx.Exp(-lambda*complex(term.Lag, 0)))
}

// times returns the derivative along a direction, which may leave out the parameters.
func (l *linearisation) times(v []float64) []float64 {
	if l.n > MaxDense {
		return l.derivative(l.where, v)
	}
	product := make([]float64, l.n)
	for i := range product {
		product[i] = floats.Dot(l.matrix().RawRowView(i)[:len(v)], v)
	}
	return product
}

// size estimates the norm of A.
func (l *linearisation) size() float64 { return floats.Norm(l.times(vector.Generic(l.n, 0)), 2) }

// iterative returns a solver by a Krylov method.
func iterative(apply krylov.Operator, tolerance float64) newton.Linear {
	const mostProducts = 600
	return krylov.Recycling(apply, tolerance, mostProducts)
}

// characteristic returns Δ(λ) z.
func (l *linearisation) characteristic(lambda complex128, z []complex128) []complex128 {
	re, im := krylov.Parts(z)
	product := cmplxs.Complex(make([]complex128, l.n), l.times(re), l.times(im))
	for i := range product {
		product[i] = lambda*z[i] - product[i]
	}
	for _, term := range l.terms() {
		product[term.Row] += lagging(term, lambda) * z[term.Column]
	}
	return product
}

// borders are the columns L and the rows R that make the matrix [Δ L; R 0] regular where Δ is singular.
type borders struct{ left, right [][]float64 }

// A complexSolver returns the solution for a right-hand side, which it pads with zeros. A failure gives NaN.
type complexSolver func(b []complex128) []complex128

// bordered returns a solver for [Δ(λ) L; R 0], which works on the real and imaginary parts together.
func (l *linearisation) bordered(lambda complex128, b borders) complexSolver {
	size := l.n + len(b.left)
	if l.n <= MaxFactorised {
		m := l.borderedMatrix(lambda, b)
		if lambda != 0 {
			return inParts(size, continuation.Dense(m))
		}
		solve := continuation.Dense(m.Slice(0, size, 0, size)) // the parts are not coupled
		return inParts(size, func(x []float64) bool { return solve != nil && solve(x[:size]) && solve(x[size:]) })
	}
	return inParts(size, iterative(func(dst, v []float64) {
		z := cmplxs.Complex(make([]complex128, size), v[:size], v[size:])
		re, im := krylov.Parts(l.characteristic(lambda, z[:l.n]))
		for part, product := range [][]float64{re, im} {
			from, to := v[part*size:], dst[part*size:]
			for k := range b.left {
				floats.AddScaled(product, from[l.n+k], b.left[k])
				to[l.n+k] = floats.Dot(b.right[k], from[:l.n])
			}
			copy(to, product)
		}
	}, continuation.Tight))
}

func (l *linearisation) borderedMatrix(lambda complex128, b borders) *mat.Dense {
	size := l.n + len(b.left)
	m := mat.NewDense(2*size, 2*size, nil)
	l.work += float64(6 * size * size * size)
	for _, corner := range []int{0, size} {
		for i := range l.n {
			row := m.RawRowView(corner + i)[corner:]
			floats.ScaleTo(row[:l.n], -1, l.matrix().RawRowView(i)[:l.n])
			for k := range b.left {
				row[l.n+k] = b.left[k][i]
				m.Set(corner+l.n+k, corner+i, b.right[k][i])
			}
		}
	}
	for i := range l.n {
		krylov.AddComplex(m, i, i, lambda)
	}
	for _, term := range l.terms() {
		krylov.AddComplex(m, term.Row, term.Column, lagging(term, lambda))
	}
	return m
}

func inParts(size int, solve newton.Linear) complexSolver {
	return func(b []complex128) []complex128 {
		x := make([]float64, 2*size)
		for i, z := range b {
			x[i], x[size+i] = real(z), imag(z)
		}
		if solve == nil || !solve(x) {
			return slices.Repeat([]complex128{cmplx.NaN()}, size)
		}
		return cmplxs.Complex(make([]complex128, size), x[:size], x[size:])
	}
}

// nullVector returns the solution for a 1 in row k of the border. Its first part is a null vector of Δ if the rest is 0.
func (solve complexSolver) nullVector(n, k int) []complex128 {
	b := make([]complex128, n+k+1)
	b[n+k] = 1
	return solve(b)
}

// eigenvectors returns a basis of the null space of Δ(λ), which has the given dimension, and borders that suit it.
func (l *linearisation) eigenvectors(lambda complex128, dimension int) (vectors [][]complex128, b borders) {
	for k := range dimension {
		b.right = append(b.right, vector.Generic(l.n, k))
	}
	for range 2 { // the first vectors make better borders than random ones
		b.left, vectors = b.right, nil
		solve := l.bordered(lambda, b)
		b.right = nil
		for k := range dimension {
			vectors = append(vectors, solve.nullVector(l.n, k)[:l.n])
			re, _ := krylov.Parts(vectors[k])
			b.right = append(b.right, vector.Normalised(vector.Orthogonal(re, b.right...)))
		}
	}
	b.left = b.right
	return vectors, b
}
