// Package spectrum estimates the power spectrum and the autocorrelation of quantities along a run.
package spectrum

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// Signal is a quantity at equal intervals of time. Its methods only read it, so goroutines may share one.
type Signal struct {
	Interval float64
	// Elements holds a series for each element of the quantity. The shortest sets the length.
	Elements [][]float64
}

const (
	// maxElements limits the elements of the quantities in one recording.
	maxElements = 1 << 14

	// A longer recording is averaged over neighbouring samples, which also keeps high frequencies from aliasing.
	mostSamples, mostValues = 1 << 20, 1 << 24 // of one element, and of all

	fewestSamples = 16
)

// IntervalFor returns a time between samples that resolves a run: its fixed step, or a fraction of its mean step.
func IntervalFor(sys *model.System, run *ode.Result) float64 {
	const perStep, atLeast = 4, 1 << 12
	if run.Solver.Rtol == 0 {
		return run.Solver.Dt
	}
	return (run.T - sys.Start) / float64(max(perStep*run.Steps, atLeast))
}

// Record runs a system, and samples graphs of it, as from [model.System.Expression], after a transient.
func Record(ctx context.Context, sys *model.System, transient, interval float64, quantities ...*expr.Node) ([]Signal, error) {
	width := 0
	for _, q := range quantities {
		if q == nil {
			return nil, invalid("a quantity is nil; give a graph, as from System.Expression")
		}
		width += q.Shape.Size()
	}
	switch {
	case !(interval > 0) || !(transient >= 0):
		return nil, invalid("the interval must be positive and the transient not negative, but they are %g and %g", interval, transient)
	case width == 0 || width > maxElements:
		return nil, invalid("a recording takes from 1 to %d elements, not %d; take a slice", maxElements, width)
	}
	rows := (sys.End - sys.Start - transient) / interval
	pooled := int(max(math.Ceil(rows/float64(min(mostSamples, mostValues/width))), 1))
	series, sum, count := make([][]float64, width), make([]float64, width), 0
	add := func(row *ode.Row) error {
		if row.T < sys.Start+transient {
			return nil
		}
		floats.Add(sum, row.Extra())
		if count++; count%pooled == 0 {
			for i := range sum {
				series[i] = append(series[i], sum[i]/float64(pooled))
			}
			clear(sum)
		}
		return nil
	}
	if _, err := ode.Solve(ctx, sys, &ode.Options{Every: interval, Extra: quantities, OnRow: add}); err != nil {
		return nil, err
	}
	for i, values := range series {
		if len(values) < fewestSamples {
			return nil, invalid("the run has only %d samples after the transient; make it longer", len(values))
		}
		if !finite.Is(floats.Sum(values)) {
			return nil, invalid("a recorded quantity is not a finite number throughout the run")
		}
		series[i] = values[:len(values)-1] // the row at the end may come early
	}
	signals := make([]Signal, len(quantities))
	for i, q := range quantities {
		signals[i], series = Signal{interval * float64(pooled), series[:q.Shape.Size()]}, series[q.Shape.Size():]
	}
	return signals, nil
}

func invalid(format string, args ...any) error { return expr.Errorf(expr.Pos{}, format, args...) }
