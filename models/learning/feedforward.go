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
	Training
}

// Expand implements [model.Family].
func (f Feedforward) Expand(spec *model.Spec, evaluate evaluator) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	x, y := examples(d)
	d.Default("hidden: 0")
	sizes := slices.Concat([]int{x.columns}, slices.DeleteFunc(counts(d, "hidden", 0), func(n int) bool { return n == 0 }), []int{y.columns})
	if len(sizes) == 2 && f.Activation != "" {
		d.Fail("hidden", "activation is that of the hidden layers, and there are none; give their sizes in hidden, or use the option output")
	}
	f.Activation, f.Output = known(d, f.Activation, Activations), known(d, f.Output, Outputs)
	f.requireReachable(d)
	if f.Activation == additive.ReLU {
		allowForJumps(d, 1)
	}

	var weights []string
	equations, below := "output(u): "+formula(f.Output), "x.T"
	if len(sizes) > 2 {
		equations += "; phi(u): " + formula(f.Activation)
	}
	for k := 1; k < len(sizes); k++ {
		// A layer has a column for each example, so that vector code runs along the examples.
		drive := fmt.Sprintf("W%d @ %s + b%[1]d[:, None]", k, below)
		if below = fmt.Sprintf("layer%d(x)", k); k < len(sizes)-1 {
			equations += fmt.Sprintf("; %s: phi(%s)", below, drive)
		} else {
			equations += fmt.Sprintf("; network(x): output(%s).T", drive)
		}
		weights = append(weights, startLayer(d, sizes, k)...)
	}
	f.train(d, x.rows, weights)
	d.Write(equations)
	d.RefuseUnused(append([]string{"hidden"}, supervisedParameters...)...)
	return nil
}

// formula returns an activation at gain 1, in terms of u.
func formula(a additive.Activation) string {
	facts, _ := a.Facts()
	return strings.ReplaceAll(facts.Phi, "gain*", "")
}

// requireReachable refuses a target that the output can never approach.
func (f Feedforward) requireReachable(d family.Draft) {
	phi, _ := f.Output.Facts()
	if known(d, f.Loss, Losses) != Squared {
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
	if i := slices.IndexFunc(targets.Data, func(x float64) bool { return x < phi.Low || x > phi.High }); i >= 0 {
		d.Fail(name, "row %d of %s holds %g, but a %s output stays between %g and %g; rescale the targets, or use a linear output",
			targets.Shape.Index(i)[0]+1, source(d, name), targets.Data[i], f.Output, phi.Low, phi.High)
	}
}

// startLayer gives layer k its initial weights, and returns their names. Hidden units must
// start apart, and the first are scaled to the data so that they do not start saturated.
func startLayer(d family.Draft, sizes []int, k int) []string {
	w, b, units, fanIn := fmt.Sprint("W", k), fmt.Sprint("b", k), sizes[k], sizes[k-1]
	weights, biases := fmt.Sprintf("normal(%d, %d)/sqrt(%[2]d)", units, fanIn), fmt.Sprintf("zeros(%d)", units)
	switch {
	case len(sizes) == 2:
		weights = fmt.Sprintf("zeros(%d, %d)", units, fanIn)
	case k == 1:
		weights += "/max(" + inputSpread + ", 1)"
		biases = fmt.Sprintf("normal(%d)/2 - W1 @ %s", units, inputMean)
	}
	start(d, w, weights, units, fanIn)
	start(d, b, biases, units)
	return []string{w, b}
}
