package lyapunov

import (
	"slices"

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
