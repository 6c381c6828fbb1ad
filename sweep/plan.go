package sweep

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// Plan is a study that has been checked against a system, and is ready to compute any of its rows.
type Plan struct {
	sys   *model.System
	study Study
	design

	shapes     []expr.Shape // the largest that each state takes
	perVariant int          // the runs that share one build of the model
	only       *variant     // nil if there are several
	grain      int

	// Where the parts of a row begin. The varied values come first.
	stateAt, measureAt, timeAt, width int
	counted                           []*digit // those with a column of their own

	notes notes
}

// NewPlan checks a study, which may be nil. A fault in it is an [*expr.Error].
func NewPlan(sys *model.System, study *Study) (p *Plan, err error) {
	p = &Plan{sys: sys, study: *cmp.Or(study, &Study{})}
	if p.study.StatesOnly && (len(p.study.Measures) > 0 || p.study.NoStates) {
		return nil, invalid("a table of final states alone can neither hold measures nor leave out the states")
	}
	if len(p.study.Measures) == 0 && p.study.Transient != 0 {
		return nil, invalid("a transient applies to measures, and there are none; add one, such as mean:%s", sys.Label(0))
	}
	if p.design, err = newDesign(&p.study, sys.Seed); err != nil {
		return nil, err
	}
	if err := p.bind(); err != nil {
		return nil, err
	}
	p.perVariant = p.runs
	for _, place := range p.digits {
		if p.rebuilds(place) {
			p.perVariant /= place.count
		}
	}
	if err := p.survey(); err != nil {
		return nil, err
	}
	p.layOut()
	if p.only != nil {
		err = p.only.compile()
	}
	return p, err
}

// surveyedValues is the most values of a rebuilt axis that are all tried before the runs.
const surveyedValues = 64

// survey builds the model across the rebuilt axes, so that a fault shows before hours of
// work, and finds how large the states become.
func (p *Plan) survey() error {
	rebuilt := slices.DeleteFunc(slices.Clone(p.axes), func(a *axis) bool { return !a.rebuilt })
	try := func(value func(*axis) float64) error {
		v, err := p.newVariant(value)
		if err != nil {
			return err
		}
		if len(rebuilt) == 0 {
			p.only = v
		}
		if p.grain == 0 {
			p.adviseOn(v)
		}
		if p.study.NoStates {
			return nil
		}
		return p.widen(v.sys)
	}
	const mostAxes = 6 // whose ends are tried in every combination
	for corner := range 1 << min(len(rebuilt), mostAxes) {
		err := try(func(a *axis) float64 {
			if bit := 1 << slices.Index(rebuilt, a); corner&bit != 0 {
				return a.To
			}
			return a.From
		})
		if err != nil {
			return err
		}
	}
	for _, varied := range rebuilt {
		for i := range min(varied.count, surveyedValues) {
			err := try(func(a *axis) float64 {
				if a.digit == varied.digit {
					return a.value(i)
				}
				return a.value(0)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// adviseOn takes from the first build of the model what holds for all.
func (p *Plan) adviseOn(v *variant) {
	p.grain = runtime.GOMAXPROCS(0) * min(ode.Lanes(v.gauges.sys, nil, p.perVariant), p.perVariant)
	nodes := v.sys.Rates()
	for _, state := range v.sys.States {
		nodes = append(nodes, state.Initial)
	}
	for _, event := range v.sys.Events {
		nodes = append(nodes, event.When)
		for _, reset := range event.Set {
			nodes = append(nodes, reset.Value)
		}
	}
	if p.repeat.count > 1 && !v.sys.Noisy() && !slices.Contains(expr.Order(nodes...), v.sys.Run) {
		p.notes.warn("the repeats are all alike, since the model has no noise; uniform and normal draw once for all runs, and random(k) draws for each")
	}
}

func (p *Plan) widen(sys *model.System) error {
	if len(sys.States) != len(p.sys.States) {
		return invalid("the varied values change which states the model has, so the runs do not fit one table")
	}
	for i, state := range sys.States {
		if len(p.shapes) == i {
			p.shapes = append(p.shapes, slices.Clone(state.Var.Shape))
		}
		if len(state.Var.Shape) != len(p.shapes[i]) {
			return invalid("the varied values change how many axes %s has, so the runs do not fit one table", state.Name)
		}
		for k, length := range state.Var.Shape {
			p.shapes[i][k] = max(p.shapes[i][k], length)
		}
	}
	return nil
}

func (p *Plan) layOut() {
	if p.study.Starts != nil {
		p.counted = append(p.counted, p.start)
	}
	if p.repeat.count > 1 {
		p.counted = append(p.counted, p.repeat)
	}
	if !p.study.StatesOnly {
		p.stateAt = len(p.axes) + len(p.counted)
	}
	p.measureAt = p.stateAt
	for _, shape := range p.shapes {
		p.measureAt += shape.Size()
	}
	p.timeAt = p.measureAt + len(p.study.Measures)
	p.width = p.timeAt
	if !p.study.StatesOnly {
		p.width += 2
	}
}

// Columns names the numbers of a row:
//
//   - each varied value, as "tau" or "initial:v";
//   - "start" and "repeat", counted from 0, if the study has them;
//   - the final state, as "v" or "W[0,1]", which is NaN if the run failed;
//   - each measure, as "max:v", likewise;
//   - "t", when the run ended, and "status", its [Status].
//
// If a state's shape is varied, it has the columns of its largest, and NaN in those that a run lacks.
func (p *Plan) Columns() []string {
	var columns []string
	own := func(name string) string { // the model may use the same word
		for p.sys.Lookup(name) != nil {
			name += "_"
		}
		return name
	}
	if !p.study.StatesOnly {
		for _, a := range p.axes {
			columns = append(columns, a.label())
		}
		for _, place := range p.counted {
			columns = append(columns, own(place.name))
		}
	}
	for i, shape := range p.shapes {
		for element := range shape.Size() {
			columns = append(columns, model.Label(p.sys.States[i].Name, shape, element))
		}
	}
	for _, m := range p.study.Measures {
		columns = append(columns, own(m.String()))
	}
	if !p.study.StatesOnly {
		columns = append(columns, "t", own("status"))
	}
	return columns
}

func (a *axis) label() string {
	if a.state {
		return "initial:" + a.Name
	}
	return a.Name
}

// Work returns the rows as work for package chunks.
func (p *Plan) Work() chunks.Work {
	return chunks.Work{Rows: p.runs, Width: p.width, Grain: p.grain, Compute: p.compute, Warnings: p.Warnings}
}
