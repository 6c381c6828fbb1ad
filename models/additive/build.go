package additive

import (
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// Neuron is one neuron under a constant input: C v' = -v/R + I.
type Neuron struct {
	C, R    float64 // 0 means 1
	NoLeak  bool    // a pure integrator, which has no R
	I       float64
	Initial float64
	Time    float64 // the end of a run
}

// Build returns the neuron's system, whose state is v.
func (n Neuron) Build() (*model.System, error) {
	var parameters family.Given
	parameters.Number("C", n.C)
	parameters.Number("R", n.R)
	parameters.Number("I", n.I)
	spec := model.Spec{Family: Leaky{}, Parameters: parameters, Initial: []model.Def{model.Define("v", n.Initial)}, Time: family.Until(n.Time)}
	if n.NoLeak {
		spec.Family = Integrator{}
	}
	return spec.Build()
}

// Network is an additive network. A list holds a value for each neuron, or one
// for all; an empty list or a 0 takes the default.
type Network struct {
	Family
	// W holds in row i the weights into neuron i. When they learn, it is their start, and may be nil.
	W               *mat.Dense
	I               []float64  // by default 0
	C, R, Tau, TauY []float64  // by default 1; Tau is R*C
	Gain            float64    // by default 1
	Eta, TauW       float64    // of Hebb's rule, by default 1 and 10
	Delay           float64    // of every connection
	Delays          *mat.Dense // of each connection, in place of Delay
	V, Y            []float64  // the initial values of those that are states
	Time            float64    // the end of a run
}

// Build returns the network's system. Its states are those of v, y and W that the form and the learning rule move.
func (n Network) Build() (*model.System, error) {
	var parameters, initial family.Given
	parameters.Matrix("W", n.W)
	parameters.List("I", n.I...)
	parameters.List("C", n.C...)
	parameters.List("R", n.R...)
	parameters.List("tau", n.Tau...)
	parameters.List("tau_y", n.TauY...)
	parameters.Number("gain", n.Gain)
	parameters.Number("eta", n.Eta)
	parameters.Number("tau_w", n.TauW)
	parameters.Number("delays", n.Delay)
	parameters.Matrix("delays", n.Delays)
	initial.List("v", n.V...)
	initial.List("y", n.Y...)
	return model.Spec{Family: n.Family, Parameters: parameters, Initial: initial, Time: family.Until(n.Time)}.Build()
}
