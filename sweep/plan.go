package sweep

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/sweep/chunks"
)

// Plan is a study that has been checked against a system, and is ready to compute any of its rows.
// Goroutines may share one.
type Plan struct {
	layout
	only  *variant // nil if there are several
	grain int
}

// NewPlan checks a study, which may be nil. A fault in it is an [*expr.Error].
func NewPlan(sys *model.System, study *Study) (p *Plan, err error) {
	p = &Plan{layout: layout{sys: sys, study: cmp.Or(study, &Study{}).clone()}}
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
	if err := p.bind(sys, &p.study); err != nil {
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

// Work returns the rows as work for package chunks.
func (p *Plan) Work() chunks.Work {
	return chunks.Work{Rows: p.runs, Width: p.width, Grain: p.grain, Compute: p.compute, Warnings: p.Warnings}
}

// OnWarning has each further one of [Plan.Warnings] told as it arises, one at a time. Call it before any run.
func (p *Plan) OnWarning(tell func(string)) { p.diagnostics.onWarning = tell }

// Warnings returns what a user should know of the study, and of the runs that this plan has made.
func (p *Plan) Warnings() []string {
	p.diagnostics.mutex.Lock()
	defer p.diagnostics.mutex.Unlock()
	return slices.Clone(p.diagnostics.warnings)
}

// compute fills the rows of the runs from first on.
func (p *Plan) compute(ctx context.Context, first int, rows []float64) error {
	count := len(rows) / p.width
	if first < 0 || first+count > p.runs || len(rows)%p.width != 0 {
		return invalid("%d numbers from row %d on are not whole rows of a table of %d by %d", len(rows), first, p.runs, p.width)
	}
	if p.only != nil {
		return (&batch{variant: p.only, first: first, rows: rows, stream: first}).run(ctx, count)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, b := range p.batches(first, rows) {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			b := *b // so that its compiled program goes when it is done
			if b.variant, err = p.variantOf(b.members[0]); err != nil {
				return err
			}
			if err := b.compile(); err != nil {
				return err
			}
			return b.run(ctx, len(b.members))
		})
	}
	return group.Wait()
}

// CheckStep makes the first and the last run of a study with a fixed step, and has them estimate
// their error. It returns their warnings, which name a step that would do if this one is too large.
func (p *Plan) CheckStep(ctx context.Context) ([]string, error) {
	if _, own := p.sys.Family.(interface{ ChecksItself() }); own { // ode would make the runs, and not judge them
		return nil, nil
	}
	if solver, err := ode.Resolve(p.sys); err != nil || solver.Rtol > 0 {
		return nil, err
	}
	first, err := p.checkRun(ctx, 0)
	if err != nil || p.runs == p.repeat.count {
		return first, err
	}
	last, err := p.checkRun(ctx, p.runs-p.repeat.count)
	return append(first, last...), err
}

func (p *Plan) checkRun(ctx context.Context, run int) (warnings []string, err error) {
	v := p.only
	if v == nil {
		if v, err = p.variantOf(run); err != nil {
			return nil, err
		}
	}
	options := &ode.Options{CheckStep: true, From: v.startOf(run, run)}
	options.OnWarning = func(warning string) {
		if p.runs > 1 {
			warning = p.name(run) + ": " + warning
		}
		warnings = append(warnings, warning)
	}
	if result, err := ode.Solve(ctx, v.sys, options); result == nil {
		return nil, err
	}
	return warnings, ctx.Err() // a run that fails says so in its row
}
