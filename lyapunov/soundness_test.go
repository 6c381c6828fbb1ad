package lyapunov

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

func TestStartsInProvenRegionsConverge(t *testing.T) {
	rng, starts := rand.New(rand.NewPCG(7, 7)), 0
	for seed, weights := range slices.Repeat([]string{"A + 2*eye(2)", "A + A.T + 2*eye(2)"}, 5) { // a quadratic, and the energy
		sys := parsed(t, fmt.Sprintf("model: additive\nparameters: {A: \"normal(2, 2)\", W: \"%s\", I: normal(2)/3}\nseed: %d", weights, seed+1))
		a := analyzed(t, sys, &Settings{Boxes: 5000})
		run, err := ode.NewIntegrator(sys, nil, 1)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range a.Regions {
			for range 10 {
				x := edgeOf(sys, a, r, []float64{rng.NormFloat64(), rng.NormFloat64()})
				run.Reset(0, ode.Start{State: x})
				if err := run.Advance(t.Context(), 500); err != nil || !r.Proven || !floats.EqualApprox(run.State(nil, 0), r.Equilibrium, 1e-4) {
					t.Errorf("seed %d: %v goes to %v, but lies in %+v (%v)", seed+1, x, run.State(nil, 0), r, err)
				}
				starts++
			}
		}
	}
	if starts < 150 {
		t.Errorf("only %d starts were tried", starts)
	}
}

// edgeOf walks from the equilibrium along a direction, and returns the last state in the region of attraction.
func edgeOf(sys *model.System, a *Analysis, r Attraction, direction []float64) []float64 {
	floats.Scale(0.02/floats.Norm(direction, 2), direction)
	for x := r.Equilibrium; ; {
		next := floats.AddTo(make([]float64, 2), x, direction)
		d := mat.NewVecDense(2, vector.Difference(next, r.Equilibrium))
		switch {
		case next[0] < a.Region.Min[0] || next[0] > a.Region.Max[0] || next[1] < a.Region.Min[1] || next[1] > a.Region.Max[1],
			r.Matrix != nil && mat.Inner(d, r.Matrix, d) >= r.Level,
			r.Matrix == nil && sys.Eval(0, next, sys.Energy)[0].Data[0] >= r.Level:
			return x
		}
		x = next
	}
}

func TestNoSampleContradictsAVerdict(t *testing.T) {
	rng, verdicts := rand.New(rand.NewPCG(8, 8)), map[Verdict]int{}
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	term := func(u string) string {
		return fmt.Sprintf("%.1f*"+pick("%s", "tanh(%s)", "sin(%s)", "relu(%s)", "abs(%s)", "%s^3/4", "clip(%s, -1, 0)", "(%s > 0)*y", "relu(atan(relu(%s)))"), rng.NormFloat64(), u)
	}
	for range 60 {
		equations := fmt.Sprintf("x': -x + %s; y': -y + %s", term(pick("x", "y")), term(pick("x", "y")))
		energy := pick("x^2 + y^2", "x^2 + x*y + y^2", "log(cosh(x)) + y^2", "abs(x) + abs(y)")
		sys := plane(t, equations, energy)
		got := analyzed(t, sys, &Settings{NoRegions: true, Boxes: 500}).Energy
		verdicts[got.Verdict]++
		// A difference along the flow owes nothing to the derivatives that the proofs use.
		rate := func(x []float64) float64 {
			const h = 1e-7
			at := sys.Eval(0, x, append(sys.Rates(), sys.Energy)...)
			return (sys.Eval(0, []float64{x[0] + h*at[0].Data[0], x[1] + h*at[1].Data[0]}, sys.Energy)[0].Data[0] - at[2].Data[0]) / h
		}
		if c := got.Counterexample; c != nil && rate(c.State) < -1e-5 {
			t.Errorf("%s: %s falls at %+v", equations, energy, c)
		}
		for i := 0; i < 200 && got.Verdict == Proven; i++ {
			if x := []float64{4*rng.Float64() - 2, 4*rng.Float64() - 2}; rate(x) > 1e-5 {
				t.Fatalf("%s: %s rises at %v, but is proven %s", equations, energy, x, got.Reason)
			}
		}
	}
	if verdicts[Proven] < 15 || verdicts[Violated] < 15 {
		t.Errorf("too few of some verdict: %v", verdicts)
	}
}
