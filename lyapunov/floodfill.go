package lyapunov

import (
	"context"
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// A floodFill is the test of one level.
type floodFill struct {
	*paving
	centre interval.Box
	trap   func(interval.Box) bool // whether runs may end in a box
	level  float64
	limit  int // on the work

	inside, straddling []*cell // filled cells that lie wholly below the level, and the others
	cells              []*cell // all that are filled
	obstacle           *cell
}

type result int

const (
	held result = iota
	blocked
	exhausted
)

// run fills the cells inside the level first. An obstacle that is reached only across cells that straddle the level may
// lie beyond a ridge that they are too coarse to show, so they are then split, and the fill starts again.
func (f *floodFill) run() result {
	const visitsPerCell = 10 // that cost as much as making one
	for f.work < f.limit {
		f.round++
		f.inside, f.straddling, f.cells, f.obstacle = nil, nil, nil, nil
		c := &cell{box: f.centre}
		for crossed := 0; f.spread(f.root, c); {
			switch {
			case len(f.inside) > 0:
				c, f.inside = f.inside[0], f.inside[1:]
			case crossed < len(f.straddling):
				c, crossed = f.straddling[crossed], crossed+1
			default:
				return held
			}
		}
		f.work += len(f.straddling) / visitsPerCell
		if f.obstacle == nil {
			break
		}
		if !f.refineCrossing(c) {
			return blocked
		}
	}
	return exhausted
}

// refineCrossing splits the straddling cells along the way by which the fill came to c, and reports whether there was any.
func (f *floodFill) refineCrossing(c *cell) (progress bool) {
	for ; c.from != nil; c = c.from {
		if c.energy.Hi < f.level {
			continue
		}
		_, size := c.box.Widest(f.scale)
		near := c.box.Grown(2, c.box.Widths())
		for _, other := range f.straddling {
			if other.lower != nil || !other.box.Meets(near) {
				continue
			}
			if _, own := other.box.Widest(f.scale); own >= 0.9*size {
				progress = f.split(other) || progress
			}
		}
	}
	return progress
}

// spread fills the cells under c that touch another. It returns false at an obstacle, or at the limit.
func (f *floodFill) spread(c, from *cell) bool {
	if c.filled == f.round || c.energy.Lo >= f.level || !c.box.Meets(from.box) {
		return true
	}
	inside := c.energy.Hi < f.level
	if c.lower == nil || inside && c.safe {
		if c.safe || f.trap(c.box) {
			c.filled, c.from, f.cells = f.round, from, append(f.cells, c)
			if inside {
				f.inside = append(f.inside, c)
			} else {
				f.straddling = append(f.straddling, c)
			}
			return true
		}
		if f.work >= f.limit {
			return false
		}
		if inside && f.unsafeAtCentre(c) || !f.split(c) {
			f.obstacle = c
			return false
		}
	}
	return f.spread(c.lower, from) && f.spread(c.upper, from)
}

// unsafeAtCentre reports whether the centre of a cell is itself unsafe, or that of its face on the edge of the region, so
// that splitting is of no use.
func (f *floodFill) unsafeAtCentre(c *cell) bool {
	mid := interval.At(c.box.Mid())
	face := slices.Clone(mid)
	for i, edge := range f.root.box {
		for _, at := range [2]float64{edge.Lo, edge.Hi} {
			if c.box[i].Contains(at) {
				face[i] = interval.Point(at)
			}
		}
	}
	return !f.fallsThroughout(mid) && !f.trap(mid) || !f.keepsRunsIn(face) && !f.trap(face)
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
	for _, end := range t.equilibria {
		top := t.energy.At(end).Hi
		rising := top < lowest && !from.Contains(end)
		for i := 0.0; i < steps && rising; i++ {
			rising = t.energy.At(vector.Between(start, end, i/steps)).Hi < top
		}
		if rising {
			lowest = top
		}
	}
	return lowest
}
