package lyapunov

import (
	"slices"
	"sync"

	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

const (
	faceMargin    = 1e-9 // as a fraction of the region; it takes in both sides of a face
	maxBisections = 60   // more than a float has bits
)

// A paving encloses the energy over a tree of boxes that grows as it is needed.
//
// To prove a level, a flood fill spreads from the equilibrium through every box that may lie below that level. A box is
// safe if runs cannot come to rest in it or leave the region from it, or if it lies in a trap, such as an ellipsoid
// that is known to attract. If the fill meets only safe boxes, a run that starts in it stays in it, so it ends in the
// trap (LaSalle).
type paving struct {
	root   *cell
	scale  []float64
	energy *enclose.Function
	slopes *enclose.Tape // the rates, and then their Jacobian
	// rate is V', unless that is known to be negative wherever the rates are not 0. If it is only known not to be
	// positive, thirdDerivative is its second derivative: a run cannot stay where V' is 0 if that is negative.
	rate            *enclose.Function
	thirdDerivative *enclose.Function
	equilibria      [][]float64
	cost            int // of a cell, in operations
	work            int // in cells made
	round           int
	mutex           sync.Mutex // for the energy, once proven sets are handed out
}

type cell struct {
	box          interval.Box
	energy       interval.Interval
	safe         bool // whatever the equilibrium
	lower, upper *cell
	filled       int   // the last round in which it was
	from         *cell // which cell the fill then came from
}

func (s *study) newPaving(slopes *enclose.Tape) *paving {
	g := s.graph
	t := &paving{scale: s.box.Widths(), energy: g.Function(s.energy), slopes: slopes, equilibria: statesOf(s.points())}
	t.cost = slopes.Len(0) + t.energy.Len()
	if !s.strictly {
		t.rate = g.Function(s.rate)
		t.cost += t.rate.Len()
	}
	if s.falls && !s.strictly {
		t.thirdDerivative = g.Function(g.Along(g.Rates, g.Along(g.Rates, s.rate)...)[0])
	}
	t.root = &cell{box: s.box}
	t.root = t.newCell(s.box)
	return t
}

func (t *paving) newCell(box interval.Box) *cell {
	t.work++
	c := &cell{box: box}
	c.energy, _ = t.energy.Range(box, never)
	if !c.energy.Continuous() {
		c.energy = interval.Unknown()
		return c
	}
	c.safe = t.fallsThroughout(box) && t.keepsRunsIn(box)
	return c
}

// fallsThroughout reports whether the energy falls along every run in the box.
func (t *paving) fallsThroughout(box interval.Box) bool {
	rates := t.slopes.Over(box).Group(0)
	switch {
	case !rates.Continuous():
		return false
	case t.rate == nil:
		return rates.ExcludesZero()
	}
	y, _ := t.rate.Range(box, negative)
	if !negative(y) && t.thirdDerivative != nil && y.Flaws|rates.Flaws() == 0 {
		y, _ = t.thirdDerivative.Range(box, negative)
	}
	return negative(y)
}

// keepsRunsIn reports whether no run leaves the region where the box touches its edge. The flow must point inward there,
// or along the edge, as where a population is 0. That also holds runs in if they are unique (Nagumo).
func (t *paving) keepsRunsIn(box interval.Box) bool {
	for i, edge := range t.root.box {
		for side, at := range [2]float64{edge.Lo, edge.Hi} {
			if !box[i].Contains(at) {
				continue
			}
			face := slices.Clone(box)
			face[i] = interval.Point(at)
			outward := interval.Scale(float64(2*side-1), t.slopes.Over(face).Group(0)[i]).Hi
			if !(outward < 0 || outward == 0 && lipschitz(t.slopes, face.Grown(faceMargin, t.scale))) {
				return false
			}
		}
	}
	return true
}

func (t *paving) split(c *cell) bool {
	axis, size := c.box.Widest(t.scale)
	lower, upper, ok := c.box.Split(axis)
	ok = ok && size > smallestCell
	if ok {
		c.lower, c.upper = t.newCell(lower), t.newCell(upper)
	}
	return ok
}
