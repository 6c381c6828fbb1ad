package portrait

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/contour"
)

// A mesh is the points at which a window is sampled.
type mesh struct {
	Window
	x, y []float64
	cell [2]float64
}

// newMesh reaches a little past the window, so that a nullcline on its edge is seen, and is lopsided, so that round
// numbers fall between its lines.
func newMesh(v Window, size int) *mesh {
	low, high := v.point([2]float64{-0.0011, -0.0013}), v.point([2]float64{1.0017, 1.0007})
	m := &mesh{Window: v, x: floats.Span(make([]float64, size), low[0], high[0]), y: floats.Span(make([]float64, size), low[1], high[1])}
	m.cell = [2]float64{m.x[1] - m.x[0], m.y[1] - m.y[0]}
	return m
}

func (m *mesh) grid() *mat.Dense { return mat.NewDense(len(m.y), len(m.x), nil) }

// crossings returns the lines on which f changes sign, given its values on the mesh.
func (m *mesh) crossings(values *mat.Dense, f func([2]float64) float64) []Line {
	return m.refined(contour.Lines(m.x, m.y, values, 0), func(p [2]float64) ([2]float64, bool) { return m.crossing(p, f) })
}

// zeros returns the lines on which f is 0, given its values on the mesh.
func (m *mesh) zeros(values *mat.Dense, f func([2]float64) float64) []Line {
	lines := m.crossings(values, f)
	// Where f touches 0 without crossing it, its slope across the line crosses 0 instead.
	for axis := range 2 {
		slopes, last := m.grid(), len(m.x)-1
		for i := range m.y {
			below, above, row := values.RawRowView(max(i-axis, 0)), values.RawRowView(min(i+axis, last)), slopes.RawRowView(i)
			for j := range row {
				row[j] = above[min(j+1-axis, last)] - below[max(j-1+axis, 0)]
			}
		}
		valleys := contour.Lines(m.x, m.y, slopes, 0)
		lines = append(lines, m.refined(valleys, func(p [2]float64) ([2]float64, bool) { return m.touching(p, axis, f) })...)
	}
	return lines
}

// refined moves each point of the lines, and cuts them where one is rejected.
func (m *mesh) refined(lines []Line, move func([2]float64) ([2]float64, bool)) (kept []Line) {
	for _, line := range lines {
		var piece Line
		for i, p := range line {
			p, ok := move(p)
			if ok {
				piece = append(piece, [2]float64{min(max(p[0], m.Min[0]), m.Max[0]), min(max(p[1], m.Min[1]), m.Max[1])})
			}
			if !ok || i == len(line)-1 {
				if len(piece) > 2 {
					kept = append(kept, piece)
				}
				piece = nil
			}
		}
	}
	return kept
}

// crossing bisects the edge of the mesh that p lies on. It rejects a pole, where f changes sign by growing.
func (m *mesh) crossing(p [2]float64, f func([2]float64) float64) ([2]float64, bool) {
	const halvings, poleGrowth = 20, 10
	axis, ticks := 0, m.x
	if _, upright := slices.BinarySearch(m.x, p[0]); upright {
		axis, ticks = 1, m.y
	}
	at := func(v float64) float64 {
		p[axis] = v
		return f(p)
	}
	k, exact := slices.BinarySearch(ticks, p[axis])
	if exact || k == 0 || k == len(ticks) {
		return p, true
	}
	low, high := ticks[k-1], ticks[k]
	first, last := at(low), at(high)
	value := 0.0
	for range halvings {
		middle := (low + high) / 2
		value = at(middle)
		if (value > 0) == (first > 0) {
			low = middle
		} else {
			high = middle
		}
	}
	return p, math.Abs(value) <= poleGrowth*max(math.Abs(first), math.Abs(last))
}

// touching moves p along an axis to the least magnitude of f, and accepts it if that is 0 or f dips just across 0.
// Of the two axes it takes those that are not nearly along the line.
func (m *mesh) touching(p [2]float64, axis int, f func([2]float64) float64) ([2]float64, bool) {
	const (
		// These are in the size of f a cell away on either side.
		zero, dip   = 1e-6, 1.0 / 3
		alongLine   = 6 // the size on the other axis, above which this one runs nearly along the line
		trisections = 45
	)
	at := func(axis int, cells float64) float64 {
		q := p
		q[axis] += cells * m.cell[axis]
		return f(q)
	}
	left, right := at(axis, -1), at(axis, 1)
	sign, rim := math.Copysign(1, left), math.Abs(left+right)/2
	if !(left*right > 0) || sign*f(p) > dip*rim || math.Abs(at(1-axis, -1)+at(1-axis, 1)) > alongLine*rim {
		return p, false
	}
	low, high := -1.0, 1.0
	for range trisections {
		if third := (high - low) / 3; sign*at(axis, low+third) < sign*at(axis, high-third) {
			high -= third
		} else {
			low += third
		}
	}
	least := sign * at(axis, low)
	p[axis] += low * m.cell[axis]
	return p, least <= zero*rim && least > -dip*rim
}
