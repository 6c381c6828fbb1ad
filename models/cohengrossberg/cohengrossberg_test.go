package cohengrossberg

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
)

func built(t *testing.T, spec model.Spec) *model.System {
	t.Helper()
	sys, err := spec.Build()
	if err != nil {
		t.Fatal(err)
	}
	return sys
}

func TestHopfieldsNetworkIsACase(t *testing.T) {
	const shared = "W: [[0.5, 2], [2, -1]]; I: [0.1, -0.3]; C: [2, 3]"
	var values [2][]float64
	for i, spec := range []model.Spec{
		{Family: additive.Family{}, Parameters: model.Defs(shared)},
		{
			Family: Family{}, Parameters: model.Defs(shared + "; c: -W"),
			Equations: model.Defs("a(u): 1/C; b(u): I - u; d(u): tanh(u); B(u): (I - u)*tanh(u) + log(cosh(u))"),
		},
	} {
		sys := built(t, spec)
		values[i] = sys.Eval(0, []float64{0.7, -1.2}, expr.Flatten(sys.Rates()[0], sys.Energy))[0].Data
	}
	if !floats.EqualApprox(values[0], values[1], 1e-14) || math.IsNaN(values[0][2]) {
		t.Errorf("the rates and energies are %v", values)
	}
}

func TestTheoremNamesTheHypothesisThatFails(t *testing.T) {
	const symmetric, growth = "0.5 + eye(300)/2", "a(u): u; b(u): r; B(u): r*u"
	for _, c := range []struct{ matrix, equations, region, fails string }{
		{symmetric, growth, "x: [0, 3]", ""},
		{symmetric, "b(u): r - u; d(u): tanh(u); B(u): (r - u)*tanh(u) + log(cosh(u))", "", ""},
		{"uniform(300, 300)", growth, "x: [0, 3]", "c is symmetric"},
		{symmetric, growth, "x: [-1, 3]", "fails at u = -"},
		{symmetric, "a(u): if(u > 0, 1, -1); b(u): r; B(u): r*u", "x: [0, 3]", "a(u) is never negative"},
		{symmetric, "b(u): r; d(u): sin(u); B(u): r*sin(u)", "x: [0, 3]", "d(u) never decreases"},
		{symmetric, "b(u): r - u; d(u): tanh(u); B(u): (r - u)*tanh(u)", "", "algebra does not"},
		{symmetric, "b(u): r", "", "there is no B"},
		{symmetric, "b(u): r - sum(u); B(u): (r - sum(u))*u", "", "own x"},
	} {
		sys := built(t, model.Spec{
			Family: Family{}, Parameters: model.Defs("r: 1 + uniform(300); c: " + c.matrix),
			Equations: model.Defs(c.equations), Region: model.Defs(c.region),
		})
		fails := ""
		for _, h := range sys.Theorems()[0].Hypotheses {
			if !h.Holds {
				fails += h.Claim + ": " + h.Detail + "; "
			}
		}
		if (fails == "") != (c.fails == "") || !strings.Contains(fails, c.fails) {
			t.Errorf("%s: got %q, want %q", c.equations, fails, c.fails)
		}
	}
}

func TestIncompleteModelsAreRefused(t *testing.T) {
	for parameters, words := range map[string]string{"": "parameter c", "c: [1, 2]": "square", "c: eye(2)": "function b"} {
		if _, err := (model.Spec{Family: Family{}, Parameters: model.Defs(parameters)}).Build(); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
