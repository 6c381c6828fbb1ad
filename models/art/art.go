// Package art holds adaptive resonance as one system of differential equations:
// ART-1 for binary patterns, Fuzzy ART for patterns in [0, 1], and ARTMAP for
// labelled ones. Choice, reset, search, resonance and learning all come from the
// flow; only the input is switched.
//
// [Network] builds the system, and [Run] presents its patterns. [Learner] is the
// discrete algorithm that the equations reproduce, for data too large to integrate.
//
// An [Observer], and a Learner that learns, serve one goroutine. Goroutines may share any other value.
package art

import (
	"fmt"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// maxPresentations bounds the epochs times the patterns, as each has a result.
const maxPresentations = 100_000_000

// Expand implements [model.Family].
func (f Family) Expand(spec *model.Spec, evaluate func(model.Value) (expr.Array, error)) (err error) {
	defer expr.Catch(&err)
	d := draft{Draft: family.Draft{Spec: spec, Evaluate: evaluate}, Family: f}
	if d.FromTable("patterns") && f.Map {
		d.Supply(model.Define("labels", d.Table.Targets))
	}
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

func (d *draft) checkOptions() {
	family.Choice(d.Draft, "coding", d.Coding, Codings)
	family.Choice(d.Draft, "scaling", d.Scaling, Scalings)
	family.Choice(d.Draft, "algorithm", d.Algorithm, Algorithms)
	family.Choice(d.Draft, "f2", d.F2, Competitions)
	family.Choice(d.Draft, "rest", d.Rest, Rests)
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

func (d *draft) checkSettings() {
	if d.Has("tau_w") && (d.Has("rate") || d.Algorithm == Discrete) {
		d.Fail("tau_w", "tau_w follows from rate, the share of the way that one presentation moves a template; give only rate")
	}
	if d.Map {
		d.Default("vigilance: 0; eps: 1e-6")
		d.Within("eps", 1e-10, 1)
	}
	d.Default(fmt.Sprintf("vigilance: %g; beta: 1/%d; epochs: 1", defaultVigilance, d.inputs))
	if !d.Has("tau_w") {
		d.Default("rate: 1")
		d.Within("rate", 0, 1)
	}
	d.Within("vigilance", 0, 1)
	d.Positive("beta", "rate")
	d.Number("beta")
	epochs := d.Whole("epochs", 1, maxPresentations/max(d.patterns, 1))
	if d.Has("nodes") {
		d.Whole("nodes", 1, expr.MaxSize/d.inputs)
	}
	if d.Has("watch") {
		d.Whole("watch", 0, epochs*d.patterns+d.tests-1)
	}
	d.CheckWidth(d.features)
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
