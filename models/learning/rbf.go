package learning

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/models/internal/family"
)

// A Placement says where the centres of an RBF network lie. The default is Fixed.
type Placement string

// The placements. Each starts from the centres given, or from so many of the inputs, spread apart.
const (
	Fixed   Placement = "fixed"
	KMeans  Placement = "kmeans"  // Lloyd's algorithm moves them before the run
	Learned Placement = "learned" // centres and widths follow the gradient too
)

// Placements lists them all.
var Placements = []Placement{Fixed, KMeans, Learned}

// RBF is a network of Gaussian units, as a model file names it. Its states are
// W and b. The centres c and the widths sigma are parameters or, when they are
// learned, the states c and log_sigma.
type RBF struct {
	Placement Placement
	Training
}

// Expand implements [model.Family].
func (f RBF) Expand(spec *model.Spec, evaluate evaluator) (err error) {
	defer expr.Catch(&err)
	d := family.Draft{Spec: spec, Evaluate: evaluate}
	x, y := examples(d)
	inputs := d.Value("x_train")
	centres := startingUnits(d, "centres", inputs)
	units := centres.Shape[0]
	if known(d, f.Placement, Placements) == KMeans {
		centres = kMeans(inputs, centres)
	}
	d.Parameters = model.Defaults(d.Parameters, model.Define("sigma", spacing(inputs, centres)))
	d.Positive("sigma")
	d.PerNeuron(units, "sigma")

	weights, variance := []string{"W", "b"}, "reshape(sigma^2, -1, 1)"
	start(d, "W", fmt.Sprintf("zeros(%d, %d)", y.columns, units), y.columns, units)
	start(d, "b", fmt.Sprintf("zeros(%d)", y.columns), y.columns)
	if f.Placement == Learned {
		weights, variance = append(weights, "c", "log_sigma"), "exp(2*log_sigma)[:, None]"
		d.Parameters = model.Defaults(d.Parameters, model.Define("c_start", centres))
		start(d, "c", "c_start", centres.Shape...)
		start(d, "log_sigma", fmt.Sprintf("log(sigma) + zeros(%d)", units), units)
	} else {
		d.Parameters = model.Defaults(d.Parameters, model.Define("c", centres))
	}
	f.train(d, x.rows, weights)
	d.Write(fmt.Sprintf("distance(x): %s; g(x): exp(-distance(x)/(2*%s)); network(x): (W @ g(x) + b[:, None]).T", distances("c"), variance))
	d.RefuseUnused(append([]string{"centres", "sigma", "c_start"}, supervisedParameters...)...)
	return nil
}

// startingUnits reads a parameter that gives points among the inputs: as rows, or by their number.
func startingUnits(d family.Draft, name string, inputs expr.Array) expr.Array {
	if !d.Has(name) {
		d.Fail("", "this model needs the parameter %s: their number, or a row for each", name)
	}
	given, columns := d.Value(name), inputs.Shape[1]
	if len(given.Shape) == 0 {
		points := spreadRows(d, inputs, count(d, name, 1))
		if points.Shape[0] < count(d, name, 1) {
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
			if members[k]++; members[k] == 1 {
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
	from, sum := centres, 0.0
	if centres.Shape[0] == 1 {
		from = x
	}
	for i := range from.Shape[0] {
		skip := i
		if centres.Shape[0] == 1 {
			skip = -1
		}
		_, squared := nearest(centres, from.Row(i).Data, skip)
		sum += math.Sqrt(squared)
	}
	if sum == 0 {
		return 1
	}
	return sum / float64(from.Shape[0])
}
