package model

import (
	"maps"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
)

// Derive returns a copy of the system that change has altered. change may write into the copy's
// states, inputs, outputs, events and delays. [System.With] and [System.Free] call it again on
// the system that they build, so it must take its graphs from its argument.
func (s *System) Derive(change func(*System)) *System {
	derived := *s
	derived.ownSize = s.OwnSize()
	derived.States, derived.Inputs = slices.Clone(s.States), slices.Clone(s.Inputs)
	derived.Parameters, derived.Outputs = slices.Clone(s.Parameters), slices.Clone(s.Outputs)
	derived.Events, derived.Delays = slices.Clone(s.Events), slices.Clone(s.Delays)
	for i, e := range s.Events {
		derived.Events[i].Set = slices.Clone(e.Set)
	}
	change(&derived)
	derived.derivations = append(slices.Clip(s.derivations), change)
	return &derived
}

// During returns the system with another start and end.
func (s *System) During(start, end float64) *System {
	return s.Derive(func(d *System) { d.Start, d.End = start, end })
}

// WithSolver returns the system with other settings of the solver.
func (s *System) WithSolver(solver Solver) *System {
	return s.Derive(func(d *System) { d.Solver = solver })
}

// WithEvent returns the system with one more event, which describe writes in the graphs of its argument.
func (s *System) WithEvent(describe func(*System) Event) *System {
	return s.Derive(func(d *System) { d.Events = append(d.Events, describe(d)) })
}

// WithoutEvents returns the system with no events.
func (s *System) WithoutEvents() *System { return s.Derive(func(d *System) { d.Events = nil }) }

// WithoutDetectors returns the system without the events that neither change a state nor stop the run.
func (s *System) WithoutDetectors() *System {
	return s.Derive(func(d *System) { d.Events = slices.DeleteFunc(d.Events, Event.onlyDetects) })
}

func (e Event) onlyDetects() bool { return len(e.Set) == 0 && !e.Stop }

// WithoutNoise returns the system with no noise. It keeps the settings of the solver.
func (s *System) WithoutNoise() *System {
	return s.Derive(func(d *System) {
		for i := range d.States {
			d.States[i].Noise = nil
		}
	})
}

// Reversed returns an autonomous system with time running backward, and no events.
func (s *System) Reversed() *System {
	return s.Derive(func(d *System) {
		d.Events = nil
		for i, state := range d.States {
			d.States[i].Rate = expr.Neg(state.Rate)
		}
	})
}

// Frozen returns the system as it is at the time t, without noise and without events that depend on time.
func (s *System) Frozen(t float64) *System {
	return s.Derive(func(d *System) {
		d.Events = slices.DeleteFunc(d.Events, func(e Event) bool { return e.When.DependsOn(d.Time) })
		for i := range d.States {
			d.States[i].Noise, d.States[i].History = nil, nil
		}
		d.Substitute(map[*expr.Node]*expr.Node{d.Time: expr.Number(t)})
	})
}

// Undelayed returns the system with every delay set to 0. It has the same equilibria, but
// not their stability. The result is the system itself if that has no delays.
func (s *System) Undelayed() *System {
	if len(s.Delays) == 0 {
		return s
	}
	return s.Derive(func(d *System) {
		present := map[*expr.Node]*expr.Node{}
		for _, delay := range d.Delays {
			present[delay.Var] = delay.Of
		}
		for i := range d.States {
			d.States[i].History = nil
		}
		d.Delays, d.Family = nil, nil // the family's theorems would be taken for those of the delayed system
		d.Substitute(present)
	})
}

// Substitute replaces nodes in all the system's graphs. It changes the system, and so is for use inside [System.Derive].
func (s *System) Substitute(replacements map[*expr.Node]*expr.Node) {
	places := s.graphs()
	roots := dereferenced(places)
	affected := expr.Dependents(roots, slices.Collect(maps.Keys(replacements))...)
	for i, replaced := range expr.Substitute(replacements, roots...) {
		if affected[roots[i]] { // the others stay the graphs that AsWritten and the theorems know
			*places[i] = replaced
		}
	}
}

// graphs returns the places of all formulas that a run may compute.
func (s *System) graphs() []**expr.Node {
	places := []**expr.Node{&s.Energy}
	for i := range s.States {
		state := &s.States[i]
		places = append(places, &state.Rate, &state.Initial, &state.Noise, &state.History)
	}
	for _, quantities := range [][]Quantity{s.Parameters, s.Outputs} {
		for i := range quantities {
			places = append(places, &quantities[i].Node)
		}
	}
	for i, event := range s.Events {
		places = append(places, &s.Events[i].When)
		for j := range event.Set {
			places = append(places, &event.Set[j].Value)
		}
	}
	for i := range s.Delays {
		places = append(places, &s.Delays[i].Of, &s.Delays[i].Lag)
	}
	return slices.DeleteFunc(places, func(place **expr.Node) bool { return *place == nil })
}

func dereferenced(places []**expr.Node) []*expr.Node {
	return lists.Map(places, func(place **expr.Node) *expr.Node { return *place })
}
