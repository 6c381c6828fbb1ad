package lyapunov

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

const (
	probeCount = 12 // runs that look for other attractors

	// A run is followed for the steps that these operations buy, within bounds.
	runOperations           = 2e9
	fewestSteps, mostSteps  = 1000, 20_000
	evaluationsInStep       = 10
	restTolerance, runsRtol = 1e-5, 1e-7
)

// A simulator finds out numerically where runs go. What it finds is evidence, and never part of a proof.
type simulator struct {
	sys        *model.System
	integrator *ode.Integrator
	field      *field.Field
	metric     vector.Metric
	cost       float64 // of one evaluation of the rates
	spent      float64 // on escapes
	rests      []equilibrium.Point
}

// An ending is where a run went. Both fields are nil if that was not decided.
type ending struct {
	rest    *equilibrium.Point
	instead *Nonconvergence
}

func newSimulator(sys *model.System, scale []float64) (r *simulator, err error) {
	sys = sys.WithoutEvents().WithSolver(model.Solver{Rtol: runsRtol})
	r = &simulator{sys: sys, metric: vector.Metric{Unit: scale, Period: sys.Angles()}, cost: expr.Work(sys.Rates()...)}
	if r.integrator, err = ode.NewIntegrator(sys, nil, 1); err != nil {
		return nil, err
	}
	r.integrator.MaxSteps = int(min(max(runOperations/evaluationsInStep/r.cost, fewestSteps), mostSteps))
	r.field, err = field.New(sys.Undelayed())
	return r, err
}

// lastRunCost estimates the operations of the integrator's run. A factorisation of the stiff method takes a few
// evaluations for each state, and so is cheap if the states are loosely coupled.
func (r *simulator) lastRunCost() float64 {
	const overhead, perState = 1e5, 3
	counts := r.integrator.Counts(0)
	return overhead + r.cost*float64(counts.Evaluations+perState*len(r.metric.Unit)*counts.Jacobians)
}

func (r *simulator) same(x, y []float64) bool { return r.metric.Distance(x, y) < 10*restTolerance }

// timescale returns that of the linearisation at x.
func (r *simulator) timescale(x []float64) float64 {
	change := make([]float64, len(x))
	r.field.Derivative(change, x, randomDirection(0, len(x)))
	return timescaleOf(change)
}

// follow runs from a start, over stretches that double, until the run rests or its steps are spent.
func (r *simulator) follow(ctx context.Context, start []float64) ending {
	const farAway = 1e12               // times the scale
	const longest = runsRtol / 0x1p-52 // time scales, over which the rounding of the rates adds up to the tolerance
	r.integrator.Reset(0, ode.Start{State: start})
	x, first, before := start, r.timescale(start), math.Inf(1)
	for span := first; span < longest*first; span *= 2 {
		err := r.integrator.AdvanceBy(ctx, span)
		next := r.integrator.State(nil, 0)
		moved := r.metric.Distance(next, x)
		failure, _ := errors.AsType[*ode.Failure](err)
		switch {
		case failure != nil && failure.Cause == ode.BlowUp || r.metric.Distance(next, start) > farAway:
			return ending{instead: &Nonconvergence{Kind: Divergence, States: [][]float64{slices.Clone(start)}}}
		case failure != nil && failure.Cause == ode.NoProgress:
			return r.recurrence(ctx, next, r.integrator.Time(0)-r.sys.Start)
		case err != nil:
			return ending{}
		case moved < restTolerance && moved <= before: // a slow drift goes further in each stretch
			if p := r.restAt(ctx, next); p != nil {
				return ending{rest: p}
			}
		}
		x, before = next, moved
	}
	return ending{}
}

// restAt returns the equilibrium at x, or nil.
func (r *simulator) restAt(ctx context.Context, x []float64) *equilibrium.Point {
	if i := slices.IndexFunc(r.rests, func(p equilibrium.Point) bool { return r.same(x, p.State) }); i >= 0 {
		return &r.rests[i]
	}
	p, err := equilibrium.Near(ctx, r.sys.Undelayed(), x, &equilibrium.Settings{Leading: 1})
	if err != nil || !r.same(x, p.State) {
		return nil
	}
	r.rests = append(r.rests, *p)
	return p
}

// recurrence tells a cycle from a restless run, for a run that has not come to rest in the time that it took to reach x.
// It decides nothing if the swings die away, or the run only drifts.
func (r *simulator) recurrence(ctx context.Context, x []float64, elapsed float64) ending {
	const closed, steady, leastSwing = 1e-4, 0.8, 100 * restTolerance
	run, err := ode.Collect(ctx, r.sys.During(0, elapsed/2), &ode.Options{From: ode.Start{State: x}})
	if err != nil {
		return ending{}
	}
	swing := func(states [][]float64) (largest float64) {
		for _, state := range states {
			largest = max(largest, r.metric.Distance(state, states[0]))
		}
		return largest
	}
	quarter := len(run.States) / 4
	early, late := swing(run.States[:quarter+1]), swing(run.States[3*quarter:])
	if late < steady*early || late < swing(run.States)/2 || late < leastSwing {
		return ending{}
	}
	found := &Nonconvergence{Kind: Restless, States: [][]float64{x}}
	if len(r.sys.Delays) > 0 { // the present alone does not show a return
		return ending{instead: found}
	}
	// The run returns to the plane through x that is normal to the flow, which is a Poincaré section.
	normal := r.rate(x)
	for i, unit := range r.metric.Unit {
		normal[i] /= unit * unit
	}
	height := func(y []float64) float64 { return floats.Dot(normal, r.metric.Difference(y, x)) }
	const mostReturns = 64
	var closes []bool
	var times []float64
	for k := 1; k+1 < len(run.States) && len(closes) < mostReturns && found.Period == 0; k++ {
		if !(height(run.States[k]) < 0 && height(run.States[k+1]) >= 0) {
			continue
		}
		y, time := r.ontoSection(ctx, run.States[k], normal, height)
		closes, times = append(closes, r.metric.Distance(y, x) < closed*late && time > -run.Times[k]/2), append(times, run.Times[k]+time)
		if count := len(closes); count%2 == 0 && closes[count-1] && closes[count/2-1] { // chaos may come close once
			found.Kind, found.Period = Cycle, times[count/2-1]
		}
	}
	return ending{instead: found}
}

func (r *simulator) rate(x []float64) []float64 {
	rate := make([]float64, len(x))
	r.field.Rate(rate, x)
	return rate
}

// ontoSection follows the flow from y to where the height is 0, by Newton's method in time, and says how long that takes.
func (r *simulator) ontoSection(ctx context.Context, y, normal []float64, height func([]float64) float64) (end []float64, time float64) {
	const iterations = 5
	for range iterations {
		step := -height(y) / floats.Dot(normal, r.rate(y))
		if step == 0 || !(math.Abs(step) < r.integrator.Time(0)-r.sys.Start) {
			break
		}
		run, err := ode.Solve(ctx, r.sys.During(0, step), &ode.Options{From: ode.Start{State: y}})
		if err != nil {
			break
		}
		y, time = run.Final, time+step
	}
	return y, time
}
