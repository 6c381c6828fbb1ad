package learning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/models/internal/family"
)

// A Loss is what a supervised network lowers, for outputs y and targets d. The default is Squared.
type Loss string

// The losses, each summed over the outputs and averaged over the rows. The hinges take the two classes as d = ±1.
const (
	Squared      Loss = "squared"       // (d - y)^2/2
	SquaredHinge Loss = "squared-hinge" // max(0, margin - d*y)^2/2
	Hinge        Loss = "hinge"         // max(0, margin - d*y); with margin 0, Rosenblatt's rule. The batch flow rounds its corner
)

// A Rule moves the weights w down the loss J. The default is Gradient.
type Rule string

// The rules.
const (
	Gradient Rule = "gradient" // w' = -eta*grad J
	Momentum Rule = "momentum" // w' = p, mass*p' = -friction*p - grad J
)

// An Update says which rows the weights learn from at one time. The default is Batch.
type Update string

// The updates.
const (
	Batch   Update = "batch"   // all of them
	Pattern Update = "pattern" // each in turn, for the time presentation: by default 1, or one step of Euler's method
)

// The choices of each option.
var (
	Losses  = []Loss{Squared, SquaredHinge, Hinge}
	Rules   = []Rule{Gradient, Momentum}
	Updates = []Update{Batch, Pattern}
)

// Training chooses how a supervised network learns.
type Training struct {
	Loss   Loss
	Rule   Rule
	Update Update
}

var supervisedParameters = []string{"inputs", "targets", "series", "validation", "validation_inputs", "validation_targets"}

// shown returns the expression for the rows of a table that are learned from at time t.
func (u Update) shown(d family.Draft, name string, rows int) string {
	if family.Choice(d, "update", u, Updates) == Batch {
		return name
	}
	d.Default(fmt.Sprintf("presentation: %g; row_shown: mod(floor(t/presentation), %d)", cmp.Or(eulerStep(d), 1), rows))
	positiveNumbers(d, "presentation")
	return name + "[row_shown][None, :]"
}

// A weight is a state that learns. Its expressions say how it moves under a loss {J}.
type weight struct {
	name  string
	slope string // what it descends
	speed string // its momentum, in the units in which the slope is the gradient
}

func plainWeight(name string) weight {
	return weight{name: name, slope: "grad({J}, " + name + ")", speed: "p_" + name}
}

// train writes the loss of the function network(x), and the equations of its weights.
func (t Training) train(d family.Draft, rows int, weights []weight) {
	equations := fmt.Sprintf("cost(x, d): sum(%s)/(2*len(x))\nloss: cost(x_train, d_train)\n", t.cost(d))
	if d.Has("x_valid") {
		equations += "validation_loss: cost(x_valid, d_valid)\n"
	}
	rule := descent
	if family.Choice(d, "rule", t.Rule, Rules) == Momentum {
		rule = heavyBall
	}
	rates, energy := rule(d, weights)
	positiveNumbers(d, "eta", "mass", "friction")
	objective := "loss"
	if family.Choice(d, "update", t.Update, Updates) == Batch {
		d.OfferEnergy(energy)
	} else { // there is no energy, as one row's gradient may raise the loss of the others
		objective = fmt.Sprintf("cost(%s, %s)", t.Update.shown(d, "x_train", rows), t.Update.shown(d, "d_train", rows))
	}
	d.Write(equations + strings.ReplaceAll(rates, "{J}", objective))
}

// descent returns the equations of the gradient flow, and their energy.
func descent(d family.Draft, weights []weight) (rates, energy string) {
	d.Default("eta: 1")
	for _, w := range weights {
		rates += fmt.Sprintf("d%s/dt: -eta*%s\n", w.name, w.slope)
	}
	return rates, "loss"
}

// heavyBall returns the equations of momentum, and their energy. The textbook's rule moves w by the new p, and
// Euler's method by the old, so with that method w' looks a step ahead. The energy holds for the flow alone.
func heavyBall(d family.Draft, weights []weight) (rates, energy string) {
	d.Default("mass: 1; friction: 1")
	step := eulerStep(d)
	energy = "loss"
	for _, w := range weights {
		d.Start(fmt.Sprintf("p_%s: 0*%[1]s", w.name))
		velocity, force := "p_"+w.name, fmt.Sprintf("(-friction*p_%s - %s)/mass", w.name, w.slope)
		if step > 0 {
			velocity += fmt.Sprintf(" + %g*%s", step, force)
		}
		rates += fmt.Sprintf("d%s/dt: %s\ndp_%[1]s/dt: %[3]s\n", w.name, velocity, force)
		energy += fmt.Sprintf(" + mass*sum((%s)^2)/2", w.speed)
	}
	if step > 0 {
		return rates, ""
	}
	return rates, energy
}

// cost returns twice the loss of each output, in terms of x and d.
func (t Training) cost(d family.Draft) string {
	if family.Choice(d, "loss", t.Loss, Losses) == Squared {
		return "(d.T - network(x).T)^2"
	}
	targets := d.Value("d_train")
	low, high, two := twoValues(targets.Data)
	if !two {
		d.Fail("targets", "the loss %s parts two classes, so %s must hold exactly two values, such as -1 and 1; for more classes give each a column, as eye(3)[labels] does", t.Loss, source(d, "targets"))
	}
	d.Default("margin: 1")
	shortfall := fmt.Sprintf("margin - sign(d.T - %g)*network(x).T", (low+high)/2)
	switch {
	case t.Loss == SquaredHinge:
		return "max(0, " + shortfall + ")^2"
	case t.Update == Pattern || d.Solver.Dt > 0:
		allowForJumps(d, 1)
		return "2*max(0, " + shortfall + ")"
	}
	// Rows come to rest on the hinge's corner, and an adaptive method would chatter
	// across it. So a hyperbola rounds it.
	d.Default("corner: 0.001")
	positiveNumbers(d, "corner")
	return fmt.Sprintf("(%s + sqrt((%[1]s)^2 + corner^2))", shortfall)
}

// twoValues returns the extremes of the values, and whether they differ and nothing lies between.
func twoValues(values []float64) (low, high float64, two bool) {
	low, high = slices.Min(values), slices.Max(values)
	return low, high, low < high && !slices.ContainsFunc(values, func(x float64) bool { return x != low && x != high })
}
