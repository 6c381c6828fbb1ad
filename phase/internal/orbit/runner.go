package orbit

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/ode"
)

// A runner makes runs that are cut short when they take too long, and counts their evaluations of the rates.
type runner struct {
	ctx  context.Context
	work int
	// mostSteps, unless it is 0, replaces mostRunSteps.
	mostSteps int
}

// shareOfBudget returns the share of a study's work that so many evaluations of the rates take. Each counts by its
// operations, and by the solver's own.
func (s *System) shareOfBudget(evaluations int) float64 {
	const overhead, budget, leastEvaluations = 500, 1e11, 2e5 // the last make some ten steps for a large network
	return float64(evaluations) / max(budget/(s.work+overhead), leastEvaluations)
}

// mostRunSteps is far more than any cycle takes that can be resolved.
const mostRunSteps = 200_000

// run takes a state through rising times, and reports whether it reached them all. It calls visit at each, unless that is nil.
func (r *runner) run(in *ode.Integrator, x, inputs []float64, visit func(), times ...float64) bool {
	if !finite.All(x) || !finite.All(times) {
		return false
	}
	in.MaxSteps = cmp.Or(r.mostSteps, mostRunSteps)
	in.Reset(0, ode.Start{State: x, Inputs: inputs})
	defer func() { r.work += in.Counts(0).Evaluations }()
	for _, t := range times {
		if in.Advance(r.ctx, t) != nil || in.Stopped(0) {
			return false
		}
		if visit != nil {
			visit()
		}
	}
	return true
}

// trace appends to a path the run from x, with its steps, its resets, and so many samples at equal times.
func (r *runner) trace(p *vector.Path, in *ode.Integrator, x, inputs []float64, duration float64, samples int) bool {
	begin := 0.0
	if p.Len() > 0 {
		begin = p.Times[p.Len()-1]
	} else {
		p.Add(0, x)
	}
	in.OnStep = func(row *ode.Row) error {
		if row.T > 0 {
			p.Add(begin+row.T, row.State)
		}
		return nil
	}
	defer func() { in.OnStep = nil }()
	return r.run(in, x, inputs, nil, floats.Span(make([]float64, samples+1), 0, duration)[1:]...)
}
