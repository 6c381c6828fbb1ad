package hopfield

import (
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// Network is a Hopfield network. A list holds a value for each neuron, or one
// for all; an empty list or a 0 takes the default.
type Network struct {
	Family
	Patterns *mat.Dense // one to a row, of ±1, or of two values such as 0 and 1
	W        *mat.Dense // symmetric weights, in place of those that storage makes
	I        []float64  // by default 0
	C, R     []float64  // by default 1
	Gain     float64    // by default 1, at which patterns fade; recall needs more
	Delay    float64    // of every connection
	Delays   *mat.Dense // of each connection, in place of Delay
	Cue      []float64  // the initial state
	Time     float64    // the end of a run
}

// Build returns the network's system, whose state is v.
func (n Network) Build() (*model.System, error) {
	parameters := family.Given("patterns", n.Patterns, "W", n.W, "I", n.I, "C", n.C, "R", n.R, "gain", n.Gain,
		"delays", n.Delay, "delays", n.Delays, "cue", n.Cue)
	return family.Build(n, model.Spec{Family: n.Family, Parameters: parameters, Time: family.Until(n.Time)})
}
