package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// A design numbers the runs of a study: a full factorial design.
type design struct {
	axes          []*axis // of the study's Vary
	start, repeat *axis
	columns       []*axis   // the axes, then the start and the repeat if the study has them
	factors       []*factor // the slowest first
	runs          int
}

func newDesign(s *Study, seed uint64) (design, error) {
	d := design{start: indexAxis("start", 1), repeat: indexAxis("repeat", max(s.Repeats, 1)), runs: 1}
	if s.Samples < 0 || s.Repeats < 0 {
		return d, invalid("the numbers of samples and repeats cannot be negative")
	}
	if s.Starts != nil && s.Starts.IsEmpty() {
		return d, invalid("Study.Starts has no rows; leave it nil to start from the initial state")
	}
	sample := &factor{count: max(s.Samples, 1)}
	for _, given := range s.Vary {
		a, err := newAxis(given, s, seed)
		if err != nil {
			return d, err
		}
		a.factor = sample
		if !a.sampled() {
			a.factor = &factor{count: a.Count}
			d.factors = append(d.factors, a.factor)
		}
		d.axes = append(d.axes, a)
	}
	if s.Samples > 0 && !slices.ContainsFunc(d.axes, (*axis).sampled) {
		return d, invalid("there is nothing to sample; give a range without a count of values")
	}
	d.columns = slices.Clone(d.axes)
	if s.Starts != nil {
		d.start = indexAxis("start", s.Starts.RawMatrix().Rows)
		d.columns = append(d.columns, d.start)
	}
	if s.Redraw && s.Repeats < 2 {
		return d, invalid("drawing the model anew applies to repeats, and there are none; ask for 2 or more")
	}
	d.repeat.seed, d.repeat.rebuilt = s.Redraw, s.Redraw
	if s.Repeats > 1 {
		d.columns = append(d.columns, d.repeat)
	}
	d.factors = append(d.factors, sample, d.start.factor, d.repeat.factor)
	for _, f := range slices.Backward(d.factors) {
		if f.count > MaxRuns/d.runs {
			return d, invalid("the study has more than the limit of %d runs; use fewer values, or sample them", MaxRuns)
		}
		f.stride, d.runs = d.runs, d.runs*f.count
	}
	return d, nil
}

// locate returns the number of a run's build of the model, and its number among the runs of that build.
func (d *design) locate(run int) (variant, within int) {
	for _, f := range d.factors {
		if f.rebuilds {
			variant = variant*f.count + f.level(run)
		} else {
			within = within*f.count + f.level(run)
		}
	}
	return variant, within
}

// name words a run, as in "run 7 (tau = 2, start = 3)".
func (d *design) name(run int) string {
	var parts []string
	for _, a := range d.columns {
		parts = append(parts, fmt.Sprintf("%s = %g", a.Name, a.in(run)))
	}
	return strings.TrimSuffix(fmt.Sprintf("run %d (%s)", run, strings.Join(parts, ", ")), " ()")
}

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
