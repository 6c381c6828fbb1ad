package art

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// A Prediction is what a trained network makes of a new pattern.
type Prediction struct {
	// Category is the node that resonated, or -1 if the pattern would need a new one.
	Category int
	// Label is that of the category in ARTMAP, and Class is its name or its digits. They are NaN and "" if there is none.
	Label float64
	Class string
}

// Predict classifies each of the rows, which are scaled and coded as the patterns were. It learns nothing.
func (r *Result) Predict(rows *mat.Dense) ([]Prediction, error) {
	if r.Committed == 0 || rows == nil {
		return nil, expr.Errorf(expr.Pos{}, "a prediction needs a network that has learned a category, and some rows")
	}
	saved := Saved{Templates: *model.Of(r.Memory()).Array}
	if r.Range != nil {
		saved.Range = *model.Of(r.Range).Array
	}
	return r.Task.Predict(saved, *model.Of(rows).Array)
}

// Predict is [Result.Predict] for what an earlier run of the task has learned.
func (t *Task) Predict(saved Saved, rows expr.Array) ([]Prediction, error) {
	spec := model.Spec{
		Family:     Family{Map: t.Map, Coding: t.Coding, Algorithm: Discrete},
		Parameters: []model.Def{model.Define("templates", saved.Templates), model.Define("test", rows)},
	}
	_, features := t.Features.Dims()
	fits := len(rows.Data) == features || len(rows.Shape) <= 1 || rows.Shape[1:].Size() == features
	if !fits || len(rows.Data) == 0 || len(rows.Data)%features != 0 {
		return nil, expr.Errorf(expr.Pos{}, "the data has shape %v, but the network takes %d values in each row; give it the columns of the inputs alone", rows.Shape, features)
	}
	if saved.Range.Data != nil {
		spec.Parameters = append(spec.Parameters, model.Define("range", saved.Range))
	}
	for _, name := range []string{"vigilance", "beta", "levels"} {
		if value := t.value(name); value.Data != nil {
			spec.Parameters = append(spec.Parameters, model.Define(name, value))
		}
	}
	system, err := spec.Build()
	if err != nil {
		return nil, err
	}
	test := TaskOf(system)
	learner, predictions := test.learner(), make([]Prediction, test.Tests)
	learner.Nodes = t.start.Nodes
	for k := range predictions {
		predictions[k] = t.prediction(test.present(learner, k).Category, learner.Labels)
	}
	return predictions, nil
}

func (t *Task) prediction(category int, nodeLabels []float64) Prediction {
	if category < 0 || !t.Map {
		return Prediction{Category: category, Label: math.NaN()}
	}
	return Prediction{category, nodeLabels[category], t.Table.ClassName(nodeLabels[category])}
}

// Tested returns the prediction for each of the test patterns.
func (r *Result) Tested() (predictions []Prediction) {
	for _, response := range r.Testing() {
		predictions = append(predictions, r.prediction(response.Category, r.NodeLabels))
	}
	return predictions
}

// Predictions returns, in ARTMAP, the label for each test pattern, or NaN where it is unknown.
func (r *Result) Predictions() (labels []float64) {
	for _, prediction := range r.Tested() {
		labels = append(labels, prediction.Label)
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
