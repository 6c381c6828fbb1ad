package additive

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// Theorems implements [model.Provable], with Hopfield's energy theorem and the test of global stability by contraction.
func (f Family) Theorems(sys *model.System) []model.Theorem {
	symmetric := family.IsSymmetric(sys, "W", f.leak(sys))
	if f.Learning == Hebb {
		symmetric.Claim = "W starts symmetric, and so stays so"
		return []model.Theorem{f.EnergyTheorem(sys, symmetric)}
	}
	return append([]model.Theorem{f.EnergyTheorem(sys, symmetric)}, f.contraction(sys)...)
}

// leak returns a lower bound on 1/(R gain), the weight at which a synapse is as strong as a neuron's own decay.
func (f Family) leak(sys *model.System) float64 {
	leak := 1 / slices.Max(family.ValueOf(sys, "gain").Data)
	if f.Form == YForm {
		return leak
	}
	return leak * slices.Min(family.ValueOf(sys, "C").Data) / slices.Max(family.ValueOf(sys, "tau").Data)
}

// EnergyTheorem returns Hopfield's theorem for a system of this family or of one built on it, given what is known of
// the symmetry of its weights.
func (f Family) EnergyTheorem(sys *model.System, symmetric model.Hypothesis) model.Theorem {
	phi := family.FactsOf(f.Activation)
	name := string(cmp.Or(f.Activation, Tanh))
	t := model.Theorem{Name: "Hopfield's theorem", Conclusion: model.EnergyFalls, Hypotheses: []model.Hypothesis{
		symmetric,
		{Claim: "the activation is continuous and never decreases", Holds: phi.Monotone() && !math.IsInf(phi.Slope, 0), Detail: name},
		family.ArePositive(sys, "the time constants and the gain are positive", "C", "tau", "tau_y", "tau_w", "eta", "gain"),
	}}
	var limits []string
	if f.Learning == Hebb {
		limits = append(limits, "W symmetric")
	}
	switch {
	case cmp.Or(f.Form, VForm) != VForm:
		limits = append(limits, "y within the range of the activation")
		t.Hypotheses = append(t.Hypotheses, model.Hypothesis{
			Claim: "the activation strictly increases, and y starts within its range",
			Holds: phi.Inverse != "" && !slices.ContainsFunc(family.ValueOf(sys, "y").Data, phi.Misses),
		})
	case len(sys.States) == 1 && phi.Inverse != "":
		t.Conclusion = model.EnergyFallsStrictly
	}
	if limits != nil {
		t.Scope = "on runs with " + strings.Join(limits, " and ")
	}
	return t
}

// contraction returns the test of global stability for a network with fixed weights W, symmetric or not.
//
// The difference d of two runs obeys tau d' = -d + R W D d (in the y-form, D W d), where the diagonal D holds slopes of
// the activation, at most L in size. It shrinks if the loop R W L has a gain below 1 in either of two norms.
func (f Family) contraction(sys *model.System) []model.Theorem {
	if f.Form == VYForm || len(sys.States) != 1 || sys.Lookup("W") == nil {
		return nil
	}
	phi := family.FactsOf(f.Activation)
	gain := model.Hypothesis{Claim: "the gain around the loop is below 1", Detail: "the activation jumps"}
	if !math.IsInf(phi.Slope, 0) {
		gain.Holds, gain.Detail = contracts(f.loop(sys, phi), sys.Size(), phi.Monotone())
	}
	return []model.Theorem{{Name: "the contraction test", Conclusion: model.Contracts, Hypotheses: []model.Hypothesis{
		family.ArePositive(sys, "the time constants and the gain are positive", "C", "tau", "gain"), gain,
	}}}
}

// loop returns R W L. Each entry is rounded five times at most, which the margin of the tests covers.
func (f Family) loop(sys *model.System, phi family.Facts) []float64 {
	n := sys.Size()
	each := func(name string) []float64 {
		values := family.ValueOf(sys, name).Data
		return slices.Repeat(values, n/len(values))
	}
	left, right := each("gain"), slices.Repeat([]float64{1}, n)
	if f.Form != YForm {
		left, right = floats.DivTo(make([]float64, n), each("tau"), each("C")), left
	}
	loop := slices.Clone(family.ValueOf(sys, "W").Data)
	for i := range loop {
		loop[i] *= left[i/n] * right[i%n] * phi.Slope
	}
	return loop
}

// margin is how far below 1 a gain must be. It is far above the rounding of the tests, which is at most about
// 2 n^2 2^-53 for the largest matrix that is factorised.
const (
	margin        = 1e-6
	maxFactorised = 3000
)

// contracts tests the matrix of a loop, and says how it fared.
func contracts(loop []float64, n int, monotone bool) (holds bool, detail string) {
	a, sizes := mat.NewDense(n, n, loop), mat.NewDense(n, n, nil)
	sizes.Apply(func(i, j int, x float64) float64 {
		if i == j && monotone {
			return max(x, 0) // a neuron that inhibits itself only helps
		}
		return math.Abs(x)
	}, a)
	rows := weightedRowSum(sizes)
	if rows < 1-margin {
		return true, fmt.Sprintf("its largest weighted row sum is %.4g", rows)
	}
	norm := spectralNorm(a)
	if norm < 1 && n <= maxFactorised {
		// The estimate is from below. The proof is that I - A'A has a Cholesky factor.
		var gram mat.SymDense
		gram.SymOuterK(-1, a)
		for i := range n {
			gram.SetSym(i, i, gram.At(i, i)+1-margin)
		}
		if new(mat.Cholesky).Factorize(&gram) {
			return true, fmt.Sprintf("its spectral norm is about %.3g", norm)
		}
	}
	return false, fmt.Sprintf("its weighted row sums reach %.3g, and its spectral norm is about %.3g", rows, norm)
}

// weightedRowSum returns the greatest (M u)_i / u_i for positive weights u that make it nearly least: the
// Collatz-Wielandt bound on the spectral radius, at the Perron vector of the power method.
func weightedRowSum(m *mat.Dense) float64 {
	const fewestRounds, mostRounds, operations = 20, 500, 10_000_000
	const tiny = 1e-100 // keeps a weight from underflow
	n, _ := m.Dims()
	u, image, ratios := slices.Repeat([]float64{1}, n), make([]float64, n), make([]float64, n)
	best := math.Inf(1)
	for range max(fewestRounds, min(mostRounds, operations/(n*n))) {
		mat.NewVecDense(n, image).MulVec(m, mat.NewVecDense(n, u))
		if ratio := floats.Max(floats.DivTo(ratios, image, u)); ratio < best && !floats.HasNaN(ratios) {
			best = ratio
		}
		floats.Add(u, image) // adding u keeps it positive, and damps a cycle
		floats.Scale(1/floats.Max(u), u)
		floats.AddConst(tiny, u)
	}
	return best
}

// spectralNorm estimates the largest singular value by the power method.
func spectralNorm(a *mat.Dense) (norm float64) {
	const rounds = 30
	n, _ := a.Dims()
	v, image := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
	for i := range n {
		v.SetVec(i, math.Cos(float64(i*i)))
	}
	for range rounds {
		v.ScaleVec(1/v.Norm(2), v)
		image.MulVec(a, v)
		if norm = image.Norm(2); norm == 0 {
			break
		}
		v.MulVec(a.T(), image)
	}
	return norm
}
