package ode

import (
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// lastStep holds the interpolant of the step that a lane took last. Its x is nil if nothing needs one.
type lastStep struct {
	t, dt        variable
	known        variable // 0 if the method has no interpolant
	x            variables
	coefficients []variables
}

func (p *plan) keepLastStep() {
	degree := 0
	if p.explicit != nil {
		degree = p.explicit.Degree
	}
	if !p.fixed() { // sliding makes any adaptive method implicit
		degree = max(degree, method.Rodas5P.Degree)
	}
	last := &p.lastStep
	p.declare(&last.t, &last.dt, &last.known)
	last.x = p.newState()
	for range degree {
		last.coefficients = append(last.coefficients, p.newState())
	}
}

func (last *lastStep) store(u *updates, mask node, s *method.Trial) {
	if last.x == nil {
		return
	}
	u.set(mask, last.t, s.T)
	u.set(mask, last.dt, s.Dt)
	u.set(mask, last.known, num(float64(len(s.Interpolant))))
	u.setAll(mask, last.x, s.X)
	for j, c := range last.coefficients {
		if j < len(s.Interpolant) {
			u.setAll(mask, c, s.Interpolant[j])
		} else {
			u.setAll(mask, c, s.X.Zeros())
		}
	}
}

func (last *lastStep) at(t node) vector {
	fraction := div(sub(t, last.t.node), last.dt.node)
	return method.Interpolate(last.x.nodes(), graph.Map(last.coefficients, variables.nodes), fraction)
}

// buildSample describes the kernel that sets y to the state at a time within the last step. A
// method without an interpolant takes a shorter step to there.
func (p *plan) buildSample(u *updates) {
	last, at := &p.lastStep, p.at.node
	y := last.at(at)
	if p.explicit != nil && p.explicit.Degree == 0 {
		s := &method.Trial{T: last.t.node, Dt: sub(at, last.t.node), End: at, X: last.x.nodes()}
		s.Rate = p.field().At(s.T, s.X)
		p.explicit.Try(s, p.field())
		y = either(last.known.node, y, s.Next)
	}
	u.setAll(one, p.y, y)
}

// A path is the course of the state over a step, or over its first part.
type path struct {
	from, to    node
	first, last vector
	at          func(t node) vector
}

func pathOf(s *method.Trial) path {
	return path{s.T, s.End, s.X, s.Next, func(t node) vector { return s.At(div(sub(t, s.T), s.Dt)) }}
}
