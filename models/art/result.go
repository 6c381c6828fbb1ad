package art

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// Result is what a network made of its task.
type Result struct {
	*Task
	// Responses has one for each presentation that was completed.
	Responses []Response
	// Templates has one for each node. The first Committed of them have learned, and the others are blank.
	Templates [][]float64
	Committed int
	// NodeLabels holds, in ARTMAP, the label of each committed node.
	NodeLabels []float64
	// Activities holds, for a distributed F2, its activity at the end of each presentation.
	Activities [][]float64
	// Agreement is nil unless the equations were integrated and have a discrete counterpart.
	Agreement *Agreement
	Warnings  []string
}

// An Agreement compares the equations with the discrete algorithm.
type Agreement struct {
	// Agrees says that every category and count of resets is the same, and every template to 1e-6.
	Agrees bool
	// Expected is false for slow learning, which the two time differently.
	Expected bool
	// Differing counts the presentations with another response.
	Differing int
	// TemplateError is the largest difference in a template.
	TemplateError float64
}

// Run shows an ART system its patterns, by the algorithm that its family names. The
// options, which may be nil, are those of [ode.Solve]; the discrete algorithm uses only Progress.
func Run(ctx context.Context, system *model.System, options *ode.Options) (*Result, error) {
	var o ode.Options
	if options != nil {
		o = *options
	}
	task := TaskOf(system)
	if task == nil {
		return nil, expr.Errorf(expr.Pos{}, "this system is no ART model; build it with art.Network")
	}
	if task.Algorithm == Discrete {
		result, err := task.discrete(ctx, task.Presentations(), o.Progress)
		if err == nil {
			result.review()
		}
		return result, err
	}
	observer := Observe(system, &o)
	end, err := ode.Solve(ctx, system, &o)
	if err != nil {
		return nil, err
	}
	result, err := observer.Result(ctx, end)
	if err == nil {
		result.Warnings = append(end.Warnings, result.Warnings...)
	}
	return result, err
}

// discrete makes the first presentations by the discrete algorithm.
func (t *Task) discrete(ctx context.Context, presentations int, progress func(float64)) (*Result, error) {
	learner, responses := t.learner(), make([]Response, presentations)
	for k := range responses {
		if k%64 == 0 {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if progress != nil {
				progress(float64(k) / float64(presentations))
			}
		}
		responses[k] = t.present(learner, k)
	}
	r := &Result{Task: t, Responses: responses, Templates: learner.Templates, Committed: len(learner.Templates), NodeLabels: learner.Labels}
	_, inputs := t.inputs.Dims()
	for len(r.Templates) < learner.Nodes {
		r.Templates = append(r.Templates, slices.Repeat([]float64{1}, inputs))
	}
	return r, nil
}

// compare sets the agreement with the discrete algorithm.
func (r *Result) compare(want *Result) {
	a, first := &Agreement{Expected: r.start.Rate > 1-1e-9}, ""
	for k, got := range r.Responses {
		if other := want.Responses[k]; got != other {
			if a.Differing++; first == "" {
				first = fmt.Sprintf("first at %s, with category %d after %d resets in place of %d after %d", r.name(k), got.Category, got.Resets, other.Category, other.Resets)
			}
		}
	}
	for j, template := range r.Templates {
		a.TemplateError = max(a.TemplateError, floats.Distance(template, want.Templates[j], math.Inf(1)))
	}
	a.Agrees = a.Differing == 0 && a.TemplateError <= 1e-6 && slices.Equal(r.NodeLabels, want.NodeLabels)
	if r.Agreement = a; a.Expected && !a.Agrees {
		if first == "" {
			first = fmt.Sprintf("by %.2g in a template", a.TemplateError)
		}
		r.warn("the equations differ from the discrete algorithm, %s; noise, a changed solver or time constant, or a near tie (within eta or delta) can cause that, and the option algorithm: discrete is exact", first)
	}
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// name words presentation k for a message.
func (t *Task) name(k int) string {
	switch {
	case k >= t.Learned():
		return fmt.Sprintf("test pattern %d", k-t.Learned())
	case t.Epochs > 1:
		return fmt.Sprintf("pattern %d of epoch %d", t.Row(k), k/t.Patterns)
	}
	return fmt.Sprintf("pattern %d", k)
}

// review warns of what the input or the responses show to be amiss.
func (r *Result) review() {
	causes := map[string][]int{}
	var order []string
	for k, response := range r.Responses {
		if cause := r.failure(k, response); cause != "" {
			if causes[cause] = append(causes[cause], k); len(causes[cause]) == 1 {
				order = append(order, cause)
			}
		}
	}
	for _, cause := range order {
		who := r.name(causes[cause][0])
		if more := len(causes[cause]) - 1; more > 0 {
			who += fmt.Sprintf(" and %d more", more)
		}
		r.warn("%s got category -1: %s", who, cause)
	}
	if len(r.Responses) < r.Presentations() {
		r.warn("the time ended after %d of %d presentations; leave time out to show them all", len(r.Responses), r.Presentations())
	}
	if given := r.value("patterns"); len(given.Shape) == 1 && r.Patterns == 1 && len(given.Data) > 1 {
		r.warn("patterns is a flat list, and was taken as one pattern; for one feature of many patterns, write reshape(..., -1, 1)")
	}
	if clipped := r.clipped(); clipped > 0 {
		r.warn("the range was exceeded by %d of the raw values, which were clipped to it", clipped)
	}
}

// failure returns why a presentation found no category, or "" if it did or need not.
func (r *Result) failure(k int, response Response) string {
	switch {
	case response.Category >= 0:
		return ""
	case slices.Max(r.inputs.RawRowView(r.Row(k))) == 0:
		return "a pattern of zeros is no input; the option coding: complement makes it one"
	case k >= r.Learned():
		return ""
	case response.Resets > 0 && response.Resets == r.start.Nodes:
		return fmt.Sprintf("every node was reset, and none is left; raise nodes from %d or leave it out, or lower the vigilance", r.start.Nodes)
	case r.Map && response.Resets > 0:
		return "it matches the template of a node with another label in full; look for equal patterns with different labels, and use coding: complement"
	}
	return "no node resonated in time; leave t_on and the solver at their defaults"
}

func (t *Task) clipped() (count int) {
	if t.Range == nil {
		return 0
	}
	low, high := t.Range.RawRowView(0), t.Range.RawRowView(1)
	for _, name := range []string{"patterns", "test"} {
		for i, x := range t.value(name).Data {
			if x < low[i%len(low)] || x > high[i%len(low)] {
				count++
			}
		}
	}
	return count
}

// Memory returns the committed templates, in ARTMAP each followed by its label, as
// [Network.Templates] and the parameter templates take them. With none it has one blank row,
// or in ARTMAP is nil.
func (r *Result) Memory() *mat.Dense {
	_, inputs := r.inputs.Dims()
	if r.Committed == 0 && r.Map {
		return nil
	} else if r.Committed == 0 {
		return mat.NewDense(1, inputs, slices.Repeat([]float64{1}, inputs))
	}
	var rows []float64
	for j, template := range r.Templates[:r.Committed] {
		if rows = append(rows, template...); r.Map {
			rows = append(rows, r.NodeLabels[j])
		}
	}
	return mat.NewDense(r.Committed, len(rows)/r.Committed, rows)
}

// Training returns the responses while learning was on, epoch after epoch.
func (r *Result) Training() []Response { return r.Responses[:min(len(r.Responses), r.Learned())] }

// Testing returns the responses to the test patterns.
func (r *Result) Testing() []Response { return r.Responses[len(r.Training()):] }

// Predictions returns, in ARTMAP, the label for each test pattern, or NaN where it is unknown.
func (r *Result) Predictions() (labels []float64) {
	for _, response := range r.Testing() {
		if response.Category < 0 || !r.Map {
			labels = append(labels, math.NaN())
		} else {
			labels = append(labels, r.NodeLabels[response.Category])
		}
	}
	return labels
}

// Accuracy returns the share of the test patterns whose label was predicted, or NaN without test labels.
func (r *Result) Accuracy() float64 {
	if len(r.Labels) <= r.Patterns {
		return math.NaN()
	}
	right := 0.0
	for i, label := range r.Predictions() {
		if label == r.Labels[r.Patterns+i] {
			right++
		}
	}
	return right / float64(len(r.Testing()))
}
