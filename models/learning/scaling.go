package learning

import (
	"fmt"

	"github.com/dynsim/dynsim/models/internal/family"
)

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
