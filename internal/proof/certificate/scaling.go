package certificate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// maxMargin is the largest margin that is sought. Some networks, such as antisymmetric ones, are stable at every gain.
const maxMargin = 1e6

// maxLogScale keeps the squares of ratios of scales within the range of a float.
const maxLogScale = 160

// A scaling seeks the positive diagonal S that minimises the logarithmic norm of S N / S, which is the largest
// eigenvalue of its symmetric part. That is convex in log S. If it is below 1, then P = S^2 shows that I - N is
// diagonally stable: P (I - N) is positive definite.
type scaling struct {
	n        int
	logs     []float64 // of S
	products int       // how many products of matrices the search may still take
	multiply multiplier

	loop, scaled, symmetric, power *mat.Dense
}

func newScaling(n int) *scaling {
	const multiplications = 3e11 // about ten seconds
	square := func() *mat.Dense { return mat.NewDense(n, n, nil) }
	return &scaling{
		n: n, logs: make([]float64, n), products: int(multiplications / math.Pow(float64(n), 3)), multiply: newMultiplier(n),
		scaled: square(), symmetric: square(), power: square(),
	}
}

// weights returns S^2.
func (s *scaling) weights() []float64 {
	weights := make([]float64, s.n)
	for i, log := range s.logs {
		weights[i] = math.Exp(2 * log)
	}
	return weights
}

// minimise returns the least norm that it finds for a matrix N, or the first that is below enough.
func (s *scaling) minimise(ctx context.Context, loop *mat.Dense, enough float64) float64 {
	// The smoothing starts coarse, and is sharpened until the norm is within a fraction of a percent of its least.
	const coarsest, finest, sharpening, maxRounds = 0.04, 0.002, 4, 40
	s.loop = loop
	s.balance()
	low, high := s.spectrum(ctx)
	if s.skew() < finest*high { // the norm of a symmetric matrix is an eigenvalue, which no scaling changes
		return high
	}
	for round, blur := 0, coarsest; round < maxRounds && blur > finest && high > enough && ctx.Err() == nil; round++ {
		before, norm := slices.Clone(s.logs), high
		if !s.descend(ctx, max(-low, 0), high, blur) {
			break
		}
		if low, high = s.spectrum(ctx); !(high < norm) {
			s.logs = before
			low, high = s.spectrum(ctx)
		}
		if high > (1-sharpening*coarsest)*norm { // or else the blur was that of a much larger norm
			blur /= sharpening
		}
	}
	return high
}

// balance minimises the Frobenius norm by Osborne's iteration, which is cheap and undoes any choice of units.
func (s *scaling) balance() {
	const maxSweeps, settled = 100, 1e-3
	negligible := 1 / (maxMargin * maxMargin * float64(s.n)) // stops the scale of a neuron without inputs or outputs
	rows := mat.NewDense(s.n, s.n, nil)
	rows.MulElem(s.loop, s.loop)
	weights, inverses := slices.Repeat([]float64{1}, s.n), slices.Repeat([]float64{1}, s.n)
	for i := range s.n {
		rows.Set(i, i, 0)
	}
	columns := mat.DenseCopyOf(rows.T())
	clear(s.logs)
	for sweep, change := 0, 1.0; sweep < maxSweeps && change > settled; sweep++ {
		change = 0
		for i, old := range s.logs {
			in := weights[i]*floats.Dot(rows.RawRowView(i), inverses) + negligible
			out := inverses[i]*floats.Dot(columns.RawRowView(i), weights) + negligible
			s.logs[i] = min(max(old+math.Log(out/in)/4, -maxLogScale), maxLogScale)
			weights[i], inverses[i] = math.Exp(2*s.logs[i]), math.Exp(-2*s.logs[i])
			change = max(change, math.Abs(s.logs[i]-old))
		}
	}
}

// scale sets the scaled matrix and its symmetric part.
func (s *scaling) scale(logs []float64) {
	inverses := make([]float64, s.n)
	for i, log := range logs {
		inverses[i] = math.Exp(-log)
	}
	for i, inverse := range inverses {
		floats.Scale(1/inverse, floats.MulTo(s.scaled.RawRowView(i), s.loop.RawRowView(i), inverses))
	}
	scaled, symmetric := elements(s.scaled), elements(s.symmetric)
	for i := range s.n {
		for j := range i + 1 {
			mean := (scaled[i*s.n+j] + scaled[j*s.n+i]) / 2
			symmetric[i*s.n+j], symmetric[j*s.n+i] = mean, mean
		}
	}
}

// spectrum estimates the extreme eigenvalues of the symmetric part.
func (s *scaling) spectrum(ctx context.Context) (low, high float64) {
	s.scale(s.logs)
	high, _ = topEigenpair(ctx, operator(s.symmetric), s.n)
	s.symmetric.Scale(-1, s.symmetric)
	low, _ = topEigenpair(ctx, operator(s.symmetric), s.n)
	return -low, high
}

// skew returns the Frobenius norm of the antisymmetric part of the scaled matrix.
func (s *scaling) skew() float64 {
	s.power.Sub(s.scaled, s.scaled.T())
	return vector.Length(elements(s.power)) / 2
}

// descend minimises the smoothed norm by L-BFGS, and reports whether the budget allowed that. The smoothing blends the
// eigenvalues that lie within about blur times the norm of the largest.
func (s *scaling) descend(ctx context.Context, shift, norm, blur float64) bool {
	const fewestEvaluations, mostEvaluations, patience, progress = 5, 300, 4, 0.03
	squarings := int(math.Ceil(math.Log2((norm + shift) / (blur * norm))))
	evaluations := min(mostEvaluations, s.products/max(squarings, 1)/2) // half is kept for the sharper rounds
	if evaluations < fewestEvaluations {
		return false
	}
	var at []float64
	value, least, gradient := 0.0, math.Inf(1), make([]float64, s.n)
	evaluate := func(logs []float64) float64 {
		if !slices.Equal(logs, at) {
			at, value = slices.Clone(logs), s.smoothedNorm(gradient, logs, shift, squarings)
			if value < least {
				least, s.logs = value, at
			}
		}
		return value / norm
	}
	problem := optimize.Problem{
		Func:   evaluate,
		Grad:   func(dst, logs []float64) { evaluate(logs); floats.ScaleTo(dst, 1/norm, gradient) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	settings := &optimize.Settings{FuncEvaluations: evaluations, GradientThreshold: blur / float64(s.n) * progress, Converger: &optimize.FunctionConverge{Absolute: progress * blur, Iterations: patience}}
	_, _ = optimize.Minimize(problem, slices.Clone(s.logs), settings, &optimize.LBFGS{Linesearcher: &optimize.Backtracking{}}) // however it ends, the best point is kept
	return true
}

// smoothedNorm returns the Schatten p-norm of F, less the shift, and sets its gradient by the logarithms. F is the
// symmetric part plus the shift, which makes it positive, and p is 1 + 2^squarings. So it takes only products.
func (s *scaling) smoothedNorm(gradient, logs []float64, shift float64, squarings int) float64 {
	if !(floats.Norm(logs, math.Inf(1)) <= maxLogScale) {
		return math.Inf(1)
	}
	s.scale(logs)
	for i := range s.n {
		s.symmetric.Set(i, i, s.symmetric.At(i, i)+shift)
	}
	s.power.Copy(s.symmetric)
	logTrace := 0.0 // of the power of F; the stored power is divided by its trace
	for range squarings {
		s.multiply(s.power, s.power, s.power)
		trace := mat.Trace(s.power)
		floats.Scale(1/trace, elements(s.power))
		logTrace = 2*logTrace + math.Log(trace)
	}
	s.products -= squarings
	mean := floats.Dot(elements(s.power), elements(s.symmetric))
	if !(mean > 0) {
		return math.Inf(1) // the step went so far that the shift is too small
	}
	norm := math.Exp((logTrace + math.Log(mean)) / (1 + math.Exp2(float64(squarings))))
	clear(gradient)
	for i := range s.n {
		terms := s.power.RawRowView(i)
		floats.Mul(terms, s.scaled.RawRowView(i))
		gradient[i] += floats.Sum(terms)
		floats.Sub(gradient, terms)
	}
	floats.Scale(norm/mean, gradient)
	return norm - shift
}
