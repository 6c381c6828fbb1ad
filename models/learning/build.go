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

func (l Lesson) build(f model.Family, parameters family.Given) (*model.System, error) {
	inputs := "inputs"
	if f == (Boltzmann{}) {
		inputs = "patterns"
	}
	parameters.Matrix(inputs, l.Inputs)
	parameters.Matrix("targets", l.Targets)
	parameters.List("series", l.Series...)
	parameters.Number("window", float64(l.Window))
	parameters.Number("horizon", float64(l.Horizon))
	parameters.Number("validation", l.Validation)
	parameters.Number("eta", l.Eta)
	parameters.Number("mass", l.Mass)
	parameters.Number("friction", l.Friction)
	return model.Spec{Family: f, Parameters: parameters, Time: family.Until(l.Time), Seed: l.Seed, Table: l.Table}.Build()
}

func sizes(name string, values ...int) (parameters family.Given) {
	list := make([]float64, len(values))
	for i, n := range values {
		list[i] = float64(n)
	}
	parameters.List(name, list...)
	return parameters
}

// Build returns the system of a network with hidden layers of these sizes.
func (f Feedforward) Build(l Lesson, hidden ...int) (*model.System, error) {
	return l.build(f, sizes("hidden", hidden...))
}

// Build returns the system of a network with so many centres. [model.System.With] sets centres and sigma.
func (f RBF) Build(l Lesson, centres int) (*model.System, error) {
	return l.build(f, sizes("centres", centres))
}

// Build returns the system of so many units.
func (f Competitive) Build(l Lesson, units int) (*model.System, error) {
	return l.build(f, sizes("units", units))
}

// Build returns the system of a map whose grid is the length of a chain, or rows and columns.
func (f Kohonen) Build(l Lesson, grid ...int) (*model.System, error) {
	return l.build(f, sizes("grid", grid...))
}

// Build returns the system of a machine with so many hidden units, whose patterns are the lesson's inputs.
func (f Boltzmann) Build(l Lesson, hidden int) (*model.System, error) {
	return l.build(f, sizes("hidden", hidden))
}
