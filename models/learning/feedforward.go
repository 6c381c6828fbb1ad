package learning

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/additive"
	"github.com/dynsim/dynsim/models/internal/family"
)

// The activations that a gradient can pass through. The first of each list is the default.
var (
	Activations = []additive.Activation{additive.Tanh, additive.Logistic, additive.Arctan, additive.ReLU, additive.Gaussian, additive.Linear}
	Outputs     = []additive.Activation{additive.Linear, additive.Tanh, additive.Logistic, additive.Arctan}
)

// Feedforward is a network of layers that learns by backpropagation, as a model
// file names it. Without the parameter hidden it is the delta rule, or with a
// hinge loss the perceptron. Layer k, from 1, has the states Wk and bk.
type Feedforward struct {
	Activation additive.Activation // of the hidden layers
	Output     additive.Activation
	Scaling    Scaling
	Training
}

// Expand implements [model.Family].
func (f Feedforward) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	x, y := examples(d)
	d.Default("hidden: 0")
	hidden := slices.DeleteFunc(counts(d, "hidden", 0), func(n int) bool { return n == 0 })
	sizes := slices.Concat([]int{x.columns}, hidden, []int{y.columns})
	if len(hidden) == 0 && f.Activation != "" {
		d.Fail("hidden", "activation is that of the hidden layers, and there are none; give their sizes in hidden, or use the option output")
	}
	f.Activation, f.Output = family.Choice(d, "activation", f.Activation, Activations), family.Choice(d, "output", f.Output, Outputs)
	f.requireReachable(d)

	layers, standard := len(sizes)-1, f.standardise(d, len(hidden) > 0)
	var weights []weight
	size := 0
	for k := 1; k <= layers; k++ {
		startLayer(d, sizes, k, standard)
		w, b := plainWeight(fmt.Sprint("W", k)), plainWeight(fmt.Sprint("b", k))
		if standard {
			w, b = inStandardUnits(w, b, k == 1, k == layers)
		}
		weights, size = append(weights, w, b), size+sizes[k]*sizes[k-1]
	}
	if f.Activation == additive.ReLU {
		allowForJumps(d, smallestWeight(d, standard))
	}
	allowForSize(d, x.rows, size)
	f.train(d, x.rows, weights)
	d.Write(f.functions(layers))
	d.RefuseUnused(append([]string{"hidden", "d_train_mean"}, supervisedParameters...)...)
	return nil
}

// functions returns the equations of network(x) and its parts. A layer has a
// column for each example, so that vector code runs along the examples.
func (f Feedforward) functions(layers int) string {
	equations, below := "output(u): "+formula(f.Output), "x.T"
	if layers > 1 {
		equations += "; phi(u): " + formula(f.Activation)
	}
	for k := 1; k < layers; k++ {
		equations += fmt.Sprintf("; layer%d(x): phi(W%[1]d @ %s + b%[1]d[:, None])", k, below)
		below = fmt.Sprintf("layer%d(x)", k)
	}
	return equations + fmt.Sprintf("; network(x): output(W%d @ %s + b%[1]d[:, None]).T", layers, below)
}

// formula returns an activation at gain 1, in terms of u.
func formula(a additive.Activation) string {
	return strings.ReplaceAll(family.FactsOf(a).Phi, "gain*", "")
}

// requireReachable refuses a target that the output can never approach.
func (f Feedforward) requireReachable(d family.Draft) {
	phi := family.FactsOf(f.Output)
	if family.Choice(d, "loss", f.Loss, Losses) != Squared {
		if phi.Low >= 0 {
			d.Fail("", "the loss %s needs an output of either sign; remove the option output", f.Loss)
		}
		return
	}
	name := "targets"
	if d.Has("series") {
		name = "series"
	}
	targets := d.Value(name)
	if i := slices.IndexFunc(targets.Data, phi.Misses); i >= 0 {
		d.Fail(name, "row %d of %s holds %g, but a %s output stays between %g and %g; rescale the targets, or use a linear output",
			targets.Shape.Index(i)[0]+1, source(d, name), targets.Data[i], f.Output, phi.Low, phi.High)
	}
}

// startLayer gives layer k its initial weights. Hidden units must start
// apart, and the first are scaled to the data so that they do not start saturated.
func startLayer(d family.Draft, sizes []int, k int, standard bool) {
	units, fanIn := sizes[k], sizes[k-1]
	weights, biases := fmt.Sprintf("normal(%d, %d)/sqrt(%[2]d)", units, fanIn), fmt.Sprintf("zeros(%d)", units)
	switch first, last := k == 1, k == len(sizes)-1; {
	case first && last:
		weights = fmt.Sprintf("zeros(%d, %d)", units, fanIn)
	case first && standard:
		weights += "/x_train_spread"
		biases = fmt.Sprintf("normal(%d)/2 - W1 @ x_train_mean", units)
	case first:
		weights += "/max(" + inputSpread + ", 1)"
		biases = fmt.Sprintf("normal(%d)/2 - W1 @ %s", units, inputMean)
	case last && standard:
		weights += "*d_train_spread"
		biases += " + d_train_mean"
	}
	start(d, fmt.Sprint("W", k), weights, units, fanIn)
	start(d, fmt.Sprint("b", k), biases, units)
}

// standardise reports whether the network learns in standard units, and if so defines them.
func (f Feedforward) standardise(d family.Draft, hidden bool) bool {
	freeTargets := f.Output == additive.Linear && family.Choice(d, "loss", f.Loss, Losses) == Squared
	switch family.Choice(d, "scaling", f.Scaling, Scalings) {
	case Unscaled:
		return false
	case AutoScaled:
		awkward := farFromOne(d, "x_train", inputSpread) || freeTargets && farFromOne(d, "d_train", targetSpread)
		if !hidden || !awkward || eulerStep(d) > 0 {
			return false
		}
	}
	d.Default("x_train_mean: " + inputMean)
	d.Define(model.Define("x_train_spread", spreadOrOne(inputSpread, "x_train, axis=0")))
	switch {
	case !hidden: // a lone layer takes the same path in any unit of the targets
	case freeTargets:
		d.Default("d_train_mean: " + targetMean)
		d.Define(model.Define("d_train_spread", spreadOrOne(targetSpread, "d_train")))
	default:
		d.Default("d_train_mean: 0; d_train_spread: 1")
	}
	return true
}

// A Scaling chooses the units in which a feedforward network descends its loss. It changes
// only the path: the weights, the outputs and the loss stay in the units of the data.
// The default is AutoScaled.
type Scaling string

// The scalings.
const (
	// AutoScaled is Standardised for a network with hidden layers whose data is far from a size of 1,
	// where the plain flow is too stiff to follow. Euler's steps stay the textbook's.
	AutoScaled Scaling = "auto"
	// Unscaled is the plain gradient.
	Unscaled Scaling = "none"
	// Standardised learns as if the inputs and the targets had mean 0 and spread 1.
	Standardised Scaling = "standard"
)

// Scalings lists them all.
var Scalings = []Scaling{AutoScaled, Unscaled, Standardised}

// The mean and the standard deviation of each column of the inputs, and those of all the targets.
const (
	inputMean    = "mean(x_train, axis=0)"
	inputSpread  = "sqrt(mean((x_train - " + inputMean + ")^2, axis=0))"
	targetMean   = "mean(d_train, axis=0)"
	targetSpread = "sqrt(mean((d_train - " + targetMean + ")^2))"
)

func farFromOne(d family.Draft, table, spread string) bool {
	const large, small = 10, 0.05 // beyond these the plain flow is hundreds of times stiffer
	size := d.Number(fmt.Sprintf("amax(sqrt(mean(%s^2, axis=0)))", table))
	return size > large || d.Number("amax("+spread+")") < small
}

// spreadOrOne returns an expression that is 1 for constant values, whose spread is only rounding.
func spreadOrOne(spread, values string) string {
	return fmt.Sprintf("if(amax(%s) > amin(%[1]s), %s, 1)", values, spread)
}

// inStandardUnits returns how a layer moves if it descends the gradient of the standardised problem.
// There the first layer's weights are W*x_train_spread and b + W @ x_train_mean, and the last layer's
// weights and the root of the loss are divided by d_train_spread.
func inStandardUnits(w, b weight, first, last bool) (weight, weight) {
	if first {
		w.slope = fmt.Sprintf("(%s - outer(%s, x_train_mean))/x_train_spread^2", w.slope, b.slope)
		b.slope = fmt.Sprintf("(%s - (%s) @ x_train_mean)", b.slope, w.slope)
		b.speed = fmt.Sprintf("(%s + %s @ x_train_mean)", b.speed, w.speed)
		w.speed += "*x_train_spread"
	}
	if !last {
		w.slope, b.slope = w.slope+"/d_train_spread^2", b.slope+"/d_train_spread^2"
		w.speed, b.speed = w.speed+"*d_train_spread", b.speed+"*d_train_spread"
	}
	return w, b
}

// smallestWeight returns about the size of the layer whose weights are least.
func smallestWeight(d family.Draft, standard bool) float64 {
	if !standard {
		return 1
	}
	size := min(1, 1/d.Number("amax(x_train_spread)"))
	if d.Has("d_train_spread") {
		return min(size, d.Number("d_train_spread"))
	}
	return size
}

func meanSpread(d family.Draft) float64 { return d.Number("mean(" + inputSpread + ")") }
