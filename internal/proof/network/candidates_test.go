package network

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dynsim/dynsim/internal/proof/interval"
)

var formulas = []string{
	"tanh(u)", "sigmoid(4*u - 1)", "relu(u)", "clip(u, -1, 1)", "u*sigmoid(u)", "exp(-u^2)", "sin(u)", "step(u)", "if(u > 0, u, exp(u) - 1)",
}

func TestEnvelopesHoldTheirActivations(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, formula := range formulas {
		phi := recognise(t, build(t, "", "f(u): "+formula+"; v': f(v)", "")).Phi[0]
		for _, s := range newEnvelope(phi, interval.New(-7, 9), coarse) {
			for _, u := range []float64{s.start, s.end, s.start + rng.Float64()*(s.end-s.start)} {
				if y := phi.Value(interval.Point(u)).Mid(); !interval.Around(s.slope*u+s.intercept, s.radius).Contains(y) {
					t.Fatalf("%s is %g at %g, outside %+v", formula, y, u, s)
				}
			}
		}
	}
}

// The inputs are chosen to make a random state an equilibrium.
func TestCandidatesHoldAPlantedEquilibrium(t *testing.T) {
	for _, formula := range formulas {
		for i, equation := range []string{"-v + W @ f(v) + (x - W @ f(x))", "-v + f(W @ v + 0.3) + (x - f(W @ x + 0.3))"} {
			for n := 2; n < 7; n++ {
				sys := build(t, fmt.Sprintf("n: %d; W: 1.5*normal(n, n); x: normal(n)*%d/2", n, 1+i), "f(u): "+formula+"; v': "+equation, "v: x")
				if formula == "sin(u)" && n > 3 {
					break
				}
				search := recognise(t, sys).Search(slices.Repeat(interval.Box{interval.New(-5, 5)}, n))
				if search == nil {
					t.Fatalf("%s with %s, %d neurons: no search", equation, formula, n)
				}
				candidates, boxes, finished := search.Run(t.Context(), 100_000, 10_000)
				holds := func(b interval.Box) bool {
					return b.Grown(1e-11, slices.Repeat([]float64{1}, n)).Contains(sys.Initial())
				}
				if !finished || !slices.ContainsFunc(candidates, holds) {
					t.Errorf("%s with %s, %d neurons: not in the %d candidates of %d boxes", equation, formula, n, len(candidates), boxes)
				}
			}
		}
	}
}
