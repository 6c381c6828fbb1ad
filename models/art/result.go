package art

import (
	"context"
	"slices"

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
