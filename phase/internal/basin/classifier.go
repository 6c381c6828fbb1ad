package basin

import (
	"context"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// A classifier follows single runs until it knows what they settle on. It serves one goroutine.
type classifier struct {
	*restFinder
	equilibria *equilibrium.Field
	// tracer is for short trials, and long for the stretches of a run. They differ for a large system.
	tracer, long *flow.Tracer
	tolerance    flow.Tolerance // of long
	known        *catalogue
	// reach is how far each element may go from the region before a run has diverged.
	reach vector.Metric
	// longest is the number of steps in the last stretch of a run, and allowance the work that a run may take.
	longest   int
	allowance float64
	// periodic says to give up on anything more intricate than a cycle.
	periodic bool
	// transients are chaotic sets that runs have been seen to leave.
	transients *catalogue
}

const (
	// shortestStretch holds one look at a single run.
	shortestStretch = 2 * leastLookSteps
	// A run is given enough steps to settle however dear they are, and enough to see chaos unless they have jumps.
	settlingRun, leastRun = 128, 3000
	// runsInBudget is the number of undecided runs that use up the budget, with those that advance beside them.
	runsInBudget = 8
	// transientRuns is how many times longer a run may last in chaos that it is known to leave.
	transientRuns = 4
	// A run is on a plateau if a stretch lasts slowdown times longer than all before it; at a steady pace that is 1. It may then
	// take plateauRuns times more work, as each element may have its own to cross.
	slowdown, plateauRuns = 10, 32
)

// allowanceOf returns the work that one run of a flow may take.
func allowanceOf(f *flow.Flow) float64 {
	steps := float64(leastRun)
	if f.Jumps {
		steps = settlingRun
	}
	return max(flow.Budget/runsInBudget, steps*flow.StepEvaluations*f.Cost.Single)
}

func newClassifier(ctx context.Context, f *flow.Flow, known, transients *catalogue, reach vector.Metric) (c *classifier, err error) {
	c = &classifier{restFinder: newRestFinder(ctx, f), equilibria: f.Classifier(), known: known, transients: transients, reach: reach}
	c.longest, c.allowance = f.MostSteps(), allowanceOf(f)
	if c.tracer, err = f.Tracer(flow.Fine); err != nil {
		return nil, err
	}
	c.tolerance = f.ToleranceFor(2 * runsInBudget * leastRun)
	if c.long, err = f.Tracer(c.tolerance); err != nil {
		return nil, err
	}
	c.tracer.RunLimit, c.long.RunLimit = c.allowance, c.allowance
	return c, nil
}

// spent returns all the work so far.
func (c *classifier) spent() float64 { return c.restFinder.spent() + c.tracer.Work + c.long.Work }
