package phase

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/model"
)

// drawSkeleton finds equilibria, manifolds and cycles. It looks in the region too, as a line may come from outside the window.
func (d *draughtsman) drawSkeleton(ctx context.Context) error {
	settings := quickSearch()
	if len(d.Through) > 2 {
		settings.Boxes = -1
	}
	low, high := slices.Clone(d.flow.Region.Min), slices.Clone(d.flow.Region.Max)
	widen(low, high, d.state(d.Min))
	widen(low, high, d.state(d.Max))
	found, err := equilibrium.Find(ctx, confined(d.flow.System, low, high), settings)
	if err != nil {
		return err
	}
	shown := func(state []float64) bool {
		at := d.plot(state)
		if len(state) == 1 {
			at[1] = d.Min[1]
		}
		return d.shows(at, 1e-9)
	}
	for _, point := range found.Points {
		if shown(point.State) || slices.ContainsFunc(point.Members, shown) {
			d.Equilibria = append(d.Equilibria, d.lifted(point))
		}
	}
	if len(d.Through) == 1 {
		return nil
	}
	back, err := d.flow.reversed()
	if err != nil {
		return err
	}
	for k, flow := range []*Flow{d.flow, back} {
		s, err := flow.cycleSeeker(ctx)
		if err != nil {
			return err
		}
		d.drawManifolds(s, found.Points, k == 0)
		if k == 0 || len(d.flow.System.Events) == 0 {
			d.drawCycles(s, found.Points, k == 0)
		}
	}
	return nil
}

// confined returns the system with a region that holds a box of flat states.
func confined(sys *model.System, low, high []float64) *model.System {
	changed := *sys
	changed.States = slices.Clone(sys.States)
	lows, highs := sys.Split(low), sys.Split(high)
	for i := range changed.States {
		changed.States[i].Region = &model.Range{Min: slices.Min(lows[i].Data), Max: slices.Max(highs[i].Data)}
	}
	return &changed
}

// drawManifolds follows the branches that leave the saddles, in the direction of time that the seeker has.
func (d *draughtsman) drawManifolds(s *seeker, points []equilibrium.Point, forward bool) {
	const mostSaddles, mostLength = 200, 12
	unit, saddles := d.state([2]float64{d.Max[0] - d.Min[0], d.Max[1] - d.Min[1]}), 0
	floats.Scale(min(1, distance(s.Region.Max, s.Region.Min, unit)), unit)
	for _, saddle := range points {
		if saddle.Stability != equilibrium.Saddle || len(saddle.Eigenvectors) != 2 || saddles == mostSaddles {
			continue
		}
		saddles++
		v, _ := parts(saddle.Eigenvectors[1])
		if forward {
			v, _ = parts(saddle.Eigenvectors[0])
		}
		for _, side := range []float64{1e-5, -1e-5} {
			last, length := moved(saddle.State, side/distance(v, []float64{0, 0}, unit), v), 0.0
			p, _ := s.trace(slices.Clone(last), forever, 3000, func(x []float64) bool {
				length += min(distance(x, last, s.scale), distance(x, last, unit), 0.1)
				copy(last, x)
				gone := !d.shows(d.plot(x), 2) && !within(x, s.Region.Min, s.scale, 3)
				return gone || length > mostLength || slices.ContainsFunc(points, func(e equilibrium.Point) bool {
					return within(x, e.State, unit, 5e-4) && (length > 0.05 || !slices.Equal(e.State, saddle.State))
				})
			})
			if lines := p.Lines(d.plot); forward {
				d.Unstable = append(d.Unstable, lines...)
			} else {
				slices.Reverse(lines[0])
				d.Stable = append(d.Stable, lines[0])
			}
		}
	}
}

// drawCycles looks for the cycles that attract in the seeker's direction of time. Without resets, each surrounds an
// equilibrium that is no saddle, so it crosses a ray from there.
func (d *draughtsman) drawCycles(s *seeker, points []equilibrium.Point, forward bool) {
	var seeds [][]float64
	if len(s.System.Events) > 0 {
		seeds = append(seeds, d.state([2]float64{d.Through[d.X], d.Through[d.Y]}), between(s.Region.Min, s.Region.Max, 0.4))
	}
	for _, share := range []float64{0.003, 0.3, 0.03, 0.1, 0.2, 0.5, 0.9} {
		for _, point := range points {
			if point.Isolated && point.Stability != equilibrium.Saddle {
				seeds = append(seeds, moved(point.State, share, []float64{0.5 * s.scale[0], 0.19 * s.scale[1]}))
			}
		}
	}
	for _, seed := range seeds {
		if s.wasted < 6*s.longest && s.ctx.Err() == nil {
			s.fate(seed)
		}
	}
	for _, a := range s.known {
		if a.Kind == LimitCycle {
			c := Cycle{a.Orbit.Lines(d.plot), a.Period, forward}
			if !forward {
				slices.Reverse(c.Lines[0])
			}
			d.Cycles = append(d.Cycles, c)
		}
	}
}
