package ode

import (
	"github.com/dynsim/dynsim/expr"
)

// A linearisation is the derivatives of the rates at the start of a step.
type linearisation struct {
	byTime vector
	// factor returns a solver of (shift I - J) u = b.
	factor func(shift node) func(b vector) vector
	// radius estimates the spectral radius of J, as the root of Σ |J[i][j] J[j][i]|, which
	// does not depend on the units of the states.
	radius node
}

// try completes a trial.
func (m *rosenbrock) try(s *trial, f field, l linearisation) {
	perStep := div(one, s.dt)
	solve := l.factor(expr.Scale(1/m.gamma, perStep))
	var u []vector
	for i := range m.c {
		right := s.rate
		if i > 0 {
			right = f(s.timeAt(m.node[i]), s.x.zip(add, weighted(m.a[i], u)))
			right = right.zip(add, weighted(m.c[i], u).times(perStep))
		}
		u = append(u, solve(right.plus(s.dt, m.d[i:i+1], []vector{l.byTime})))
	}
	for _, weights := range m.interpolant() {
		s.coefficients = append(s.coefficients, weighted(weights, u))
	}
	s.next = s.x.zip(add, s.coefficients[0])
	s.nextRate = f(s.end, s.next)
	// A very stiff state that follows a slow input ends any step in the right place, however
	// wrong the path between. So the interpolant is held to the equations at one point inside.
	const inside, leeway = 0.4, 50
	theta := expr.Var("theta", nil)
	path := interpolate(s.x, s.coefficients, theta)
	point := vector(expr.Substitute(map[node]node{theta: num(inside)}, append(path, expr.Tangent(map[node]node{theta: one}, path...)...)...))
	miss := solve(f(s.timeAt(inside), point[:len(path)]).zip(sub, point[len(path):].times(perStep)))
	s.estimate = func(weights vector) node {
		return square(expr.Max(u[len(u)-1].zip(mul, weights).norm(), expr.Scale(1./leeway, miss.zip(mul, weights).norm())))
	}
	s.stiffness = func(vector) node { return mul(s.dt, l.radius) }
}

func (p *plan) linearise(rates vector, live node) linearisation {
	l, ok := p.sparseLinearisation(rates)
	if !ok {
		l = p.denseLinearisation(rates, live)
	}
	l.byTime = mapped(expr.Tangent(map[node]node{p.t.node: one}, rates...), finiteOrZero)
	return l
}

// finiteOrZero keeps an infinite slope, as of a root at 0, from spoiling every step. The
// error estimate still judges the result.
func finiteOrZero(x node) node { return choose(less(abs(x), infinity), x, zero) }

// switchesMethod reports whether a lane in a mode may change between explicit and implicit steps.
func (p *plan) switchesMethod(m mode) bool {
	return p.explicit != nil && (p.implicit != nil || m&softened != 0)
}

// misfit says that the other family of methods would have taken a step more cheaply.
func (p *plan) misfit(s *trial, m mode) node {
	stiffness := s.stiffness(p.weights(s, m))
	if m&stiff != 0 {
		return less(stiffness, num(0.25*p.explicit.stable*p.implicitCost()))
	}
	farToGo := less(expr.Scale(20, s.dt), sub(p.control.until.node, s.t))
	return and(farToGo, less(num(0.4*p.explicit.stable), stiffness))
}
