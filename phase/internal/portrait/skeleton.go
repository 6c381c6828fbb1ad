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
	// Stable and Unstable are the branches of the saddles' manifolds.
	Stable, Unstable []Line
	Cycles           []Cycle
}

// A Cycle is one closed line, or the pieces between resets.
type Cycle struct {
	Lines  []Line
	Period float64
	Stable bool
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
	if err := p.addCycles(ctx, s, p.Flow, start); err != nil || p.Flow.Delayed() {
		return s, err // with delays, a saddle's stable manifold is no line, and time cannot be reversed
	}
	if s.Unstable, err = p.manifolds(ctx, p.Flow, points); err != nil {
		return nil, err
	}
	back, err := p.Flow.Reversed()
	if err != nil {
		return nil, err
	}
	if s.Stable, err = p.manifolds(ctx, back, points); err != nil || len(p.Flow.System.Events) > 0 && !p.Flow.Resets {
		return s, err // without thresholds, nothing tells whether a cycle of the reversed flow would set off an event
	}
	return s, p.addCycles(ctx, s, back, start)
}

// addCycles adds those that attract in the plane's flow or in its reverse. That has no resets, so there a cycle must keep
// clear of the thresholds.
func (p *Plane) addCycles(ctx context.Context, s *Skeleton, f *flow.Flow, start []float64) error {
	found, err := basin.StableCycles(ctx, f, cycleSeeds(f, s.Equilibria, start))
	for _, c := range found {
		if forward := f == p.Flow; forward || !slices.ContainsFunc(slices.Collect(slices.Chunk(c.Orbit.States, f.Size())), p.Flow.Beyond) {
			s.Cycles = append(s.Cycles, Cycle{p.lines(c.Orbit, f), c.Period, forward})
		}
	}
	return err
}

// lines returns a path of a flow in the order of the plane's own time.
func (p *Plane) lines(path *vector.Path, of *flow.Flow) []Line {
	lines := path.Lines(p.place)
	if of != p.Flow {
		slices.Reverse(lines[0])
	}
	return p.tile(p.Periods(), lines...)
}

// manifolds follows the branches that leave the saddles in the plane's flow or in its reverse.
func (p *Plane) manifolds(ctx context.Context, f *flow.Flow, points []equilibrium.Point) (lines []Line, err error) {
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
	branches, leaving := 0, 0
	if f != p.Flow {
		leaving = 1 // the eigenvalues fall
	}
	for _, saddle := range points {
		if saddle.Stability != equilibrium.Saddle || len(saddle.Eigenvectors) != 2 || branches >= mostBranches || saddle.BeyondThreshold {
			continue
		}
		v, _ := krylov.Parts(saddle.Eigenvectors[leaving])
		for _, side := range []float64{offset, -offset} {
			last, length := vector.Moved(saddle.State, side/window.Norm(v), v), 0.0
			branch, _ := tracer.Trace(ctx, slices.Clone(last), flow.Forever, mostSteps, func(x []float64) bool { // a failure only ends the line
				length += min(f.Distance(x, last), window.Distance(x, last), longestStep)
				copy(last, x)
				gone := !p.shows(p.place(x), margin) && !f.Within(x, f.Region.Min, 1+margin)
				crossed := f != p.Flow && p.Flow.Beyond(x) // no run comes from there
				return gone || crossed || length > mostLength || slices.ContainsFunc(points, func(e equilibrium.Point) bool {
					return window.Within(x, e.State, arrived) && (length > departed || !slices.Equal(e.State, saddle.State))
				})
			})
			lines, branches = append(lines, p.lines(branch, f)...), branches+1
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
