package sweep

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// instrumented is a system with what its measures add to it, and what they want the solver to gather along a run.
type instrumented struct {
	sys       *model.System
	running   []ode.Measure
	integrals map[string]*expr.Node // the quadrature state of an expression, by its text
	listeners []listener            // for each event
}

func instrument(sys *model.System) *instrumented {
	return &instrumented{sys: sys, integrals: map[string]*expr.Node{}, listeners: make([]listener, len(sys.Events))}
}

func (in *instrumented) compile(runs int) (*ode.Ensemble, error) {
	return ode.NewEnsemble(in.sys, &ode.Settings{Measures: in.running}, runs)
}

// follow adds a running measure, and returns its position.
func (in *instrumented) follow(kind ode.Reduction, of *expr.Node, transient float64) int {
	in.running = append(in.running, ode.Measure{Kind: kind, Of: of, Transient: transient})
	return len(in.running) - 1
}

// addEvent adds an event that sets nothing, and returns its position.
func (in *instrumented) addEvent(name string, when *expr.Node, l listener) int {
	in.sys = in.sys.Derive(func(s *model.System) { s.Events = append(s.Events, model.Event{Name: name, When: when}) })
	in.listeners = append(in.listeners, l)
	return len(in.listeners) - 1
}

// listen has the firings of some events recorded, and returns those events.
func (in *instrumented) listen(events []int, keepTimes bool) []int {
	for _, event := range events {
		l := &in.listeners[event]
		l.records, l.keepsTimes = true, l.keepsTimes || keepTimes
	}
	return events
}

// resolve makes adaptive steps follow an expression as they follow the rates, so that they neither
// straddle its jumps nor pass over its peaks. It adds the integral of the expression as a state,
// like the quadrature variables of CVODES. A polynomial needs none, since the states are resolved.
// The integral is divided by the length of a run, to be of the expression's own size.
func (in *instrumented) resolve(text string, of *expr.Node, transient float64) {
	if solver, _ := ode.Resolve(in.sys); solver.Rtol == 0 || in.integrals[text] != nil || isPolynomial(of, in.sys) {
		return
	}
	// Where the expression is not finite, only its measure is to suffer, and not the run.
	counts := expr.And(expr.AtMost(expr.Number(in.sys.Start+transient), in.sys.Time), isFinite(of))
	name := "the integral of " + text
	integral := model.State{
		Name: name, Var: expr.Var(name, nil), Initial: expr.Number(0),
		Rate: expr.If(counts, expr.Scale(1/(in.sys.End-in.sys.Start), of), expr.Number(0)),
	}
	in.integrals[text] = integral.Var
	in.sys = in.sys.Derive(func(s *model.System) { s.States = append(s.States, integral) })
}

// isFinite compares a graph with itself, which a solver does not take for a fault where that is NaN.
func isFinite(of *expr.Node) *expr.Node {
	zeroIfFinite := expr.Sub(of, of)
	return expr.Equal(zeroIfFinite, zeroIfFinite)
}

// isPolynomial reports whether an expression is one in the states, and free of the time.
func isPolynomial(of *expr.Node, sys *model.System) bool {
	variables := sys.Vars()
	for _, delay := range sys.Delays {
		variables = append(variables, delay.Var)
	}
	varies := expr.Dependents([]*expr.Node{of}, variables...)
	return !of.DependsOn(sys.Time) && !slices.ContainsFunc(expr.Order(of), func(n *expr.Node) bool {
		switch {
		case !varies[n] || n.Func == nil:
			return false
		case n.Is("div"):
			return varies[n.Args[1]]
		}
		return !n.Has(expr.Cheap) || n.Has(expr.Kink) || n.Func.Jump
	})
}

func (in *instrumented) newTrains() trains {
	all := make(trains, len(in.listeners))
	for i, l := range in.listeners {
		if l.records {
			all[i] = make([]train, in.sys.Events[i].When.Shape.Size())
		}
	}
	return all
}

// recordFiring takes a firing into the trains of its run, which begin at the time from.
func (in *instrumented) recordFiring(all trains, e ode.Event, from float64) {
	l := in.listeners[e.Index]
	if l.armsPrevious {
		all[e.Index-1][0].armed = true
	}
	if l.beginsRise {
		all[l.rise][0].riseBegan = e.T
	}
	if !l.records {
		return
	}
	t := &all[e.Index][e.Element]
	counts := (t.armed || !l.needsArming) && e.T >= from
	t.armed = false
	if !counts {
		return
	}
	if t.count == 0 {
		t.first = e.T
	}
	t.count, t.last = t.count+1, e.T
	if l.keepsTimes {
		t.recent = appendBounded(t.recent, e.T)
	}
	if l.keepsTimes && l.needsArming {
		t.riseTimes = appendBounded(t.riseTimes, e.T-t.riseBegan)
	}
}
