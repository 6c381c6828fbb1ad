package branch

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

func anySeed(seed) bool { return true }

// followSeeds takes the most stable seeds first, since the budget may run out. Of those it takes the most symmetric
// first, as a branch point is located best along the branch on which it is regular.
func (s *search) followSeeds(wanted func(seed) bool) {
	for slices.ContainsFunc(s.seeds, wanted) && !s.spent() {
		slices.SortStableFunc(s.seeds, func(a, b seed) int {
			return cmp.Or(a.unstable-b.unstable, cmp.Compare(a.copies, b.copies))
		})
		k := slices.IndexFunc(s.seeds, wanted)
		next := s.seeds[k]
		s.seeds = slices.Delete(s.seeds, k, k+1)
		if s.outside(next.position) <= 0 && !s.beyondThreshold(next.position) && !s.known(next.position) {
			s.follow(next)
		}
	}
	if s.spent() {
		s.warn("there are too many branches to follow them all, and the least stable are left out; narrow the range or the region")
	}
}

// follow adds the curve through a seed.
func (s *search) follow(from seed) {
	c := &curve{equilibria: s.equilibria(s.ctx, from.subspace), seed: from.position, copies: from.copies}
	u, direction := c.reduce(from.position), along(c.dimension, c.dimension+1)
	if from.origin != nil {
		direction = vector.Normalised(vector.Difference(u, c.reduce(from.origin)))
	}
	start := continuation.Describe(c.equilibria, u, direction)
	if start == nil || s.n > MaxDense && start.Info.truncated && from.copies > 1 {
		return
	}
	s.curves = append(s.curves, c)
	if from.origin != nil {
		origin := &point{Problem: c.equilibria, U: c.reduce(from.origin), Info: &node{position: from.origin}}
		origin.Tangent = vector.Moved(vector.Scaled(-1, start.Tangent), 2*floats.Dot(start.Tangent, direction), direction)
		c.steps, c.nodes = []step{{From: origin, To: start}}, []*node{origin.Info}
	}
	c.nodes = append(c.nodes, start.Info)
	if closed := s.extend(c, start); !closed && from.origin == nil {
		slices.Reverse(c.nodes)
		s.extend(c, start.Reversed())
	}
}

// extend follows a curve one way from its last node, and reports whether it closes.
func (s *search) extend(c *curve, start *point) (closed bool) {
	w := &eigenvalueMonitor{fewest: start.Info.unstable, most: start.Info.notStable}
	settings := s.settings()
	settings.Accept = w.resolves
	settings.Corner = func(p *point) *point { return corner(p, settings.Shortest) }
	end := continuation.Follow(s.ctx, start, settings, func(st step) bool { return s.visit(c, w, st) && !s.spent() })
	last := c.nodes[len(c.nodes)-1].position
	switch {
	case end == continuation.Left && w.previous.To != nil && slices.Max(s.turns) > 0:
		s.crossSeam(c, w.previous.To)
	case end == continuation.Exhausted:
		s.warn("a branch is too long to follow beyond %s = %.6g", s.name(), s.value(last))
	case end == continuation.Stalled && s.outside(last) < -near && !s.listed(last, 10*near, c.endsAt):
		s.warn("a branch ends at %s = %.6g, where the rates jump or are singular", s.name(), s.value(last))
	}
	return end == continuation.Closed
}

// crossSeam seeds the rest of a curve that has left the box through the seam of an angle.
func (s *search) crossSeam(c *curve, last *point) {
	ahead := c.expand(last.Tangent)
	if position := c.settle(vector.Moved(last.Info.position, near, ahead), ahead); position != nil {
		s.admit([]candidate{{state: s.state(position), share: position[s.n]}})
	}
}

// visit adds a step with its bifurcations to a curve, and reports whether the curve goes on.
func (s *search) visit(c *curve, w *eigenvalueMonitor, st step) bool {
	if end := st.To.Info; end.notStable > end.unstable && math.Abs(end.share()-st.From.Info.share()) < same/100*st.Length() {
		return false // a line of equilibria at one value, as a piecewise linear model has
	}
	st, fires := s.untilThreshold(st)
	from := st.From
	for _, e := range w.events(st) {
		if !s.advance(c, step{From: from, To: e.From}) {
			return false
		}
		if from != st.From { // a piece between two events needs a node with its stability
			if middle := (step{From: from, To: e.From}).At(0.5, continuation.Tight); middle != nil {
				c.nodes = append(c.nodes, middle.Info)
			}
		}
		c.nodes, from = append(c.nodes, &node{position: e.position}), e.To
		if !s.record(c, e) {
			return false
		}
	}
	if !s.advance(c, step{From: from, To: st.To}) {
		return false
	}
	if c.nodes = append(c.nodes, st.To.Info); fires {
		s.Points = append(s.Points, Point{Type: Border, Copies: c.copies, position: st.To.Info.position, on: c.equilibria})
	}
	if fires || st.To.Info.truncated && turns(st) {
		return false
	}
	if s.n > MaxDense && st.To.Info.unstable > 0 { // the budget of a network should go first to what attracts
		s.followSeeds(func(from seed) bool { return from.origin != nil && from.unstable == 0 })
	}
	return !s.listed(st.To.Info.position, near, c.endsAt)
}

// advance adds a step to a curve, and reports whether it added all. The curve ends at a branch point of another, even
// where eigenvalues cross both ways and leave the count as it was.
func (s *search) advance(c *curve, st step) bool {
	for _, p := range s.Points {
		if !c.endsAt(p) {
			continue
		}
		if there := s.within(c, st, p.position); there != nil {
			end := &point{Problem: c.equilibria, U: c.reduce(there), Tangent: st.To.Tangent, Info: &node{position: there}}
			c.steps, c.nodes = append(c.steps, step{From: st.From, To: end}), append(c.nodes, st.From.Info, end.Info)
			s.branchOff(there, c.expand(end.Tangent), p.Unstable)
			return false
		}
	}
	c.steps = append(c.steps, st)
	return true
}

// corner returns a point just past a kink of the rates, where the curve has a new direction, or nil.
func corner(p *point, shortest float64) *point {
	const (
		beyond   = 30 // each of the two moves is this much longer than the last
		straight = 0.9999
	)
	across := continuation.Describe(p.Problem, vector.Moved(p.U, beyond*shortest, p.Tangent), p.Tangent)
	if across == nil {
		return nil
	}
	h := beyond * beyond * shortest
	for _, direction := range [][]float64{across.Tangent, across.Reversed().Tangent} {
		guess := vector.Moved(p.U, h, direction)
		next := continuation.Correct(p.Problem, guess, direction, continuation.Tight)
		if next == nil || floats.Dot(next.Tangent, p.Tangent) < -straight { // that is the way back, as at a jump
			continue
		}
		if floats.Dot(next.Tangent, direction) > straight && floats.Distance(next.U, guess, 2) < h/10 {
			return next
		}
	}
	return nil
}
