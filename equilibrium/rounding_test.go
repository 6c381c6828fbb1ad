package equilibrium

import (
	"math"
	"strings"
	"testing"

	"github.com/dynsim/dynsim/model"
)

// Beside their one root, these rates are tiny or lost in rounding, but never 0.
func TestTailsAreNoEquilibriaWithOrWithoutAProof(t *testing.T) {
	for _, equation := range []string{"x': -x*exp(-x^2)", "x': -x*(1 - tanh(x^2))"} {
		for _, boxes := range []int{0, -1} {
			r := must(Find(t.Context(), system(equation, "x: [-60, 60]"), &Settings{Boxes: boxes, Starts: 200}))
			if describe(r) != "[0] stable node" {
				t.Errorf("%s with %d boxes: got %.300s", equation, boxes, describe(r))
			}
		}
	}
}

func TestTailsAreNoEquilibriaWhereNoProofApplies(t *testing.T) {
	for name, sys := range map[string]*model.System{
		"large": must(model.Spec{Equations: model.Defs("x': exp(-1e4*x^2)"), Initial: model.Defs("x: ones(50)/5")}.Build()),
		"in Go": model.FromFunc(func(dxdt []float64, _ float64, x []float64) { dxdt[0] = math.Exp(-1e4 * x[0] * x[0]) }, []float64{0.2}),
	} {
		if p, err := Near(t.Context(), sys, sys.Initial(), nil); err == nil {
			t.Errorf("%s: got %s", name, p.Describe())
		}
	}
}

// Each unit rests at the mean of the inputs that it wins.
func TestWinnersRestAtTheirClusters(t *testing.T) {
	r := must(Find(t.Context(), must(model.Spec{
		Parameters: model.Defs("x: [-2.1, -1, 1.3, 3]"),
		Equations:  model.Defs("wins: arange(2)[:, None] == argmin((x - w[:, None])^2/3, axis=0); w': wins @ x - sum(wins, axis=1)*w"),
		Initial:    model.Defs("w: [-1, 1]"),
	}.Build()), nil))
	if !strings.Contains(describe(r), "[-1.55 2.15] stable") {
		t.Errorf("got %.300s", describe(r))
	}
}

func TestTheSearchFindsTheMemoriesOfSteepNeurons(t *testing.T) {
	sys := seeded(1, "n: 300; p: sign(normal(30, n)); W: p.T @ p/n*(1 - eye(n))", "v': -v + W @ tanh(30*v)", "")
	if r := must(Find(t.Context(), sys, &Settings{Starts: 33})); strings.Count(described(r), "stable") < 5 {
		t.Errorf("got %s", described(r))
	}
}
