package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dynsim/dynsim/expr"
)

// A Floor is a threshold that an event's reset lands on, as in "when: w < 0, set: {w: 0}". The event would
// fire without end, and in that limit the threshold holds the state back for as long as it pushes.
type Floor struct {
	// Bound is the comparison that Resets hold back, which is the Threshold itself unless the floor is a Contact. That has a
	// reset which stops the state dead, as {h: 0, u: 0} does. It holds the speed at 0 while the state is on the threshold.
	Threshold, Bound *expr.Node
	Resets           []Reset
	// Flat says that each element of the threshold is a fixed level of one element of a state.
	Contact, Flat bool
}

// Floors returns those of an event, with the inputs at their defaults.
func (s *System) Floors(e Event) (floors []Floor) {
	if e.Stop || e.Fired != nil {
		return nil
	}
	for _, threshold := range e.When.Thresholds(s.Vars()...) {
		f := Floor{Threshold: threshold, Bound: threshold, Resets: s.holdingResets(e, threshold), Flat: s.isFlat(threshold)}
		if f.Resets == nil || expr.Substitute(map[*expr.Node]*expr.Node{threshold: expr.Number(1)}, e.When)[0].Equals(0) {
			continue
		}
		speed := expr.Tangent(s.directions(expr.Number(1), s.Rates()), threshold.Excess())[0]
		f.Contact = slices.ContainsFunc(e.Set, func(r Reset) bool {
			x := s.States[r.State].Var
			return speed.DependsOn(x) && !threshold.DependsOn(x)
		})
		if f.Contact {
			if s.Noisy() || !f.Flat || !s.isFlat(speed) { // a state would drift off it
				continue
			}
			f.Bound = expr.Less(expr.Number(0), speed)
			f.Resets = slices.DeleteFunc(s.holdingResets(e, f.Bound), func(r Reset) bool { return slices.Contains(f.Resets, r) })
		}
		if len(f.Resets) > 0 {
			floors = append(floors, f)
		}
	}
	return floors
}

// directions maps the time and the states to their changes, for [expr.Tangent].
func (s *System) directions(time *expr.Node, states []*expr.Node) map[*expr.Node]*expr.Node {
	changes := map[*expr.Node]*expr.Node{s.Time: time}
	for i, state := range s.States {
		changes[state.Var] = states[i]
	}
	return changes
}

func (s *System) isFlat(threshold *expr.Node) bool {
	tested := slices.DeleteFunc(append(s.Vars(), s.Time), func(v *expr.Node) bool { return !threshold.DependsOn(v) })
	return len(tested) == 1 && tested[0].Shape.Equal(threshold.Shape)
}

// holdingResets returns an event's resets of the states that a threshold tests, if they put each element on it.
func (s *System) holdingResets(e Event, threshold *expr.Node) (tested []Reset) {
	for _, r := range e.Set {
		x := s.States[r.State].Var
		if !threshold.DependsOn(x) {
			continue
		}
		if byElement := threshold.Shape.Equal(x.Shape) && threshold.IsElementwiseIn(x); len(threshold.Shape) > 0 && !byElement {
			return nil
		}
		tested = append(tested, r)
	}
	if tested == nil || !s.LandsOn(e, threshold) {
		return nil
	}
	return tested
}

// LandsOn reports whether the reset of an event puts the state exactly on a threshold of its
// condition, from wherever beyond it. It tries random states, so that the spelling does not matter.
func (s *System) LandsOn(e Event, threshold *expr.Node) bool {
	const rounding = 1e-14
	after, origin := map[*expr.Node]*expr.Node{}, map[*expr.Node]*expr.Node{}
	for _, r := range e.Set {
		after[s.States[r.State].Var] = r.Value
	}
	for _, v := range append(s.Vars(), s.Time) {
		origin[v] = expr.Number(0)
	}
	before := threshold.Excess()
	graphs := []*expr.Node{before, expr.Substitute(after, before)[0]}
	if value, known := graphs[1].Uniform(); known { // rounding is judged by the threshold's distance from 0
		offset, _ := expr.Substitute(origin, before)[0].Uniform()
		return math.Abs(value) <= rounding*math.Abs(offset)
	}
	random, passed := rand.New(rand.NewPCG(1, 1)), false
	for _, scale := range []float64{1, -1, 1e6, -1e6} {
		values := map[*expr.Node][]float64{}
		for _, n := range expr.Order(graphs...) {
			for n.Op == expr.OpVar && len(values[n]) < n.Shape.Size() {
				values[n] = append(values[n], scale*(1+random.Float64()))
			}
		}
		for _, input := range s.Inputs {
			values[input.Var] = input.Default
		}
		excess := expr.Eval(values, graphs...)
		for i, was := range excess[0].Data {
			if was > 0 && !(math.Abs(excess[1].Data[i]) <= rounding*(was+math.Abs(scale))) {
				return false
			}
			passed = passed || was > 0
		}
	}
	return passed
}
