// Package prove decides the sign of an expression over a box, by branch and bound and by algebra.
package prove

import (
	"context"
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Claim says that a scalar of a graph is defined and never positive.
type Claim struct {
	Graph *enclose.Graph
	F     *expr.Node
	// Strict claims that F is negative.
	Strict bool
	// Where limits the claim to the points at which all of these are positive; if Strict, to those where none is negative.
	Where []*expr.Node
	// Anchors are points at which F may touch 0, such as equilibria. No subdivision closes the boxes around one.
	Anchors [][]float64
}

// Outcome is what a search found.
type Outcome struct {
	Proven bool
	// Witness is a point at which the claim is proven false, or nil.
	Witness []float64
	// Bound is a proven upper bound on F, unless there is a witness. Worst is the box that sets it.
	Bound float64
	Worst interval.Box
	Boxes int
}

// Sizes of boxes, as shares of the region: splitting ends at the first around a pole, and at the second anywhere.
const atPole, finest = 1e-4, 1e-10

// Search examines the box with the highest bound first, so that a violation is found before the work that is spent
// where F only touches 0. The budget is the number of boxes or, if negative, minus the number of operations.
func (c Claim) Search(ctx context.Context, region interval.Box, budget int) Outcome {
	s := searcher{Claim: c, f: c.Graph.Function(c.F), where: c.Graph.Tape(c.Where), scale: region.Widths()}
	if budget < 0 {
		const perCoordinate = 20 // operations to split and queue a box
		budget = -budget / (s.f.Len() + perCoordinate*len(region))
	}
	s.visit(region)
	s.surroundAnchors(region)
	out := Outcome{Bound: math.Inf(-1)}
	for s.queue.Len() > 0 && s.witness == nil {
		bound, open := s.queue.Pop()
		lower, upper, ok := s.split(open)
		spent := s.boxes >= budget || ctx.Err() != nil
		if ok && !spent {
			s.visit(lower)
			s.visit(upper)
			continue
		}
		if out.Worst == nil || -bound > out.Bound {
			out.Bound, out.Worst = -bound, open.box
		}
		if spent {
			break
		}
	}
	out.Witness, out.Boxes, out.Proven = s.witness, s.boxes, s.witness == nil && out.Worst == nil
	out.Bound = max(out.Bound, 0)
	return out
}

type searcher struct {
	Claim
	f       *enclose.Function
	where   *enclose.Tape
	scale   []float64
	closed  []interval.Box // around anchors
	queue   Queue[open]
	witness []float64
	boxes   int
}

// open is an undecided box, and the coordinate to split.
type open struct {
	box  interval.Box
	axis int
}

func (s *searcher) holds(y interval.Interval) bool {
	return y.Defined() && (y.Hi < 0 || y.Hi == 0 && !s.Strict)
}

func (s *searcher) visit(box interval.Box) {
	s.boxes++
	outside := slices.ContainsFunc(s.where.Over(box).Group(0), s.holds)
	if outside || slices.ContainsFunc(s.closed, func(b interval.Box) bool { return b.Encloses(box) }) {
		return
	}
	y, effects := s.f.Range(box, s.holds)
	if s.holds(y) {
		return
	}
	if !box.Bounded() || y.IsEmpty() {
		s.queue.Push(-math.MaxFloat64, open{box, -1})
		return
	}
	mid := box.Mid()
	if at := s.f.At(mid); at.Defined() && (at.Lo > 0 || at.Lo == 0 && s.Strict) &&
		!slices.ContainsFunc(s.where.At(mid).Group(0), func(x interval.Interval) bool { return !(x.Lo > 0) }) {
		s.witness = mid
	}
	// Near a pole the bound stays infinite. Such boxes go by size, so that they cannot hold up the rest for ever.
	axis := enclose.Axis(box, s.scale, effects)
	if _, size := box.Widest(s.scale); y.Hi > math.MaxFloat64 && size < atPole {
		axis = -1
	}
	s.queue.Push(-y.Hi, open{box, axis})
}

// split cuts at 0 or at an anchor if it can, since a product such as x tanh(x) has a plain sign on each side.
func (s *searcher) split(o open) (lower, upper interval.Box, ok bool) {
	if _, size := o.box.Widest(s.scale); o.axis < 0 || size < finest {
		return nil, nil, false
	}
	x, cuts := o.box[o.axis], []float64{0}
	for _, anchor := range s.Anchors {
		cuts = append(cuts, anchor[o.axis])
	}
	lower, upper, ok = o.box.Split(o.axis)
	if i := slices.IndexFunc(cuts, func(cut float64) bool { return x.Lo < cut && cut < x.Hi }); ok && i >= 0 {
		lower[o.axis].Hi, upper[o.axis].Lo = cuts[i], cuts[i]
	}
	return lower, upper, ok
}

// surroundAnchors closes a box around each anchor at which F and its gradient are exactly 0. By Taylor's theorem F
// is not positive in it if every Hessian there is negative definite.
func (s *searcher) surroundAnchors(region interval.Box) {
	if s.queue.Len() == 0 || s.Strict || s.witness != nil {
		return
	}
	var derivatives *enclose.Tape
	for _, anchor := range s.Anchors {
		at := interval.At(anchor)
		if !s.f.At(anchor).Is(0) || !s.f.Gradient(at).IsZero() {
			continue
		}
		if derivatives == nil {
			gradient := s.Graph.Jacobian(s.F)
			derivatives = s.Graph.Tape(append(gradient, s.F), s.Graph.Jacobian(gradient...))
		}
		for radius := 1.0; radius > finest; radius /= 2 {
			box := at.Grown(radius, s.scale)
			if derivatives.Over(box).Group(0).Continuous() && interval.NegativeDefinite(derivatives.Group(1), len(region)) {
				s.closed = append(s.closed, box)
				break
			}
		}
	}
}
