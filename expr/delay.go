package expr

import "slices"

// A Delay is one use of delay(x, tau). In graphs, the variable Var stands for the value that Of
// had Lag ago. Of and Lag broadcast to its shape, and contain no delay themselves.
type Delay struct {
	Var, Of, Lag *Node
	Pos          Pos
}

// Delays lists those of the values built so far. Of and Lag are still to be folded by [Fold].
func (s *Scope) Delays() []Delay { return slices.Clone(s.delays) }

func delay(c call) *Node {
	s, of, lag := c.scope, c.args[0], c.args[1]
	shape := commonShape(of, lag)
	lags, known := Fold(lag)[0].Value()
	if known && !(slices.Min(lags.Data) >= 0) {
		fail("a delay cannot be negative, and this one is %g; delay(x, tau) is the value of x at t - tau", slices.Min(lags.Data))
	}
	if known && slices.Max(lags.Data) == 0 || Fold(of)[0].IsConst() {
		return Broadcast(of, shape)
	}
	for _, earlier := range s.delays {
		if earlier.Of == of && earlier.Lag == lag {
			return earlier.Var
		}
		if of.DependsOn(earlier.Var) || lag.DependsOn(earlier.Var) {
			fail("a delay cannot contain another; add the two times, as in delay(x, a + b)")
		}
	}
	s.delays = append(s.delays, Delay{Var("delay", shape), of, lag, c.pos})
	return s.delays[len(s.delays)-1].Var
}
