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
	low, high         [2]float64
	kept, last        [2]float64
	cut               bool
}

const (
	pathPiece      = 20_000 // points
	pathResolution = 200    // in the width of the path so far
)

func (p *path) add(x, y float64) {
	p.last = [2]float64{x, y}
	if p.head == nil {
		p.low, p.high = p.last, p.last
	} else if math.Abs(x-p.kept[0])*pathResolution <= p.high[0]-p.low[0] && math.Abs(y-p.kept[1])*pathResolution <= p.high[1]-p.low[1] {
		return
	}
	p.kept = p.last
	for i, v := range p.last {
		if v < p.low[i] {
			p.low[i] = v
		} else if v > p.high[i] {
			p.high[i] = v
		}
	}
	if len(p.head) < pathPiece {
		p.head = append(p.head, p.last)
		return
	}
	if len(p.tail) == pathPiece {
		p.cut = p.older != nil
		p.older, p.tail = p.tail, p.older[:0]
	}
	p.tail = append(p.tail, p.last)
}

// points returns the path, with a gap where it was cut.
func (p *path) points() [][2]float64 {
	var gap [][2]float64
	if p.cut {
		gap = [][2]float64{nowhere}
	}
	return slices.Concat(p.head, gap, p.older, p.tail, [][2]float64{p.last})
}
