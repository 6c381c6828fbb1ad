package sweep

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// A layout is a study of one system: which runs there are, and where their results stand in a row.
type layout struct {
	sys   *model.System
	study Study
	design

	shapes     []expr.Shape // the largest that each state takes
	perVariant int          // the runs that share one build of the model

	// Where the parts of a row begin. The varied values come first.
	stateAt, measureAt, timeAt, width int

	diagnostics diagnostics
}

// widen makes room for the states of one build of the model.
func (l *layout) widen(sys *model.System) error {
	if len(sys.States) != len(l.sys.States) {
		return invalid("the varied values change which states the model has, so the runs do not fit one table")
	}
	for i, state := range sys.States {
		if len(l.shapes) == i {
			l.shapes = append(l.shapes, slices.Clone(state.Var.Shape))
		}
		if len(state.Var.Shape) != len(l.shapes[i]) {
			return invalid("the varied values change how many axes %s has, so the runs do not fit one table", state.Name)
		}
		for k, length := range state.Var.Shape {
			l.shapes[i][k] = max(l.shapes[i][k], length)
		}
	}
	return nil
}

func (l *layout) layOut() {
	if !l.study.StatesOnly {
		l.stateAt = len(l.columns)
	}
	l.measureAt = l.stateAt
	for _, shape := range l.shapes {
		l.measureAt += shape.Size()
	}
	l.timeAt = l.measureAt + len(l.study.Measures)
	l.width = l.timeAt
	if !l.study.StatesOnly {
		l.width += 2 // the time and the status
	}
}

func (l *layout) columnName(a *axis) string {
	switch {
	case a.state:
		return "initial:" + a.Name
	case a.index:
		return l.unused(a.Name)
	}
	return a.Name
}

// unused keeps the name of a column apart from the model's own.
func (l *layout) unused(name string) string {
	for l.sys.Lookup(name) != nil {
		name += "_"
	}
	return name
}

// results returns the columns of the measures, or without any those of the final state.
func (l *layout) results() (from, to int) {
	if len(l.study.Measures) > 0 {
		return l.measureAt, l.timeAt
	}
	return l.stateAt, l.measureAt
}
