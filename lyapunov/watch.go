package lyapunov

import (
	"context"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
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

// Along runs a system, and returns the course of its energy over every step. To
// watch a run that also does other work, use a [Watch].
func Along(ctx context.Context, system *model.System) (Course, error) {
	solver, err := ode.Resolve(system)
	if err != nil {
		return Course{}, err
	}
	w, err := NewWatch(system, &WatchSettings{Rtol: solver.Rtol, Atol: solver.Atol})
	if err != nil {
		return Course{}, err
	}
	_, err = ode.Solve(ctx, system, &ode.Options{OnStep: func(row *ode.Row) error {
		w.Step(row.T, row.State)
		return nil
	}})
	return w.Course(), err
}

// WatchSettings are the settings of a [Watch].
type WatchSettings struct {
	// Rtol and Atol are the accuracy of one step. A rise that such an error in
	// the state explains raises no alarm. Rtol is at least 1e-10.
	Rtol, Atol float64
	// Each, if set, is given every sample in order, a batch at a time. It must not keep the slice.
	Each func([]Sample)
}

// A Watch follows a system's energy through every step of a run, in constant
// memory. It judges only the states that the run visits.
type Watch struct {
	system       *model.System
	settings     WatchSettings
	energy, rate *expr.Node

	// States wait in a batch, which the kernel takes across its vector lanes.
	length          int
	times, states   []float64        // states holds element i of state k at i*length + k
	function        *engine.Function // of the times, the states and the inputs
	inputs, results []float64
	samples         []Sample

	course    Course
	last      Sample
	lastState []float64 // of the previous batch; nil before the first
	slack     slack
}

// NewWatch returns a watch for one run of a system that has an energy. settings may be nil.
func NewWatch(system *model.System, settings *WatchSettings) (w *Watch, err error) {
	defer expr.Catch(&err)
	if system.Energy == nil {
		return nil, expr.Errorf(expr.Pos{}, "the model has no energy; add one, as in \"energy: x^2/2\"")
	}
	w = &Watch{system: system, energy: system.Energy, length: min(max(1<<15/system.Size()&^7, 8), 256)}
	widest := 0 // of the arrays that a state leads to, such as a layer's outputs for every row of data
	for n := range expr.Dependents([]*expr.Node{system.Energy}, system.Vars()...) {
		widest = max(widest, n.Shape.Size())
	}
	if system.Size() > 1<<13 || widest > max(1<<10, 4*system.Size()) {
		w.length = 1 // one state fills the lanes, and more would overflow the cache
	}
	if settings != nil {
		w.settings = *settings
	}
	w.settings.Rtol = max(w.settings.Rtol, 1e-10)
	flow := map[*expr.Node]*expr.Node{system.Time: expr.Number(1)}
	for _, state := range system.States {
		flow[state.Var] = state.Rate
	}
	w.rate = expr.Tangent(flow, w.energy)[0]
	w.states = make([]float64, w.length*system.Size())
	return w, w.compile()
}

func (w *Watch) compile() (err error) {
	var arguments []*expr.Node
	batches := map[*expr.Node]*expr.Node{}
	for _, v := range append([]*expr.Node{w.system.Time}, w.system.Vars()...) {
		batches[v] = expr.Var(v.Name, slices.Concat(v.Shape, expr.Shape{w.length}))
		arguments = append(arguments, batches[v])
	}
	for _, input := range w.system.Inputs {
		arguments = append(arguments, input.Var)
	}
	w.inputs = w.system.Defaults()
	w.function, err = engine.NewFunction(arguments, expr.Stack(expr.Batch(w.length, batches, w.energy, w.rate)...))
	return err
}

// Step takes the next flat state of the run. A reset is two states at one time.
func (w *Watch) Step(t float64, x []float64) {
	k := len(w.times)
	w.times = append(w.times, t)
	for i, value := range x {
		w.states[i*w.length+k] = value
	}
	if k+1 == w.length {
		w.flush()
	}
}

// Course returns the course of the energy over the steps so far.
func (w *Watch) Course() Course {
	w.flush()
	return w.course
}

func (w *Watch) flush() {
	count := len(w.times)
	if count == 0 {
		return
	}
	w.results = w.function.Append(w.results[:0], slices.Grow(w.times, w.length-count)[:w.length], w.states, w.inputs)
	w.samples = w.samples[:0]
	for k, t := range w.times {
		s := Sample{t, w.results[k], w.results[w.length+k]}
		if k == 0 && w.lastState == nil {
			w.course.Start, w.last = s.Energy, s
		}
		if !(s.Energy <= w.last.Energy) || s.Rate > 0 || math.IsInf(s.Energy, 0) {
			w.judge(s, k)
		}
		w.last, w.samples = s, append(w.samples, s)
	}
	w.course.End, w.lastState, w.times = w.last.Energy, w.state(w.lastState[:0], count-1), w.times[:0]
	if w.settings.Each != nil {
		w.settings.Each(w.samples)
	}
}

// state appends state k of the batch to dst; -1 is the one before the batch.
func (w *Watch) state(dst []float64, k int) []float64 {
	if k < 0 {
		return append(dst, w.lastState...)
	}
	for i := k; i < len(w.states); i += w.length {
		dst = append(dst, w.states[i])
	}
	return dst
}
