package art

import (
	"errors"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/files/atomicfile"
)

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
