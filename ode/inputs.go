package ode

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/internal/numeric/round"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/shadow"
)

// Two fixed steps can agree because both miss a brief input, or both sample a wave at its
// crests. So the inputs are also integrated alone, beside an adaptive method.

// stepForInputs returns c.Dt if that follows the inputs of a system, and otherwise a shorter step.
// It also returns the time up to which c.Dt does.
func stepForInputs(ctx context.Context, sys *model.System, c config, from Start) (dt, until float64) {
	const comparisons = 38 // whose times are not round
	inputs := inspect.Inputs(sys)
	if inputs.States == nil {
		return c.Dt, c.end
	}
	from.State = nil
	budget := 4 * shadow.Negligible / (expr.Work(inputs.Rates()...) + 1000) // in steps
	span := c.direction * min(math.Abs(c.end-c.start), budget*c.Dt)
	integrals := func(solver model.Solver, times []float64) []shadow.Checkpoint {
		in := integratorFor(inputs, &c, solver, viewing{})
		if in == nil {
			return nil
		}
		in.MaxSteps = int(budget / 20)
		in.Reset(0, from)
		return in.visit(ctx, times)
	}
	exact := integrals(model.Solver{Method: "dopri5", Rtol: 1e-6}, floats.Span(make([]float64, comparisons), c.start, c.start+span))
	times := lists.Map(exact, func(p shadow.Checkpoint) float64 { return p.T })
	dt, until = c.Dt, c.end
	for exact != nil && math.Abs(span)/dt <= 4*budget && ctx.Err() == nil {
		e := shadow.Compare(partsOf(inputs, from.Inputs), exact, integrals(model.Solver{Method: c.Method, Dt: dt}, times))
		if e.Error <= shadow.Reliable {
			break
		} else if dt == c.Dt {
			until = cmp.Or(e.Until, c.start)
		}
		dt = round.Down(dt / 4)
	}
	return dt, until
}
