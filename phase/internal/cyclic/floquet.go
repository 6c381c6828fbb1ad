package cyclic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// Multipliers returns the eigenvalues of the product of the links, by falling modulus. It first takes the direction of
// the rate at each node out of every link. So the trivial multiplier is never formed, and cannot spoil another
// one at 1, or swamp the rest near a saddle. It looks only at some elements. The rates have those at a node first in each interval.
func (c *System) Multipliers(rates []float64, elements []int) (values []complex128, ok bool) {
	const largestGroup = 1e4 // a product of this norm still has 12 digits for the multipliers near 1
	n, size := len(elements), len(elements)-1
	c.Gains = vector.Zeros(c.Gains, c.nodes)
	if size == 0 {
		return nil, true
	}
	mirrors := make([]float64, c.nodes*n)
	for i := range c.nodes {
		for r, j := range elements {
			mirrors[i*n+r] = vector.Row(rates, i, len(rates)/c.nodes)[j] / c.scale[j]
		}
		householder(vector.Row(mirrors, i, n))
	}
	var groups []*mat.Dense
	var product []float64
	link, next := make([]float64, n*n), make([]float64, size*size)
	for i := range c.nodes {
		c.reflectedLink(link, i, elements, vector.Row(mirrors, i, n), vector.Row(mirrors, (i+1)%c.nodes, n))
		if product == nil || floats.Norm(product, math.Inf(1)) > largestGroup {
			product = identity(size)
			groups = append(groups, mat.NewDense(size, size, product))
		}
		clear(next)
		for r := range size {
			target := vector.Row(next, r, size)
			for l, factor := range vector.Row(link, r+1, n)[1:] {
				c.Gains[i] = max(c.Gains[i], math.Abs(factor))
				for j, v := range vector.Row(product, l, size) {
					target[j] += factor * v
				}
			}
		}
		if copy(product, next); !finite.All(product) {
			return nil, false
		}
	}
	values = productEigenvalues(groups)
	slices.SortStableFunc(values, krylov.CompareModuli)
	return values, len(values) == size
}

// householder turns a vector into the v for which I - v vᵀ reflects it onto the first axis.
func householder(v []float64) {
	v[0] += math.Copysign(math.Sqrt(vector.Dot(v, v)), v[0])
	if square := vector.Dot(v, v); square > 0 {
		floats.Scale(math.Sqrt(2/square), v)
	}
}

// reflectedLink sets g to the derivative of the next node by node i, in scaled and reflected coordinates.
func (c *System) reflectedLink(g []float64, i int, elements []int, before, after []float64) {
	n := len(elements)
	sums := vector.Zeros(c.scratch, n)
	for r, element := range elements {
		line, link, factor := vector.Row(g, r, n), c.Link(i, element), -c.units[i*c.size+element]/c.scale[element]
		for l, j := range elements {
			line[l] = factor * link[j] * c.scale[j]
		}
		along := vector.Dot(line, before)
		for j, v := range before {
			line[j] -= along * v
			sums[j] += after[r] * line[j]
		}
	}
	for r, factor := range after {
		line := vector.Row(g, r, n)
		for j, sum := range sums {
			line[j] -= factor * sum
		}
	}
}

func identity(size int) []float64 { return vector.Diagonal(slices.Repeat([]float64{1}, size)) }

// productEigenvalues returns those of a product, whose first factor acts first, without forming it. A few sweeps of
// orthogonal iteration round the product part the eigenvalues into clusters of like modulus, and only the triangular
// factors of each cluster are multiplied (Lust 2001, Improved numerical Floquet multipliers).
func productEigenvalues(factors []*mat.Dense) (values []complex128) {
	const sweeps, decoupled = 5, 1e-11
	if len(factors) == 1 {
		return krylov.Eigenvalues(factors[0])
	}
	size, _ := factors[0].Dims()
	basis, triangles := mat.NewDense(size, size, identity(size)), make([]mat.Dense, len(factors))
	var first, image, turn mat.Dense
	var qr mat.QR
	for range sweeps {
		first.CloneFrom(basis)
		for i, factor := range factors {
			image.Mul(factor, basis)
			qr.Factorize(&image)
			qr.QTo(basis)
			qr.RTo(&triangles[i])
		}
	}
	turn.Mul(first.T(), basis)
	for from, to := 0, 1; to <= size; to++ {
		if to == size || mat.Norm(turn.Slice(to, size, 0, to), 1) < decoupled {
			values, from = append(values, clusterEigenvalues(&turn, triangles, from, to)...), to
		}
	}
	return values
}

func clusterEigenvalues(turn *mat.Dense, triangles []mat.Dense, from, to int) []complex128 {
	product, exponent := mat.DenseCopyOf(turn.Slice(from, to, from, to)), 0.0
	for i := range triangles {
		product.Mul(triangles[i].Slice(from, to, from, to), product)
		norm := max(mat.Norm(product, 1), math.Exp(-LargestExponent))
		product.Scale(1/norm, product)
		exponent += math.Log(norm)
	}
	values := krylov.Eigenvalues(product)
	for i := range values {
		values[i] *= complex(BoundedExp(exponent), 0)
	}
	return values
}

// LargestExponent keeps the multipliers of a canard finite.
const LargestExponent = 690

// BoundedExp returns the multiplier with a logarithm, as far as that is finite and not 0.
func BoundedExp(x float64) float64 { return math.Exp(min(max(x, -LargestExponent), LargestExponent)) }
