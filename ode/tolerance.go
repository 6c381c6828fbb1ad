package ode

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/method"
)

const (
	defaultRtol, leastRtol = 1e-9, 1e-14
	// defaultAtol shrinks with the size of a state that has never reached 1. One that starts at 0
	// is taken to have at least unknownScale.
	defaultAtol, unknownScale = 1e-12, 1e-6
)

// magnitudes returns that of each of the system's own states, which may be rolled into one.
func (p *plan) magnitudes(x vector) vector {
	if p.rolled != p.sys {
		return graph.Map(x, abs)
	}
	return graph.Map(x, func(state node) node { return vector{state}.Norm() })
}

// atol returns the absolute tolerance for what has reached a magnitude.
func (p *plan) atol(scale node) node {
	if p.scaledAtol {
		return expr.Scale(p.Atol, clip(scale, 1e-285, 1))
	}
	return num(p.Atol)
}

// sharedAtol is for what is not measured against one state.
func (p *plan) sharedAtol() node { return p.atol(expr.Max(p.controller.peak.node, num(unknownScale))) }

// atols returns the absolute tolerance of each state.
func (p *plan) atols() vector {
	if !p.scaledAtol {
		return slices.Repeat(vector{num(p.Atol)}, len(p.x))
	}
	highest := ceilings(p.sys)
	if p.rolled != p.sys {
		highest = p.translate(expr.Stack(highest...))
	}
	return graph.Map(p.controller.scales.nodes().Zip(expr.Min, highest), p.atol)
}

// weights returns the inverse of each element's tolerance.
func (p *plan) weights(s *method.Trial, m mode) (weights vector) {
	for i, atol := range p.atols() {
		rtol := p.Rtol
		if m&softened != 0 { // errors must stay well within a ramp
			atol, rtol = expr.Min(p.sharedAtol(), expr.Scale(0.01, p.ramp())), min(rtol, p.rampWidth()/100)
		}
		tolerance := add(atol, expr.Scale(rtol, expr.Max(abs(s.X[i]), abs(s.Next[i]))))
		if p.jumpsWithState { // no step places a jump more finely than t is rounded
			speed := expr.Max(abs(s.Rate[i]), abs(s.NextRate[i]))
			tolerance = add(tolerance, mul(expr.Scale(8, resolution(s.T)), speed))
		}
		weights = append(weights, div(one, tolerance))
	}
	return weights
}

// loosen raises the default absolute tolerance of very small states, if there are any. That
// frees a run which is held up by a state that is only the rounding error of larger terms.
func (in *Integrator) loosen(i int) (loosened bool) {
	scales := in.read(nil, in.controller.scales, i)
	for j, old := range scales {
		if old < 1e-3 {
			scales[j], loosened = 1e3*max(old, 1e-15), true
		}
	}
	in.write(in.controller.scales, i, scales)
	if h := &in.lanes[i].health; loosened && !h.loosened {
		h.loosened = true
		in.warn(i, "a very small state held the steps up at t = %.6g, as rounding errors do, "+
			"so its absolute tolerance was raised, to %g at most; give atol to decide that yourself", in.Time(i), in.Atol)
	}
	return loosened
}
