package model

import (
	"cmp"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
)

// Rolled returns the system with its scalar states as one vector, if that makes its graph
// much smaller, and otherwise the system itself. The result has the same flat states,
// but no outputs or energy: translate turns graphs of the system into graphs of the result.
// In its history, the state stands for the initial value of the elements that have none.
func (s *System) Rolled() (rolled *System, translate func(...*expr.Node) []*expr.Node) {
	const fewestStates, leastGain = 8, 3
	unchanged := func(graphs ...*expr.Node) []*expr.Node { return graphs }
	if len(s.States) < fewestStates ||
		slices.ContainsFunc(s.States, func(state State) bool { return len(state.Var.Shape) > 0 }) ||
		slices.ContainsFunc(s.Delays, func(d expr.Delay) bool { return len(d.Var.Shape) > 0 }) ||
		slices.ContainsFunc(s.Events, func(e Event) bool { return len(e.When.Shape) > 0 || e.Fired != nil }) {
		return s, unchanged
	}
	x, elements := expr.Var("states", expr.Shape{len(s.States)}), map[*expr.Node]*expr.Node{}
	for i, state := range s.States {
		elements[state.Var] = expr.At(x, i)
	}
	delays := s.delaysByLag(elements)
	const mostUnread = 8 // each lag reads the past of the whole vector, which must not be much more than the delays do
	if len(delays)*len(s.States) > mostUnread*len(s.Delays) {
		return s, unchanged
	}
	translate = func(graphs ...*expr.Node) []*expr.Node { return expr.Roll(expr.Substitute(elements, graphs...)...) }
	stacked := func(of func(State) *expr.Node) *expr.Node {
		return translate(expr.Stack(lists.Map(s.States, of)...))[0]
	}
	all := State{Name: x.Name, Var: x, Rate: stacked(func(state State) *expr.Node { return state.Rate })}
	if leastGain*len(expr.Order(all.Rate)) > len(expr.Order(s.Rates()...)) {
		return s, unchanged
	}
	all.Initial = stacked(func(state State) *expr.Node { return state.Initial })
	if s.Noisy() {
		all.Noise = stacked(func(state State) *expr.Node { return cmp.Or(state.Noise, expr.Number(0)) })
	}
	if slices.ContainsFunc(s.States, func(state State) bool { return state.History != nil }) {
		all.History = stacked(func(state State) *expr.Node { return cmp.Or(state.History, state.Var) })
	}
	for i, d := range delays {
		graphs := translate(d.Of, d.Lag)
		delays[i].Of, delays[i].Lag = graphs[0], graphs[1]
	}
	rolled = &System{
		Name: s.Name, Time: s.Time, Run: s.Run, States: []State{all}, Delays: delays, Inputs: s.Inputs,
		Start: s.Start, End: s.End, Solver: s.Solver, Seed: s.Seed, ownSize: s.ownSize,
	}
	for _, e := range s.Events {
		value := x
		for _, reset := range e.Set {
			value = expr.If(expr.Equal(expr.Range(len(s.States)), expr.Number(float64(reset.State))), reset.Value, value)
		}
		graphs := translate(e.When, value)
		rolled.Events = append(rolled.Events, Event{Name: e.Name, When: graphs[0], Set: []Reset{{0, graphs[1]}}, Stop: e.Stop})
	}
	return rolled, translate
}

// delaysByLag joins the scalar delays of each lag into one of a vector, and enters their places in it among the elements.
func (s *System) delaysByLag(elements map[*expr.Node]*expr.Node) (joined []expr.Delay) {
	lags := lists.Map(s.Delays, func(d expr.Delay) *expr.Node { return d.Lag })
	groups := map[*expr.Node][]expr.Delay{}
	for i, lag := range expr.Substitute(nil, lags...) { // so that equal nodes are one
		if groups[lag] == nil {
			joined = append(joined, expr.Delay{Lag: lag, Pos: s.Delays[i].Pos})
		}
		groups[lag] = append(groups[lag], s.Delays[i])
	}
	for i := range joined {
		all, group := &joined[i], groups[joined[i].Lag]
		all.Var = expr.Var("delays", expr.Shape{len(group)})
		var signals []*expr.Node
		for k, d := range group {
			signals, elements[d.Var] = append(signals, d.Of), expr.At(all.Var, k)
		}
		all.Of = expr.Stack(signals...)
	}
	return joined
}
