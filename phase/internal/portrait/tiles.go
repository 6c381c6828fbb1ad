package portrait

import "math"

// mostTiles bounds the copies along an axis, for a window that is very many turns wide.
const mostTiles = 32

// tile returns the parts of some lines that show in the window when they are moved by whole periods of the axes. A period
// of 0 belongs to an axis that is no angle.
func (w Window) tile(periods [2]float64, lines ...Line) (tiled []Line) {
	if periods == [2]float64{} {
		return lines
	}
	for _, line := range lines {
		fromX, toX := w.turns(line, 0, periods[0])
		fromY, toY := w.turns(line, 1, periods[1])
		for x := fromX; x <= toX; x++ {
			for y := fromY; y <= toY; y++ {
				tiled = append(tiled, w.clip(line, [2]float64{x * periods[0], y * periods[1]})...)
			}
		}
	}
	return tiled
}

// Copies returns the points of the window that a point reaches by whole periods of the axes.
func (w Window) Copies(periods, point [2]float64) (copies Line) {
	for _, line := range w.tile(periods, Line{point}) {
		if w.shows(line[0], edge) {
			copies = append(copies, line[0])
		}
	}
	return copies
}

// turns returns the least and the most periods by which a line can be moved along an axis and still show.
func (w Window) turns(line Line, axis int, period float64) (from, to float64) {
	if period == 0 {
		return 0, 0
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range line {
		low, high = min(low, p[axis]), max(high, p[axis])
	}
	from = math.Floor((w.Min[axis] - high) / period)
	return from, min(math.Ceil((w.Max[axis]-low)/period), from+mostTiles)
}

// clip moves a line, and keeps the points that show with their neighbours.
func (w Window) clip(line Line, shift [2]float64) (pieces []Line) {
	moved := func(i int) [2]float64 {
		p := line[min(max(i, 0), len(line)-1)]
		return [2]float64{p[0] + shift[0], p[1] + shift[1]}
	}
	inside := false
	for i := range line {
		was := inside
		if inside = w.shows(moved(i-1), edge) || w.shows(moved(i), edge) || w.shows(moved(i+1), edge); !inside {
			continue
		} else if !was {
			pieces = append(pieces, nil)
		}
		pieces[len(pieces)-1] = append(pieces[len(pieces)-1], moved(i))
	}
	return pieces
}
