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
// Goroutines may share one.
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

	diagnostics diagnostics
}

// NewPlan checks a study, which may be nil. A fault in it is an [*expr.Error].
func NewPlan(sys *model.System, study *Study) (p *Plan, err error) {
	p = &Plan{sys: sys, study: cmp.Or(study, &Study{}).clone()}
	if sys.Start == sys.End {
		return nil, invalid("the system has no time to run for; set the Time of its Spec")
	}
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
	_, last := p.locate(p.runs - 1)
	p.perVariant = last + 1
	if err := p.tryVariants(); err != nil {
		return nil, err
	}
	p.layOut()
	if p.only != nil {
		err = p.only.compile()
	}
	return p, err
}

// How much of the rebuilt axes is tried before the runs: the ends of so many in every
// combination, and so many values of each.
const triedAxes, triedValues = 6, 64

// tryVariants builds the model across the rebuilt axes, so that a fault shows before hours of
// work, and finds how large the states become.
func (p *Plan) tryVariants() error {
	rebuilt := slices.DeleteFunc(slices.Clone(p.columns), func(a *axis) bool { return !a.rebuilt })
	var points []func(*axis) float64
	for corner := range 1 << min(len(rebuilt), triedAxes) {
		points = append(points, func(a *axis) float64 { return [...]float64{a.From, a.To}[corner>>slices.Index(rebuilt, a)&1] })
	}
	for _, varied := range rebuilt {
		for level := 0; level < min(varied.count, triedValues) && !varied.seed; level++ {
			points = append(points, func(a *axis) float64 { return a.in(level * varied.stride) })
		}
	}
	for i, point := range points {
		v, err := p.newVariant(point)
		if err == nil && !p.study.NoStates {
			err = p.widen(v.sys)
		}
		if err != nil {
			return err
		}
		if i == 0 {
			p.adviseOn(v)
		}
		if len(rebuilt) == 0 {
			p.only = v
		}
	}
	return nil
}

// adviseOn takes from the first build of the model what holds for all.
func (p *Plan) adviseOn(v *variant) {
	p.grain = runtime.GOMAXPROCS(0) * min(ode.Lanes(v.measures.sys, nil, p.perVariant), p.perVariant)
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
	if p.repeat.count > 1 && !p.study.Redraw && !v.sys.Noisy() && !slices.Contains(expr.Order(nodes...), v.sys.Run) {
		p.diagnostics.warn("the repeats are all alike, since the model has no noise; uniform and normal draw once for all runs unless the repeats redraw them (--redraw), and random(k) draws for each")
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
	if !p.study.StatesOnly {
		p.stateAt = len(p.columns)
	}
	p.measureAt = p.stateAt
	for _, shape := range p.shapes {
		p.measureAt += shape.Size()
	}
	p.timeAt = p.measureAt + len(p.study.Measures)
	p.width = p.timeAt
	if !p.study.StatesOnly {
		p.width += 2 // the time and the status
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
	if !p.study.StatesOnly {
		for _, a := range p.columns {
			columns = append(columns, p.columnName(a))
		}
	}
	for i, shape := range p.shapes {
		for element := range shape.Size() {
			columns = append(columns, model.Label(p.sys.States[i].Name, shape, element))
		}
	}
	for _, m := range p.study.Measures {
		columns = append(columns, p.unused(m.String()))
	}
	if !p.study.StatesOnly {
		columns = append(columns, "t", p.unused("status"))
	}
	return columns
}

func (p *Plan) columnName(a *axis) string {
	switch {
	case a.state:
		return "initial:" + a.Name
	case a.index:
		return p.unused(a.Name)
	}
	return a.Name
}

// unused keeps the name of a column apart from the model's own.
func (p *Plan) unused(name string) string {
	for p.sys.Lookup(name) != nil {
		name += "_"
	}
	return name
}

// Work returns the rows as work for package chunks.
func (p *Plan) Work() chunks.Work {
	return chunks.Work{Rows: p.runs, Width: p.width, Grain: p.grain, Compute: p.compute, Warnings: p.Warnings}
}
