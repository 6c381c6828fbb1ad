package ode

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/kernel"
)

// Measure is a number that is gathered along a run, inside the native loop. An adaptive
// method follows the expression within each step; a fixed one reads it at the steps' ends.
// The result is NaN if the run ends within the transient.
type Measure struct {
	Kind Reduction
	// Of is a scalar graph of the system, as from [model.System.Expression].
	Of *expr.Node
	// Transient is how long after the start the measure begins.
	Transient float64
}

// Reduction says what a [Measure] keeps of its expression.
type Reduction int

// The kinds of [Measure].
const (
	Min Reduction = iota
	Max
	Mean // over time
	Last // at the end of the last step, before any reset there; unlike the final state, it can read delayed values
)

func (m Measure) check() error {
	if m.Of == nil || m.Kind < Min || m.Kind > Last {
		return invalid("a Measure needs a Kind, and a graph for Of, as from System.Expression")
	}
	if m.Of.Shape.Size() != 1 {
		return invalid("a measure must be one number, but has shape %v; pick an element, or take its mean(...) or amax(...)", m.Of.Shape)
	}
	if !(m.Transient >= 0) {
		return invalid("the transient of a measure must be 0 or more, not %g", m.Transient)
	}
	return nil
}

// sign is -1 for a minimum, which is kept as the maximum of the negative.
func (m Measure) sign() float64 {
	if m.Kind == Min {
		return -1
	}
	return 1
}

func (m Measure) inKernel() kernel.Measure {
	return kernel.Measure{Of: expr.Scale(m.sign(), m.Of), Integral: m.Kind == Mean, Last: m.Kind == Last, Transient: m.Transient}
}
