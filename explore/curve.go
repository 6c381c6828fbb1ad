package explore

import (
	"math"

	"github.com/dynsim/dynsim/phase"
)

const (
	finestCells = 500    // along a side of the window, so about a pixel each
	longestLine = 4      // in such cells
	mostPoints  = 15_000 // at one size of the cells
)

// A curve is the picture of a run in a window. It leaves out what would only be drawn over itself, so its size follows
// from the screen and not from the length of the run.
type curve struct {
	window phase.View
	// wraps holds, for an axis that is an angle, the whole periods that cover the window.
	wraps [2]float64

	line, jumps numbers
	cellSize    float64
	drawn       map[[2]cell]bool
	last        point
	joined      bool // whether the line ends at last
}

type cell [2]int32

// A point is a state in the plane.
type point struct {
	at [2]float64 // with angles wrapped
	// turns counts the wraps. scaled is in the finest cells, and is pulled in to one window's width around the window.
	turns, scaled [2]float64
}

func newCurve(window phase.View, angles [2]float64) *curve {
	const rounding = 1e-3 // a window of 6.2832 is one turn
	c := &curve{window: window, cellSize: 1, drawn: map[[2]cell]bool{}}
	for k, period := range angles {
		if period > 0 {
			c.wraps[k] = period * max(math.Ceil((window.Max[k]-window.Min[k])/period-rounding), 1)
		}
	}
	return c
}

func (c *curve) place(state []float64) point {
	p := point{at: c.window.Place(state)}
	for k, low := range c.window.Min {
		if c.wraps[k] > 0 && (k == 0 || len(state) > 1) {
			p.turns[k] = math.Floor((p.at[k] - low) / c.wraps[k])
			p.at[k] -= p.turns[k] * c.wraps[k]
		}
		share := (p.at[k] - low) / (c.window.Max[k] - low)
		p.scaled[k] = finestCells * min(max(share, -1), 2)
	}
	return p
}

// near reports whether a straight line from one point to another looks smooth.
func (p point) near(q point) bool {
	distance := max(math.Abs(p.scaled[0]-q.scaled[0]), math.Abs(p.scaled[1]-q.scaled[1]))
	return p.turns == q.turns && !(distance > longestLine)
}

func (c *curve) cell(p point) cell {
	return cell{int32(math.Floor(p.scaled[0] / c.cellSize)), int32(math.Floor(p.scaled[1] / c.cellSize))}
}

// isNew reports whether the line from the last point to another is not yet drawn, and notes it.
func (c *curve) isNew(to point) bool {
	ends := [2]cell{c.cell(c.last), c.cell(to)}
	if ends[0] == ends[1] || c.drawn[ends] {
		return false
	}
	if len(c.drawn) == mostPoints { // in such a tangle, coarser lines look the same
		clear(c.drawn)
		c.cellSize *= 2
	}
	c.drawn[ends] = true
	return true
}

func (c *curve) lineTo(p point) {
	switch {
	case c.line == nil:
		c.line, c.joined = p.at[:], true
	case p.turns != c.last.turns:
		c.joined = false
	case c.cell(p) == c.cell(c.last):
		return
	case c.isNew(p):
		if !c.joined {
			c.line = append(c.line.broken(), c.last.at[:]...)
		}
		c.line, c.joined = append(c.line, p.at[:]...), true
	default:
		c.joined = false
	}
	c.last = p
}

// jumpTo follows a reset.
func (c *curve) jumpTo(p point) {
	if p.at == c.last.at || c.cell(p) == c.cell(c.last) {
		return
	}
	if c.isNew(p) {
		c.jumps = append(c.jumps, c.last.at[0], c.last.at[1], p.at[0], p.at[1]).broken()
	}
	c.last, c.joined = p, false
}
