package lyapunov

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

const (
	smallestCell  = 1e-7 // as a fraction of the region
	faceMargin    = 1e-9 // likewise; it takes in both sides of a face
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
	t := &paving{scale: s.box.Widths(), energy: g.Function(s.energy), slopes: slopes, cost: g.Tape(g.Rates).Len()}
	t.cost += t.energy.Len()
	if !s.strictly {
		t.rate = g.Function(s.rate)
		t.cost += t.rate.Len()
	}
	if s.falls && !s.strictly {
		t.thirdDerivative = g.Function(g.Along(g.Rates, g.Along(g.Rates, s.rate)...)[0])
	}
	for _, p := range s.points() {
		t.equilibria = append(t.equilibria, p.State)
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

// highestLevel returns the fill of the highest level that it can prove within a budget of new cells, by bisection, or nil.
func (t *paving) highestLevel(ctx context.Context, centre interval.Box, trap func(interval.Box) bool, budget int) (best *floodFill, largest bool) {
	base, _ := t.energy.Range(centre, never)
	lo, hi := base.Hi, t.root.energy.Hi
	if !base.Bounded() || !t.root.box.Meets(centre) {
		return nil, false
	}
	end, largest := t.work+budget, true
	trials := []float64{math.Nextafter(hi, math.Inf(1))}
	if saddle := t.lowestSaddle(centre); saddle < hi {
		// The nearer a level is to a saddle the more it costs, so the easy ones go first.
		const far, near = 0.2, 0.04
		hi, trials = saddle, []float64{saddle - far*(saddle-lo), saddle - near*(saddle-lo), saddle - 2*levelTolerance*(saddle-lo)}
	} else if math.IsInf(hi, 0) {
		const ample = 1e3
		hi, trials = lo+ample*(1+math.Abs(lo)), nil
	}
	for i := 0; i < maxBisections && hi-lo > 3*levelTolerance*(hi-base.Hi) && hi-base.Hi >= rounding*math.Abs(lo) && ctx.Err() == nil; i++ {
		trial, guess := (lo+hi)/2, len(trials) == 0
		if !guess {
			trial, trials = trials[0], trials[1:]
		}
		f := &floodFill{paving: t, centre: centre, trap: trap, level: trial, limit: t.work + (end-t.work)*3/4}
		switch f.run() {
		case held:
			lo, best = trial, f
		case exhausted:
			hi, largest = trial, false
		case blocked:
			// The obstacle is often the saddle that sets the level, so try on both sides of it.
			if at := f.obstacle.energy.Hi; guess {
				const narrow = 1.4 * levelTolerance // so that the two trials end the search
				gap := narrow * (at - base.Hi)
				trials = []float64{at - gap, at + gap}
			}
			hi = trial
		}
		trials = slices.DeleteFunc(trials, func(level float64) bool { return !(lo < level && level < hi) })
	}
	return best, largest
}

// lowestSaddle returns the least energy of the other equilibria that top a straight path from this one, judged by
// samples. No level above it holds.
func (t *paving) lowestSaddle(from interval.Box) float64 {
	const steps = 32
	start, lowest := from.Mid(), math.Inf(1)
	x, step := make([]float64, len(start)), make([]float64, len(start))
	for _, end := range t.equilibria {
		top := t.energy.At(end).Hi
		floats.SubTo(step, end, start)
		rising := top < lowest && !from.Contains(end)
		for i := 0.0; i < steps && rising; i++ {
			rising = t.energy.At(floats.AddScaledTo(x, start, i/steps, step)).Hi < top
		}
		if rising {
			lowest = top
		}
	}
	return lowest
}
