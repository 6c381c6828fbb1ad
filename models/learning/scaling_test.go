package learning_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/learning"
	"github.com/dynsim/dynsim/ode"
)

// Each column of z, and d, has mean 0 and spread 1.
const standardData = `u: normal(30, 2); z: (u - mean(u, axis=0))/sqrt(mean((u - mean(u, axis=0))^2, axis=0))
	v: sin(2*u[:, 0]) + u[:, 1]; d: (v - mean(v))/sqrt(mean((v - mean(v))^2)); hidden: [3, 2]; `

func TestRawDataLearnsAsIfStandardised(t *testing.T) {
	for _, rule := range learning.Rules {
		network := learning.Feedforward{Training: learning.Training{Rule: rule}}
		const raw = standardData + "inputs: z*[40, 0.001] + [1950, 0]; targets: 3e5 + 1e4*d"
		got, want := trained(t, network, raw, "", 5, adaptive), trained(t, network, standardData+"inputs: z; targets: d", "", 5, adaptive)
		if !got.Standardised || want.Standardised {
			t.Fatalf("%s: standardised is %v for raw data, and %v for standard data", rule, got.Standardised, want.Standardised)
		}
		rawOutputs, _ := got.Predict(got.Training.Inputs)
		outputs, _ := want.Predict(want.Training.Inputs)
		scaled := slices.Clone(rawOutputs.RawMatrix().Data)
		floats.AddConst(-3e5, scaled)
		floats.Scale(1e-4, scaled)
		near(t, string(rule), scaled, 1e-5, outputs.RawMatrix().Data...)
		if course, err := lyapunov.Along(t.Context(), build(t, network, raw, "", 5, adaptive)); err != nil || course.Trend != lyapunov.Falls {
			t.Errorf("%s: the energy %v, %v", rule, course.Trend, err)
		}
	}
}

func TestTextbookRulesAreNotStandardisedUnasked(t *testing.T) {
	const raw = "inputs: 100*normal(9, 2); targets: normal(9); "
	for name, system := range map[string]*model.System{
		"LMS":           build(t, learning.Feedforward{}, raw, "", 1, adaptive),
		"Euler's steps": build(t, learning.Feedforward{}, raw+"hidden: 2", "", 1, euler(0.1)),
		"scaling: none": build(t, learning.Feedforward{Scaling: learning.Unscaled}, raw+"hidden: 2", "", 1, adaptive),
	} {
		if learning.At(system, 0, system.Initial()).Standardised {
			t.Errorf("%s is standardised", name)
		}
	}
}

func TestAStandardisedNeuronFindsTheLeastSquares(t *testing.T) {
	const houses = "inputs: uniform(20, 3)*[200, 100, 0] + [50, 1900, 0.1]; targets: inputs @ [2000, 300, 0] - 5e5"
	n := trained(t, learning.Feedforward{Scaling: learning.Standardised}, houses, "", 60, adaptive)
	near(t, "weights", values(n, "W1", "b1"), 1e-6, 2000, 300, 0, -5e5)
}

func TestTheHingeSettlesOnOverlappingClasses(t *testing.T) {
	// The least mean hinge of w*x + b on these rows is 4/9, at w = 2/3 and b = 0.
	const rows = "inputs: [-2, -1.5, 0.5, -0.5, 1.5, 2]; targets: [0, 0, 0, 1, 1, 1]"
	n := trained(t, learning.Feedforward{Training: learning.Training{Loss: learning.Hinge}}, rows, "", 1000, adaptive)
	near(t, "weight and loss", values(n, "W1", "b1", "loss"), 1e-3, 2.0/3, 0, 4.0/9)
}

func TestDefaultsTakeFewSteps(t *testing.T) {
	for parameters, family := range map[string]model.Family{
		"inputs: 255*uniform(300, 3); grid: [4, 4]":                              learning.Kohonen{},
		"patterns: uniform(50, 10) > 0.3":                                        learning.Boltzmann{},
		"inputs: uniform(300, 3)/1000; grid: [4, 4]":                             learning.Kohonen{Winner: learning.Heskes},
		"inputs: normal(400, 30); targets: tanh(inputs[:, 0]); hidden: 10":       learning.Feedforward{},
		"series: 80 + 60*sin(arange(100)/2) + normal(100); window: 3; hidden: 3": learning.Feedforward{},
	} {
		result, err := ode.Solve(t.Context(), build(t, family, parameters, "", 20, adaptive), nil)
		if err != nil || result.Steps > 600 {
			t.Errorf("%s: %d steps, %v", parameters, result.Steps, err)
		}
	}
}
