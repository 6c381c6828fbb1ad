package orbit

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/cyclic"
)

func (c *collocation) analyze(p *problem, s *solution) *cycle {
	found := &cycle{solution: s, problem: p}
	found.stiffness = c.stiffness(found, degree/2)
	found.errors, found.swings = c.errors(found)
	core, passive := c.partition(found)
	found.traces = c.traces(found, core...)
	if p.noMultipliers {
		return found
	}
	if len(core) == 2 {
		found.multipliers = []complex128{liouville(found.traces)}
	} else if multipliers, ok := c.cyclic.Multipliers(c.rate, core); ok {
		found.multipliers, found.byLinks = multipliers, len(multipliers) > 0
	} else {
		return nil
	}
	for _, j := range passive {
		found.multipliers = append(found.multipliers, liouville(c.traces(found, j)))
	}
	slices.SortStableFunc(found.multipliers, krylov.CompareModuli)
	return found
}

// partition parts the elements into a core, and passive ones that lie on no loop of feedback, such as the gate of an
// outgoing synapse. Each of those has a multiplier of its own. Along a canard, rounding would couple it to the others.
func (c *collocation) partition(of *cycle) (core, passive []int) {
	n := len(of.turns)
	width := n + len(of.problem.varied)
	acts := func(from, on int) bool {
		for at := on*width + from; at < len(c.jacobians) && from != on; at += n * width {
			if c.jacobians[at] != 0 {
				return true
			}
		}
		return false
	}
	isPassive := func(j int) bool {
		drives := slices.ContainsFunc(core, func(other int) bool { return acts(j, other) })
		driven := slices.ContainsFunc(core, func(other int) bool { return acts(other, j) })
		return of.turns[j] == 0 && (!drives || !driven)
	}
	for core = vector.Indices(n); len(core) > 1; {
		at := slices.IndexFunc(core, isPassive)
		if at < 0 {
			break
		}
		passive = append(passive, core[at])
		core = slices.Delete(core, at, at+1)
	}
	return core, passive
}

// traces returns the integral over each interval of the Jacobian's trace, among some elements.
func (c *collocation) traces(of *cycle, elements ...int) []float64 {
	integrals := make([]float64, len(of.durations))
	for i, duration := range of.durations {
		for k, weight := range gaussWeights {
			for _, j := range elements {
				integrals[i] += duration * weight * c.slope(i, k, j, j)
			}
		}
	}
	return integrals
}

// liouville returns the product of the multipliers that belong to some traces. In the plane that gives the only one, however
// stiff the system.
func liouville(traces []float64) complex128 { return complex(cyclic.BoundedExp(floats.Sum(traces)), 0) }
