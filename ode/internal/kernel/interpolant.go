package kernel

import (
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// Interpolant is the dense output of the step that a lane took last, from the time T.
type Interpolant struct {
	e            *Equations
	T, dt        Variable
	known        Variable // 0 if the step's method has no interpolant
	x            Variables
	coefficients []Variables
	// stages, if not nil, are what an explicit step leaves in place of the coefficients. Those
	// take further stages, which only a step that is sampled then pays for.
	stages []Variables
}

// Deferred reports whether a step in a mode needs [Program.Complete] before it is sampled.
func (last *Interpolant) Deferred(m Mode) bool { return last.stages != nil && m == 0 }

// newInterpolant is told whether every step will need its interpolant.
func newInterpolant(e *Equations, always bool) *Interpolant {
	last := &Interpolant{e: e, x: e.newState()}
	e.declare(&last.T, &last.dt, &last.known)
	for range e.degree() {
		last.coefficients = append(last.coefficients, e.newState())
	}
	for i := 0; !always && e.Method.ForInterpolant > 0 && i <= e.Method.Stages; i++ {
		last.stages = append(last.stages, e.newState())
	}
	return last
}

func (last *Interpolant) store(u *updates, mask node, s *method.Trial, m Mode) {
	if last.e.Lanes == 1 {
		mask = one // its interpolant is read only right after a step is accepted
	}
	u.set(mask, last.T, s.T)
	u.set(mask, last.dt, s.Dt)
	u.set(mask, last.known, num(float64(len(s.Interpolant))))
	u.setAll(mask, last.x, s.X)
	if !last.Deferred(m) {
		last.storeCoefficients(u, mask, s)
		return
	}
	for i, stage := range last.stages {
		u.setAll(mask, stage, s.Stages[i])
	}
}

func (last *Interpolant) complete(u *updates) {
	s := &method.Trial{T: last.T.node, Dt: last.dt.node, End: add(last.T.node, last.dt.node), X: last.x.nodes(), Stages: lists.Map(last.stages, Variables.nodes)}
	last.e.Method.Complete(s, last.e.Field())
	last.storeCoefficients(u, one, s)
}

func (last *Interpolant) storeCoefficients(u *updates, mask node, s *method.Trial) {
	for j, c := range last.coefficients {
		if j < len(s.Interpolant) {
			u.setAll(mask, c, s.Interpolant[j])
		} else {
			u.setAll(mask, c, s.X.Zeros())
		}
	}
}

func (last *Interpolant) at(t node) vector {
	fraction := div(sub(t, last.T.node), last.dt.node)
	return method.Interpolate(last.x.nodes(), lists.Map(last.coefficients, Variables.nodes), fraction)
}

// sample is like at, but a method without an interpolant takes a shorter step to there.
func (last *Interpolant) sample(t node) vector {
	if last.e.Method.Degree > 0 {
		return last.at(t)
	}
	s := &method.Trial{T: last.T.node, Dt: sub(t, last.T.node), End: t, X: last.x.nodes()}
	s.Rate = last.e.Field().At(s.T, s.X)
	last.e.Method.Try(s, last.e.Field())
	return either(last.known.node, last.at(t), s.Next)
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
