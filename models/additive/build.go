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
	parameters := family.Given("C", n.C, "R", n.R, "I", n.I)
	spec := model.Spec{Family: Leaky{}, Parameters: parameters, Initial: []model.Def{model.Define("v", n.Initial)}, Time: family.Until(n.Time)}
	if n.NoLeak {
		spec.Family = Integrator{}
	}
	return family.Build(n, spec)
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
	parameters := family.Given("W", n.W, "I", n.I, "C", n.C, "R", n.R, "tau", n.Tau, "tau_y", n.TauY, "gain", n.Gain,
		"eta", n.Eta, "tau_w", n.TauW, "delays", n.Delay, "delays", n.Delays)
	return family.Build(n, model.Spec{Family: n.Family, Parameters: parameters, Initial: family.Given("v", n.V, "y", n.Y), Time: family.Until(n.Time)})
}
