package ode

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
)

// Two fixed steps can agree because both miss a brief input, or both sample a wave at its
// crests. So the inputs are also integrated alone, beside an adaptive method.

// stepForInputs returns c.Dt if that follows the inputs of a system, and otherwise a shorter step.
func stepForInputs(ctx context.Context, sys *model.System, c config, from Start) float64 {
	inputs := inspect.Inputs(sys)
	if inputs.States == nil {
		return c.Dt
	}
	from.State = nil
	budget := 1e8 / (graph.Work(inputs.Rates()...) + 20) // in steps
	span := c.direction * min(math.Abs(c.end-c.start), budget*c.Dt)
	times := floats.Span(make([]float64, 38), c.start, c.start+span)[1:]
	integrals := func(solver model.Solver) (states [][]float64) {
		in, err := NewIntegrator(inputs, &Settings{Solver: solver, Start: c.start, End: c.end}, 1)
		if err != nil {
			return nil
		}
		in.MaxSteps = int(budget / 20)
		in.Reset(0, from)
		states = append(states, in.State(nil, 0))
		for k, t := range times {
			failed := in.Advance(ctx, t) != nil
			states = append(states, in.State(nil, 0))
			if failed { // later runs go no further
				times = append(times[:k], in.Time(0))
				break
			}
		}
		return states
	}
	exact, dt := integrals(model.Solver{Method: "dopri5", Rtol: 1e-6}), c.Dt
	for exact != nil && compare(inputs, exact, integrals(model.Solver{Method: c.Method, Dt: dt})).size > trusted {
		dt = roundDown(dt / 4)
		if math.Abs(span)/dt > 4*budget {
			break
		}
	}
	return dt
}
