package hopfield_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/hopfield"
	"github.com/dynsim/dynsim/ode"
)

// patterns draws patterns in which each value is +1 with the given chance.
func patterns(count, neurons int, chance float64) *mat.Dense {
	random := rand.New(rand.NewPCG(7, 8))
	x := mat.NewDense(count, neurons, nil)
	x.Apply(func(int, int, float64) float64 { return math.Copysign(1, chance-random.Float64()) }, x)
	return x
}

func settle(t *testing.T, network hopfield.Network) (*model.System, []float64) {
	t.Helper()
	system, err := network.Build()
	if err != nil {
		t.Fatal(err)
	}
	result, err := ode.Solve(t.Context(), system, nil)
	if err != nil {
		t.Fatal(err)
	}
	return system, result.Final
}

func TestHebbianStorageActsAsItsMatrix(t *testing.T) {
	x, cue := patterns(4, 21, 0.5), patterns(1, 21, 0.3).RawRowView(0)
	var w mat.Dense
	w.Mul(x.T(), x)
	w.Scale(1.0/21, &w)
	for i := range 21 {
		w.Set(i, i, 0)
	}
	stored, got := settle(t, hopfield.Network{Patterns: x, Cue: cue, Gain: 3, Time: 2})
	formed, want := settle(t, hopfield.Network{W: &w, Cue: cue, Gain: 3, Time: 2})
	if !floats.EqualApprox(got, want, 1e-8) || !floats.EqualApprox(stored.Eval(0, cue, stored.Energy)[0].Data, formed.Eval(0, cue, formed.Energy)[0].Data, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestProjectionKeepsCorrelatedPatterns(t *testing.T) {
	const m = 0.957504 // m = tanh(2m)
	x := patterns(8, 60, 0.85)
	x.SetRow(7, x.RawRowView(6))
	_, got := settle(t, hopfield.Network{Family: hopfield.Family{Storage: hopfield.Projection}, Patterns: x, Cue: x.RawRowView(3), Gain: 2, Time: 40})
	if want := floats.ScaleTo(make([]float64, 60), m, x.RawRowView(3)); !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestALargeMemoryRecallsWithoutItsMatrix(t *testing.T) {
	const n = 20_000
	x := patterns(3, n, 0.5)
	cue := floats.ScaleTo(make([]float64, n), -1, x.RawRowView(1))
	floats.Scale(-1, cue[:n/4])
	for _, storage := range hopfield.Storages {
		system, final := settle(t, hopfield.Network{Family: hopfield.Family{Storage: storage}, Patterns: x, Cue: cue, Gain: 4, Time: 4})
		if slices.ContainsFunc(expr.Order(system.Energy, system.States[0].Rate), func(node *expr.Node) bool { return node.Shape.Size() > 3*n }) {
			t.Errorf("%s: an array is larger than the patterns", storage)
		}
		if match := hopfield.MemoryOf(system).Match(final); match.Nearest != 1 || !match.Reversed || match.Wrong != 0 {
			t.Errorf("%s: %+v", storage, match)
		}
	}
}

func TestPatternsAsUsersWriteThem(t *testing.T) {
	want := []float64{1, 1, -1, -1, 1, -1}
	for _, c := range []struct {
		parameters, initial string
		width               int
	}{
		{"patterns: [1, 1, -1, -1, 1, -1]; cue: patterns", "", 6},
		{"patterns: [[1, 1, 0, 0, 1, 0]]; cue: [1, 1, 0, 0, 1, 0]; width: 2", "", 2},
		{"patterns: [[255, 255, 0, 0, 255, 0]]; cue: patterns[0]", "", 6},
		{"patterns: [[2, 2, 1, 1, 2, 1]]; cue: patterns[0]", "", 6},
		{"patterns: [[[1, 1, 0], [0, 1, 0]]]; cue: 2*patterns[0] - 1", "", 3},
		{"patterns: [[1, 1, -1], [-1, 1, -1]]; cue: patterns", "", 3},
		{"patterns: [[1, 1, -1, -1, 1, -1]]", "v: reshape(patterns, 3, 2)", 2},
	} {
		system, err := model.Spec{Family: hopfield.Family{}, Parameters: model.Defs(c.parameters), Initial: model.Defs(c.initial)}.Build()
		if err != nil {
			t.Fatal(err)
		}
		if m := hopfield.MemoryOf(system); !slices.Equal(m.Patterns.RawRowView(0), want) || !slices.Equal(system.Initial(), want) || m.Width != c.width {
			t.Errorf("%s: %v of width %d, from %v", c.parameters, m.Patterns.RawRowView(0), m.Width, system.Initial())
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	for parameters, words := range map[string]string{
		"W: [[0, 1, 2], [1.1, 0, 3], [2, -3, 0]]": "W[1,2] is 3 and W[2,1] is -3; use model: additive",
		"W: [[1, -1, 1]]":                         "patterns",
		"patterns: [[0, 90, 255]]":                "> 127.5",
		"gain: 2":                                 "needs the parameter patterns",
		"patterns: [[1, -1, 1]]; cue: [1, 1]":     "the cue has 2 values",
		"patterns: [[1, -1, 1]]; W: eye(2)":       "W has 2 neurons",
		"patterns: [[1, -1, 1]]; width: 2":        "divides",
		"patterns: [[1, -1, 1]]; Cue: [1, 1, 1]":  `"cue"`,
	} {
		_, err := model.Spec{Family: hopfield.Family{}, Parameters: model.Defs(parameters)}.Build()
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", parameters, err, words)
		}
	}
}

func ExampleNetwork() {
	system, _ := hopfield.Network{
		Patterns: mat.NewDense(2, 8, []float64{
			1, 1, 1, 1, -1, -1, -1, -1,
			1, -1, 1, -1, 1, -1, 1, -1,
		}),
		Cue:  []float64{1, -1, 1, -1, 1, -1, 1, 1},
		Gain: 5,
		Time: 20,
	}.Build()
	result, _ := ode.Solve(context.Background(), system, nil)
	match := hopfield.MemoryOf(system).Match(result.Final)
	fmt.Println("pattern", match.Nearest, "with", match.Wrong, "wrong:", hopfield.Signs(result.Final))
	// Output: pattern 1 with 0 wrong: [1 -1 1 -1 1 -1 1 -1]
}
