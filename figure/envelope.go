package figure

import (
	"math"

	"gonum.org/v1/plot/vg"
)

// An envelope collects a line, keeping of each stay in one column of pixels only the first, lowest, highest and
// last points (M4: Jugel and others, 2014). Where the line swings to and fro in the column, one stroke does for it.
type envelope struct {
	dashed          bool // one dashed stroke would leave gaps
	kept            []vg.Point
	column          float64
	low, high, last vg.Point
	highFirst       bool
	travelled       float64 // up and down, in this column
	follows         bool    // whether the line came from a neighbouring column
}

func (e *envelope) add(at vg.Point) {
	column := math.Floor(float64(at.X / pixel))
	if len(e.kept) == 0 || column != e.column {
		follows := len(e.kept) > 0 && math.Abs(column-e.column) == 1
		e.closeColumn(follows)
		e.kept = append(e.kept, at)
		e.column, e.follows, e.travelled = column, follows, 0
		e.low, e.high, e.last = at, at, at
	}
	e.travelled += math.Abs(float64(at.Y - e.last.Y))
	switch {
	case at.Y < e.low.Y:
		e.low, e.highFirst = at, true
	case at.Y > e.high.Y:
		e.high, e.highFirst = at, false
	}
	e.last = at
}

func (e *envelope) closeColumn(followed bool) {
	if len(e.kept) == 0 {
		return
	}
	points := []vg.Point{e.low, e.high, e.last}
	if swings := e.travelled > 2*float64(e.high.Y-e.low.Y); swings && !e.dashed && e.follows && followed {
		e.kept, points = e.kept[:len(e.kept)-1], points[:2]
		e.highFirst = e.kept[len(e.kept)-1].Y > (e.low.Y+e.high.Y)/2
	}
	if e.highFirst {
		points[0], points[1] = e.high, e.low
	}
	for _, at := range points {
		if end := e.kept[len(e.kept)-1]; math.Abs(float64(at.Y-end.Y)) > float64(pixel)/2 || math.Abs(float64(at.X-end.X)) > float64(pixel) {
			e.kept = append(e.kept, at)
		}
	}
}

// take returns the line so far and starts a new one.
func (e *envelope) take() []vg.Point {
	e.closeColumn(false)
	line := e.kept
	e.kept = nil
	return line
}
