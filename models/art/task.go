package art

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/data"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// A Task is what an ART model is shown: its patterns for some epochs, and then, with
// learning off, its test patterns. The presentations are numbered from 0 in that order.
type Task struct {
	Family
	Patterns, Epochs, Tests int
	// Features has a row for each pattern and then each test pattern, scaled but not coded.
	Features *mat.Dense
	// Labels holds the labels of those rows, as far as they are given.
	Labels []float64
	// Table is where the patterns and labels come from, or nil.
	Table *data.Examples
	// Range has a row of the raw values that are scaled to 0 and a row for 1, or is nil.
	Range *mat.Dense
	// Width is that of a pattern as a picture. It is all the features if a pattern is none.
	Width int

	inputs  *mat.Dense // the rows of Features, coded
	classes []float64  // the labels to learn, in the order of their first appearance
	start   Learner
	value   func(parameter string) expr.Array // without data if there is no such parameter
}

// TaskOf returns the task of a system, or nil if it is no ART model.
func TaskOf(system *model.System) *Task {
	f, ok := system.Family.(Family)
	if !ok {
		return nil
	}
	task := newTask(f, func(name string) expr.Array {
		if model.Find(system.Spec.Parameters, name) == nil {
			return expr.Array{}
		}
		if value, constant := system.Lookup(name).Value(); constant {
			return value
		}
		return system.Eval(system.Start, system.Initial(), system.Lookup(name))[0]
	})
	task.Table = system.Spec.Table
	return task
}

func newTask(f Family, value func(string) expr.Array) *Task {
	t := &Task{Family: f, value: value, Features: mat.DenseCopyOf(matrix(value("scaled_rows"))), inputs: matrix(value("coded_rows"))}
	rows, features := t.Features.Dims()
	t.Tests = len(value("test").Data) / features
	t.Patterns, t.Epochs = rows-t.Tests, int(t.number("epochs"))
	t.Labels = slices.Concat(value("labels").Data, value("test_labels").Data)
	if ends := value("range").Data; len(ends) > 0 {
		t.Range = mat.NewDense(2, features, nil)
		t.Range.Apply(func(i, j int, _ float64) float64 { return ends[i*len(ends)/2+j%(len(ends)/2)] }, t.Range)
	}
	t.Width = t.pictureWidth(features)
	t.start = Learner{
		Vigilance: max(t.number("vigilance"), NoVigilance), Beta: t.number("beta"), Rate: t.number("rate"),
		Epsilon: t.number("eps"), Nodes: int(t.number("nodes")),
	}
	if t.start.Rate == 0 {
		t.start.Rate = -math.Expm1(-max(t.number("t_on")-onset, 1) / t.number("tau_w"))
	}
	t.readTemplates(value("T_start"))
	if f.Map {
		seen := map[float64]bool{}
		for _, label := range slices.Concat(t.start.Labels, t.Labels[:t.Patterns]) {
			if !seen[label] {
				seen[label], t.classes = true, append(t.classes, label)
			}
		}
	}
	return t
}

func matrix(a expr.Array) *mat.Dense { return mat.NewDense(a.Shape[0], a.Shape[1], a.Data) }

// number returns a parameter, or 0 if there is none.
func (t *Task) number(name string) float64 {
	if data := t.value(name).Data; len(data) > 0 {
		return data[0]
	}
	return 0
}

func (t *Task) pictureWidth(features int) int {
	if width := t.number("width"); width > 0 {
		return int(width)
	}
	for _, name := range []string{"patterns", "test"} {
		if shape := t.value(name).Shape; len(shape) == 3 {
			return shape[2]
		}
	}
	if side := int(math.Sqrt(float64(features))); side*side == features && side > 2 {
		return side
	}
	return features
}

// readTemplates takes rows of ones at the end, which have no label, for blank nodes.
func (t *Task) readTemplates(given expr.Array) {
	if given.Data == nil {
		return
	}
	_, inputs := t.inputs.Dims()
	committed := 0
	for row := range slices.Chunk(given.Data, given.Shape[1]) {
		t.start.Templates, t.start.Labels = append(t.start.Templates, row[:inputs]), append(t.start.Labels, row[inputs:]...)
		if t.Map || slices.Min(row) < 1 {
			committed = len(t.start.Templates)
		}
	}
	t.start.Templates = t.start.Templates[:committed]
}

// Learned returns the number of presentations with learning on.
func (t *Task) Learned() int { return t.Epochs * t.Patterns }

// Presentations returns the number of all presentations.
func (t *Task) Presentations() int { return t.Learned() + t.Tests }

// Row returns the row of Features that presentation k shows.
func (t *Task) Row(k int) int {
	if k < t.Learned() {
		return k % t.Patterns
	}
	return k - t.Learned() + t.Patterns
}

// learner returns the discrete algorithm as it is before the first presentation.
func (t *Task) learner() *Learner {
	l := t.start
	l.Templates, l.Labels = slices.Clone(l.Templates), slices.Clone(l.Labels)
	for j, template := range l.Templates {
		l.Templates[j] = slices.Clone(template)
	}
	return &l
}

func (t *Task) present(l *Learner, k int) Response {
	switch row := t.Row(k); {
	case k >= t.Learned():
		return l.Classify(t.inputs.RawRowView(row))
	case t.Map:
		return l.LearnLabel(t.inputs.RawRowView(row), t.Labels[row])
	default:
		return l.Learn(t.inputs.RawRowView(row))
	}
}

// onset is about when learning starts in a presentation without a reset.
const onset = 63

// HasClassNames reports whether the labels stand for the words of a table.
func (t *Task) HasClassNames() bool { return t.Map && t.Table != nil && t.Table.Classes != nil }
