package portrait

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// Equilibria returns those that a short search finds in a box, with or without trying to prove that they are all.
func Equilibria(ctx context.Context, f *flow.Flow, low, high []float64, prove bool) ([]equilibrium.Point, error) {
	settings := &equilibrium.Settings{Boxes: 3000, Starts: 100} // some tens of milliseconds
	if !prove {
		settings.Boxes = -1
	}
	found, err := equilibrium.Find(ctx, confined(f.Unfiltered.WithInputs(f.Inputs...), low, high), settings)
	if err != nil {
		return nil, err
	}
	if f.Period == nil {
		return found.Points, nil
	}
	// A box may be several turns of an angle wide. Each rest is listed once, in the turn that is nearest to the middle.
	const same = 1e-7
	var points []equilibrium.Point
	metric, middle := vector.Metric{Unit: f.Unit[:len(low)], Period: f.Period}, vector.Between(low, high, 0.5)
	for _, point := range found.Points {
		i := slices.IndexFunc(points, func(p equilibrium.Point) bool { return metric.Within(p.State, point.State, same) })
		if i < 0 {
			points = append(points, point)
		} else if floats.Distance(point.State, middle, 1) < floats.Distance(points[i].State, middle, 1) {
			points[i] = point
		}
	}
	return points, nil
}

// confined returns the system with a region that holds a box of flat states.
func confined(sys *model.System, low, high []float64) *model.System {
	return sys.Derive(func(d *model.System) {
		lows, highs := d.Split(low), d.Split(high)
		for i := range d.States {
			d.States[i].Region = &model.Range{Min: slices.Min(lows[i].Data), Max: slices.Max(highs[i].Data)}
		}
	})
}
