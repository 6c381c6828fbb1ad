// Package art holds adaptive resonance as one system of differential equations:
// ART-1 for binary patterns, Fuzzy ART for patterns in [0, 1], and ARTMAP for
// labelled ones. Choice, reset, search, resonance and learning all come from the
// flow; only the input is switched.
//
// [Network] builds the system, and [Run] presents its patterns. [Learner] is the
// discrete algorithm that the equations reproduce, for data too large to integrate.
package art

import (
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// The options of a [Family]. The first value of each is its default.
type (
	// A Coding turns features in [0, 1] into the input of F1.
	Coding string
	// A Scaling brings raw features into [0, 1].
	Scaling string
	// An Algorithm is how the results are computed.
	Algorithm string
	// A Competition is how many nodes of F2 are active at once.
	Competition string
	// A Rest says what becomes of the time after a presentation has settled.
	Rest string
)

// The values of the options.
const (
	Plain       Coding = "none"
	Complement  Coding = "complement"  // u, and then 1 - u
	Thermometer Coding = "thermometer" // levels bits for each feature, the first round(levels*u) set

	Unscaled Scaling = "none"
	MinMax   Scaling = "minmax" // each feature by its least and greatest value in the patterns

	Equations Algorithm = "ode"
	Discrete  Algorithm = "discrete"

	Winner      Competition = "winner"
	Distributed Competition = "distributed" // graded activity, for recall from given templates

	Skip      Rest = "skip"
	Integrate Rest = "integrate"
)

// All values of each option.
var (
	Codings      = []Coding{Plain, Complement, Thermometer}
	Scalings     = []Scaling{Unscaled, MinMax}
	Algorithms   = []Algorithm{Equations, Discrete}
	Competitions = []Competition{Winner, Distributed}
	Rests        = []Rest{Skip, Integrate}
)

// Family is ART as a model file names it. Its parameters are the fields of [Network].
type Family struct {
	// Map makes it ARTMAP, which learns labels.
	Map       bool
	Coding    Coding
	Scaling   Scaling
	Algorithm Algorithm
	F2        Competition
	Rest      Rest
}

// maxPresentations bounds the epochs times the patterns, as each has a result.
const maxPresentations = 100_000_000

// Expand implements [model.Family].
func (f Family) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := draft{Draft: family.Draft{Spec: spec, Evaluate: evaluate}, Family: f}
	d.checkOptions()
	d.codeInput()
	d.checkSettings()
	d.checkLabels()
	d.loadTemplates()
	task := newTask(f, func(name string) expr.Array {
		if !d.Has(name) {
			return expr.Array{}
		}
		return d.Value(name)
	})
	d.checkTask(task)
	if f.Algorithm == Discrete {
		if !d.Time.IsZero() {
			d.Fail("", "the discrete algorithm has no time; leave time out, or remove the option algorithm, as sweeps and analyses need the equations")
		}
		d.Write("dT/dt: 0") // a system needs a state
	} else {
		d.writeEquations(task)
	}
	own := []string{
		"patterns", "test", "vigilance", "beta", "nodes", "epochs", "rate", "templates", "range", "width", "watch",
		"eta", "delta", "tau_r", "tau_q", "tau_w", "t_on", "t_gap",
	}
	if f.Map {
		own = append(own, "labels", "test_labels", "eps")
	}
	for _, derived := range []string{"coded_rows", "T_start"} {
		if d.Has(derived) {
			own = append(own, derived)
		}
	}
	d.RefuseUnused(own...)
	return nil
}

// A draft is a spec on its way to an ART model, and the sizes that are known by then.
type draft struct {
	family.Draft
	Family
	patterns, tests  int // rows
	features, inputs int // columns, before and after coding
}

func (d *draft) checkOptions() {
	known(d, "coding", d.Coding, Codings)
	known(d, "scaling", d.Scaling, Scalings)
	known(d, "algorithm", d.Algorithm, Algorithms)
	known(d, "f2", d.F2, Competitions)
	known(d, "rest", d.Rest, Rests)
	switch {
	case d.F2 != Distributed:
	case d.Map || d.Algorithm == Discrete:
		d.Fail("", "a distributed F2 exists only in the equations of model: art; remove the option f2")
	case d.Has("patterns") || !d.Has("templates"):
		d.Fail("patterns", "a distributed F2 recalls but cannot learn; give it templates from an earlier run, and its input under test in place of patterns")
	}
	for _, state := range []string{"T", "W", "T_b"} {
		if model.Find(d.Initial, state) != nil {
			d.Fail(state, "%s starts from the parameter templates; give that, and no initial value", state)
		}
	}
}

func known[T ~string](d *draft, option string, value T, choices []T) {
	if value != "" && !slices.Contains(choices, value) {
		d.Fail("", "unknown %s %q; known are %v", option, value, choices)
	}
}

// define adds a parameter that the user may not replace.
func (d *draft) define(name, text string) {
	if d.Has(name) {
		d.Fail(name, "this model keeps the name %s for itself; rename yours", name)
	}
	d.Default(name + ": " + text)
}

// number returns a parameter that must be one number from low to high.
func (d *draft) number(name string, low, high float64) float64 {
	value := d.Value(name).Data
	if len(value) != 1 {
		d.Fail(name, "%s must be one number, but has %d", name, len(value))
	}
	if value[0] < low || value[0] > high {
		d.Fail(name, "%s is %g; it must be in [%g, %g]", name, value[0], low, high)
	}
	return value[0]
}

func (d *draft) whole(name string, low, high int) int {
	value := d.number(name, float64(low), float64(high))
	if value != math.Trunc(value) {
		d.Fail(name, "%s is %g; it must be a whole number", name, value)
	}
	return int(value)
}

func (d *draft) checkSettings() {
	if d.Has("tau_w") && (d.Has("rate") || d.Algorithm == Discrete) {
		d.Fail("tau_w", "tau_w follows from rate, the share of the way that one presentation moves a template; give only rate")
	}
	if d.Map {
		d.Default("vigilance: 0; eps: 1e-6")
		d.number("eps", 1e-10, 1)
	}
	d.Default(fmt.Sprintf("vigilance: 0.75; beta: 1/%d; epochs: 1", d.inputs))
	if !d.Has("tau_w") {
		d.Default("rate: 1")
		d.number("rate", 0, 1)
	}
	d.number("vigilance", 0, 1)
	d.Positive("beta", "rate")
	d.number("beta", 0, math.Inf(1))
	epochs := d.whole("epochs", 1, maxPresentations/max(d.patterns, 1))
	if d.Has("nodes") {
		d.whole("nodes", 1, expr.MaxSize/d.inputs)
	}
	if d.Has("watch") {
		d.whole("watch", 0, epochs*d.patterns+d.tests-1)
	}
	if d.Has("width") && d.features%d.whole("width", 1, d.features) != 0 {
		d.Fail("width", "width must divide the %d values of a pattern into rows", d.features)
	}
}

// checkTask checks what needs all the parameters together.
func (d *draft) checkTask(task *Task) {
	const mostClasses = 1000
	if known := len(task.start.Templates); task.start.Nodes > 0 && task.start.Nodes < known {
		d.Fail("nodes", "there are %d templates, but only %d nodes; raise nodes, or leave it out", known, task.start.Nodes)
	}
	if d.Map && len(task.classes) == 0 {
		d.Fail("templates", "no template has a label, so there is nothing to predict; give patterns and labels to learn from")
	}
	if len(task.classes) > mostClasses && d.Algorithm != Discrete {
		d.Fail("labels", "there are %d different labels, and the equations take %d; labels name classes, so round them, or use the option algorithm: discrete", len(task.classes), mostClasses)
	}
}
