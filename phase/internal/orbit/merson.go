package orbit

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// Compiling an integrator takes longer than all the rest of a small diagram, whose search for cycles needs only a few
// thousand rough steps. So a smooth system takes those by Merson's method on the rates, which are compiled already.
// The methods of package ode exist only as compiled steps, and with one a planar neuron's diagram takes a third longer.

// mersonStages holds the weights of the earlier rates in each later stage, and in the result.
var (
	mersonStages = [][]float64{{1.0 / 3}, {1.0 / 6, 1.0 / 6}, {1.0 / 8, 0, 3.0 / 8}, {0.5, 0, -1.5, 2}, {1.0 / 6, 0, 0, 2.0 / 3, 1.0 / 6}}
	mersonError  = []float64{2.0 / 30, 0, -9.0 / 30, 8.0 / 30, -1.0 / 30}
)

// stepByMerson adds so many steps to an empty path, and reports whether it could.
func (t *tracker) stepByMerson(path *vector.Path, start, inputs []float64, steps int) bool {
	const (
		first, safety, shrink, grow = 0.01, 0.8, 0.2, 5 // the first step moves by a hundredth of the region
		smallest                    = 1e-3              // of a width: an element that is smaller has this for its size
		triesPerStep                = 3
	)
	x, next, stages := slices.Clone(start), make([]float64, len(start)), len(mersonStages)
	rates, rate := make([]float64, len(x)*stages), make([]float64, len(x)) // the first has a row for each element
	t.field.SetInputs(inputs...)
	t.field.Rate(rate, x)
	time, h := 0.0, first/scaledNorm(rate, t.widths)
	path.Add(time, x)
	for tries := 0; tries < triesPerStep*steps && path.Len() <= steps && finite.Is(h); tries++ {
		copy(next, x)
		for stage, weights := range mersonStages {
			t.field.Rate(rate, next)
			t.runs.work++
			for j, v := range rate {
				rates[j*stages+stage] = v
				next[j] = x[j] + h*vector.Dot(rates[j*stages:], weights)
			}
		}
		excess := 0.0
		for j, width := range t.widths {
			size := min(math.Abs(x[j])+smallest*width, width)
			excess = max(excess, math.Abs(h*vector.Dot(rates[j*stages:], mersonError))/(roughRtol*size))
		}
		if excess <= 1 {
			time, x, next = time+h, next, x
			path.Add(time, x)
		}
		if factor := safety / math.Sqrt(math.Sqrt(excess)); factor > shrink {
			h *= min(factor, grow)
		} else {
			h *= shrink
		}
	}
	return path.Len() > steps
}
