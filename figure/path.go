package figure

import (
	"math"
	"slices"
)

// A path keeps a trajectory in a plane, without the points that lie too close
// to their neighbour to be seen. Of a very long one it keeps the start and the
// end: thinning it further would cut across its loops.
type path struct {
	head, older, tail [][2]float64
	last              [2]float64
	x, y              coordinate
	cut               bool
}

const (
	pathPiece      = 20_000 // points
	pathResolution = 200    // in the width of the path so far
)

// A coordinate is one of the two of a path: its range, and its value at the last point that was kept.
type coordinate struct{ low, high, kept float64 }

func (c *coordinate) isNear(v float64) bool { return math.Abs(v-c.kept)*pathResolution <= c.high-c.low }

func (c *coordinate) keep(v float64) {
	if c.kept = v; v < c.low {
		c.low = v
	} else if v > c.high {
		c.high = v
	}
}

func (p *path) add(x, y float64) {
	p.last[0], p.last[1] = x, y
	if p.head == nil {
		p.x, p.y = coordinate{x, x, x}, coordinate{y, y, y}
	} else if p.x.isNear(x) && p.y.isNear(y) {
		return
	}
	p.x.keep(x)
	p.y.keep(y)
	if len(p.head) < pathPiece {
		p.head = append(p.head, [2]float64{x, y})
		return
	}
	if len(p.tail) == pathPiece {
		p.cut = p.older != nil
		p.older, p.tail = p.tail, p.older[:0]
	}
	p.tail = append(p.tail, [2]float64{x, y})
}

// points returns the path, with a gap where it was cut.
func (p *path) points() [][2]float64 {
	var gap [][2]float64
	if p.cut {
		gap = [][2]float64{nowhere}
	}
	return slices.Concat(p.head, gap, p.older, p.tail, [][2]float64{p.last})
}
