// Package additive holds the additive model of a network of neurons, and the
// single neurons that it is made of.
//
// [Neuron] and [Network] build systems from Go values. [Integrator], [Leaky]
// and [Family] are the same models as a model file names them. All are plain values,
// which goroutines may share. Build copies the slices and matrices that it is given.
package additive

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// A Form says which quantities of a neuron are states. The default is VForm.
type Form string

// The forms of the additive model.
const (
	VForm  Form = "v"  // C v' = -v/R + W y + I, with y = phi(v)
	YForm  Form = "y"  // tau y' = -y + phi(W y + I)
	VYForm Form = "vy" // as VForm, with tau_y y' = -y + phi(v)
)

// Forms lists them all.
var Forms = []Form{VForm, YForm, VYForm}

// A Learning is a rule by which the weights move. The default is Fixed.
type Learning string

// The rules for the weights.
const (
	Fixed Learning = "none"
	Hebb  Learning = "hebb" // tau_w W' = -W + eta y y^T
)

// Learnings lists them all.
var Learnings = []Learning{Fixed, Hebb}

// Family is the additive network. It has an energy where the theorem gives one:
// for symmetric weights, a monotone activation and parameters that are
// constant in time. When y is a state, the activation must strictly increase
// and y must start within its range.
type Family struct {
	Activation Activation
	Form       Form
	Learning   Learning
}

// Expand implements [model.Family].
func (f Family) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	if family.Choice(d, "learning", f.Learning, Learnings) == Hebb {
		f.neurons(d, hebbianSynapses(d))
	} else {
		f.neurons(d, fixedSynapses(d))
	}
	d.RefuseUnused()
	return nil
}

// ExpandCoupled is Expand for a family built on this one, and panics as the draft does. Its n neurons have
// symmetric weights: drive is an expression in y for W @ y that need not form them, and weights one for W.
func (f Family) ExpandCoupled(d family.Draft, n int, drive, weights string) {
	f.neurons(d, synapses{[]int{n}, drive, weights, true})
}

// synapses describes how the neurons are coupled.
type synapses struct {
	shape     expr.Shape // of v and y
	drive     string     // W @ y
	weights   string
	symmetric bool
}

// delayedDrive returns the input through the weights, which takes as long as the parameter delays says.
func (s synapses) delayedDrive(d family.Draft) string {
	if !d.Has("delays") {
		return s.drive
	}
	delays, _ := d.Constant("delays")
	if i := slices.IndexFunc(delays.Data, func(delay float64) bool { return delay < 0 }); i >= 0 {
		d.Fail("delays", "%s is %g; a delay cannot be negative", model.Label("delays", delays.Shape, i), delays.Data[i])
	}
	n := s.shape.Size()
	if d.Size("delays") == 1 {
		return regexp.MustCompile(`\by\b`).ReplaceAllString(s.drive, "delay(y, delays)")
	}
	if d.Size("delays") != n*n || len(delays.Shape) == 1 {
		d.Fail("delays", "delays must be one number, or a %d by %[1]d matrix like W, whose row i holds the delays into neuron i", n)
	}
	return fmt.Sprintf("sum(%s*delay(y[None, :], delays), axis=1)", s.weights)
}

func fixedSynapses(d family.Draft) synapses {
	if !d.Has("W") {
		d.Fail("W", "this model needs weights; add the parameter W, whose row i holds the weights into neuron i")
	}
	weights, constant := d.Constant("W")
	switch {
	case !constant:
		return synapses{[]int{int(d.Value("len(W)").Data[0])}, "W @ y", "W", false}
	case len(weights.Shape) == 0 && population(d, "v", "y") == 1:
		return synapses{nil, "W*y", "W", true}
	case len(weights.Shape) != 2 || weights.Shape[0] != weights.Shape[1]:
		d.Fail("W", "W has shape %v, but must be square: row i holds the weights into neuron i", weights.Shape)
	}
	_, _, symmetric := family.Symmetry(weights)
	return synapses{weights.Shape[:1], "W @ y", "W", symmetric}
}

func hebbianSynapses(d family.Draft) synapses {
	if given := model.Find(d.Parameters, "W"); given != nil { // W is a state here, so this is where it starts
		d.Initial = model.Defaults(d.Initial, *given)
		d.Parameters = slices.DeleteFunc(d.Parameters, func(def model.Def) bool { return def.Name == "W" })
	}
	d.Default("eta: 1; tau_w: 10")
	d.Positive("eta", "tau_w")
	d.PerNeuron(1, "eta", "tau_w")
	n := population(d, "W", "v", "y")
	d.Shape("W", n, n)
	d.Write("dW/dt: (eta*outer(y, y) - W)/tau_w")
	s := synapses{shape: []int{n}, drive: "W @ y", weights: "W"}
	if weights, known := d.InitialValue("W"); known {
		_, _, s.symmetric = family.Symmetry(weights)
	}
	return s
}

// neurons writes the equations of the form, and the energy if there is one.
func (f Family) neurons(d family.Draft, s synapses) {
	phi := family.FactsOf(family.Choice(d, "activation", f.Activation, Activations))
	d.Default("gain: 1")
	d.Positive("gain", "tau", "tau_y")
	d.PerNeuron(s.shape.Size(), perNeuron...)
	d.Equations = append(d.Equations, phi.Functions()...)
	drive := s.delayedDrive(d)
	var stored string // what the neurons add to the energy
	switch family.Choice(d, "form", f.Form, Forms) {
	case VForm:
		membrane(d)
		d.Shape("v", s.shape...)
		d.Write(fmt.Sprintf("dv/dt: -v/tau + (%s + I)/C; y: phi(v)", drive))
		stored = "sum(G(v)*C/tau)"
	case YForm:
		d.Default("tau: 1; I: 0")
		d.Shape("y", s.shape...)
		d.Write(fmt.Sprintf("dy/dt: (-y + phi(v))/tau; v: %s + I", drive))
		stored = "sum(G(inverse(y)))"
	case VYForm:
		membrane(d)
		d.Default("tau_y: 1")
		d.Shape("v", s.shape...)
		d.Start("y: phi(v)")
		d.Shape("y", s.shape...)
		d.Write(fmt.Sprintf("dv/dt: -v/tau + (%s + I)/C; dy/dt: (-y + phi(v))/tau_y", drive))
		stored = "sum(G(inverse(y))*C/tau + (G(inverse(y)) - G(v) + v*(phi(v) - y))*C/tau_y)"
	}
	if !s.symmetric || !phi.Monotone() || !steady(d, perNeuron...) || !steady(d, "eta") {
		return
	}
	if strings.Contains(stored, "inverse") && !invertible(d, phi) {
		return
	}
	if f.Learning == Hebb {
		stored += " + sum(W^2)/(4*eta)"
	}
	d.OfferEnergy(fmt.Sprintf("-sum(y*(%s))/2 - sum(I*y) + %s", s.drive, stored))
}

// invertible defines the inverse of phi, if it has one where y starts.
func invertible(d family.Draft, phi family.Facts) bool {
	start, _ := d.InitialValue("y")
	if phi.Inverse == "" || slices.ContainsFunc(start.Data, phi.Misses) {
		return false
	}
	d.Equations = append(d.Equations, model.Define("inverse(u)", phi.Inverse))
	if !math.IsInf(phi.High, 0) {
		d.Region = model.Defaults(d.Region, model.Define("y", []float64{phi.Low, phi.High}))
	}
	return true
}

// An Activation names the function phi that turns a neuron's voltage into its output. The default is Tanh.
type Activation string

// The activations, each of z = gain*u.
const (
	Tanh      Activation = "tanh"
	Logistic  Activation = "logistic"  // 1/(1 + exp(-z))
	Arctan    Activation = "arctan"    // atan(z*pi/2) / (pi/2)
	Linear    Activation = "linear"    // z
	Piecewise Activation = "piecewise" // z + 1/2, kept between 0 and 1
	Square    Activation = "square"    // z^2/(1 + z^2) for z > 0, and otherwise 0
	ReLU      Activation = "relu"      // max(z, 0)
	Constant  Activation = "constant"  // the gain, whatever u is
	Threshold Activation = "threshold" // 1 from z = 0 up, and otherwise 0
	Sign      Activation = "sign"      // -1, 0 or 1
	Gaussian  Activation = "gaussian"  // exp(-z^2/2)
)

// Activations lists them all.
var Activations = []Activation{Tanh, Logistic, Arctan, Linear, Piecewise, Square, ReLU, Constant, Threshold, Sign, Gaussian}
