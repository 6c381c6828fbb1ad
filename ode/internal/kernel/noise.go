package kernel

import (
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// addNoise adds an Itô increment, which depends only on the seed, the run, the element and
// the number of the step. Between its ends a noisy step is a straight line.
func (e *Equations) addNoise(s *method.Trial) {
	if e.noise == nil {
		return
	}
	first := 0
	for i, factor := range e.bind(s.T, s.X, e.noise...) {
		counter := add(expr.Scale(float64(e.System.OwnSize()), e.Steps.node), num(float64(first)))
		normal := expr.Normal(e.Key.node, add(counter, expr.Positions(factor.Shape)))
		s.Next[i] = add(s.Next[i], mul(mul(graph.Sqrt(s.Dt), factor), normal))
		first += factor.Shape.Size()
	}
	s.Interpolant = []vector{s.Next.Minus(s.X)}
}

// A bridge is a function of the state over a noisy step, taken as a Brownian bridge between its ends.
// Its peak m has (m - first)(m - last) = reach, which is drawn (Glasserman, Monte Carlo Methods in
// Financial Engineering, section 6.4).
type bridge struct{ first, last, reach node }

// bridgeOf gives functions with different streams independent draws.
func (e *Equations) bridgeOf(s *method.Trial, f node, stream int) bridge {
	start := e.bind(s.T, s.X, f, inspect.Variance(f, e.X.nodes(), e.noise))
	// Negative counters keep these numbers apart from the increments.
	counter := add(expr.Scale(float64(f.Shape.Size()), e.Steps.node), add(one, expr.Positions(f.Shape)))
	uniform := expr.Uniform(add(e.Key.node, num(float64(stream))), expr.Neg(counter))
	return bridge{start[0], e.bind(s.End, s.Next, f)[0], mul(mul(expr.Scale(-0.5, s.Dt), start[1]), expr.Apply("log", uniform))}
}

func (b bridge) peak() node {
	spread := graph.Sqrt(add(graph.Square(sub(b.last, b.first)), expr.Scale(4, b.reach)))
	return expr.Max(b.last, expr.Scale(0.5, add(add(b.first, b.last), spread)))
}

// touchesZero says that the function has been 0 between two ends of one sign.
func (b bridge) touchesZero() node {
	if b.reach.Equals(0) {
		return zero
	}
	product := mul(b.first, b.last)
	return and(less(zero, product), less(product, b.reach))
}
