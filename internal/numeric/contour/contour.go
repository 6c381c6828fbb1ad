// Package contour traces the level lines of values on a grid, by marching squares.
package contour

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/finite"
)

// Lines returns the polylines on which the values cross a level. Entry (i, j) is at x[j], y[i]. A line ends at a value
// that is not finite, and a closed one repeats its first point.
func Lines(x, y []float64, values *mat.Dense, level float64) [][][2]float64 {
	// The grid point p = i*len(x) + j has the edge 2p to the next in its row, and 2p + 1 to the next in its column.
	next, entered := map[int]int{}, map[int]bool{}
	for i := range len(y) - 1 {
		low, high := values.RawRowView(i), values.RawRowView(i+1)
		for j := range len(x) - 1 {
			if above := low[j] > level; [3]bool{low[j+1] > level, high[j] > level, high[j+1] > level} == [3]bool{above, above, above} {
				continue
			}
			corners := [4]float64{low[j] - level, low[j+1] - level, high[j+1] - level, high[j] - level}
			p := i*len(x) + j
			sides := [4]int{2 * p, 2*p + 3, 2 * (p + len(x)), 2*p + 1}
			crossings(corners, func(from, to int) { next[sides[from]], entered[sides[to]] = sides[to], true })
		}
	}
	point := func(k int) [2]float64 {
		i, j := k/2/len(x), k/2%len(x)
		i2, j2 := i+k%2, j+1-k%2
		s := (level - values.At(i, j)) / (values.At(i2, j2) - values.At(i, j))
		return [2]float64{x[j] + s*(x[j2]-x[j]), y[i] + s*(y[i2]-y[i])}
	}
	var lines [][][2]float64
	starts := slices.Sorted(maps.Keys(next))
	for _, closed := range []bool{false, true} {
		for _, k := range starts {
			if _, left := next[k]; !left || entered[k] != closed {
				continue
			}
			line := [][2]float64{point(k)}
			for to, ok := next[k]; ok; to, ok = next[k] {
				delete(next, k)
				k, line = to, append(line, point(to))
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// crossings links the sides of one square so that the positive corners are on the left. Side k runs anticlockwise from
// corner k. Where opposite corners agree, the mean says which pair is joined.
func crossings(corners [4]float64, link func(from, to int)) {
	mean := corners[0]/4 + corners[1]/4 + corners[2]/4 + corners[3]/4
	if !finite.Is(mean) {
		return
	}
	turn := 3
	if mean > 0 {
		turn = 1
	}
	for from := range 4 {
		if corners[from] > 0 && corners[(from+1)%4] <= 0 {
			to := (from + turn) % 4
			for corners[to] > 0 || corners[(to+1)%4] <= 0 {
				to = (to + turn) % 4
			}
			link(from, to)
		}
	}
}

// Levels returns about a dozen levels. They are spaced by area, so that shallow wells show beside steep walls.
func Levels(values *mat.Dense) []float64 {
	const count = 12
	var samples, levels []float64
	for i, all := 0, values.RawMatrix().Data; i < len(all); i += 1 + len(all)/5000 {
		if finite.Is(all[i]) {
			samples = append(samples, all[i])
		}
	}
	slices.Sort(samples)
	for k := 0.0; k < count && len(samples) > 0; k++ {
		share := (k + 0.8) / count
		levels = append(levels, samples[int(share*share*float64(len(samples)))])
	}
	return slices.Compact(levels)
}
