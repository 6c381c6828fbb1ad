package additive

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// Leaky is the family of uncoupled RC neurons, C v' = -v/R + I. Under a
// constant input their energy is sum((v - R I)^2)/2.
type Leaky struct{}

// Expand implements [model.Family].
func (Leaky) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	membrane(d)
	d.Write("dv/dt: -v/tau + I/C")
	uncoupled(d)
	if steady(d, "I", "C", "tau") {
		d.OfferEnergy("sum((v - I*tau/C)^2)/2")
	}
	d.RefuseUnused("R")
	return nil
}

// Integrator is the family of neurons without a leak, C v' = I.
type Integrator struct{}

// Expand implements [model.Family].
func (Integrator) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	d.Default("C: 1; I: 0")
	d.Positive("C")
	d.Write("dv/dt: I/C")
	uncoupled(d)
	d.RefuseUnused()
	return nil
}

// membrane completes C, R and tau = R*C. The equations use C and tau, which
// follow from whichever were given, so any of the three can be varied.
func membrane(d family.Draft) {
	d.Positive("C", "R", "tau")
	switch {
	case d.Has("R") && d.Has("tau") && d.Has("C"):
		d.Fail("tau", "tau is R*C, so give at most two of R, C and tau")
	case d.Has("R") && d.Has("tau"):
		d.Default("C: tau/R")
	case d.Has("tau"):
		d.Default("C: 1")
	default:
		d.Default("C: 1; R: 1; tau: R*C")
	}
	d.Default("I: 0")
}

// perNeuron lists the parameters that may have a value for each neuron.
var perNeuron = []string{"I", "R", "C", "tau", "gain", "tau_y"}

// population returns the number of neurons that the parameters and initial values imply.
func population(d family.Draft, names ...string) int {
	for _, name := range names {
		if value, ok := d.InitialValue(name); ok && len(value.Shape) > 0 {
			return value.Shape[0]
		}
	}
	for _, name := range perNeuron {
		if d.Has(name) && d.Size(name) > 1 {
			return d.Size(name)
		}
	}
	return 1
}

func uncoupled(d family.Draft) {
	n := population(d, "v")
	d.PerNeuron(n, perNeuron...)
	if input, _ := d.Constant("I"); n > 1 || len(input.Shape) > 0 {
		d.Shape("v", n)
	}
}

// steady reports whether none of these parameters changes in time.
func steady(d family.Draft, names ...string) bool {
	for _, name := range names {
		if _, ok := d.Constant(name); !ok {
			return false
		}
	}
	return true
}
