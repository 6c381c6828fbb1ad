package kernel

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// ImplicitCost returns roughly how many explicit steps an implicit one costs, or +Inf if there is none.
func (e *Equations) ImplicitCost() float64 { return e.Field().ImplicitCost(e.Method) }

// Controller holds what an adaptive method remembers from one step to the next.
type Controller struct {
	Tolerance
	followed []node // the graphs whose bumps steps must not miss
	// OutrunsClock says that steps too short for t to count move the state alone. A spike can reach
	// its threshold that fast, and a stiff state can settle after a switch.
	OutrunsClock bool

	Rate         Variables // at X
	acceleration Variables // over the last step, if steps close in on kinks
	H            Variable  // the step to try next
	growth       Variable  // the most that H may grow by
	lastError    Variable  // the logarithm of the last accepted estimate
	lastDt       Variable  // and the length of that step
	ToJump       Variable  // how far off a jump of the rates was at the last step
	Stale        Variable  // 1 if the last step was projected, so that Rate needs priming

	// A lane waits for Go when the steps that it has tried reach Checkup, and when the Evidence for
	// the other family of methods, explicit or implicit, reaches its Patience.
	Checkup, Evidence, Patience Variable
}

const mostGrowth = 10

func newController(e *Equations, measured []node, outrunsClock bool) *Controller {
	c := &Controller{Tolerance: newTolerance(e), followed: slices.Concat(e.Rates, measured), OutrunsClock: outrunsClock, Rate: e.newState()}
	e.declare(&c.H, &c.growth, &c.lastError, &c.lastDt, &c.ToJump, &c.Stale, &c.Checkup, &c.Evidence, &c.Patience)
	if e.Past != nil {
		c.followed = append(c.followed, e.Past.histories()...)
	}
	if e.Rtol <= resolvesKinks && inspect.HasKinks(c.followed, e.moving()) {
		c.acceleration = e.newState()
	}
	return c
}

// step completes a trial, judges it, and chooses the size of the next.
func (c *Controller) step(u *updates, s *method.Trial, m Mode) (accepted, needsGo node) {
	e := c.e
	free, limit := add(s.T, c.H.node), c.latestEnd(u, s, m)
	s.End, s.Rate = expr.Min(free, limit), c.Rate.nodes()
	s.Dt = sub(s.End, s.T)
	shortest := resolution(s.T)
	if c.OutrunsClock {
		s.Dt = choose(and(less(c.H.node, shortest), atMost(free, limit)), c.H.node, s.Dt)
		shortest = num(ShortestStep)
	}
	field := e.Field()
	if m&Sliding != 0 {
		field = e.fieldOf(inspect.WithRamps(e.Rates, s.X, c.ramp()))
	}
	e.MethodIn(m).Try(s, field)

	weights := c.weights(s, m)
	estimate := s.Error(c.norm(weights))
	if e.Past != nil {
		tolerance := func(size node) node { return mul(c.Looseness.node, add(c.sharedAtol(), expr.Scale(e.Rtol, size))) }
		estimate = expr.Max(estimate, e.errorWithPast(s, tolerance))
	}
	moved := e.confine(s, weights)
	e.guardLags(s)
	accepted = and(s.Live, and(less(s.Next.Norm(), infinity), atMost(estimate, one)))
	u.setAll(accepted, c.Rate, s.NextRate)
	u.setAll(accepted, c.acceleration, s.NextRate.Minus(s.Rate).Times(div(one, s.Dt)))
	c.note(u, accepted, zero, s.Next)

	h := c.nextStep(u, s, e.MethodIn(m).Order, estimate, accepted)
	h = choose(and(accepted, less(limit, free)), expr.Max(h, c.H.node), h) // a step that was cut short says little
	u.set(s.Live, c.H, h)

	tried := add(add(e.Steps.node, e.Rejected.node), one)
	stale := and(moved, accepted)
	u.set(s.Live, c.Stale, stale)
	needsGo = or(or(less(h, shortest), atMost(c.Checkup.node, tried)), stale)
	if e.FirstMode() != Implicit && (e.Automatic || m&Sliding != 0) {
		needsGo = or(needsGo, c.weighEvidence(u, s, m, s.Stiffness(weights), accepted))
	}
	return accepted, needsGo
}

// latestEnd returns the time that a step must not pass, whatever its error.
func (c *Controller) latestEnd(u *updates, s *method.Trial, m Mode) node {
	e := c.e
	slopes := e.Past.follow(e.bindings(one, c.Rate.nodes()))
	for i, acceleration := range c.acceleration {
		slopes[c.Rate[i].node] = acceleration.node
	}
	motion := inspect.Motion{T: s.T, X: e.moving(), Rates: e.Rates, Slopes: slopes, Curved: c.acceleration != nil, Overshoot: c.overshoot()}
	motion.Tolerated = e.bindings(zero, unevenShares(e.Rtol/10, s.X))
	longest := motion.TimeToBump(c.followed)
	if len(e.jumps) > 0 {
		toJump := motion.TimeToJump(e.jumps)
		u.set(s.Live, c.ToJump, toJump)
		if m&Sliding == 0 {
			longest = expr.Min(longest, toJump)
		}
	}
	longest = expr.Max(longest, resolution(s.T))
	if e.MaxDt > 0 {
		longest = expr.Min(longest, num(e.MaxDt))
	}
	return expr.Min(add(s.T, longest), e.landing(c.Rate.nodes()))
}

// unevenShares returns about a share of each element. Equal shares would cancel in a difference that is 0.
func unevenShares(share float64, x vector) (moves vector) {
	for i, v := range x {
		factors := add(num(0.5), expr.Uniform(num(float64(i)), expr.Positions(v.Shape)))
		moves = append(moves, mul(expr.Scale(share, factors), v))
	}
	return moves
}

// nextStep returns the step that should just meet the tolerance. estimate is the square of the error.
// A small system waits for the answer, which needs only two digits, so logarithms and powers are rough.
func (c *Controller) nextStep(u *updates, s *method.Trial, order int, estimate, accepted node) node {
	const safety, mostShrinking = 0.9, 0.2
	logError, power := expr.Apply("roughlog2", estimate), 0.5/float64(order)

	// A little memory of the last error damps the swings of h near the limit of stability (PI control).
	memory := 0.1 / float64(order)
	remembered := add(num(math.Log2(safety)), expr.Scale(memory, c.lastError.node))
	factor := roughExp2(add(remembered, expr.Scale(0.75*memory-power, logError)))

	// Where the error has been rising at equal steps, it is expected to go on (Gustafsson's rule).
	trend := mul(roughExp2(expr.Scale(power, sub(c.lastError.node, logError))), div(s.Dt, c.lastDt.node))
	trend = choose(less(num(1e-3), estimate), clip(trend, 0.5, 1), one) // a tiny error may be rounding

	grown := expr.Min(c.growth.node, mul(factor, trend))
	shrunk := choose(less(one, estimate), expr.Max(factor, num(mostShrinking)), num(mostShrinking)) // also after NaN
	u.set(s.Live, c.growth, choose(accepted, num(mostGrowth), one))
	u.set(accepted, c.lastDt, s.Dt)
	u.set(accepted, c.lastError, expr.Max(logError, num(-26)))
	return mul(s.Dt, choose(accepted, grown, shrunk))
}

// roughExp2 returns 2^x to 3% from 1/5 to 5, and beyond that rises with x, or stays small.
func roughExp2(x node) node {
	const c = math.Ln2 / 4
	x = expr.Max(x, num(-1/c))
	root := add(expr.Scale(c*c/2, graph.Square(add(x, num(1/c)))), num(0.5))
	return graph.Square(graph.Square(root))
}

// weighEvidence counts an accepted step for or against the other family of methods, and says whether
// that exhausts the lane's patience. stiffness is the step times the fastest rate.
func (c *Controller) weighEvidence(u *updates, s *method.Trial, m Mode, stiffness, accepted node) node {
	stable := c.e.Method.Stable
	farToGo := less(expr.Scale(20, s.Dt), sub(c.e.Until.node, s.T))
	otherIsCheaper := and(farToGo, less(num(0.4*stable), stiffness))
	if m&Implicit != 0 {
		otherIsCheaper = less(stiffness, num(0.25*stable*c.e.ImplicitCost()))
	}
	evidence := expr.Max(zero, add(c.Evidence.node, choose(otherIsCheaper, one, num(-0.5))))
	u.set(accepted, c.Evidence, evidence)
	return and(accepted, atMost(c.Patience.node, evidence))
}

// prime takes note of a state that no step has led to.
func (c *Controller) prime(u *updates) {
	const firstMove = 0.01 // the most that the first step changes an element, for its size
	e := c.e
	asked, fresh, x := e.Asked.node, e.Fresh.node, e.X.nodes()
	u.setAll(asked, c.Rate, strict(e.Rates, e.undefined))
	u.setAll(and(asked, fresh), c.acceleration, x.Zeros())
	c.note(u, asked, fresh, x)
	speed := e.Rates.Zip(func(rate, x node) node { return div(rate, add(abs(x), num(e.Atol/e.Rtol))) }, x).Norm()
	h := choose(and(fresh, less(num(firstMove), mul(speed, c.H.node))), div(num(firstMove), speed), c.H.node)
	u.set(asked, c.H, expr.Max(h, expr.Scale(100, resolution(e.T.node))))
	u.set(and(asked, fresh), c.growth, num(mostGrowth))
	u.setAll(and(asked, fresh), Variables{c.lastError, c.lastDt, c.Evidence}, vector{zero, zero, zero})
}
