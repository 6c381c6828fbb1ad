package phase

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/dynsim/dynsim/equilibrium"
)

// An Overview shows a state space of any dimension by some runs and what they reach. A [Lens] projects it.
type Overview struct {
	*Basins
	// Runs has one for each start, up to where it comes close to its attractor.
	Runs []*Path
	// Equilibria are those that a short search finds, for up to 12 states.
	Equilibria []equilibrium.Point
}

// Overview follows the initial state and so many random ones in the region. If the region is only a guess, they lie
// around the run from the initial state instead.
func (f *Flow) Overview(ctx context.Context, random int) (*Overview, error) {
	t, err := f.tracer(ctx)
	if err != nil {
		return nil, err
	}
	starts, region := List{f.System.Initial()}, f.Region
	if region.Source == equilibrium.Chosen {
		run, _ := t.trace(starts[0], forever, 1000, func(x []float64) bool { return !within(x, starts[0], f.scale, 2) })
		region.Min, region.Max = run.Range()
		for i, low := range region.Min {
			room := cmp.Or(max(region.Max[i]-low, math.Abs(low))/4, 1)
			region.Min[i], region.Max[i] = low-room, region.Max[i]+room
		}
	}
	for i := range random {
		starts = append(starts, make([]float64, len(f.scale)))
		Random{region, random, f.System.Seed}.At(i, starts[i+1])
	}
	b, err := f.Basins(ctx, starts)
	if err != nil {
		return nil, err
	}
	o := &Overview{Basins: b}
	for i, x := range starts {
		run, _ := t.trace(x, forever, 1000, func(x []float64) bool { // a failure only ends the line
			return catalogue(b.Attractors).holding(x) >= 0 || b.Labels[i] < 0 && !within(x, starts[i], f.scale, 1)
		})
		o.Runs = append(o.Runs, run)
	}
	if len(f.scale) <= 12 {
		found, err := equilibrium.Find(ctx, f.System, quickSearch())
		if err != nil {
			return nil, err
		}
		o.Equilibria = found.Points
	}
	return o, ctx.Err()
}

func quickSearch() *equilibrium.Settings {
	return &equilibrium.Settings{Boxes: 3000, Starts: 100, Time: 2 * time.Second}
}
