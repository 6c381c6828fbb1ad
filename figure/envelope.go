package figure

import (
	"math"

	"gonum.org/v1/plot/vg"
)

// An envelope collects a line, keeping of each stay in one column of pixels
// only the first, lowest, highest and last points.
type envelope struct {
	kept            []vg.Point
	column          float64
	low, high, last vg.Point
	highFirst       bool
}

func (e *envelope) add(at vg.Point) {
	column := math.Floor(float64(at.X / pixel))
	switch {
	case len(e.kept) == 0 || column != e.column:
		e.closeColumn()
		e.kept = append(e.kept, at)
		e.column, e.low, e.high = column, at, at
	case at.Y < e.low.Y:
		e.low, e.highFirst = at, true
	case at.Y > e.high.Y:
		e.high, e.highFirst = at, false
	}
	e.last = at
}

func (e *envelope) closeColumn() {
	if len(e.kept) == 0 {
		return
	}
	points := [...]vg.Point{e.low, e.high, e.last}
	if e.highFirst {
		points[0], points[1] = e.high, e.low
	}
	for _, at := range points {
		if math.Abs(float64(at.Y-e.kept[len(e.kept)-1].Y)) > float64(pixel)/2 {
			e.kept = append(e.kept, at)
		}
	}
}

// take returns the line so far and starts a new one.
func (e *envelope) take() []vg.Point {
	e.closeColumn()
	line := e.kept
	e.kept = nil
	return line
}
