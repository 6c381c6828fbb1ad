package art

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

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
		if first == "" {
			first = fmt.Sprintf("by %.2g in a template", a.TemplateError)
		}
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
