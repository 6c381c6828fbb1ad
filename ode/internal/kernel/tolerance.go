package kernel

import (
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/method"
)

const (
	// unknownScale is the least size that a state which starts at 0 is taken to have.
	unknownScale = 1e-6
	// leastScale keeps a tolerance clear of underflow.
	leastScale = 1e-285
	// ClockGrain is the share of t below which a step does not advance it.
	ClockGrain = 4 * Epsilon
	// ShortestStep is the time below which no step is taken.
	ShortestStep = 1e-200
)

// resolution is the shortest step that t can count.
func resolution(t node) node { return add(expr.Scale(ClockGrain, abs(t)), num(ShortestStep)) }

// Tolerance says how large an error may be, from the sizes that a run has had.
type Tolerance struct {
	e         *Equations
	Peak      Variable  // the largest magnitude so far
	Scales    Variables // and that of each state, if the absolute tolerance follows them
	Peaks     Variables // that of each state, exactly, if the run is checked
	reached   Variables // that of each element, if Scales has only those of whole arrays
	Looseness Variable  // multiplies the tolerance of every element
}

func newTolerance(e *Equations) Tolerance {
	t := Tolerance{e: e, Peak: e.like(zero), Looseness: e.like(zero)}
	if e.ScaledAtol {
		t.Scales = lists.Map(e.magnitudes(e.X.nodes()), e.like)
		t.reached = e.newState()
	}
	if e.Checked {
		t.Peaks = lists.Map(e.magnitudes(e.X.nodes()), e.like)
	}
	return t
}

// magnitudes returns that of each of the system's own states, which may be rolled into one.
func (e *Equations) magnitudes(x vector) vector {
	if e.Rolled != e.System {
		return lists.Map(x, abs)
	}
	return lists.Map(x, func(state node) node { return vector{state}.Norm() })
}

// note takes a state into the sizes. Where fresh is not 0, it is the first.
func (t *Tolerance) note(u *updates, mask, fresh node, x vector) {
	u.set(mask, t.Peak, expr.Max(t.Peak.node, x.Norm()))
	sizes := t.e.magnitudes(x)
	for i, reached := range t.reached {
		if t.isPopulation(i) {
			u.set(mask, reached, choose(fresh, abs(x[i]), expr.Max(reached.node, abs(x[i]))))
		}
	}
	for i, peak := range t.Peaks {
		u.set(mask, peak, choose(fresh, sizes[i], expr.Max(peak.node, sizes[i])))
	}
	for i, scale := range t.Scales {
		first := choose(sizes[i], sizes[i], num(unknownScale))
		u.set(mask, scale, choose(fresh, first, expr.Max(scale.node, sizes[i])))
	}
}

// isPopulation reports whether a state is an array of so many elements that, if they change sign, one is always near 0.
func (t *Tolerance) isPopulation(state int) bool {
	const many = 16
	return t.e.ScaledAtol && t.e.Rolled == t.e.System && t.e.X[state].Shape.Size() >= many
}

// sizeOf returns what the relative tolerance of each element of a state is a share of. An element
// that passes through 0 is not small for that, and would set the step for the whole population. So where
// that has both signs, the element keeps the size that it has had, up to the spread.
func (t *Tolerance) sizeOf(s *method.Trial, state int, ceiling node) node {
	x := s.X[state]
	size := expr.Max(abs(x), abs(s.Next[state]))
	if !t.isPopulation(state) {
		return size
	}
	spread := expr.Min(expr.ReduceAll("max", x), expr.Neg(expr.ReduceAll("min", x)))
	return expr.Max(size, expr.Min(t.reached[state].node, expr.Min(spread, ceiling)))
}

// atol returns the absolute tolerance for what has reached a magnitude.
func (t *Tolerance) atol(scale node) node {
	if t.e.ScaledAtol {
		return expr.Scale(t.e.Atol, clip(scale, leastScale, 1))
	}
	return num(t.e.Atol)
}

// sharedAtol is for what is not measured against one state.
func (t *Tolerance) sharedAtol() node { return t.atol(expr.Max(t.Peak.node, num(unknownScale))) }

// atols returns the absolute tolerance of each state, and the largest size that it may be a share of.
func (t *Tolerance) atols() (atols, ceilings vector) {
	if !t.e.ScaledAtol {
		return slices.Repeat(vector{num(t.e.Atol)}, len(t.e.X)), t.e.X.nodes().Zeros()
	}
	highest := inspect.Ceilings(t.e.System)
	if t.e.Rolled != t.e.System {
		highest = t.e.translate(expr.Stack(highest...))
	}
	return lists.Map(t.Scales.nodes().Zip(expr.Min, highest), t.atol), highest
}

// overshoot is how far past a jump or a kink a step may end.
func (t *Tolerance) overshoot() node {
	return add(t.sharedAtol(), expr.Scale(t.e.Rtol/10, t.Peak.node))
}

// RampWidth is that of the ramps which replace jumps, relative to the size of the state. It leaves
// room for the errors of a step.
func (c *Config) RampWidth() float64 { return min(max(100*c.Rtol, 1e-8), 1e-6) }

// ramp returns the width in the state's own units.
func (t *Tolerance) ramp() node {
	return expr.Scale(t.e.RampWidth(), add(t.Peak.node, num(unknownScale)))
}

// weights returns the inverse of each element's tolerance.
func (t *Tolerance) weights(s *method.Trial, m Mode) (weights vector) {
	atols, ceilings := t.atols()
	for i, atol := range atols {
		rtol := t.e.Rtol
		if m&Sliding != 0 { // errors must stay well within one
			atol, rtol = expr.Min(t.sharedAtol(), expr.Scale(0.01, t.ramp())), min(rtol, t.e.RampWidth()/100)
		}
		size := t.sizeOf(s, i, ceilings[i])
		tolerance := add(mul(t.Looseness.node, atol), mul(expr.Scale(rtol, t.Looseness.node), size))
		unavoidable := zero
		if t.e.Jumps() { // no step places a jump more finely than t is rounded
			speed := expr.Max(abs(s.Rate[i]), abs(s.NextRate[i]))
			unavoidable = mul(expr.Scale(8, resolution(s.T)), speed)
		}
		if m&Implicit == 0 && t.e.ScaledAtol && t.e.Past == nil && t.e.Rolled.States[i].Initial.Equals(0) {
			unavoidable = add(unavoidable, t.noiseOf(s, i))
		}
		if !unavoidable.Equals(0) { // the limit keeps a step that explodes from excusing its own error
			tolerance = add(tolerance, expr.Min(unavoidable, add(t.Peak.node, num(unknownScale))))
		}
		weights = append(weights, div(one, tolerance))
	}
	return weights
}

// noiseOf returns what a step adds to a state if the terms of its rate cancel, but for their last digits. A
// state that is 0 in theory holds nothing else, and would set the step by that.
func (t *Tolerance) noiseOf(s *method.Trial, state int) node {
	const rounding, belowRtol = 16 * Epsilon, 1e-6
	share := add(num(rounding), expr.Scale(belowRtol*t.e.Rtol, t.Looseness.node))
	terms := t.e.bind(s.End, s.Next, withoutCancellation(t.e.Rates[state], map[node]node{}))[0]
	return mul(mul(share, s.Dt), terms)
}

// withoutCancellation returns the magnitude that n would have if all its terms had one sign.
func withoutCancellation(n node, known map[node]node) node {
	if known[n] != nil {
		return known[n]
	}
	of := func(arg int) node { return withoutCancellation(n.Args[arg], known) }
	switch {
	case n.Is("add"), n.Is("sub"):
		known[n] = add(of(0), of(1))
	case n.Is("mul"):
		known[n] = mul(of(0), of(1))
	case n.Is("div"):
		known[n] = div(of(0), abs(n.Args[1]))
	case n.Is("neg"), n.Is("abs"), n.Is("sin"), n.Op == expr.OpNamed:
		known[n] = of(0)
	default:
		known[n] = abs(n)
	}
	return known[n]
}

// norm returns the norm of errors: the largest of any element, for its tolerance. In a population
// of smooth elements it is the root mean square (as in Hairer's codes), since the largest of many is
// far above what each one makes over a run; but no element's error is diluted by much.
func (t *Tolerance) norm(weights vector) func(vector) node {
	const mostDilution = 16
	return func(errors vector) node {
		sizes := errors.Zip(mul, weights)
		for i, e := range sizes {
			if t.isPopulation(i) && !t.e.Jumps() && len(t.e.System.Events) == 0 {
				meanSquare := expr.Scale(1/float64(e.Shape.Size()), expr.Sum(graph.Square(e)))
				sizes[i] = expr.Max(graph.Sqrt(meanSquare), expr.Scale(1.0/mostDilution, vector{e}.Norm()))
			}
		}
		return sizes.Norm()
	}
}
