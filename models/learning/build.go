package learning

import (
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// A Lesson is the data that a network learns from, and how fast and how long it does. A zero takes the default.
type Lesson struct {
	Inputs, Targets *mat.Dense     // an example in each row; only supervised networks take targets
	Table           *data.Examples // in place of both, as [data.LoadExamples] reads it
	// Series replaces both: each sample is predicted from Window samples that end Horizon before it.
	Series          []float64
	Window, Horizon int     // by default 2 and 1
	Validation      float64 // the share of the examples to hold back
	Eta             float64 // the rate of learning, by default 1
	Mass, Friction  float64 // of Momentum, by default 1
	Time            float64 // the end of a run
	Seed            uint64
}

// build takes the name of the parameter that sets the size of the network, and its values.
func (l Lesson) build(f model.Family, name string, sizes ...int) (*model.System, error) {
	inputs, list := "inputs", []float64{}
	if f == (Boltzmann{}) {
		inputs = "patterns"
	}
	for _, size := range sizes {
		list = append(list, float64(size))
	}
	parameters := family.Given(name, list, inputs, l.Inputs, "targets", l.Targets, "series", l.Series, "window", l.Window,
		"horizon", l.Horizon, "validation", l.Validation, "eta", l.Eta, "mass", l.Mass, "friction", l.Friction)
	return family.Build(l, model.Spec{Family: f, Parameters: parameters, Time: family.Until(l.Time), Seed: l.Seed, Table: l.Table})
}

// Build returns the system of a network with hidden layers of these sizes.
func (f Feedforward) Build(l Lesson, hidden ...int) (*model.System, error) {
	return l.build(f, "hidden", hidden...)
}

// Build returns the system of a network with so many centres. [model.System.With] sets centres and sigma.
func (f RBF) Build(l Lesson, centres int) (*model.System, error) {
	return l.build(f, "centres", centres)
}

// Build returns the system of so many units.
func (f Competitive) Build(l Lesson, units int) (*model.System, error) {
	return l.build(f, "units", units)
}

// Build returns the system of a map whose grid is the length of a chain, or rows and columns.
func (f Kohonen) Build(l Lesson, grid ...int) (*model.System, error) {
	return l.build(f, "grid", grid...)
}

// Build returns the system of a machine with so many hidden units, whose patterns are the lesson's inputs.
func (f Boltzmann) Build(l Lesson, hidden int) (*model.System, error) {
	return l.build(f, "hidden", hidden)
}
