package learning

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/models/internal/family"
)

// startingUnits reads a parameter that gives points among the inputs: as rows, or by their number.
func startingUnits(d family.Draft, name string, inputs expr.Array) expr.Array {
	if !d.Has(name) {
		d.Fail("", "this model needs the parameter %s: their number, or a row for each", name)
	}
	given, columns := d.Value(name), inputs.Shape[1]
	if len(given.Shape) == 0 {
		wanted := d.Whole(name, 1, mostUnits)
		points := spreadRows(d, inputs, wanted)
		if points.Shape[0] < wanted {
			d.Fail(name, "there are only %d different inputs to place the %s on; ask for no more, or give a row for each", points.Shape[0], name)
		}
		return points
	}
	shape := expr.Shape{len(given.Data) / columns, columns}
	if !alike(given.Shape, shape) {
		d.Fail(name, "%s has shape %v, but each row needs the %d values of an input", source(d, name), given.Shape, columns)
	}
	return expr.Array{Shape: shape, Data: given.Data}
}

// spreadRows picks up to n different rows: one at random, and then always the farthest from those picked.
func spreadRows(d family.Draft, x expr.Array, n int) expr.Array {
	picked := expr.Array{Shape: expr.Shape{0, x.Shape[1]}}
	gaps := slices.Repeat([]float64{math.Inf(1)}, x.Shape[0])
	for next := int(shuffled(d, len(gaps))[0]); picked.Shape[0] < n && gaps[next] > 0; next = floats.MaxIdx(gaps) {
		row := x.Row(next).Data
		picked.Shape[0], picked.Data = picked.Shape[0]+1, append(picked.Data, row...)
		for i := range gaps {
			gaps[i] = min(gaps[i], squaredDistance(x.Row(i).Data, row))
		}
	}
	return picked
}

func squaredDistance(a, b []float64) (sum float64) {
	for i := range a {
		sum += (a[i] - b[i]) * (a[i] - b[i])
	}
	return sum
}

// nearest returns the row of points that is closest to x, other than the one to skip.
func nearest(points expr.Array, x []float64, skip int) (row int, squared float64) {
	squared = math.Inf(1)
	for k := range points.Shape[0] {
		if gap := squaredDistance(x, points.Data[k*len(x):]); gap < squared && k != skip {
			row, squared = k, gap
		}
	}
	return row, squared
}

// kMeans moves each centre to the mean of the rows nearest to it, until none moves.
func kMeans(x, centres expr.Array) expr.Array {
	const mostRounds = 300
	for range mostRounds {
		means := expr.Array{Shape: centres.Shape, Data: slices.Clone(centres.Data)}
		members := make([]float64, centres.Shape[0])
		for row := range slices.Chunk(x.Data, x.Shape[1]) {
			k, _ := nearest(centres, row, -1)
			members[k]++
			if members[k] == 1 {
				copy(means.Row(k).Data, row)
			}
			for i, mean := range means.Row(k).Data {
				means.Data[k*len(row)+i] += (row[i] - mean) / members[k]
			}
		}
		if slices.Equal(means.Data, centres.Data) {
			break
		}
		centres = means
	}
	return centres
}

// spacing is the default width: the mean distance from a centre to the next, or for a lone one to the inputs.
func spacing(x, centres expr.Array) float64 {
	var distances []float64
	if centres.Shape[0] == 1 {
		for row := range slices.Chunk(x.Data, x.Shape[1]) {
			distances = append(distances, floats.Distance(row, centres.Data, 2))
		}
	} else {
		for k := range centres.Shape[0] {
			_, squared := nearest(centres, centres.Row(k).Data, k)
			distances = append(distances, math.Sqrt(squared))
		}
	}
	return cmp.Or(stat.Mean(distances, nil), 1)
}
