package certificate

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

func TestPositiveDefiniteRefusesWhatIsSingularOrUncertain(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		// The Gram matrix of small whole numbers is exact, and singular as it has one row too many.
		n := 2 + rng.IntN(30)
		factor, units := mat.NewDense(n, n-1, nil), make([]float64, n)
		factor.Apply(func(int, int, float64) float64 { return float64(rng.IntN(19) - 9) }, factor)
		var gram mat.SymDense
		gram.SymOuterK(1, factor)
		for i := range units {
			units[i] = math.Ldexp(1, rng.IntN(200)-100)
		}
		shifted := func(shift, radius float64) bool {
			return PositiveDefinite(n, func(i, j int) interval.Interval {
				return interval.Scale(units[i]*units[j], interval.Add(interval.Around(gram.At(i, j), radius), onDiagonal(i, j, shift)))
			})
		}
		if shifted(0, 0) || !shifted(1e-7, 0) || shifted(1e-7, 1e-7) {
			t.Errorf("%d rows: singular %v, definite %v, uncertain %v", n, shifted(0, 0), shifted(1e-7, 0), shifted(1e-7, 1e-7))
		}
	}
}

func TestSolveLyapunov(t *testing.T) {
	a := mat.NewDense(3, 3, []float64{-1e-3, 5, 0, 0, -2, 7, 0, -7, -100})
	p := new(LyapunovSolver).Solve(t.Context(), a)
	var sum mat.Dense
	sum.Mul(p, a)
	sum.Add(&sum, mat.DenseCopyOf(sum.T()))
	if !mat.EqualApprox(&sum, mat.NewDiagDense(3, []float64{-1, -1, -1}), 1e-8) {
		t.Errorf("A'P + PA is %v", mat.Formatted(&sum))
	}
	for _, unstable := range [][]float64{{0.1, 1, -1, 0.1}, {0, 1, -1, 0}, {0, 0, 0, -1}, {1, 0, 0, -1}} {
		if p := new(LyapunovSolver).Solve(t.Context(), mat.NewDense(2, 2, unstable)); p != nil {
			t.Errorf("%v has the solution %v", unstable, p)
		}
	}
}

func TestKnapsacksBoundEveryChoiceClosely(t *testing.T) {
	const n, budget = 8, 3
	rng := rand.New(rand.NewPCG(2, 2))
	for range 20 {
		weights, gains := mat.NewDense(n, n, nil), [2][n]float64{}
		for k := range n * n {
			weights.Set(k/n, k%n, rng.NormFloat64()*1e5)
			gains[k%2][k/n] = rng.Float64() * 1e-3
		}
		drives := newKnapsacks(newSynapses(n, interval.Exact(weights).At), 0, func(dst []offer, side, j int) []offer {
			return append(dst, offer{0, 0}, offer{gains[side][j], 1.0 / budget})
		}).bound()
		for i := range n {
			effect := func(j int) float64 { return max(weights.At(i, j)*gains[up][j], -weights.At(i, j)*gains[down][j]) }
			most := 0.0
			for a := range n {
				for b := range a {
					for c := range b {
						most = max(most, effect(a)+effect(b)+effect(c))
					}
				}
			}
			if got := drives[up][i]; got < most || got > 2*most {
				t.Errorf("the bound is %v, and the best choice gives %v", got, most)
			}
		}
	}
}
