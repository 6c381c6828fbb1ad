package art

import (
	"errors"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/atomicfile"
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

// Saved is what a training leaves: [Result.Memory] and, if there is one, [Task.Range].
type Saved struct{ Templates, Range expr.Array }

// Files returns the paths in a folder that [Result.Save] may write and [Task.Load] may read.
func Files(folder string) (templates, ranges, classes string) {
	return filepath.Join(folder, "templates.csv"), filepath.Join(folder, "range.csv"), filepath.Join(folder, "classes.csv")
}

// Save writes the templates, and the names of the classes and the range if there are any. It returns
// the paths that it wrote, and replaces none of inputs.
func (r *Result) Save(folder string, inputs ...string) (written []string, err error) {
	templates, ranges, classes := Files(folder)
	save := func(path string, columns []string, rows int, row func(int) ([]float64, []string)) {
		if err = data.SaveRows(path, columns, rows, row, inputs...); err == nil {
			written = append(written, path)
		}
	}
	if memory := r.Memory(); memory != nil {
		columns := data.Numbered("T", memory)
		if r.Map {
			columns[len(columns)-1] = "label"
		}
		save(templates, columns, memory.RawMatrix().Rows, rowsOf(memory))
	}
	if err == nil && r.HasClassNames() {
		names := r.Table.Classes
		save(classes, []string{"label", "class"}, len(names), func(k int) ([]float64, []string) { return []float64{float64(k)}, names[k : k+1] })
	}
	if err == nil && r.Range != nil {
		save(ranges, data.Numbered("feature", r.Range), 2, rowsOf(r.Range))
		if errors.Is(err, atomicfile.ErrInput) { // the range was loaded from there, and has not changed
			err = nil
		}
	}
	return written, err
}

func rowsOf(m *mat.Dense) func(int) ([]float64, []string) {
	return func(i int) ([]float64, []string) { return m.RawRowView(i), nil }
}

// Load reads what [Result.Save] wrote of an earlier run of the task, for [Task.Predict].
func (t *Task) Load(folder string) (saved Saved, err error) {
	templates, ranges, classes := Files(folder)
	if saved.Templates, err = data.Load(templates); err == nil && t.Range != nil {
		saved.Range, err = data.Load(ranges)
	}
	if err != nil || !t.HasClassNames() {
		return saved, err
	}
	trained, err := data.LoadExamples(classes, data.Columns{})
	if err == nil && !slices.Equal(trained.Classes, t.Table.Classes) {
		err = expr.Errorf(expr.Pos{File: classes}, "the templates were trained on other classes than the model's table has; train again")
	}
	return saved, err
}
