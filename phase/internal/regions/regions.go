// Package regions labels the parts into which curves divide the unit square, from samples along lines across it.
package regions

import (
	"math"
	"slices"
)

// Size is the number of cells along each side. It is about the width of a curve in a picture.
const Size = 300

// Unknown is the label of a cell that no sample reaches.
const Unknown = -1

// A Map is a raster of the square. Cells are numbered row by row, from the origin.
type Map struct {
	walls []bool
	// Samples are firm if the line has the same label some way to both sides. One that is next to a curve may lie on
	// the wrong side of its chords.
	samples, firm []int
}

// New returns a map with no curves and no samples.
func New() *Map {
	unknown := slices.Repeat([]int{Unknown}, Size*Size)
	return &Map{make([]bool, Size*Size), unknown, slices.Clone(unknown)}
}

// Cell returns the one that holds a point, or the nearest.
func Cell(at [2]float64) int {
	index := func(share float64) int { return min(max(int(share*Size), 0), Size-1) }
	return index(at[1])*Size + index(at[0])
}

// Centre returns that of a cell.
func Centre(cell int) [2]float64 {
	return [2]float64{(float64(cell%Size) + 0.5) / Size, (float64(cell/Size) + 0.5) / Size}
}

// Divide adds a curve.
func (m *Map) Divide(curve [][2]float64) {
	for i := 1; i < len(curve); i++ {
		a, b := curve[i-1], curve[i]
		pieces := math.Ceil(2*Size*min(math.Hypot(b[0]-a[0], b[1]-a[1]), 2)) + 1
		for k := 0.0; k <= pieces; k++ {
			m.walls[Cell([2]float64{a[0] + k/pieces*(b[0]-a[0]), a[1] + k/pieces*(b[1]-a[1])})] = true
		}
	}
}

// Sample labels the line along an axis on which the other coordinate is held.
func (m *Map) Sample(axis int, held float64, label func(share float64) int) {
	const margin = 3
	labels := make([]int, Size)
	for k := range labels {
		labels[k] = label(Centre(k)[0])
	}
	for k, l := range labels {
		at := [2]float64{held, held}
		at[axis] = Centre(k)[0]
		m.samples[Cell(at)] = l
		if around := labels[max(k-margin, 0):min(k+margin+1, Size)]; slices.Min(around) == slices.Max(around) {
			m.firm[Cell(at)] = l
		}
	}
}

// spread extends the known labels, breadth first, to the cells that are open. It returns the cells in the order reached.
func spread(labels, queue []int, open func(cell int) bool) []int {
	for k := 0; k < len(queue); k++ {
		cell := queue[k]
		for _, next := range [4]int{cell - 1, cell + 1, cell - Size, cell + Size} {
			adjacent := next >= 0 && next < Size*Size && (next/Size == cell/Size || next%Size == cell%Size)
			if adjacent && labels[next] == Unknown && open(next) {
				labels[next], queue = labels[cell], append(queue, next)
			}
		}
	}
	return queue
}

func cellsWhere(holds func(cell int) bool) (cells []int) {
	for cell := range Size * Size {
		if holds(cell) {
			cells = append(cells, cell)
		}
	}
	return cells
}

// Labels gives each cell the label of the nearest sample on its side of the curves, and a cell on a curve that of a neighbour.
func (m *Map) Labels() []int {
	labels := slices.Repeat([]int{Unknown}, Size*Size)
	open := func(cell int) bool { return !m.walls[cell] }
	for _, samples := range [][]int{m.firm, m.samples} {
		sources := cellsWhere(func(cell int) bool { return samples[cell] != Unknown && labels[cell] == Unknown && open(cell) })
		for _, cell := range sources {
			labels[cell] = samples[cell]
		}
		spread(labels, sources, open)
	}
	spread(labels, cellsWhere(func(cell int) bool { return labels[cell] != Unknown }), func(cell int) bool { return m.walls[cell] })
	return labels
}

// Deepest returns the point of the cells with a label that is farthest from any curve, other label or edge, and that
// distance in cells. The distance is 0 if no cell has the label.
func (m *Map) Deepest(labels []int, label int) (at [2]float64, depth int) {
	depths := slices.Repeat([]int{Unknown}, Size*Size)
	inside := func(cell int) bool {
		row, column := cell/Size, cell%Size
		return labels[cell] == label && !m.walls[cell] && min(row, column) > 0 && max(row, column) < Size-1
	}
	rim := cellsWhere(func(cell int) bool { return !inside(cell) })
	for _, cell := range rim {
		depths[cell] = cell // so that each cell learns its nearest
	}
	reached := spread(depths, rim, inside)
	last := reached[len(reached)-1]
	rows, columns := last/Size-depths[last]/Size, last%Size-depths[last]%Size
	return Centre(last), max(rows, -rows) + max(columns, -columns)
}
