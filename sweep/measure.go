package sweep

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/lyapunov"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// observations are what the solver gathers of one run.
type observations struct {
	running, finals []float64
	inputs          []float64 // nil unless a measure reads them
	trains          trains
	end             float64
}

// A measureSet is a study's measures on one system: what the solver is to gather, and how each
// measure follows from that.
type measureSet struct {
	model     *model.System
	transient float64

	*instrumented
	exponent    *expr.Node
	firstEvent  int // the position of the model's own first one
	finals      []*expr.Node
	rhythms     *rhythms // nil unless the cycles of an expression are counted
	readsInputs bool
	values      []func(*observations) float64
}

func newMeasureSet(sys *model.System, s *Study) (*measureSet, error) {
	if !(s.Transient >= 0 && s.Transient < sys.End-sys.Start) && s.Transient != 0 {
		return nil, invalid("the transient is %g, but must lie between 0 and the length of a run, %g", s.Transient, sys.End-sys.Start)
	}
	set, extended := &measureSet{model: sys, transient: s.Transient}, sys
	for i, m := range s.Measures {
		if slices.Contains(s.Measures[:i], m) {
			return nil, invalid("%.60q is measured twice; remove one", m)
		}
		if m.Kind == Exponent { // first, so that the states of other measures have no part in it
			var err error
			if extended, set.exponent, err = lyapunov.WithLargestExponent(sys, s.Transient); err != nil {
				return nil, fmt.Errorf("the measure %.60q: %w", m, err)
			}
		}
	}
	set.instrumented, set.firstEvent = instrument(extended), len(extended.Events)-len(sys.Events)
	for _, m := range s.Measures {
		value, err := set.add(m)
		if err != nil {
			return nil, fmt.Errorf("the measure %.60q: %w", m, err)
		}
		set.values = append(set.values, value)
	}
	return set, nil
}

// MeasureForms lists how each kind of measure is written as text.
const MeasureForms = "min:EXPR, max:EXPR, mean:EXPR, std:EXPR, final:EXPR, period:EXPR, count:EVENT, rate:EVENT, time:EVENT, locking:EVENT or exponent"

func (set *measureSet) add(m Measure) (value func(*observations) float64, err error) {
	defer expr.Catch(&err)
	switch m.Kind {
	case Min:
		return set.extreme(ode.Min, m), nil
	case Max:
		return set.extreme(ode.Max, m), nil
	case Mean:
		return set.mean(m), nil
	case Std:
		return set.deviation(set.resolved(m)), nil
	case Final:
		return set.final(set.scalar(m)), nil
	case Exponent:
		if m.Of != "" {
			return nil, invalid("the exponent is that of the whole system, and takes no expression")
		}
		return set.atEnd(set.exponent), nil
	case Count:
		events := set.listen(set.events(m), false)
		return func(o *observations) float64 { return o.trains.count(events) }, nil
	case Time:
		events := set.listen(set.events(m), false)
		return func(o *observations) float64 { return o.trains.first(events) }, nil
	case Rate:
		event := set.cycles(m, false)
		return func(o *observations) float64 { return o.trains.rate(event) }, nil
	case Period:
		event := set.cycles(m, true)
		return func(o *observations) float64 {
			return o.trains.mean(event, func(t *train) float64 { return t.period(o.end) })
		}, nil
	case Locking:
		event, drive := set.cycles(m, true), set.model.DrivePeriods()
		if drive(set.model.Defaults()) == 0 {
			return nil, invalid("the model has no periodic drive to lock to; give it one, such as A*sin(2*pi*t/T)")
		}
		set.readsInputs = true
		return func(o *observations) float64 {
			period := drive(o.inputs)
			return o.trains.mean(event, func(t *train) float64 { return t.locking(o.end, period) })
		}, nil
	}
	return nil, invalid("write %s", MeasureForms)
}

func (set *measureSet) along(kind ode.Reduction, of *expr.Node, transient float64) func(*observations) float64 {
	i := set.follow(kind, of, transient)
	return func(o *observations) float64 { return o.running[i] }
}

// final leaves an expression with delayed values to the solver, which alone knows the past.
func (set *measureSet) final(of *expr.Node) func(*observations) float64 {
	if slices.ContainsFunc(set.model.Delays, func(d expr.Delay) bool { return of.DependsOn(d.Var) }) {
		return set.along(ode.Last, of, 0)
	}
	return set.atEnd(of)
}

func (set *measureSet) atEnd(of *expr.Node) func(*observations) float64 {
	i := len(set.finals)
	set.finals = append(set.finals, of)
	return func(o *observations) float64 { return o.finals[i] }
}

// deviation takes the moments about the initial value, so that a far origin costs no digits.
func (set *measureSet) deviation(of *expr.Node) func(*observations) float64 {
	present := map[*expr.Node]*expr.Node{}
	for _, delay := range set.model.Delays {
		present[delay.Var] = delay.Of
	}
	atStart := set.model.Eval(set.model.Start, set.model.Initial(), expr.Substitute(present, of)...)
	if origin := atStart[0].Data[0]; finite.Is(origin) {
		of = expr.Sub(of, expr.Number(origin))
	}
	first, second := set.along(ode.Mean, of, set.transient), set.along(ode.Mean, expr.Mul(of, of), set.transient)
	return func(o *observations) float64 { return math.Sqrt(max(second(o)-first(o)*first(o), 0)) }
}

// The methods below panic with an *expr.Error, as the building of a graph does.

func (set *measureSet) scalar(m Measure) *expr.Node {
	if m.Of == "" {
		panic(invalid("it needs an expression, as in %s:%s", m.Kind, set.model.Label(0)))
	}
	node, err := set.model.Expression(m.Of)
	if err != nil {
		panic(err)
	}
	if node.Shape.Size() != 1 {
		panic(invalid("it must be one number, but has shape %v; pick an element, or take its mean(...) or amax(...)", node.Shape))
	}
	return expr.Reshape(node, nil)
}

func (set *measureSet) resolved(m Measure) *expr.Node {
	node := set.scalar(m)
	set.resolve(m.Of, node, set.transient)
	return node
}

// mean reads that of an expression with jumps from its integral. Where a run slides along a jump,
// the integral has Filippov's share of each side, and samples of the expression would see only one.
func (set *measureSet) mean(m Measure) func(*observations) float64 {
	of := set.resolved(m)
	sampled, integral := set.along(ode.Mean, of, set.transient), set.integrals[m.Of]
	if integral == nil || !slices.ContainsFunc(expr.Order(of), func(n *expr.Node) bool { return n.Func != nil && n.Func.Jump }) {
		return sampled
	}
	total, start, span := set.atEnd(integral), set.model.Start+set.transient, set.model.End-set.model.Start
	return func(o *observations) float64 {
		if !finite.Is(sampled(o)) { // which the integral leaves out
			return sampled(o)
		}
		return total(o) * span / (o.end - start)
	}
}

// extreme also resolves the slope of an expression with kinks, since an extreme may lie on one.
func (set *measureSet) extreme(kind ode.Reduction, m Measure) func(*observations) float64 {
	of := set.resolved(m)
	if slices.ContainsFunc(expr.Order(of), func(n *expr.Node) bool { return n.Has(expr.Kink) }) {
		flow := map[*expr.Node]*expr.Node{set.model.Time: expr.Number(1)}
		for _, state := range set.model.States {
			flow[state.Var] = state.Rate
		}
		set.resolve("the slope of "+m.Of, expr.Tangent(flow, of)[0], set.transient)
	}
	return set.along(kind, of, set.transient)
}

// events returns the model's events of the measure's name, or without a name all of them.
func (set *measureSet) events(m Measure) []int {
	var names []string
	for _, event := range set.model.Events {
		names = append(names, event.Name)
	}
	events := m.eventsOf(set.model, set.firstEvent)
	switch {
	case names == nil:
		panic(invalid("the model has no events; add one, such as events: [{name: spike, when: v > 0}]"))
	case events == nil:
		panic(invalid("there is no such event; %s", expr.Suggest(m.Of, names)))
	}
	return events
}

func (m Measure) eventsOf(sys *model.System, first int) (events []int) {
	for i, event := range sys.Events {
		if m.Of == "" || m.Of == event.Name {
			events = append(events, first+i)
		}
	}
	return events
}

// hasExpression reports whether the measure is that of an expression, and not of events.
func (m Measure) hasExpression(sys *model.System) bool {
	if m.Kind == Rate || m.Kind == Period || m.Kind == Locking {
		return m.Of != "" && m.eventsOf(sys, 0) == nil
	}
	return m.Of != "" && m.Kind != Count && m.Kind != Time
}

// cyclic gives an angle as its sine, which rises once in each turn.
func (set *measureSet) cyclic(m Measure) *expr.Node {
	for i, period := range set.model.Angles() {
		if period > 0 && set.model.Label(i) == strings.ReplaceAll(m.Of, " ", "") {
			m.Of = fmt.Sprintf("sin(%s*%v)", m.Of, 2*math.Pi/period)
		}
	}
	return set.resolved(m)
}

// cycles returns the event that marks the cycles of a measure: one of the model's, or the rise of an expression.
func (set *measureSet) cycles(m Measure, keepTimes bool) int {
	_, err := set.model.Expression(m.Of)
	mayBeMisspeltEvent := err != nil && m.Kind != Period && len(set.model.Events) > 0
	if !m.hasExpression(set.model) || mayBeMisspeltEvent {
		events := set.events(m)
		if len(events) > 1 {
			panic(invalid("it needs one event, and the model has %d; name it, as in %s:%s", len(events), m.Kind, set.model.Events[0].Name))
		}
		return set.listen(events, keepTimes)[0]
	}
	if set.rhythms == nil {
		set.rhythms = newRhythms(set.model, set.transient)
	}
	of := set.cyclic(m)
	rise := set.rhythms.rise(set.instrumented, m.Of, of)
	if m.Kind == Period {
		set.rhythms.timeRises(set.instrumented, rise)
	}
	return set.listen([]int{rise}, keepTimes)[0]
}
