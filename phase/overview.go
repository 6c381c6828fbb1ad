package phase

import (
	"cmp"
	"context"
	"math"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/flow"
	"github.com/dynsim/dynsim/phase/internal/portrait"
)

// An Overview shows a state space of any dimension by some runs and what they reach. A [Lens] projects it. Goroutines
// may share one.
type Overview struct {
	*Basins
	// Runs has one for each start, up to where it comes close to its attractor.
	Runs []*ode.Trajectory
	// Equilibria are those that a short search finds, for up to 12 states.
	Equilibria []equilibrium.Point
}

// runSteps is the length of a run that is drawn.
const runSteps = 1000

// Overview follows the initial state and so many random ones in the region. If the region is only a guess, they lie
// around the run from the initial state instead.
func (f *Flow) Overview(ctx context.Context, random int) (*Overview, error) {
	if random < 0 || random > mostStarts {
		return nil, invalid("the number of random starts must be from 0 to %d, not %d", mostStarts, random)
	}
	tracer, err := f.core.Tracer(f.core.ToleranceFor(runSteps * (random + 1)))
	if err != nil {
		return nil, err
	}
	tracer.RunLimit = flow.Budget / 2 / float64(random+1)
	starts, region := List{f.System.Initial()}, f.Region
	if region.Source == equilibrium.Chosen {
		region = f.aroundRun(ctx, tracer, f.core.Start(starts[0]))
	}
	for i := range random {
		starts = append(starts, make([]float64, f.System.Size()))
		Random{region, random, f.System.Seed}.At(i, starts[i+1])
	}
	b, err := f.Basins(ctx, starts)
	if err != nil {
		return nil, err
	}
	o := &Overview{Basins: b}
	for i := range starts {
		start := make([]float64, f.core.Size())
		b.search.Start(i, start)
		run, _ := tracer.Trace(ctx, start, flow.Forever, runSteps, func(x []float64) bool { // a failure only ends the line
			return b.search.Near(x) || b.Labels[i] < 0 && !f.core.Within(x, start, 1)
		})
		o.Runs = append(o.Runs, f.trajectory(f.core.Wrapped(run)))
	}
	if f.System.Size() <= fewStates && f.Drive() == 0 {
		o.Equilibria, err = portrait.Equilibria(ctx, f.core, f.Region.Min, f.Region.Max, true)
	}
	return o, cmp.Or(err, ctx.Err())
}

// aroundRun returns a box with some room around the run from a start, as far as that stays near the region.
func (f *Flow) aroundRun(ctx context.Context, tracer *flow.Tracer, start []float64) (box equilibrium.Region) {
	const near, roomShare = 2, 0.25
	run, _ := tracer.Trace(ctx, start, flow.Forever, runSteps, func(x []float64) bool { return !f.core.Within(x, start, near) })
	box.Min, box.Max = f.core.Wrapped(run).Range()
	for i, low := range box.Min {
		room := cmp.Or(roomShare*max(box.Max[i]-low, math.Abs(low)), 1)
		box.Min[i], box.Max[i] = low-room, box.Max[i]+room
	}
	return box
}
