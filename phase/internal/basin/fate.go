package basin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// fate follows the run from x in stretches that double, or for one short stretch if it is to be brief. Stretches are
// counted in steps, so no time scale need be known, and a slow passage costs little.
func (c *classifier) fate(x []float64, brief bool) (Label, Doubt) {
	began, age, allowance, underflowed := c.spent(), 0.0, c.allowance, make([]bool, len(x))
	for steps := shortestStretch; ; {
		p, label, err := c.stretch(x, steps)
		x = p.Last()
		if p.Len() > settlingRun && p.Duration() > slowdown*age {
			allowance = plateauRuns * c.allowance
		}
		age += p.Duration()
		spent := (c.spent() - began) / allowance
		hasTime := spent < 1 && !brief
		failure, _ := errors.AsType[*ode.Failure](err)
		switch {
		case regrows(p, underflowed):
			return Undecided, nearSaddles
		case label != Pending:
			return label, ""
		case failure != nil && failure.Cause == ode.VanishingStep && hasTime && !c.flow.Within(p.At(0), x, unmoved):
			continue // what comes after a plateau is too quick for a clock that has counted so far
		case err != nil:
			return failed(c.flow, x, err)
		case p.Duration() >= flow.Forever && hasTime:
			if beyond := c.crossPlateau(x); beyond != nil {
				x = beyond
				continue
			}
		}
		final := steps == c.longest || 2*spent > 1
		if final && c.drifts(p) {
			return Diverged, ""
		}
		switch a, doubt := c.examine(p, final); {
		case a != nil:
			return c.known.add(c.restFinder, a), ""
		case brief:
			return Undecided, overBudget
		case doubt != "" && (doubt != longTransient || spent > transientRuns):
			return Undecided, doubt
		}
		steps = min(2*steps, c.longest)
	}
}

// stretch follows the run from x for so many steps, or until it has a label. With delays it resumes the last one, which ended there.
func (c *classifier) stretch(x []float64, steps int) (p *vector.Path, label Label, err error) {
	var w watch
	taken, nextLook := 0, 0
	label = Pending
	stop := func(x []float64) bool {
		if taken++; taken > nextLook {
			label = w.look(c.known, x)
			nextLook = taken + shortestStretch + w.streak // uneven, so as not to keep step with a cycle
		}
		if !c.reach.Within(x, c.flow.Region.Min, 1) {
			label = Diverged
		}
		return label != Pending
	}
	x = c.flow.Admitted(x) // the last stretch may have ended just before a reset
	if steps > shortestStretch && c.flow.Delayed() {
		x = nil
	}
	p, err = c.long.Trace(c.ctx, x, flow.Forever, steps, stop)
	return p, label, err
}

// astray is the distance, in widths of the region, from which a run that fails or is only a seed is taken to diverge.
const astray = 1e3

// failed returns the label of a run that could not go on from x.
func failed(f *flow.Flow, x []float64, err error) (Label, Doubt) {
	failure, isFailure := errors.AsType[*ode.Failure](err)
	switch {
	case !isFailure:
		return Undecided, Doubt(err.Error())
	case failure.Cause == ode.BlowUp || !f.Within(x, f.Region.Min, astray):
		return Diverged, ""
	}
	return Undecided, Doubt(fmt.Sprintf("a run failed (%s in %s)", failure.Cause, failure.Name))
}

// examine returns the attractor that a stretch lies on, or why there is none, or neither if more must be seen.
func (c *classifier) examine(p *vector.Path, final bool) (*Attractor, Doubt) {
	if a, doubt := c.rest(p, final); a != nil || doubt != "" {
		return a, doubt
	}
	if c.transients.holding(p.Last()) != Pending {
		return nil, longTransient
	}
	recurrences := c.recurrences(p.Tail(longestLoop))
	a, doubt := c.cycle(recurrences)
	switch {
	case a != nil || doubt != "" || !final:
		return a, doubt
	case c.dwellsNearSaddle(p):
		return nil, nearSaddles
	case c.periodic || c.flow.Size() <= 2 && len(c.flow.System.Events) == 0 && c.flow.Period == nil: // by the theorem of Poincaré and Bendixson
		return nil, unsettled
	}
	return c.aperiodic(p, recurrences)
}

// driftReach is the reach, in widths of the region, of an element that has been seen to drift.
const driftReach = 30

// drifts reports whether a long path takes an element far away without slowing down. If its pace is steady, later runs
// are not followed so far in that element.
func (c *classifier) drifts(p *vector.Path) bool {
	const (
		pieces     = 8
		steady     = 0.1  // the largest relative change of pace
		leastShare = 0.25 // of the way, that this path must have covered
	)
	for j, width := range c.flow.Unit {
		away := p.Last()[j] - c.flow.Region.Min[j]
		if math.Abs(away) < 2*driftReach*width || p.Len() < 2*pieces || c.flow.Turns(j, p.Last()[j]) != 0 {
			continue
		}
		paces := make([]float64, pieces)
		for k := range paces {
			piece := p.Part(k*p.Len()/pieces, (k+1)*p.Len()/pieces)
			paces[k] = (piece.Last()[j] - piece.At(0)[j]) / away / piece.Duration()
		}
		if slices.Min(paces) > (1-steady)*paces[0] && paces[0]*p.Duration() > leastShare {
			if slices.Max(paces) < (1+steady)*paces[0] {
				c.reach.Unit[j] = driftReach * width
			}
			return true
		}
	}
	return false
}

// StableCycles returns the limit cycles that runs from some seeds reach. It soon gives up on a run that does not close.
func StableCycles(ctx context.Context, f *flow.Flow, seeds [][]float64) ([]Attractor, error) {
	const longest, mostUndecided = 4096, 3 // steps and runs, which keep a portrait quick
	c, err := newClassifier(ctx, f, &catalogue{}, &catalogue{}, vector.Metric{Unit: vector.Scaled(astray, f.Unit), Period: f.Period})
	if err != nil {
		return nil, err
	}
	c.longest, c.periodic = min(c.longest, longest), true
	wasted, budget := 0.0, min(mostUndecided*2*longest*flow.StepEvaluations*f.Cost.Single, flow.Budget)
	for _, seed := range seeds {
		if before := c.spent(); wasted < budget && ctx.Err() == nil {
			if label, _ := c.fate(seed, false); label == Undecided {
				wasted += c.spent() - before
			}
		}
	}
	return slices.DeleteFunc(c.known.attractors, func(a Attractor) bool { return a.Kind != LimitCycle }), ctx.Err()
}
