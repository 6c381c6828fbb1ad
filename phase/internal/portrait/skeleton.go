package portrait

import (
	"context"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/basin"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// A Skeleton is the invariant sets of a plane.
type Skeleton struct {
	// Equilibria include those of the region outside the window, as a line may come from there.
	Equilibria []equilibrium.Point
	// Manifolds and Cycles hold first what attracts backward in time, and then what attracts forward.
	Manifolds [2][]Line
	Cycles    [2][]Cycle
}

// The directions of time, as indices.
const (
	Backward = iota
	Forward
)

// A Cycle is one closed line, or the pieces between resets.
type Cycle struct {
	Lines  []Line
	Period float64
}

// Skeleton finds equilibria, the manifolds of saddles, and cycles. A proof would make the search of a slice slow.
func (p *Plane) Skeleton(ctx context.Context, start []float64, prove bool) (*Skeleton, error) {
	low, high := slices.Clone(p.Flow.Region.Min[:p.Flow.Own]), slices.Clone(p.Flow.Region.Max[:p.Flow.Own])
	vector.Widen(low, high, p.state(p.Min))
	vector.Widen(low, high, p.state(p.Max))
	points, err := Equilibria(ctx, p.Flow, low, high, prove)
	s := &Skeleton{Equilibria: points}
	if err != nil || p.Flow.Own == 1 {
		return s, err
	}
	if p.Flow.Delayed() { // a saddle's stable manifold is no line, and time cannot be reversed
		s.Cycles[Forward], err = p.cycles(ctx, p.Flow, cycleSeeds(p.Flow, points, start), Forward)
		return s, err
	}
	back, err := p.Flow.Reversed()
	if err != nil {
		return nil, err
	}
	for sense, f := range []*flow.Flow{Backward: back, Forward: p.Flow} {
		if s.Manifolds[sense], err = p.manifolds(ctx, f, points, sense); err != nil {
			return nil, err
		}
		if s.Cycles[sense], err = p.cycles(ctx, f, cycleSeeds(f, points, start), sense); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// cycles returns those that attract some seeds in one direction of time. Backward there are no resets, so a cycle must
// keep clear of the thresholds.
func (p *Plane) cycles(ctx context.Context, f *flow.Flow, seeds [][]float64, sense int) (cycles []Cycle, err error) {
	if sense == Backward && len(p.Flow.System.Events) > 0 && !p.Flow.Resets {
		return nil, nil
	}
	found, err := basin.StableCycles(ctx, f, seeds)
	for _, c := range found {
		below := true
		for i := 0; sense == Backward && i < c.Orbit.Len(); i++ {
			below = below && !p.Flow.Beyond(c.Orbit.At(i))
		}
		if below {
			cycles = append(cycles, Cycle{p.lines(c.Orbit, sense), c.Period})
		}
	}
	return cycles, err
}

// lines returns a path in the order of the flow's own time.
func (p *Plane) lines(path *vector.Path, sense int) []Line {
	lines := path.Lines(p.Place)
	if sense == Backward {
		slices.Reverse(lines[0])
	}
	return p.Tile(p.Periods(), lines...)
}

// manifolds follows the branches that leave the saddles in one direction of time.
func (p *Plane) manifolds(ctx context.Context, f *flow.Flow, points []equilibrium.Point, sense int) (lines []Line, err error) {
	const (
		mostBranches, mostSteps = 400, 3000
		// Lengths are in widths of the window, or of the region if that is smaller.
		offset, arrived, departed = 1e-5, 5e-4, 0.05
		mostLength, longestStep   = 12, 0.1
		margin                    = 2 // beyond both, after which a branch does not come back
	)
	tracer, err := f.Tracer(flow.Fine)
	if err != nil {
		return nil, err
	}
	window := vector.Metric{Unit: p.state([2]float64{p.width(0), p.width(1)}), Period: f.Period}
	window.Unit = vector.Scaled(min(1, window.Norm(f.Unit)), window.Unit)
	branches := 0
	for _, saddle := range points {
		if saddle.Stability != equilibrium.Saddle || len(saddle.Eigenvectors) != 2 || branches >= mostBranches || saddle.BeyondThreshold {
			continue
		}
		v, _ := krylov.Parts(saddle.Eigenvectors[Forward-sense])
		for _, side := range []float64{offset, -offset} {
			last, length := vector.Moved(saddle.State, side/window.Norm(v), v), 0.0
			branch, _ := tracer.Trace(ctx, slices.Clone(last), flow.Forever, mostSteps, func(x []float64) bool { // a failure only ends the line
				length += min(f.Distance(x, last), window.Distance(x, last), longestStep)
				copy(last, x)
				gone := !p.Shows(p.Place(x), margin) && !f.Within(x, f.Region.Min, 1+margin)
				crossed := sense == Backward && p.Flow.Beyond(x) // no run comes from there
				return gone || crossed || length > mostLength || slices.ContainsFunc(points, func(e equilibrium.Point) bool {
					return window.Within(x, e.State, arrived) && (length > departed || !slices.Equal(e.State, saddle.State))
				})
			})
			lines, branches = append(lines, p.lines(branch, sense)...), branches+1
		}
	}
	return lines, ctx.Err()
}

// cycleSeeds returns starts from which to look for cycles. Without resets, each cycle surrounds an equilibrium that is no
// saddle, so it crosses a ray from there. One that winds around an angle crosses the diagonal of the region.
func cycleSeeds(f *flow.Flow, points []equilibrium.Point, start []float64) (seeds [][]float64) {
	seeds = append(seeds, start)
	for _, share := range []float64{0.4, 0.95, 0.05, 0.7} {
		seeds = append(seeds, vector.Between(f.Region.Min[:2], f.Region.Max[:2], share))
	}
	ray := []float64{0.5 * f.Unit[0], 0.19 * f.Unit[1]}                     // along no axis or diagonal
	for _, share := range []float64{0.003, 0.3, 0.03, 0.1, 0.2, 0.5, 0.9} { // the likeliest first
		for _, point := range points {
			if point.Isolated && point.Stability != equilibrium.Saddle {
				seeds = append(seeds, vector.Moved(point.State, share, ray))
			}
		}
	}
	for i, seed := range seeds {
		seeds[i] = f.Start(seed)
	}
	return seeds
}
