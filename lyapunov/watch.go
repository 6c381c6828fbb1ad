package lyapunov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// A Trend is what the energy did along a run. Later ones overrule earlier ones.
type Trend int

// The trends.
const (
	// Falls means that it never rose by more than rounding and the solver's accuracy explain.
	Falls Trend = iota
	// Jitters means that its rate was never positive, yet the model's noise raised it.
	Jitters
	// StepTooLarge means that its rate was never positive, yet it rose over a step.
	StepTooLarge
	// Rises means that its exact rate was positive, or that it jumped up, as at a reset.
	Rises
	// Undefined means that it was not a finite number.
	Undefined
)

func (t Trend) String() string {
	return [...]string{"falls", "noise", "step too large", "rises", "undefined"}[t]
}

// A Sample is the energy at one time, with its exact rate along the flow.
type Sample struct{ T, Energy, Rate float64 }

// A Course is the energy along one run.
type Course struct {
	Start, End float64 // the first and last energy
	Trend      Trend
	// Unless the energy falls, Witness is the first sample that shows the trend,
	// and State is the state there. At a jump the rate is +Inf.
	Witness Sample
	State   []float64
}

// Along runs a system, and returns the course of its energy over every step. For another span or
// solver, pass [model.System.During] or [model.System.WithSolver]. To watch a run that also does
// other work, use a [Watch].
func Along(ctx context.Context, system *model.System) (Course, error) {
	w, err := NewWatch(system, nil)
	if err != nil {
		return Course{}, err
	}
	var options ode.Options
	if err := w.Follow(&options); err != nil {
		return Course{}, err
	}
	_, err = ode.Solve(ctx, system, &options)
	return w.Course(), err
}

// WatchSettings are the settings of a [Watch].
type WatchSettings struct {
	// Rtol and Atol are the accuracy of one step, unless [Watch.Follow] finds a coarser one. A rise
	// that such an error in the state explains raises no alarm. Rtol is at least 1e-10.
	Rtol, Atol float64
	// Each, if set, is given every sample in order, some at a time. It must not keep the slice.
	Each func([]Sample)
}

// A Watch follows a system's energy through every step of a run, in constant
// memory. It judges only the states that the run visits, and serves one goroutine.
type Watch struct {
	system       *model.System
	settings     WatchSettings
	energy, rate *expr.Node
	function     *field.Function // of both, made when Step first needs it
	values       []float64

	course    Course
	last      [1]Sample
	lastState []float64 // nil before the first
	slack     slack
}

// NewWatch returns a watch for one run of a system that has an energy. settings may be nil.
func NewWatch(system *model.System, settings *WatchSettings) (w *Watch, err error) {
	defer expr.Catch(&err)
	if system.Energy == nil {
		return nil, expr.Errorf(expr.Pos{}, "the model has no energy; add one, as in \"energy: x^2/2\"")
	}
	if len(system.Delays) > 0 {
		return nil, expr.Errorf(expr.Pos{}, "with delays the energy's rate depends on the past, so an energy of the state alone shows nothing; remove the delays")
	}
	w = &Watch{system: system, settings: *cmp.Or(settings, &WatchSettings{}), energy: system.Energy}
	w.settings.Rtol = max(w.settings.Rtol, 1e-10)
	w.rate, err = model.Cached(system, rateKey{}, func() (*expr.Node, error) { return cheapestRate(system) })
	return w, err
}

type rateKey struct{}

// cheapestRate returns the energy's rate along the flow. The gradient times the rates is the
// cheaper form where the rates hold that gradient already, as in a network that descends its energy.
func cheapestRate(system *model.System) (rate *expr.Node, err error) {
	const aboutEqual = 1.1
	defer expr.Catch(&err)
	flow := map[*expr.Node]*expr.Node{system.Time: expr.Number(1)}
	byTime := expr.Tangent(flow, system.Energy)[0]
	for _, state := range system.States {
		flow[state.Var] = state.Rate
	}
	rate = expr.Tangent(flow, system.Energy)[0]
	defer expr.Catch(new(error)) // a Go function may have no gradient
	byStates, _ := energyRate(system)
	work := func(rate *expr.Node) float64 { return expr.Work(expr.Fold(append(system.Rates(), rate)...)...) }
	if byGradient := expr.Add(byTime, byStates); work(byGradient) <= aboutEqual*work(rate) {
		rate = byGradient
	}
	return rate, nil
}

// Follow has the run with these options report to the watch, after the callbacks that they have now. That costs
// less than [Watch.Step], as the run shares its work. The options must not set From.Inputs.
func (w *Watch) Follow(o *ode.Options) error {
	solver, err := ode.Resolve(w.system.WithSolver(ode.Override(w.system.Solver, o.Solver)))
	if err != nil {
		return err
	}
	w.settings.Rtol, w.settings.Atol = max(w.settings.Rtol, solver.Rtol), max(w.settings.Atol, solver.Atol)
	at := expr.Size(o.Tracked...)
	o.Tracked = append(slices.Clip(o.Tracked), w.energy, w.rate)
	take := func(row *ode.Row) { w.take(row.T, row.State, row.Tracked()[at:]) }
	if o.Uneventful = nil; o.OnStep == nil && w.settings.Each == nil {
		o.Uneventful = func(tracked []float64) bool {
			steps := len(tracked) / (at + 2)
			return w.areUneventful(tracked[at*steps:][:steps], tracked[(at+1)*steps:])
		}
	}
	o.OnStep = followedBy(o.OnStep, take)
	if solver.Rtol > 0 && o.OnRow != nil && o.Every > 0 { // adaptive steps may be long
		o.OnRow = followedBy(o.OnRow, take)
	}
	return nil
}

func followedBy(first func(*ode.Row) error, second func(*ode.Row)) func(*ode.Row) error {
	return func(row *ode.Row) (err error) {
		if first != nil {
			err = first(row)
		}
		second(row)
		return err
	}
}

// Step takes the next flat state of the run. A reset is two states at one time.
func (w *Watch) Step(t float64, x []float64) {
	if w.function == nil {
		var err error
		if w.function, err = field.Compile(w.system, w.energy, w.rate); err != nil {
			w.take(t, x, []float64{math.NaN(), math.NaN()})
			return
		}
	}
	w.values = w.function.Append(w.values[:0], t, x)
	w.take(t, x, w.values)
}

// Course returns the course of the energy over the steps so far.
func (w *Watch) Course() Course { return w.course }

// take judges a state, given its energy and that energy's rate.
func (w *Watch) take(t float64, x, values []float64) {
	s, last := Sample{t, values[0], values[1]}, &w.last[0]
	if w.lastState == nil {
		w.course.Start, *last = s.Energy, s
	}
	if !(s.Energy <= last.Energy) || s.Rate > 0 || math.IsInf(s.Energy, 0) {
		w.judge(s, x)
	}
	w.course.End, *last, w.lastState = s.Energy, s, append(w.lastState[:0], x...)
	if w.settings.Each != nil {
		w.settings.Each(w.last[:])
	}
}
