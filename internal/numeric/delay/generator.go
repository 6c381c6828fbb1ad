package delay

import (
	"context"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
)

// A generator is the matrix G of the equation for a history that is known at Chebyshev nodes, from now back to the
// longest lag. The present moves by the delay equation, and the past by its own slope. A history has a row for
// each element of the state, and a column for each node.
type generator struct {
	Equation
	nodes      int
	derivative *mat.Dense
	samples    []sample
	sampleOf   []int // for each term
}

// A sample is one element of the state at one lag, as weights of the nodes.
type sample struct {
	element int
	weights []float64
}

func newGenerator(eq Equation, nodes int) *generator {
	g := &generator{Equation: eq, nodes: nodes, derivative: mat.NewDense(nodes, nodes, nil)}
	longest, times, weights := eq.LongestLag(), make([]float64, nodes), make([]float64, nodes)
	for k := range times {
		times[k] = longest * (math.Cos(math.Pi*float64(k)/float64(max(nodes-1, 1))) - 1) / 2
		weights[k] = float64(1 - 2*(k%2))
	}
	weights[0] /= 2
	weights[nodes-1] /= 2
	// The barycentric formulas (Berrut and Trefethen 2004).
	for k, t := range times {
		row := g.derivative.RawRowView(k)
		for l := range row {
			if l != k {
				row[l] = weights[l] / weights[k] / (t - times[l])
			}
		}
		row[k] = -floats.Sum(row)
	}
	known := map[Term]int{}
	for _, t := range eq.Terms {
		key := Term{Column: t.Column, Lag: t.Lag}
		if _, ok := known[key]; !ok {
			known[key], g.samples = len(g.samples), append(g.samples, sample{t.Column, interpolationAt(-t.Lag, times, weights)})
		}
		g.sampleOf = append(g.sampleOf, known[key])
	}
	return g
}

func interpolationAt(t float64, times, weights []float64) []float64 {
	shares := make([]float64, len(times))
	if k := slices.Index(times, t); k >= 0 {
		shares[k] = 1
		return shares
	}
	for k := range shares {
		shares[k] = weights[k] / (t - times[k])
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// rates returns the present rates for a history.
func (g *generator) rates(history []float64) []float64 {
	rates, values := make([]float64, g.Size), make([]float64, len(g.samples))
	for k, s := range g.samples {
		values[k] = floats.Dot(s.weights, history[s.element*g.nodes:][:g.nodes])
	}
	for k, t := range g.Terms {
		rates[t.Row] += t.Weight * values[g.sampleOf[k]]
	}
	return rates
}

// apply sets dst to G times a history.
func (g *generator) apply(dst, history []float64) {
	change := mat.NewDense(g.Size, g.nodes, dst)
	change.Mul(mat.NewDense(g.Size, g.nodes, history), g.derivative.T())
	change.SetCol(0, g.rates(history))
}

// rightmost estimates at least the count rightmost roots, in that order. Some estimates may be spurious.
func (g *generator) rightmost(ctx context.Context, count int) iter.Seq[Root] {
	// Arnoldi's method is slow for a long delay, where many roots lie close to the imaginary axis.
	const small, fewStates, large = 200, 4, 800
	if size := g.Size * g.nodes; size <= small || g.Size <= fewStates && size <= large {
		return g.all
	}
	return slices.Values(g.leading(ctx, count))
}

func (g *generator) estimate(value complex128, history []complex128) Root {
	root := Root{value, make([]complex128, g.Size)}
	// A mode that decays is largest in the past, and one that grows is so at present.
	node := 0
	if real(value) < 0 {
		node = g.nodes - 1
	}
	for i := range root.Vector {
		root.Vector[i] = history[i*g.nodes+node]
	}
	return root
}

func (g *generator) all(yield func(Root) bool) {
	size := g.Size * g.nodes
	matrix := mat.NewDense(size, size, nil)
	for i := range g.Size {
		for k := 1; k < g.nodes; k++ {
			copy(matrix.RawRowView(i*g.nodes + k)[i*g.nodes:], g.derivative.RawRowView(k))
		}
	}
	for k, t := range g.Terms {
		floats.AddScaled(matrix.RawRowView(t.Row * g.nodes)[t.Column*g.nodes:][:g.nodes], t.Weight, g.samples[g.sampleOf[k]].weights)
	}
	values, nextVector := krylov.Spectrum(matrix, krylov.Order)
	for _, value := range values {
		if !yield(g.estimate(value, nextVector())) {
			return
		}
	}
}

// leading applies Arnoldi's method to a few steps in time, whose largest eigenvalues belong to the rightmost roots.
// The steps are those of the L-stable two-stage SDIRK method, so they have the eigenvectors of G exactly.
func (g *generator) leading(ctx context.Context, count int) (estimates []Root) {
	const (
		gamma              = 1 - math.Sqrt2/2
		once               = (2*gamma - 1) / gamma // a step is once*S + (1 - once)*S^2, for S = (I - gamma h G)^-1
		fewest, most       = 4, 30                 // steps, each of one radian of the fastest mode
		basis, spareValues = 300, 4
	)
	frequency, size := g.frequencyBound(0), g.Size*g.nodes
	for _, t := range g.Terms {
		if frequency == 0 { // there are only leaks
			frequency = math.Abs(t.Weight)
		}
	}
	resolvent, stage := g.resolvent(frequency/gamma), make([]float64, size)
	steps := min(max(fewest, int(frequency*g.LongestLag())), most)
	pairs, converged := krylov.Largest(ctx, func(dst, history []float64) {
		copy(dst, history)
		for range steps {
			resolvent(stage, dst)
			resolvent(dst, stage)
			floats.Scale(1-once, dst)
			floats.AddScaled(dst, once, stage)
		}
	}, size, count+spareValues, basis)
	if !converged {
		return nil
	}
	re, im := make([]float64, size), make([]float64, size)
	for _, pair := range pairs {
		g.apply(re, cmplxs.Real(stage, pair.Vector))
		g.apply(im, cmplxs.Imag(stage, pair.Vector))
		rayleigh := cmplxs.Dot(pair.Vector, cmplxs.Complex(make([]complex128, size), re, im))
		estimates = append(estimates, g.estimate(rayleigh, pair.Vector))
	}
	slices.SortStableFunc(estimates, compareRoots)
	return estimates
}

// resolvent returns the product with (I - G/shift)^-1. The past follows from the present by one small matrix, which
// leaves a system of the size of the state.
func (g *generator) resolvent(shift float64) krylov.Operator {
	n, nodes := g.Size, g.nodes
	var past mat.Dense
	past.Scale(-1/shift, g.derivative)
	clear(past.RawRowView(0))
	for k := range nodes {
		past.Set(k, k, past.At(k, k)+1)
	}
	_ = past.Inverse(&past) // a poor inverse gives poor estimates, which the characteristic equation then rejects
	present, response := mat.NewDense(n, n, nil), mat.Col(nil, 0, &past)
	for k, t := range g.Terms {
		present.RawRowView(t.Row)[t.Column] -= t.Weight / shift * floats.Dot(g.samples[g.sampleOf[k]].weights, response)
	}
	for i := range n {
		present.RawRowView(i)[i]++
	}
	_ = present.Inverse(present)
	correction := mat.NewVecDense(n, nil)
	return func(dst, history []float64) {
		result := mat.NewDense(n, nodes, dst)
		result.Mul(mat.NewDense(n, nodes, history), past.T())
		correction.MulVec(present, mat.NewVecDense(n, g.rates(dst)))
		result.RankOne(result, 1/shift, correction, mat.NewVecDense(nodes, response))
	}
}
