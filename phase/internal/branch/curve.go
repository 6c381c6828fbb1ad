package branch

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// Distances between positions, in the element that differs most.
const (
	same = 1e-7
	// near is the distance within which a branch point may be found again along a branch on which it is singular.
	near = 1e-4
)

// A curve is a connected set of equilibria in one subspace. It ends where it meets a more symmetric one.
type curve struct {
	*equilibria
	seed   []float64
	copies float64
	// The share is monotonic over each step.
	steps []step
	// Bifurcations are among the nodes, with no spectrum.
	nodes []*node
}

// pieces cuts the nodes at each bifurcation, and where a neutral eigenvalue turns unstable.
func (c *curve) pieces() (pieces [][]*node) {
	var piece []*node
	var last *spectrum
	flush := func() {
		if last != nil && slices.ContainsFunc(piece, func(n *node) bool { return distance(n.position, piece[0].position) > near/10 }) {
			for i, n := range piece {
				piece[i] = &node{position: n.position, spectrum: last}
			}
			pieces = append(pieces, piece)
		}
		piece, last = slices.Clone(piece[max(len(piece)-1, 0):]), nil
	}
	for _, n := range c.nodes {
		if n.spectrum != nil && last != nil && n.stable() != last.stable() {
			flush()
		}
		if piece = append(piece, n); n.spectrum == nil {
			flush()
		} else {
			last = n.spectrum
		}
	}
	flush()
	return pieces
}

// crossing returns the unknowns at which the cubic of a step has a value on an axis, or nil.
func crossing(st step, axis int, value float64) []float64 {
	before, after := st.From.U[axis]-value, st.To.U[axis]-value
	if before*after > 0 || before == after {
		return nil
	}
	low, high := 0.0, 1.0
	for high-low > same {
		if middle := (low + high) / 2; (st.Interpolate(middle)[axis]-value)*before > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	u := st.Interpolate(low)
	u[axis] = value
	return u
}

// interpolationError is more than the cubic of a step strays from the curve, as a share of the step.
const interpolationError = 0.05

// known reports whether an equilibrium, or one that is equivalent to it, lies on a curve.
func (s *search) known(position []float64) bool {
	if slices.ContainsFunc(s.Points, func(p Point) bool { return s.equivalent(p.position, position, near/10) }) {
		return true // the steps leave out the points
	}
	length := floats.Norm(position[:s.n], 2) // which no symmetry changes
	for _, c := range s.curves {
		for _, st := range c.steps {
			if (st.From.Info.share()-position[s.n])*(st.To.Info.share()-position[s.n]) > 0 {
				continue
			}
			reach := math.Sqrt(c.shrink)*st.Length() + same
			if math.Abs(floats.Norm(st.To.Info.position[:s.n], 2)-length) > 2*reach {
				continue
			}
			u := crossing(st, c.dimension, position[s.n])
			if u == nil {
				continue
			}
			there, tolerance := c.expand(u), interpolationError*reach
			if exact := c.settle(there, along(s.n, s.n+1)); exact != nil && distance(exact, there) < tolerance {
				there, tolerance = exact, min(tolerance, 10*same)
			}
			if s.equivalent(there, position, tolerance) {
				return true
			}
		}
	}
	return false
}

func distance(a, b []float64) float64 { return floats.Distance(a, b, math.Inf(1)) }

// follow adds the curve through a seed.
func (s *search) follow(from seed) {
	c := &curve{equilibria: s.equilibria(s.ctx, from.subspace), seed: from.position, copies: from.copies}
	u, direction := c.reduce(from.position), along(c.dimension, c.dimension+1)
	if from.origin != nil {
		direction = normalised(vector.Difference(u, c.reduce(from.origin)))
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

// settings returns those for a curve of equilibria or of their bifurcations.
func (f *Family) settings() continuation.Settings[*node] {
	const (
		longest = 0.02 // and the bend make a smooth line in a picture
		bend    = 0.12
	)
	s := continuation.Settings[*node]{
		First: 3 * near, Longest: longest, Shortest: 1e-8, Bend: bend, Tolerance: continuation.Tight, Steps: 50_000, Loops: true,
		Outside: exit(func(p *point) []float64 { return f.excesses(p.Info.position) }),
	}
	if f.n > MaxDense {
		s.Longest, s.Bend = 2*longest, 2*bend
	}
	return s
}

// extend follows a curve one way from its last node, and reports whether it closes.
func (s *search) extend(c *curve, start *point) (closed bool) {
	w := &watch{fewest: start.Info.unstable, most: start.Info.notStable}
	settings := s.settings()
	settings.Accept = w.resolves
	settings.Corner = func(p *point) *point { return corner(p, settings.Shortest) }
	end := continuation.Follow(s.ctx, start, settings, func(st step) bool { return s.visit(c, w, st) && !s.spent() })
	last := c.nodes[len(c.nodes)-1].position
	switch {
	case end == continuation.Left && w.previous.To != nil:
		s.crossSeam(c, w.previous.To)
	case end == continuation.Exhausted:
		s.warn("a branch is too long to follow beyond %s = %.6g", s.name(), s.value(last))
	case end == continuation.Stalled && s.outside(last) < -near && s.arrival(c, last, 10*near) == nil:
		s.warn("a branch ends at %s = %.6g, where the rates jump or are singular", s.name(), s.value(last))
	}
	return end == continuation.Closed
}

// visit adds a step with its bifurcations to a curve, and reports whether the curve goes on.
func (s *search) visit(c *curve, w *watch, st step) bool {
	if end := st.To.Info; end.notStable > end.unstable && math.Abs(end.share()-st.From.Info.share()) < same/100*st.Length() {
		return false // a line of equilibria at one value, as a piecewise linear model has
	}
	st, fires := s.untilThreshold(st)
	from := st.From
	for _, e := range w.events(st) {
		c.steps, from = append(c.steps, step{From: from, To: e.From}), e.To
		c.nodes = append(c.nodes, &node{position: e.position})
		if !s.record(c, e) {
			return false
		}
	}
	c.steps, c.nodes = append(c.steps, step{From: from, To: st.To}), append(c.nodes, st.To.Info)
	if fires {
		s.Points = append(s.Points, Point{Type: Border, Copies: c.copies, position: st.To.Info.position, on: c, group: s.group})
	}
	if fires || st.To.Info.truncated && turns(st) {
		return false
	}
	return s.arrival(c, st.To.Info.position, near) == nil
}

// arrival returns the branch point of another curve that a position is near, or nil.
func (s *search) arrival(c *curve, position []float64, tolerance float64) *Point {
	for i, p := range s.Points {
		if p.joinsBranches() && p.on != c && s.equivalent(p.position, position, tolerance) {
			return &s.Points[i]
		}
	}
	return nil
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
