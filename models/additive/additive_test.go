package additive_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
	"github.com/dynsim/dynsim/models/internal/family"
	"github.com/dynsim/dynsim/ode"
)

type builder interface {
	Build() (*model.System, error)
}

func build(t *testing.T, b builder) *model.System {
	t.Helper()
	system, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return system
}

func final(t *testing.T, b builder) []float64 {
	t.Helper()
	result, err := ode.Solve(t.Context(), build(t, b), nil)
	if err != nil {
		t.Fatal(err)
	}
	return result.Final
}

func requireNear(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestSingleNeuronsFollowTheirClosedForms(t *testing.T) {
	requireNear(t, "pure", final(t, additive.Neuron{NoLeak: true, C: 4, I: 3, Initial: 1, Time: 2}), 1+3*2/4.0)
	charged := 2 * 1.5 * (1 - math.Exp(-1))
	requireNear(t, "leaky", final(t, additive.Neuron{R: 2, C: 3, I: 1.5, Time: 6}), charged)
	for _, given := range []string{"tau: 6; C: 3", "tau: 6; R: 2"} {
		requireNear(t, given, final(t, model.Spec{Family: additive.Leaky{}, Parameters: model.Defs(given + "; I: [1.5, 0]"), Time: model.Of(6)}), charged, 0)
	}
	pulsed := model.Spec{Family: additive.Leaky{}, Parameters: model.Defs("tau: 2; I: pulse(0, 2)*[1.5, 3]"), Time: model.Of(4)}
	requireNear(t, "pulsed", final(t, pulsed), charged/math.E, 2*charged/math.E)
}

func TestEachMembraneParameterCanBeVaried(t *testing.T) {
	system := build(t, additive.Neuron{I: 1})
	for _, name := range []string{"R", "C", "tau"} {
		free, err := system.Free(name)
		if err != nil || !free.States[0].Rate.DependsOn(free.Inputs[0].Var) {
			t.Errorf("%s has no effect: %v", name, err)
		}
	}
}

func TestYFormMapsOntoVForm(t *testing.T) {
	w, input, y := mat.NewDense(2, 2, []float64{2, -1.5, 1.5, 2}), []float64{0.1, -0.3}, []float64{0.2, 0.7}
	toV := func(y []float64) []float64 {
		return []float64{floats.Dot(w.RawRowView(0), y) + input[0], floats.Dot(w.RawRowView(1), y) + input[1]}
	}
	v := final(t, additive.Network{W: w, I: input, V: toV(y), Time: 5})
	requireNear(t, "W y + I", toV(final(t, additive.Network{Family: additive.Family{Form: additive.YForm}, W: w, I: input, Y: y, Time: 5})), v...)
}

func TestHebbianWeightsSettleAndLoseTheirAsymmetry(t *testing.T) {
	network := additive.Network{
		Family: additive.Family{Learning: additive.Hebb}, W: mat.NewDense(2, 2, []float64{0, 1, 0, 0}),
		I: []float64{0.5, -0.2}, Eta: 0.7, TauW: 3, Time: 3,
	}
	x := final(t, network)
	requireNear(t, "asymmetry", []float64{x[3] - x[4]}, math.Exp(-1))
	network.Time = 300
	x = final(t, network)
	requireNear(t, "w01", x[3:4], 0.7*math.Tanh(x[0])*math.Tanh(x[1]))
}

// energyRate returns the energy's rate by differentiation, and by a formula, at random activities.
func energyRate(t *testing.T, system *model.System, formula string, random *rand.Rand) (got, want float64) {
	t.Helper()
	node, err := system.Expression(formula)
	if err != nil {
		t.Fatal(err)
	}
	flow, x := map[*expr.Node]*expr.Node{}, system.Initial()
	for i, state := range system.States {
		flow[state.Var] = state.Rate
		for j := 0; state.Name != "W" && j < 3; j++ {
			system.Split(x)[i].Data[j] = random.Float64()
		}
	}
	rates := system.Eval(0, x, expr.Tangent(flow, system.Energy)[0], node)
	return rates[0].Data[0], rates[1].Data[0]
}

// The rate of each energy, by differentiation, is the theorem's sum of squares.
func TestEnergyRatesMatchTheTheorems(t *testing.T) {
	const slope, learning = "grad(sum(phi(v)), v)", "- tau_w/(2*eta)*sum(((eta*outer(y, y) - W)/tau_w)^2)"
	theorems := map[additive.Form]string{
		additive.VForm:  "-sum(" + slope + "*(-v/R + W @ y + I)^2/C)",
		additive.YForm:  "-sum((v - inverse(y))*(phi(v) - y)/tau)",
		additive.VYForm: "-sum((1/R + C/tau_y)*(v - inverse(y))*(phi(v) - y)/tau_y)",
	}
	random := rand.New(rand.NewPCG(5, 6))
	for form, theorem := range theorems {
		for _, activation := range additive.Activations {
			for _, rule := range additive.Learnings {
				parameters := "A: normal(3, 3); W: A + A.T; I: normal(3); gain: 1.3; C: [1, 2, 3]; R: [2, 1, 0.5]"
				if form == additive.YForm {
					parameters = strings.Replace(parameters, "C: [1, 2, 3]; R", "tau", 1)
				}
				system := build(t, model.Spec{Family: additive.Family{Activation: activation, Form: form, Learning: rule}, Parameters: model.Defs(parameters)})
				facts := family.FactsOf(activation)
				if has := facts.Monotone() && (form == additive.VForm || facts.Inverse != ""); has != (system.Energy != nil) {
					t.Fatalf("%s, %s, %s: energy %v", form, activation, rule, system.Energy)
				} else if !has {
					continue
				}
				formula := theorem
				if rule == additive.Hebb {
					formula += learning
				}
				if got, want := energyRate(t, system, formula, random); math.Abs(got-want) > 1e-9 || got > 1e-12 {
					t.Errorf("%s, %s, %s: the rate is %v, want %v", form, activation, rule, got, want)
				}
			}
		}
	}
}

func TestNoEnergyWithoutItsTheorem(t *testing.T) {
	for _, parameters := range []string{"W: [[0, 1], [2, 0]]", "W: eye(2); I: sin(t)", "W: eye(2)*t"} {
		if build(t, model.Spec{Family: additive.Family{}, Parameters: model.Defs(parameters)}).Energy != nil {
			t.Errorf("%s has an energy", parameters)
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for parameters, words := range map[string]string{
		"I: 1":                          "needs weights",
		"W: [[1, 2, 3], [4, 5, 6]]":     "must be square",
		"W: eye(2); I: [1, 2, 3]":       "each of the 2 neurons",
		"W: eye(2); tau: [1, 0]":        "tau[1] is 0",
		"W: eye(2); R: 1; C: 1; tau: 2": "at most two",
		"W: eye(2); gian: 2":            `"gain"`,
		"W: eye(2); gain: foo":          "foo",
		"W: eye(3)":                     "initial value of v",
	} {
		_, err := model.Spec{Family: additive.Family{}, Parameters: model.Defs(parameters), Initial: model.Defs("v: [1, 2]")}.Build()
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", parameters, err, words)
		}
	}
}

// Hopfield's two neurons of 1984 come to rest at ±0.572873.
func ExampleNetwork() {
	system, _ := additive.Network{
		Family: additive.Family{Activation: additive.Arctan},
		W:      mat.NewDense(2, 2, []float64{0, 1, 1, 0}),
		Gain:   1.4,
		V:      []float64{0.9, -0.7},
		Time:   100,
	}.Build()
	result, _ := ode.Solve(context.Background(), system, nil)
	fmt.Printf("%.6f\n", result.Final)
	// Output: [0.572873 0.572873]
}

func TestEulerIsStableOnlyBelowTwiceTau(t *testing.T) {
	for dt, stable := range map[float64]bool{5.9: true, 6.1: false} {
		v := final(t, model.Spec{
			Family: additive.Leaky{}, Parameters: model.Defs("tau: 3"), Initial: model.Defs("v: 1"),
			Time: model.Of(100 * dt), Solver: model.Solver{Method: "euler", Dt: dt},
		})[0]
		if decayed := math.Abs(v) < 1; decayed != stable {
			t.Errorf("dt = %g ends at %g", dt, v)
		}
	}
}
