package learning_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
	"github.com/dynsim/dynsim/models/learning"
	"github.com/dynsim/dynsim/ode"
)

const corners = "inputs: [[0, 0], [0, 1], [1, 0], [1, 1]]; "

func build(t *testing.T, family model.Family, parameters, initial string, end float64, solver model.Solver) *model.System {
	t.Helper()
	system, err := model.Spec{Family: family, Parameters: model.Defs(parameters), Initial: model.Defs(initial), Time: model.Of(end), Solver: solver}.Build()
	if err != nil {
		t.Fatal(err)
	}
	return system
}

func trained(t *testing.T, family model.Family, parameters, initial string, end float64, solver model.Solver) *learning.Network {
	t.Helper()
	system := build(t, family, parameters, initial, end, solver)
	result, err := ode.Solve(t.Context(), system, nil)
	if err != nil {
		t.Fatal(err)
	}
	return learning.At(system, result.T, result.Final)
}

// values returns the named quantities of a network, flat and in order.
func values(n *learning.Network, names ...string) (all []float64) {
	for _, name := range names {
		all = append(all, n.Matrix(name).RawMatrix().Data...)
	}
	return all
}

func near(t *testing.T, what string, got []float64, tolerance float64, want ...float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

var adaptive model.Solver

func euler(dt float64) model.Solver { return model.Solver{Method: "euler", Dt: dt} }

func TestThePerceptronLearnsANDButNotXOR(t *testing.T) {
	perceptron := learning.Feedforward{Training: learning.Training{Loss: learning.SquaredHinge}}
	near(t, "AND", values(trained(t, perceptron, corners+"targets: [-1, -1, -1, 1]", "", 400, adaptive), "loss"), 1e-10, 0)
	xor := trained(t, perceptron, corners+"targets: [-1, 1, 1, -1]", "W1: [1, -2]; b1: 0.5", 400, adaptive)
	near(t, "XOR", values(xor, "W1", "b1", "loss"), 1e-7, 0, 0, 0, 0.5)
}

func TestEulerStepsAreRosenblattsRule(t *testing.T) {
	x, d, w := [][]float64{{0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1}}, []float64{-1, -1, -1, 1}, make([]float64, 3)
	for step := range 50 {
		if k := step % 4; d[k]*floats.Dot(w, x[k]) <= 0 {
			floats.AddScaled(w, d[k], x[k])
		}
	}
	rule := learning.Feedforward{Training: learning.Training{Loss: learning.Hinge, Update: learning.Pattern}}
	near(t, "weights", values(trained(t, rule, corners+"targets: [0, 0, 0, 1]; margin: 0", "", 50, euler(1)), "W1", "b1"), 0, w...)
}

func TestTheDeltaOfALogisticOutput(t *testing.T) {
	n := trained(t, learning.Feedforward{Output: additive.Logistic}, "inputs: [0]; targets: [1]", "b1: log(0.2/0.8)", 1, euler(1))
	near(t, "delta", []float64{values(n, "b1")[0] - math.Log(0.25)}, 1e-15, 0.128)
}

// The rule is written out for a 1-2-1 network, with the weights in the order W1, b1, W2, b2.
func TestEulerStepsAreBackpropagationWithMomentum(t *testing.T) {
	const h, mass, friction = 0.1, 0.2, 0.5
	x, d := []float64{-1, 0.5, 2}, []float64{0.3, -0.7, 0.9}
	for _, update := range learning.Updates {
		w, change := []float64{0.5, -0.3, 0.1, 0.2, 0.7, -0.6, 0}, make([]float64, 7)
		for step := range 40 {
			rows := []int{0, 1, 2}
			if update == learning.Pattern {
				rows = []int{step % 3}
			}
			floats.Scale(1-friction*h/mass, change)
			for _, k := range rows {
				a, b := math.Tanh(w[0]*x[k]+w[2]), math.Tanh(w[1]*x[k]+w[3])
				e := d[k] - (w[4]*a + w[5]*b + w[6])
				da, db := (1-a*a)*e*w[4], (1-b*b)*e*w[5]
				floats.AddScaled(change, h*h/mass/float64(len(rows)), []float64{da * x[k], db * x[k], da, db, e * a, e * b, e})
			}
			floats.Add(w, change)
		}
		n := trained(t, learning.Feedforward{Training: learning.Training{Rule: learning.Momentum, Update: update}},
			"inputs: [-1, 0.5, 2]; targets: [0.3, -0.7, 0.9]; hidden: 2; mass: 0.2; friction: 0.5",
			"W1: [0.5, -0.3]; b1: [0.1, 0.2]; W2: [0.7, -0.6]", 40*h, euler(h))
		near(t, string(update), values(n, "W1", "b1", "W2", "b2"), 1e-12, w...)
	}
}

func TestRadialUnitsFitXOR(t *testing.T) {
	n := trained(t, learning.RBF{}, corners+"targets: [0, 1, 1, 0]; centres: [[1, 1], [0, 0]]; sigma: sqrt(1/2)", "", 3000, adaptive)
	near(t, "weights", values(n, "W", "b", "loss"), 1e-6, -2.502650, -2.502650, 2.841347, 0)
}

func TestAWindowPredictsASine(t *testing.T) {
	n := trained(t, learning.Feedforward{}, "series: sin(0.7*arange(60)); validation: 0.25", "", 300, adaptive)
	near(t, "weights", values(n, "W1", "b1", "validation_loss"), 1e-7, 2*math.Cos(0.7), -1, 0, 0)
	near(t, "the last target", values(n, "d_valid")[14:], 1e-15, math.Sin(0.7*59))
	rows, _ := n.Rows(expr.Array{Shape: expr.Shape{3}, Data: []float64{math.Sin(1), math.Sin(1.7), math.Sin(2.4)}})
	next, _ := n.Predict(rows)
	near(t, "the next samples", next.RawMatrix().Data, 1e-6, math.Sin(2.4), math.Sin(3.1))
}

func TestFourUnitsShareAnIntervalEvenly(t *testing.T) {
	const inputs, start = "inputs: (arange(2000) + 1/2)/2000; ", "w: [0.1, 0.2, 0.3, 0.4]"
	for family, parameters := range map[model.Family]string{
		learning.Competitive{}:                    "units: 4",
		learning.Kohonen{}:                        "grid: 4; sigma: 0.01",
		learning.Kohonen{Winner: learning.Heskes}: "grid: 4; sigma: 0.01",
	} {
		near(t, parameters, values(trained(t, family, inputs+parameters, start, 300, adaptive), "w"), 2e-3, 0.125, 0.375, 0.625, 0.875)
	}
}

func TestAMapFollowsKohonensRule(t *testing.T) {
	x, w := []float64{0.9, 0.1, 0.45}, []float64{0.3, 0.5, 0.2, 0.7}
	for step := range 20 {
		input := x[step%3]
		winner := 0
		for k := range w {
			if math.Abs(input-w[k]) < math.Abs(input-w[winner]) {
				winner = k
			}
		}
		for k := range w {
			gap := math.Hypot(float64(k/2-winner/2), float64(k%2-winner%2))
			w[k] += 0.3 * math.Exp(-gap*gap/(2*0.64)) * (input - w[k])
		}
	}
	system := learning.Kohonen{Update: learning.Pattern}
	near(t, "units", values(trained(t, system, "inputs: [0.9, 0.1, 0.45]; grid: [2, 2]; sigma: 0.8; eta: 0.3", "w: [0.3, 0.5, 0.2, 0.7]", 20, euler(1)), "w"), 1e-13, w...)
}

func TestOnlyHeskesWinnerKeepsTheDistortionFalling(t *testing.T) {
	for winner, want := range map[learning.Winner]bool{learning.Nearest: false, learning.Heskes: true} {
		system, err := model.Spec{
			Family: learning.Kohonen{Winner: winner}, Parameters: model.Defs("inputs: uniform(20, 2); grid: 6; sigma: 1"), Time: model.Of(20),
			Energy: model.Of("sum(wins(x_train)*(h @ distance(x_train)))"), Solver: model.Solver{Dt: 0.01},
		}.Build()
		if err != nil {
			t.Fatal(err)
		}
		if course, err := lyapunov.Along(t.Context(), system); err != nil || (course.Trend == lyapunov.Falls) != want {
			t.Errorf("%s: %v, %v", winner, course.Trend, err)
		}
	}
}

func TestEachFlowDescendsItsLoss(t *testing.T) {
	const data = "inputs: normal(12, 3); targets: uniform(12, 2); "
	for family, parameters := range map[model.Family]string{
		learning.Feedforward{Output: additive.Logistic}:     data + "hidden: [4, 3]",
		learning.Feedforward{Activation: additive.Gaussian}: data + "hidden: 2; validation: 0.25",
		learning.RBF{Placement: learning.Learned}:           data + "centres: 3",
		learning.Competitive{}:                              "inputs: normal(12, 3); units: normal(3, 3)",
		learning.Kohonen{Winner: learning.Heskes}:           "inputs: normal(12, 3); grid: [2, 3]; sigma: 0.7",
	} {
		system := build(t, family, parameters, "", 1, adaptive)
		result, err := ode.Solve(t.Context(), system, nil)
		if err != nil {
			t.Fatal(err)
		}
		want := fd.Gradient(nil, func(x []float64) float64 { return -system.Eval(1, x, system.Energy)[0].Data[0] }, result.Final, &fd.Settings{Formula: fd.Central})
		near(t, parameters, system.Eval(1, result.Final, expr.Flatten(system.Rates()...))[0].Data, 1e-7, want...)
	}
}

func TestTheBoltzmannRuleIsClampedLessFreeCorrelations(t *testing.T) {
	system := build(t, learning.Boltzmann{}, "patterns: [1, 1, 1, -1]; hidden: 1; T: 2", "W: [[0, 0.8], [0.8, 0]]; b: [0.3, -0.4]", 1, adaptive)
	weight := func(v, h float64) float64 { return math.Exp((0.8*v*h + 0.3*v - 0.4*h) / 2) }
	total, want := weight(1, 1)+weight(1, -1)+weight(-1, 1)+weight(-1, -1), make([]float64, 6)
	for v, share := range map[float64]float64{1: 0.75, -1: 0.25} {
		for _, h := range []float64{1, -1} {
			floats.AddScaled(want, share*weight(v, h)/(weight(v, 1)+weight(v, -1))-weight(v, h)/total, []float64{0, v * h, v * h, 0, v, h})
		}
	}
	near(t, "rates", system.Eval(0, system.Initial(), expr.Flatten(system.Rates()...))[0].Data, 1e-14, want...)
}

func TestXORNeedsAHiddenBoltzmannUnit(t *testing.T) {
	const patterns = "patterns: [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]; "
	near(t, "without", values(trained(t, learning.Boltzmann{}, patterns+"hidden: 0", "", 100, adaptive), "loss"), 1e-8, math.Ln2)
	near(t, "with", values(trained(t, learning.Boltzmann{}, patterns+"hidden: 2", "", 500, adaptive), "loss"), 0.02, 0)
}

func TestLoadedWeightsPredictAsBefore(t *testing.T) {
	const data = "inputs: normal(1500, 2); targets: inputs[:, 0] > 0; "
	for family, parameters := range map[model.Family]string{
		learning.Feedforward{Training: learning.Training{Rule: learning.Momentum}}: data + "hidden: 3",
		learning.Feedforward{Scaling: learning.Standardised}:                       data + "hidden: 3",
		learning.RBF{Placement: learning.KMeans}:                                   data + "centres: 3",
		learning.RBF{Placement: learning.Learned}:                                  data + "centres: 1",
		learning.Kohonen{Winner: learning.Heskes}:                                  "inputs: normal(50, 2); grid: 3",
		learning.Competitive{}:                                                     "inputs: normal(50, 2); units: 3",
		learning.Boltzmann{}:                                                       "patterns: uniform(9, 3) > 0.4; hidden: 1",
	} {
		n, system := trained(t, family, parameters, "", 2, adaptive), build(t, family, parameters, "", 2, adaptive)
		folder := t.TempDir()
		if err := n.Save(folder); err != nil {
			t.Fatal(err)
		}
		loaded, err := learning.At(system, 2, system.Initial()).Load(folder)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := n.Predict(n.Training.Inputs)
		if got, err := loaded.Predict(n.Training.Inputs); err != nil || !mat.Equal(got, want) {
			t.Errorf("%s: the predictions differ (%v)", parameters, err)
		}
		if n.Kind == learning.Supervised {
			want.Sub(want, n.Training.Targets)
			near(t, parameters, values(n, "loss"), 1e-12, math.Pow(mat.Norm(want, 2), 2)/3000)
		}
	}
}

func TestPredictRefusesAMissingValue(t *testing.T) {
	n := trained(t, learning.Competitive{}, corners+"units: 2", "", 1, adaptive)
	if _, err := n.Predict(mat.NewDense(2, 2, []float64{0, 1, math.NaN(), 1})); err == nil || !strings.Contains(err.Error(), "row 2") {
		t.Errorf("got %v", err)
	}
}

func TestValidationRowsAreHeldBack(t *testing.T) {
	n := trained(t, learning.Feedforward{}, "inputs: arange(10); targets: 2*inputs; validation: 0.3", "", 1, adaptive)
	all := values(n, "x_train", "x_valid")
	floats.Scale(2, all)
	near(t, "targets", values(n, "d_train", "d_valid"), 0, all...)
	if slices.Sort(all); len(slices.Compact(all)) != 10 || len(values(n, "x_valid")) != 3 {
		t.Errorf("the rows are %v and %v", values(n, "x_train"), values(n, "x_valid"))
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	const and = corners + "targets: [0, 0, 0, 1]; "
	hinge := learning.Feedforward{Training: learning.Training{Loss: learning.Hinge}}
	for _, c := range []struct {
		family           model.Family
		parameters, want string
	}{
		{learning.Feedforward{}, corners, "needs the parameter targets"},
		{learning.Feedforward{}, corners + "targets: [0, 1, 1]", "row 4 has no partner"},
		{learning.Feedforward{}, and + "hidden: 2.5", "whole numbers"},
		{learning.Feedforward{}, and + "hiden: 2", `"hidden"`},
		{learning.Feedforward{}, and + "learning_rate: 2", `did you mean "eta"`},
		{learning.Feedforward{}, and + "eta: [1, 2]", "one number"},
		{learning.Feedforward{}, and + "validation: 20", "share"},
		{learning.Feedforward{}, and + "validation_inputs: [[1]]; validation_targets: [1]", "same columns"},
		{learning.Feedforward{}, and + "W1: [1, 1]", "under initial"},
		{learning.Feedforward{}, "series: [1, 2]", "at least 3"},
		{learning.Feedforward{Activation: additive.Tanh}, and, "hidden"},
		{learning.Feedforward{Output: additive.Logistic}, corners + "targets: [0, -1, 1, 1]", "row 2"},
		{hinge, corners + "targets: [0, 1, 2, 1]", "two values"},
		{learning.RBF{}, and + "centres: 5", "only 4 different"},
		{learning.RBF{}, and + "centres: [[1, 2, 3]]", "2 values"},
		{learning.RBF{Placement: "random"}, and + "centres: 2", "option placement cannot be"},
		{learning.Kohonen{}, corners + "grid: [500, 500]", "limit"},
		{learning.Kohonen{Update: learning.Pattern}, corners + "grid: 2", "time"},
		{learning.Boltzmann{}, "patterns: [[1, 0], [1, 0.5]]", "row 2"},
		{learning.Boltzmann{}, "patterns: ones(2, 17)", "limited to 16"},
	} {
		if _, err := (model.Spec{Family: c.family, Parameters: model.Defs(c.parameters)}).Build(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.parameters, err, c.want)
		}
	}
}
