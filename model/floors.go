package model

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// holdOnFloors puts in place of a reset such as "when: w < 0, set: {w: 0}" what it does in the limit of firing
// without end: the state keeps to the threshold while its rate pushes against it. Tangents can follow that.
func (s *System) holdOnFloors() {
	for i, e := range s.Events {
		for _, threshold := range expr.Order(e.When) {
			k := slices.IndexFunc(e.Set, func(r Reset) bool { return s.isFloor(e, threshold, r) })
			if k < 0 {
				continue
			}
			state := &s.States[e.Set[k].State]
			free := expr.Min(state.Rate, expr.Number(0))
			if threshold.Args[0] == state.Var {
				free = expr.Max(state.Rate, expr.Number(0))
			}
			reached := map[*expr.Node]*expr.Node{threshold: expr.AtMost(threshold.Args[0], threshold.Args[1])}
			state.Rate = expr.If(expr.Substitute(reached, e.When)[0], free, state.Rate)
			s.Events[i].Set = slices.Delete(slices.Clone(e.Set), k, k+1)
			break
		}
	}
}

// isFloor reports whether a threshold compares a state with a fixed level, to which a reset then sets it.
func (s *System) isFloor(e Event, threshold *expr.Node, r Reset) bool {
	state := s.States[r.State]
	side := slices.Index(threshold.Args, state.Var)
	if side < 0 || e.Stop || !threshold.Is("lt") && !threshold.Is("le") {
		return false
	}
	level := threshold.Args[1-side]
	isFixed := !level.DependsOn(append(s.Vars(), s.Time)...)
	lands := level == r.Value || expr.Sub(level, r.Value).Equals(0)
	isInverted := expr.Substitute(map[*expr.Node]*expr.Node{threshold: expr.Number(1)}, e.When)[0].Equals(0)
	bounces := slices.ContainsFunc(e.Set, func(other Reset) bool { return other != r && state.Rate.DependsOn(s.States[other.State].Var) })
	return isFixed && lands && !isInverted && !bounces
}
