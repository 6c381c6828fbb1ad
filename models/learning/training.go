package learning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// A Loss is what a supervised network lowers, for outputs y and targets d. The default is Squared.
type Loss string

// The losses, each summed over the outputs and averaged over the rows. The hinges take the two classes as d = ±1.
const (
	Squared      Loss = "squared"       // (d - y)^2/2
	SquaredHinge Loss = "squared-hinge" // max(0, margin - d*y)^2/2
	Hinge        Loss = "hinge"         // max(0, margin - d*y); with margin 0, Rosenblatt's rule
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

// known returns the choice in force: the first unless one is given.
func known[T ~string](d family.Draft, given T, choices []T) T {
	if given != "" && !slices.Contains(choices, given) {
		d.Fail("", "unknown option %q; choose among %v", given, choices)
	}
	return cmp.Or(given, choices[0])
}

// shown returns the expression for the rows of a table that are learned from at time t.
func (u Update) shown(d family.Draft, name string, rows int) string {
	if known(d, u, Updates) == Batch {
		return name
	}
	d.Default(fmt.Sprintf("presentation: %g; row_shown: mod(floor(t/presentation), %d)", cmp.Or(eulerStep(d), 1), rows))
	positiveNumbers(d, "presentation")
	return name + "[row_shown][None, :]"
}

// train writes the loss of the function network(x), and the equations of its weights.
func (t Training) train(d family.Draft, rows int, weights []string) {
	equations := fmt.Sprintf("cost(x, d): sum(%s)/(2*len(x))\nloss: cost(x_train, d_train)\n", t.cost(d))
	if d.Has("x_valid") {
		equations += "validation_loss: cost(x_valid, d_valid)\n"
	}
	objective, energy := "loss", "loss"
	if known(d, t.Update, Updates) != Batch {
		objective = fmt.Sprintf("cost(%s, %s)", t.Update.shown(d, "x_train", rows), t.Update.shown(d, "d_train", rows))
	}
	rule := "d{w}/dt: -eta*grad({J}, {w})\n"
	if known(d, t.Rule, Rules) == Momentum {
		rule, energy = heavyBall(d, weights)
	} else {
		d.Default("eta: 1")
	}
	positiveNumbers(d, "eta", "mass", "friction")
	for _, w := range weights {
		equations += strings.NewReplacer("{w}", w, "{J}", objective).Replace(rule)
	}
	d.Write(equations)
	if objective == "loss" && d.Energy.IsZero() { // one row's gradient may raise the loss of the others
		d.Energy = model.Of(energy)
	}
}

// heavyBall returns the equations of momentum, and their energy. The textbook's rule moves w by the new p, and
// Euler's method by the old, so with that method w' looks a step ahead. The energy holds for the flow alone.
func heavyBall(d family.Draft, weights []string) (rule, energy string) {
	const force = "(-friction*p_{w} - grad({J}, {w}))/mass"
	d.Default("mass: 1; friction: 1")
	energy = "loss"
	for _, w := range weights {
		d.Start(fmt.Sprintf("p_%s: 0*%[1]s", w))
		energy += fmt.Sprintf(" + mass*sum(p_%s^2)/2", w)
	}
	if step := eulerStep(d); step > 0 {
		return fmt.Sprintf("d{w}/dt: p_{w} + %g*%s\ndp_{w}/dt: %[2]s\n", step, force), ""
	}
	return "d{w}/dt: p_{w}\ndp_{w}/dt: " + force + "\n", energy
}

// allowForJumps loosens the default tolerance, for weights of about the given size. Where the
// flow jumps for every row of the data, a tight one would crawl through each of the jumps.
func allowForJumps(d family.Draft, size float64) {
	if d.Solver == (model.Solver{}) {
		d.Solver.Atol = 1e-4 * size
	}
}

// eulerStep returns the step if the method is Euler's, and otherwise 0.
func eulerStep(d family.Draft) float64 {
	if !strings.EqualFold(d.Solver.Method, "euler") {
		return 0
	}
	return d.Solver.Dt
}

// cost returns twice the loss of each output, in terms of x and d.
func (t Training) cost(d family.Draft) string {
	if known(d, t.Loss, Losses) == Squared {
		return "(d.T - network(x).T)^2"
	}
	targets := d.Value("d_train")
	low, high, two := twoValues(targets.Data)
	if !two {
		d.Fail("targets", "the loss %s parts two classes, so %s must hold exactly two values, such as -1 and 1; for more classes give each a column, as eye(3)[labels] does", t.Loss, source(d, "targets"))
	}
	d.Default("margin: 1")
	shortfall := fmt.Sprintf("max(0, margin - sign(d.T - %g)*network(x).T)", (low+high)/2)
	if t.Loss == Hinge {
		allowForJumps(d, 1)
		return "2*" + shortfall
	}
	return shortfall + "^2"
}

// twoValues returns the extremes of the values, and whether they differ and nothing lies between.
func twoValues(values []float64) (low, high float64, two bool) {
	low, high = slices.Min(values), slices.Max(values)
	return low, high, low < high && !slices.ContainsFunc(values, func(x float64) bool { return x != low && x != high })
}

// evaluator is the second argument of [model.Family.Expand].
type evaluator = func(model.Value) (expr.Array, error)
