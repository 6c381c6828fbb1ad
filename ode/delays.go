package ode

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/round"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/kernel"
)

// With a delay for each connection of a network, an even step costs a thirtieth of an adaptive one.
// So the default there is RK4, with a step that a coarser run over the whole time shows to be short enough.

const (
	// pastTolerance is the error allowed in the cubic pieces of the past, as a share of each state's size.
	pastTolerance = 2e-8
	// mostExtrapolation is how much shorter a step may be than that of the run which chose it.
	mostExtrapolation = 6
	// likelyShare is how much of a step that a coarse run allows is left after a finer one.
	likelyShare = 0.75
	// mostRefinement is how much shorter it may be than the first one tried. Stiffness and jumps
	// ask for more, and adaptive steps are then the faster.
	mostRefinement = 100
)

// solverForDelays returns the solver for a run, which is that of its options unless even steps suit it better.
func solverForDelays(ctx context.Context, sys *model.System, o *Options) model.Solver {
	if len(sys.Delays) == 0 {
		return o.Solver
	}
	c, err := configure(sys, &o.Settings)
	if err != nil || !c.evenSteps || o.From.check(sys) != nil || startsWithJump(sys, c.start, o.From) {
		return o.Solver
	}
	const fewestSteps = 64 // in the run, and in its longest delay
	c.Dt = round.Down(min(c.end-c.start, kernel.LongestLag(sys)) / fewestSteps)
	if c.MaxDt > 0 {
		c.Dt = min(c.Dt, c.MaxDt)
	}
	c.Dt, _ = stepForInputs(ctx, sys.Undelayed(), c, o.From)
	for trial := c.Dt; trial > c.Dt/mostRefinement && ctx.Err() == nil; {
		enough := trial * math.Pow(pastTolerance/errorOfPast(ctx, sys, o, trial), 1./4)
		if enough >= trial/mostExtrapolation {
			return model.Solver{Method: "rk4", Dt: twoDigits(min(enough, trial))}
		}
		// The next trial is as coarse as is likely to do. An error this large says little of how much shorter.
		trial = max(enough*mostExtrapolation*likelyShare, trial/mostExtrapolation)
	}
	return o.Solver
}

// startsWithJump reports whether a run starts off its history. Even steps would then be of the first order.
func startsWithJump(sys *model.System, start float64, from Start) bool {
	if from.Inputs != nil {
		sys = sys.WithInputs(from.Inputs...)
	}
	x := from.State
	if x == nil {
		x = sys.Initial()
	}
	return slices.ContainsFunc(sys.States, func(s model.State) bool {
		jump := sys.Eval(start, x, expr.Sub(cmp.Or(s.History, s.Var), s.Var), s.Var)
		return floats.Norm(jump[0].Data, math.Inf(1)) > pastTolerance*floats.Norm(jump[1].Data, math.Inf(1))
	})
}

// forDelays returns the plan for one run of an ensemble.
func (p *plan) forDelays(ctx context.Context, from Start) *plan {
	o := &Options{Settings: Settings{Solver: model.Solver{Method: "auto", MaxDt: p.MaxDt}, Start: p.start, End: p.end, Measures: p.measures}, From: from}
	o.Solver = solverForDelays(ctx, p.sys, o)
	if c, err := configure(p.sys, &o.Settings); err == nil && c.fixed() {
		if even, err := newPlan(p.sys, c, 1, viewing{whole: true}); err == nil {
			return even
		}
	}
	return p
}

// twoDigits rounds down.
func twoDigits(x float64) float64 {
	units := math.Pow(10, 1-math.Floor(math.Log10(x)))
	return math.Floor(x*units) / units
}

// errorOfPast makes a run with RK4, and returns the largest error of a cubic Hermite piece, which is a
// 384th of the fourth difference of the state. That is local, so chaos does not spoil it. It is +Inf if the run fails.
func errorOfPast(ctx context.Context, sys *model.System, o *Options, dt float64) (worst float64) {
	const order, hermite = 4, 384
	differences := make([][order]float64, sys.Size()) // the backward ones of each element, from the 0th
	peaks, errors, rows := make([]float64, sys.Size()), make([]float64, sys.Size()), 0
	trial := &Options{Settings: Settings{Solver: model.Solver{Method: "rk4", Dt: dt}, Start: o.Start, End: o.End}, From: o.From, Every: dt}
	last := math.NaN()
	trial.OnRow = func(row *Row) error {
		isEven := rows >= order && math.Abs(row.T-last-dt) < 1e-6*dt // the end may be off the grid
		for i, x := range row.State {
			peaks[i] = max(peaks[i], math.Abs(x))
			for k, old := range differences[i] {
				differences[i][k], x = x, x-old
			}
			if isEven {
				errors[i] = max(errors[i], math.Abs(x)/hermite)
			}
		}
		rows, last = rows+1, row.T
		return nil
	}
	if runWithin(ctx, sys, trial, 0) == nil {
		return math.Inf(1)
	}
	sizes := sys.Split(peaks)
	for i, state := range sys.Split(errors) {
		if size := floats.Max(sizes[i].Data); size > 0 {
			worst = max(worst, floats.Max(state.Data)/size)
		}
	}
	return worst
}
