package ode

import (
	"math"
	"slices"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// A plan is a system and its settings, as graphs and kernels. Integrators on several
// goroutines share one.
type plan struct {
	config
	sys     *model.System
	size    int
	initial []float64 // the start, if all runs share it
	program *engine.Program

	// rolled is the system as it is integrated, and translate takes graphs of sys there.
	rolled    *model.System
	translate func(...node) []node

	// The system, in rising time and with its switches frozen.
	rates, noise vector
	undefined    vector // 1 where a rate rests on a comparison with NaN
	events       []*event
	gauges       []gauge
	switches     []node // the jumps that depend on time alone, not frozen
	// field gives the rates to a method, and softField gives them with ramps for jumps.
	field, softField func() *method.Field

	jumpsWithState bool // whether the rates do
	locatesEvents  bool // whether events are placed inside steps
	inGo           bool // whether whole steps are taken without a kernel

	t, run    variable
	x, inputs variables
	origin    variable // the time of the start
	frozen    variable // the time at which switches are read
	key       variable // picks the stream of noise
	asked     variable // 1 in the lanes that a job is done for
	fresh     variable // 1 in a lane that is primed for the first time
	firing    variable // 1 if an event has just fired
	backlog   variable // 1 while resets wait for their turn
	// at and y are a time and a state that Go asks about.
	at variable
	y  variables

	steering   steering
	controller controller
	lastStep   lastStep
	search     search
	carried    variables // from one whole step to the next

	kernels struct {
		step                                      [modes]kernel
		stride, begin, prime, sample              kernel
		findSwitch, findCrossing, cut, fireEvents kernel
		nextTurn                                  kernel
		rates                                     readout
	}
}

// newPlan builds no kernel yet. rows is how many will be read from the interpolants of a run.
func newPlan(sys *model.System, c config, lanes int, rows float64) (p *plan, err error) {
	defer expr.Catch(&err)
	p = &plan{config: c, sys: sys, size: sys.Size(), program: engine.NewProgram(lanes)}
	if !slices.ContainsFunc(sys.States, func(s model.State) bool { return !s.Initial.IsConst() }) {
		p.initial = sys.Initial()
	}
	p.rolled, p.translate = sys, func(graphs ...node) []node { return graphs }
	if lanes == 1 { // lanes fill the vectors already
		p.rolled, p.translate = sys.Rolled()
	}
	p.declareVariables()
	if err := p.adoptSystem(); err != nil {
		return nil, err
	}
	if p.Method == "auto" {
		p.explicit = p.fastestExplicit(rows)
	}
	if p.explicit == nil && math.IsInf(p.field().ImplicitCost(method.Dopri5), 1) {
		return nil, invalid("%s cannot take this system, as %s; leave the method out", p.Method, p.whyNoJacobian())
	}
	if rows > 0 || p.locatesEvents {
		p.keepLastStep()
	}
	p.prepareStrides()
	p.declareKernels()
	return p, nil
}

func (p *plan) declareVariables() {
	p.x, p.run = graph.Map(p.rolled.Vars(), p.adopt), p.adopt(p.sys.Run)
	p.inputs = graph.Map(p.sys.Inputs, func(input model.Input) variable { return p.adopt(input.Var) })
	p.y = p.newState()
	p.declare(&p.t, &p.origin, &p.frozen, &p.key, &p.asked, &p.fresh, &p.firing, &p.backlog, &p.at)
	p.steering.declare(p)
	p.search.declare(p)
	if !p.fixed() {
		p.controller.declare(p)
	}
}

// adoptSystem takes the system's graphs over.
func (p *plan) adoptSystem() error {
	p.rates = vector(p.rolled.Rates()).Times(num(p.direction))
	p.undefined = undefinedIn(p.rates...)
	p.adoptNoise()
	p.adoptEvents()
	if err := p.adoptMeasures(); err != nil {
		return err
	}
	// All graphs are frozen together, so that they share their switches.
	var places []*node
	for _, v := range []vector{p.rates, p.undefined, p.noise} {
		for i := range v {
			places = append(places, &v[i])
		}
	}
	for i := range p.events {
		places = append(places, &p.events[i].when, &p.events[i].undefined)
	}
	for i := range p.gauges {
		places = append(places, &p.gauges[i].of, &p.gauges[i].open)
	}
	graphs := graph.Map(places, func(place *node) node { return *place })
	for i, frozen := range p.freeze(p.inRisingTime(graphs...)) {
		*places[i] = frozen
	}
	p.jumpsWithState = len(p.jumpsOfState(p.rates...)) > 0
	p.locatesEvents = p.noise == nil && len(p.crossings()) > 0 // a noisy step has no inside
	fieldOf := func(rates vector) *method.Field { return method.NewField(p.t.node, p.x.nodes(), p.strict(rates)) }
	p.field = sync.OnceValue(func() *method.Field { return fieldOf(p.rates) })
	p.softField = sync.OnceValue(func() *method.Field { return fieldOf(p.withRamps(p.rates)) })
	return nil
}

func (p *plan) declareKernels() {
	k := &p.kernels
	for m := range modes {
		k.step[m] = p.kernel(func(u *updates) { p.buildStep(u, m) })
	}
	k.stride, k.sample = p.kernel(p.buildStride), p.kernel(p.buildSample)
	k.begin, k.prime = p.kernel(p.buildBegin), p.kernel(p.buildPrime)
	k.findSwitch, k.findCrossing = p.kernel(p.buildFindSwitch), p.kernel(p.buildFindCrossing)
	k.cut, k.fireEvents = p.kernel(p.buildCut), p.kernel(p.buildFire)
	k.nextTurn = p.kernel(p.buildNextTurn)
	k.rates = p.readout(p.strict(p.rates))
}

// fastestExplicit chooses the explicit side of the default method. A high order takes longer
// to compile, and pays at a tight tolerance, or over many runs of a smooth system.
func (p *plan) fastestExplicit(rows float64) *method.Method {
	nodes, onState := expr.Order(p.rates...), expr.Dependents(p.rates, p.x.nodes()...)
	rough := func(n node) bool { return n.Op == expr.OpCall || onState[n] && (isJump(n) || isKink(n)) }
	smallAndSmooth := len(nodes) < 1000 && !slices.ContainsFunc(nodes, rough)
	// Extrapolation has no interpolant for events and measures, and it amplifies rounding.
	oneRunOfScalars := p.program.Lanes() == 1 && p.size == len(p.x) && p.events == nil && p.gauges == nil
	// It pays only with long steps, and each row costs it one more.
	const mostStops = 5000
	fewStops := rows <= mostStops && (p.MaxDt == 0 || math.Abs(p.end-p.start) <= mostStops*p.MaxDt)
	switch tight := p.Rtol < defaultRtol; {
	case tight && smallAndSmooth && oneRunOfScalars && fewStops && p.Rtol >= 5e-13 && graph.Work(p.rates...) < 1000:
		return method.Extrapolation
	case tight || smallAndSmooth && p.manyRuns && p.Rtol <= 1e-8:
		return method.Dop853
	}
	return method.Dopri5
}

// inRisingTime puts direction*t in place of the system's time.
func (p *plan) inRisingTime(roots ...node) []node {
	return expr.Substitute(map[node]node{p.sys.Time: expr.Scale(p.direction, p.t.node)}, roots...)
}

func (p *plan) bindings(t node, x vector) map[node]node { return p.x.nodes().Bindings(p.t.node, t, x) }

// bind returns the roots at another time and state.
func (p *plan) bind(t node, x vector, roots ...node) vector {
	return expr.Substitute(p.bindings(t, x), roots...)
}
