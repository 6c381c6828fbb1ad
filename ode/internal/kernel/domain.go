package kernel

import (
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// The stages of a step see the rates extended beyond a boundary of their domain (see
// [inspect.Roots]). A step that ends there is projected back, unless the run truly leaves.

// outside says that a state lies beyond a boundary by more than rounding.
func (e *Equations) outside(t node, x vector) node {
	const rounding = 1e-9 // of its terms, with a wide margin
	beyond := lists.Map(e.boundaries, func(u node) node { return less(u, expr.Scale(-rounding, inspect.Magnitude(u))) })
	return some(e.bind(t, x, beyond...)...)
}

// spoil makes the end of a trial NaN if there is a fault, so that it is not accepted.
func spoil(s *method.Trial, fault node) {
	poison := choose(fault, num(math.NaN()), zero)
	s.Next = lists.Map(s.Next, func(x node) node { return add(x, poison) })
}

// confine projects the end of a trial into the domain. A run that truly leaves gets NaN: at once if
// the step is adaptive, so that it closes in on the place, and otherwise in the next step. The
// weights are those of the error of an adaptive step. It returns whether the end was moved.
func (e *Equations) confine(s *method.Trial, weights vector) (moved node) {
	if moved = zero; len(e.boundaries) == 0 {
		return moved
	}
	next, fault := s.Next, e.outside(s.T, s.X)
	for _, u := range e.boundaries {
		last := e.bind(s.End, next, u)[0]
		leaves := and(less(last, zero), less(expr.Scale(-0.5, last), e.outflow(s, u)))
		arrives := less(last, zero)
		if !e.Fixed() {
			fault = some(fault, leaves)
			arrives = or(arrives, e.hovers(s, u, weights))
		}
		moved = some(moved, and(arrives, differs(last, zero)))
		next = next.Zip(snapped, e.projection(s, u, choose(and(arrives, not(leaves)), expr.Neg(last), zero)))
	}
	s.Next = next
	spoil(s, fault)
	return moved
}

// slope returns the derivative of u at a time and a state, when they move at some speeds.
func (e *Equations) slope(u, t node, x vector, clock node, speeds vector) node {
	placeholders := vector(lists.Map(x, func(v node) node { return expr.Var("speed", v.Shape) }))
	change := e.bind(t, x, graph.Slopes(e.bindings(clock, placeholders), u)...)
	return expr.Substitute(placeholders.Bindings(nil, nil, speeds), change...)[0]
}

// outflow returns how much further the drift and the noise at the end of a trial would take it beyond
// a boundary in another step. Where the boundary holds runs in, that vanishes with their depth.
func (e *Equations) outflow(s *method.Trial, u node) node {
	rate := s.NextRate
	if rate == nil {
		rate = e.Field().At(s.End, s.Next)
	}
	flow := mul(s.Dt, expr.Neg(e.slope(u, s.End, s.Next, one, rate)))
	if e.Noisy() {
		flow = add(flow, mul(graph.Sqrt(s.Dt), abs(e.slope(u, s.End, s.Next, zero, e.bind(s.End, s.Next, e.noise...)))))
	}
	return flow
}

// hovers says that a trial stays a few tolerances from a boundary although its first slope heads
// straight for it. The stages that fall beyond can keep a method bouncing there for ever, in tiny steps.
func (e *Equations) hovers(s *method.Trial, u node, weights vector) node {
	const fewTolerances, fewSteps, stays = 100, 4, 0.9 // an exponential decay that steep would fall further
	reach := lists.Map(weights, func(w node) node { return div(num(fewTolerances), w) })
	last := e.bind(s.End, s.Next, u)[0]
	isNear := less(last, abs(e.slope(u, s.End, s.Next, zero, reach)))
	heads := less(add(u, mul(expr.Scale(fewSteps, s.Dt), e.slope(u, s.T, s.X, one, s.Rate))), zero)
	return and(and(isNear, heads), less(expr.Scale(stays, u), last))
}

// overcorrection keeps a projection from ending a rounding error short.
const overcorrection = 1e-12

// projection returns the move that changes u by an amount. Each element moves in proportion to how
// far the trial or its first slope took it, so units do not matter. The slopes are those in the middle of the step,
// which makes a concave u such as x*(1 - x) end up inside.
func (e *Equations) projection(s *method.Trial, u, amount node) vector {
	moved := s.Next.Minus(s.X)
	middle, weight := s.X.Plus(moved.Times(num(0.5))), expr.Var("weight", u.Shape)
	gradient := e.bind(s.End, middle, expr.Gradients(expr.Sum(mul(weight, u)), e.X.nodes()...)...)
	weighted := func(w node) vector { return expr.Substitute(map[node]node{weight: w}, gradient...) }
	uphill := weighted(differs(amount, zero))
	moved = moved.Zip(func(move, first node) node { return add(abs(move), abs(first)) }, s.Rate.Times(s.Dt))
	lengths := moved.Zip(func(move, slope node) node { return choose(differs(slope, zero), abs(div(move, slope)), zero) }, uphill)
	rise := e.slope(u, s.End, middle, zero, uphill.Zip(mul, lengths))
	share := choose(less(zero, rise), div(add(amount, expr.Scale(overcorrection, abs(amount))), rise), zero)
	return weighted(share).Zip(func(slope, length node) node { return choose(length, mul(slope, length), zero) }, lengths)
}

// snapped returns x + move, or exactly 0 if the two cancel.
func snapped(x, move node) node {
	if move.Equals(0) {
		return x
	}
	return choose(less(abs(add(x, move)), expr.Scale(2*overcorrection, abs(move))), zero, add(x, move))
}
