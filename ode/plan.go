package ode

import (
	"slices"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/engine"
	"github.com/dynsim/dynsim/model"
)

// A variable has a value in each lane. Kernels know it by its node, and Go by its slot.
type variable struct {
	node
	slot engine.Slot
}

type variables []variable

func (vs variables) nodes() vector { return mapped(vs, func(v variable) node { return v.node }) }

// A kernel is compiled when it is first needed.
type kernel func() (*engine.Kernel, error)

// A mode picks the kernel that steps a lane.
type mode int

const (
	stiff    mode = 1 << iota // the implicit method
	softened                  // with ramps in place of the jumps that the state slides along
	modes
)

// A plan is a system and its settings, as graphs and kernels. Integrators on several
// goroutines share one.
type plan struct {
	config
	sys     *model.System
	program *engine.Program
	size    int

	// rolled is the system as it is integrated, and translate takes graphs of sys there.
	rolled    *model.System
	translate func(...node) []node

	// These graphs depend on t, x and frozen, the inputs and the run.
	rates, noise vector
	switches     []node // the jumps that depend on time alone, not frozen
	stateJumps   bool   // whether the rates jump with the state
	events       []event
	gauges       []gauge
	function     *expr.Routine // if whole steps are taken in Go

	afterSuspicion job            // what a step needs that may hold an event
	implicitCost   func() float64 // in explicit steps

	x, k, inputs variables // k is the rate at x
	t, run, key  variable  // key picks the stream of noise
	origin       variable  // the time of the start
	frozen       variable  // the time at which switches are read
	asked        variable  // masks the kernels that Go asks for
	initial      []float64 // the start, if all runs share it

	control  control
	lastStep lastStep
	search   search
	// y and at are a state and a time that Go asks about.
	y      variables
	at     variable
	firing variable // whether an event has just fired

	step                                      [modes]kernel
	stride, begin, prime, rate, sample        kernel
	findSwitch, findCrossing, cut, fireEvents kernel
}

// newPlan builds no kernel yet. With dense, steps keep their interpolant.
func newPlan(sys *model.System, c config, lanes int, dense bool) (p *plan, err error) {
	defer expr.Catch(&err)
	p = &plan{config: c, sys: sys, program: engine.NewProgram(lanes), size: sys.Size()}
	p.rolled, p.translate = sys, func(graphs ...node) []node { return graphs }
	if lanes == 1 { // lanes fill the vectors already
		p.rolled, p.translate = sys.Rolled()
	}
	p.x = mapped(p.rolled.Vars(), p.adopt)
	p.inputs = mapped(sys.Inputs, func(input model.Input) variable { return p.adopt(input.Var) })
	p.run, p.y = p.adopt(sys.Run), p.like(p.x)
	v, s := &p.control, &p.search
	p.declare(&p.t, &p.key, &p.origin, &p.frozen, &p.asked, &p.at, &p.firing, &s.low, &s.high, &s.limit, &s.creep)
	p.declare(&v.mode, &v.until, &v.pause, &v.checkup, &v.steps, &v.rejected, &v.suspect, &v.index,
		&v.h, &v.growth, &v.lastError, &v.lastDt, &v.toJump, &v.peak, &v.evidence, &v.patience)
	if !p.fixed() {
		p.k = p.like(p.x)
	}
	if p.scaledAtol {
		v.scales = mapped(p.magnitudes(p.x.nodes()), func(n node) variable { return p.variable(n.Shape) })
	}
	if err := p.adoptGraphs(); err != nil {
		return nil, err
	}
	p.function = p.smallFunction()
	if p.Method == "auto" {
		p.explicit = p.fastestExplicit()
	}
	p.afterSuspicion, p.implicitCost = fire, sync.OnceValue(p.estimateImplicitCost)
	if p.locatesEvents() {
		p.afterSuspicion |= locate
	}
	if dense || p.locatesEvents() {
		p.keepLastStep()
	}
	for m := range modes {
		p.step[m] = p.kernel(func(u *updates) { p.buildStep(u, m) })
	}
	p.stride, p.begin, p.prime = p.kernel(p.buildStride), p.kernel(p.buildBegin), p.kernel(p.buildPrime)
	p.findSwitch, p.findCrossing = p.kernel(p.buildFindSwitch), p.kernel(p.buildFindCrossing)
	p.cut, p.fireEvents = p.kernel(p.buildCut), p.kernel(p.buildFire)
	p.rate = p.kernel(func(u *updates) { u.setAll(one, p.y, p.bind(p.at.node, p.y.nodes(), p.rates...)) })
	p.sample = p.kernel(p.buildSample)
	return p, nil
}

// fastestExplicit chooses the explicit side of the default method. A high order takes longer
// to compile, and pays at a tight tolerance, or over many runs of a smooth system.
func (p *plan) fastestExplicit() *tableau {
	nodes, onState := expr.Order(p.rates...), expr.Dependents(p.rates, p.x.nodes()...)
	smallAndSmooth := len(nodes) < 1000 &&
		!slices.ContainsFunc(nodes, func(n node) bool { return n.Op == expr.OpCall || onState[n] && (isJump(n) || isKink(n)) })
	// Extrapolation has no interpolant for events and measures, and it amplifies rounding.
	oneRunOfScalars := p.program.Lanes() == 1 && p.size == len(p.x) && p.events == nil && p.gauges == nil
	switch tight := p.Rtol < defaultRtol; {
	case tight && smallAndSmooth && oneRunOfScalars && p.Rtol >= 5e-13 && work(p.rates...) < 1000:
		return gragg
	case tight || smallAndSmooth && p.manyRuns && p.Rtol <= 1e-8:
		return dop853
	}
	return dopri5
}

func (p *plan) adopt(v node) variable { return variable{v, p.program.Slot(v)} }

func (p *plan) variable(shape expr.Shape) variable { return p.adopt(expr.Var("ode", shape)) }

func (p *plan) declare(scalars ...*variable) {
	for _, v := range scalars {
		*v = p.variable(nil)
	}
}

func (p *plan) like(vs variables) variables {
	return mapped(vs, func(v variable) variable { return p.variable(v.Shape) })
}

// adoptGraphs takes the system's graphs over, in rising time and with switches frozen.
func (p *plan) adoptGraphs() error {
	p.rates = vector(p.rolled.Rates()).times(num(p.direction))
	if p.sys.Noisy() {
		p.noise = p.rates.zeros()
		for i, state := range p.rolled.States {
			if state.Noise != nil {
				p.noise[i] = state.Noise
			}
		}
	}
	p.adoptEvents()
	if err := p.adoptMeasures(); err != nil {
		return err
	}
	var graphs []*node
	for _, v := range []vector{p.rates, p.noise} {
		for i := range v {
			graphs = append(graphs, &v[i])
		}
	}
	for i := range p.events {
		graphs = append(graphs, &p.events[i].when)
	}
	for i := range p.gauges {
		graphs = append(graphs, &p.gauges[i].of, &p.gauges[i].open)
	}
	for i, n := range p.freeze(p.inRisingTime(p.t.node, mapped(graphs, func(n *node) node { return *n })...)) {
		*graphs[i] = n
	}
	p.stateJumps = len(p.jumpsOfState(p.rates...)) > 0
	if !slices.ContainsFunc(p.sys.States, func(s model.State) bool { return !s.Initial.IsConst() }) {
		p.initial = p.sys.Initial()
	}
	return nil
}

// inRisingTime puts direction*t in place of the system's time.
func (p *plan) inRisingTime(t node, roots ...node) []node {
	return expr.Substitute(map[node]node{p.sys.Time: expr.Scale(p.direction, t)}, roots...)
}

func (p *plan) bindings(t node, x vector) map[node]node {
	bound := map[node]node{p.t.node: t}
	for i, v := range p.x {
		bound[v.node] = x[i]
	}
	return bound
}

// bind returns the roots at another time and state.
func (p *plan) bind(t node, x vector, roots ...node) vector {
	return expr.Substitute(p.bindings(t, x), roots...)
}

// updates is the description of a kernel.
type updates struct {
	list []engine.Update
	stop node
}

// set gives a variable a value in the lanes where mask is not 0.
func (u *updates) set(mask node, v variable, value node) {
	u.list = append(u.list, engine.Update{Var: v.node, Value: choose(mask, value, v.node)})
}

func (u *updates) setAll(mask node, vs variables, values vector) {
	for i, v := range vs {
		u.set(mask, v, values[i])
	}
}

func (p *plan) kernel(build func(*updates)) kernel {
	return sync.OnceValues(func() (k *engine.Kernel, err error) {
		defer expr.Catch(&err)
		var u updates
		build(&u)
		if p.program.Lanes() > 1 {
			u.stop = nil // one lane's need is not worth stopping the others for
		}
		return p.program.Compile(u.list, u.stop)
	})
}

func (p *plan) buildBegin(u *updates) {
	u.setAll(p.asked.node, p.x, mapped(p.rolled.States, func(s model.State) node { return s.Initial }))
}

// lastStep holds the interpolant of the step that a lane took last.
type lastStep struct {
	t, dt        variable
	known        variable // 0 if the method has no interpolant
	x            variables
	coefficients []variables
}

func (p *plan) keepLastStep() {
	degree := len(rodas5p.interpolant())
	if p.fixed() {
		degree = 0
	}
	if p.explicit != nil && p.explicit != gragg {
		degree = max(degree, len(p.explicit.interpolant()))
	}
	s := &p.lastStep
	p.declare(&s.t, &s.dt, &s.known)
	s.x = p.like(p.x)
	for range degree {
		s.coefficients = append(s.coefficients, p.like(p.x))
	}
}

func (s *lastStep) store(u *updates, mask node, step *trial) {
	if s.x == nil {
		return
	}
	u.set(mask, s.t, step.t)
	u.set(mask, s.dt, step.dt)
	u.set(mask, s.known, num(float64(len(step.coefficients))))
	u.setAll(mask, s.x, step.x)
	for j, c := range s.coefficients {
		if j < len(step.coefficients) {
			u.setAll(mask, c, step.coefficients[j])
		} else {
			u.setAll(mask, c, step.x.zeros())
		}
	}
}

func (s *lastStep) at(t node) vector {
	return interpolate(s.x.nodes(), mapped(s.coefficients, variables.nodes), div(sub(t, s.t.node), s.dt.node))
}

// buildSample describes the kernel that puts the state at a time within the last step in y.
func (p *plan) buildSample(u *updates) {
	last, at := &p.lastStep, p.at.node
	y := last.at(at)
	if p.explicit == gragg {
		s := &trial{t: last.t.node, dt: sub(at, last.t.node), end: at, x: last.x.nodes()}
		s.rate = p.bind(s.t, s.x, p.rates...)
		p.extrapolate(s, p.rates)
		y = y.zip(func(read, stepped node) node { return choose(last.known.node, read, stepped) }, s.next)
	}
	u.setAll(one, p.y, y)
}
