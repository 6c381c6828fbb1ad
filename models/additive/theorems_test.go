package additive_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
)

func ofFamily(t *testing.T, f additive.Family, parameters, energy string) *model.System {
	t.Helper()
	sys, err := model.Spec{Family: f, Parameters: model.Defs(parameters), Energy: model.Of(energy)}.Build()
	if err != nil {
		t.Fatal(err)
	}
	return sys
}

func TestTheoremsHoldOrNameWhatFails(t *testing.T) {
	const pair = "W: [[0, 2], [2, 0]]"
	for _, c := range []struct {
		family             additive.Family
		parameters, energy string
		holds, fails       string
	}{
		{parameters: pair + "; gain: 0.45", holds: "Hopfield's theorem; the contraction test"},
		{parameters: pair + "; gain: 0.5", holds: "Hopfield's theorem", fails: "row sums reach 1"},
		{parameters: pair + "; gain: 0.45; R: 2", holds: "Hopfield's theorem", fails: "row sums reach 1.8"},
		{parameters: "W: [[-9, 4], [0.2, 0]]", holds: "the contraction test", fails: "W[0,1] is 4"},
		{parameters: "W: [[-1e13, 0, 0], [0, 3, -4], [0, 4, 3]]", fails: "W[1,2] is -4"},
		{parameters: "W: [[0, 1e13, 1e13], [1e13, 3, -4], [1e13, 4, 3]]", fails: "W[1,2] is -4"},
		{parameters: "W: [[-1, 1, 1], [1, 3e-13, -4e-13], [1, 4e-13, 3e-13]]; gain: 1e13", fails: "W[1,2] is -4e-13"},
		{parameters: "X: sign(normal(3, 8)); W: pinv(X) @ X; gain: 2", holds: "Hopfield's theorem", fails: "row sums"},
		{parameters: "W: normal(100, 100)/25", holds: "the contraction test", fails: "W["},
		{parameters: "W: normal(100, 100)/15", fails: "spectral norm"},
		{parameters: pair, energy: "sum(v)", fails: "row sums"},
		{parameters: pair + "; gain: 0.1; I: sin(t)"},
		{family: additive.Family{Activation: additive.Gaussian}, parameters: pair, fails: "gaussian"},
		{family: additive.Family{Activation: additive.Sign}, parameters: pair, fails: "jumps"},
		{family: additive.Family{Learning: additive.Hebb}, parameters: pair, holds: "Hopfield's theorem on runs with W symmetric"},
		{family: additive.Family{Form: additive.VYForm}, parameters: pair, holds: "Hopfield's theorem on runs with y within the range of the activation"},
	} {
		var holds []string
		fails := ""
		for _, theorem := range ofFamily(t, c.family, c.parameters, c.energy).Theorems() {
			if theorem.Holds() {
				holds = append(holds, strings.TrimSpace(theorem.Name+" "+theorem.Scope))
			}
			for _, h := range theorem.Hypotheses {
				if !h.Holds {
					fails += h.Claim + ": " + h.Detail + "; "
				}
			}
		}
		if strings.Join(holds, "; ") != c.holds || (fails == "") != (c.fails == "") || !strings.Contains(fails, c.fails) {
			t.Errorf("%+v\nholds: %s\nfails: %s", c, holds, fails)
		}
	}
}

func TestAContractingNetworkIsStableAtEveryState(t *testing.T) {
	rng, contracting := rand.New(rand.NewPCG(1, 1)), 0
	for i := range 150 {
		f := additive.Family{Activation: additive.Activations[i%len(additive.Activations)], Form: additive.Forms[i%2]}
		w := func() float64 { return 0.7 * rng.NormFloat64() }
		parameters := fmt.Sprintf("W: [[%v, %v], [%v, %v]]; tau: [0.5, 2]; gain: [1.5, 0.7]", w(), w(), w(), w())
		sys := ofFamily(t, f, parameters, "")
		jacobian, err := sys.Jacobian()
		if err != nil {
			t.Fatal(err)
		}
		if !f.Theorems(sys)[1].Holds() {
			continue
		}
		contracting++
		for range 20 {
			if j := mat.NewDense(2, 2, sys.Eval(0, []float64{w(), w()}, jacobian)[0].Data); mat.Trace(j) >= 0 || mat.Det(j) <= 0 {
				t.Fatalf("%+v with %s has the Jacobian %v", f, parameters, j)
			}
		}
	}
	if contracting < 30 || contracting > 120 {
		t.Errorf("%d of the networks contract", contracting)
	}
}
