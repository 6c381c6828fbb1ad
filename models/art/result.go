package art

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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

// discrete makes the first presentations by the discrete algorithm.
func (t *Task) discrete(ctx context.Context, presentations int, progress func(float64)) (*Result, error) {
	const betweenChecks = 64 // presentations
	learner, responses := t.learner(), make([]Response, presentations)
	for k := range responses {
		if k%betweenChecks == 0 {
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

// Memory returns the committed templates, in ARTMAP each followed by its label, as
// [Network.Templates] and the parameter templates take them. With none it has one blank row,
// or in ARTMAP is nil.
func (r *Result) Memory() *mat.Dense {
	_, inputs := r.inputs.Dims()
	switch {
	case r.Committed == 0 && r.Map:
		return nil
	case r.Committed == 0:
		return mat.NewDense(1, inputs, slices.Repeat([]float64{1}, inputs))
	}
	var rows []float64
	for j, template := range r.Templates[:r.Committed] {
		rows = append(rows, template...)
		if r.Map {
			rows = append(rows, r.NodeLabels[j])
		}
	}
	return mat.NewDense(r.Committed, len(rows)/r.Committed, rows)
}

// Training returns the responses while learning was on, epoch after epoch.
func (r *Result) Training() []Response { return r.Responses[:min(len(r.Responses), r.Learned())] }

// Testing returns the responses to the test patterns.
func (r *Result) Testing() []Response { return r.Responses[len(r.Training()):] }

// Resets returns the number of resets while learning was on.
func (r *Result) Resets() (total int) {
	for _, response := range r.Training() {
		total += response.Resets
	}
	return total
}

// StableAfter returns the number of epochs after which no pattern changed
// its category, or 0 if the last epoch changed one or was the only one.
func (r *Result) StableAfter() int {
	training := r.Training()
	if len(training) <= r.Patterns {
		return 0
	}
	epochs := 1
	for k := r.Patterns; k < len(training); k++ {
		if training[k].Category != training[k-r.Patterns].Category {
			epochs = k/r.Patterns + 1
		}
	}
	if epochs*r.Patterns >= len(training) {
		return 0
	}
	return epochs
}

// compare sets the agreement with the discrete algorithm.
func (r *Result) compare(want *Result) {
	const fastRate, templateTolerance = 1 - 1e-9, 1e-6
	a, first := &Agreement{Expected: r.start.Rate > fastRate}, ""
	for k, got := range r.Responses {
		if other := want.Responses[k]; got != other {
			a.Differing++
			if first == "" {
				first = fmt.Sprintf("first at %s, with category %d after %d resets in place of %d after %d", r.name(k), got.Category, got.Resets, other.Category, other.Resets)
			}
		}
	}
	for j, template := range r.Templates {
		a.TemplateError = max(a.TemplateError, floats.Distance(template, want.Templates[j], math.Inf(1)))
	}
	a.Agrees = a.Differing == 0 && a.TemplateError <= templateTolerance && slices.Equal(r.NodeLabels, want.NodeLabels)
	r.Agreement = a
	if a.Expected && !a.Agrees {
		first = cmp.Or(first, fmt.Sprintf("by %.2g in a template", a.TemplateError))
		r.warn("the equations differ from the discrete algorithm, %s; noise, a changed solver or time constant, or a near tie (within eta or delta) can cause that, so for exact results set the algorithm to discrete", first)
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
			if causes[cause] == nil {
				order = append(order, cause)
			}
			causes[cause] = append(causes[cause], k)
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
		r.warn("the time ended after %d of %d presentations; keep the default time to show them all", len(r.Responses), r.Presentations())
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
		return "a pattern of zeros is no input; set the coding to complement, which makes it one"
	case k >= r.Learned():
		return ""
	case response.Resets > 0 && response.Resets == r.start.Nodes:
		return fmt.Sprintf("every node was reset, and none is left; raise nodes from %d or leave it out, or lower the vigilance", r.start.Nodes)
	case r.Map && response.Resets > 0:
		return "it matches the template of a node with another label in full; look for equal patterns with different labels, and set the coding to complement"
	}
	return "no node resonated in time; keep the defaults of t_on and of the solver"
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
