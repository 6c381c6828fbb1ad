package kernel

import (
	"cmp"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// New builds no kernel yet.
func New(sys *model.System, c Config, measures []Measure, tracked []node) (p *Program, err error) {
	defer expr.Catch(&err)
	e := newEquations(sys, c)
	p = &Program{Equations: e, Events: newEvents(e), Measures: newMeasures(e, measures), Search: newSearch(e), At: e.like(zero), Y: e.newState()}
	if !slices.ContainsFunc(sys.States, func(s model.State) bool { return !s.Initial.IsConst() }) {
		p.Initial = sys.Initial()
	}
	logged := slices.Concat(e.X.nodes(), p.adoptGraphs(p.rolled(tracked)...), vector{e.T.node})
	p.Entry, p.Log = e.like(zero), sync.OnceValue(func() Log { return e.newLog(logLength(logged), logged) })
	p.BurstOfStrides = sync.OnceValue(p.burstOfStrides)
	p.Relaxation = sync.OnceValue(func() *Relaxation { return p.newRelaxation(logged) })
	if !c.Fixed() {
		p.Controller = newController(e, p.Measures.graphs(), p.Events.Located || e.Switches())
	}
	if c.Dense || p.Events.Located {
		p.Last = newInterpolant(e, p.Events.Located || p.Measures != nil || e.Past != nil)
	}
	for m := range Modes {
		p.Step[m] = e.kernel(func(u *updates) { p.step(u, m, false) })
		p.LoggedStep[m] = e.kernel(func(u *updates) { p.step(u, m, true) })
	}
	p.LoggedStride = e.kernel(func(u *updates) {
		p.stride(u)
		p.enter(u, p.gridTime(p.Index.node), one)
	})
	p.Stride, p.Prime, p.Cut = e.kernel(p.stride), e.kernel(p.prime), e.kernel(p.cut)
	p.Begin = e.kernel(func(u *updates) {
		u.setAll(e.Asked.node, e.X, lists.Map(e.Rolled.States, func(s model.State) node { return s.Initial }))
	})
	p.FindSwitch = e.kernel(func(u *updates) { p.Search.round(u, e.switches, e.T.node, infinity) })
	p.FindCrossing = e.kernel(func(u *updates) { p.Events.findCrossing(u, p.Search, p.Last) })
	p.Events.Fire, p.Events.NextTurn = e.kernel(func(u *updates) { p.Events.fire(u, p.Last) }), e.kernel(p.Events.nextTurn)
	p.Sample = e.kernel(func(u *updates) { u.setAll(one, p.Y, p.Last.sample(p.At.node)) })
	p.RatesAt = p.readout(e.X.nodes(), e.written)
	p.Complete = e.kernel(p.Last.complete)
	p.Tracked = p.Readout(tracked)
	p.Outputs = p.Readout(lists.Map(sys.Outputs, func(q model.Quantity) node { return q.Node }))
	if past := e.Past; past != nil {
		p.Lags = p.readout(past.lags, func() vector { return past.lags })
		p.OutOfReach = p.readout(past.lags, e.lagsOutOfReach)
		if p.Strides() && past.Steady {
			if p.delayedStride = e.newStride(); p.delayedStride.inputs != nil {
				p.Ahead = e.kernel(p.delayedStride.computeAhead)
			}
		}
		return p, e.PastFits(0)
	}
	return p, nil
}

func newEquations(sys *model.System, c Config) *Equations {
	e := &Equations{compiler: compiler{sharedConstants(sys).Sibling(c.Lanes)}, Config: c, System: sys}
	e.Rolled, e.translate = sys, func(graphs ...node) []node { return graphs }
	floors := lists.Map(sys.Events, sys.Floors)
	if c.Lanes == 1 && len(slices.Concat(floors...)) == 0 { // lanes fill the vectors already
		e.Rolled, e.translate = sys.Rolled()
	}
	e.X, e.Run = lists.Map(e.Rolled.Vars(), e.adopt), e.adopt(sys.Run)
	e.Inputs = lists.Map(sys.Inputs, func(input model.Input) Variable { return e.adopt(input.Var) })
	e.declare(&e.T, &e.Origin, &e.Frozen, &e.Key, &e.Asked, &e.Fresh, &e.Active, &e.Until, &e.Pause, &e.Steps, &e.Rejected, &e.Index)

	if len(sys.Delays) > 0 {
		e.Past = newPast(e)
		e.adoptPast()
	}
	for i, event := range sys.Events {
		e.floors = append(e.floors, lists.Map(floors[i], func(f model.Floor) *floor { return e.newFloor(f, event.When) })...)
	}

	rates := vector(e.Rolled.Rates()).Times(num(c.Direction))
	var noise vector
	if sys.Noisy() {
		noise = lists.Map(e.Rolled.States, func(s model.State) node { return cmp.Or(s.Noise, expr.Zeros(s.Var.Shape)) })
	}
	e.roots = inspect.Roots(slices.Concat(rates, noise), e.X.nodes())
	e.boundaries = e.freeze(lists.Map(e.roots, inspect.Radicand)...)
	e.undefined = e.freeze(inspect.Undefined(inspect.Extended(rates, e.roots)...)...)
	if noise != nil {
		e.noise = e.freeze(noise...)
	} else {
		rates = e.heldBack(rates)
	}
	e.Rates = e.freeze(rates...)
	e.jumps = inspect.Jumps(e.Rates, e.moving())
	e.Field = sync.OnceValue(func() *method.Field { return e.fieldOf(e.Rates) })
	return e
}

// sharedConstants returns the program that holds the constants of all those of a system.
func sharedConstants(sys *model.System) *engine.Program {
	type key struct{}
	shared, _ := model.Cached(sys, key{}, func() (*engine.Program, error) { return engine.NewProgram(1), nil })
	return shared
}
