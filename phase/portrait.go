package phase

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/contour"
	"github.com/dynsim/dynsim/model"
)

// A Line is points of a view, as x and y. One that follows the flow is in the order of time. It may leave the window.
type Line = [][2]float64

// A Portrait is the flow in a view. That of a slice shows the system of its two elements while the others are held, so
// its equilibria and cycles need not be those of the whole.
type Portrait struct {
	View
	// Names are those of the two elements.
	Names [2]string
	// Rate is the graph of the rate against the state, if there is only one. Then the equilibria are all else there is.
	Rate Line
	// Streamlines are evenly spaced.
	Streamlines []Line
	// Nullclines are where the rate of x, and of y, is 0 or jumps across 0.
	Nullclines [2][]Line
	// Still says which of the two rates are 0 all over the window, and so have no lines.
	Still [2]bool
	// Equilibria are those in the window. For two states their elements are in the system's order, which may not be
	// that of the view; see [Portrait.Place].
	Equilibria []equilibrium.Point
	// Stable and Unstable are the branches of the saddles' manifolds.
	Stable, Unstable []Line
	Cycles           []Cycle
	// Energy holds contours of the model's energy, spaced by area so that shallow wells show beside steep walls.
	Energy []Contour
}

// A Cycle is a limit cycle in a plane.
type Cycle struct {
	// Lines is one closed line, or the pieces between resets.
	Lines  []Line
	Period float64
	Stable bool
}

// A Contour is the lines on which a quantity has one value.
type Contour struct {
	Level float64
	Lines []Line
}

// Place returns the point of the view at which one of the portrait's equilibria, or a member of a set, lies.
func (p *Portrait) Place(state []float64) [2]float64 {
	switch len(p.Through) {
	case 1:
		return [2]float64{state[0], 0}
	case 2:
		return [2]float64{state[p.X], state[p.Y]}
	}
	return [2]float64(state)
}

// Portrait returns the portrait of a view.
func (f *Flow) Portrait(ctx context.Context, view View) (*Portrait, error) {
	return f.portrait(ctx, view, true)
}

// Sketch returns a portrait without equilibria, manifolds and cycles. It makes no runs, and for a large system has
// rough lines and dashes for the flow, so it is quick for any.
func (f *Flow) Sketch(ctx context.Context, view View) (*Portrait, error) {
	return f.portrait(ctx, view, false)
}

func (f *Flow) portrait(ctx context.Context, view View, skeleton bool) (p *Portrait, err error) {
	if err := f.checkView(view); err != nil {
		return nil, err
	}
	p = &Portrait{View: view, Names: [2]string{f.System.Label(view.X), f.System.Label(view.Y)}}
	d := &draughtsman{Portrait: p, flow: f, x: view.X, y: view.Y, rough: !skeleton && len(f.scale) > 12}
	if len(f.scale) > 2 {
		d.x, d.y = 0, 1
		if d.flow, err = f.slice(view); err != nil {
			return nil, err
		}
	}
	group, inner := errgroup.WithContext(ctx)
	group.Go(func() error { return d.drawField(inner) })
	if skeleton {
		group.Go(func() error { return d.drawSkeleton(inner) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return p, ctx.Err()
}

// A draughtsman fills in a portrait from a flow of one or two states, of which x and y are those of the view.
type draughtsman struct {
	*Portrait
	flow  *Flow
	x, y  int
	rough bool
}

func (d *draughtsman) state(at [2]float64) []float64 {
	state := make([]float64, len(d.flow.scale))
	state[d.y] = at[1]
	state[d.x] = at[0]
	return state
}

// drawField finds what comes from the rates and the energy alone.
func (d *draughtsman) drawField(ctx context.Context) error {
	compiled, err := d.flow.survey()
	if err != nil {
		return err
	}
	evaluate, state := compiled.at(d.flow.inputs), make([]float64, 2)
	if len(d.Through) == 1 {
		for _, x := range floats.Span(make([]float64, 1001), d.Min[0], d.Max[0]) {
			d.Rate = append(d.Rate, [2]float64{x, evaluate([]float64{x})[0]})
		}
		return nil
	}
	field := d.flow.field()
	rate := make([]float64, 2)
	rates := func(at [2]float64) [2]float64 {
		if ctx.Err() != nil { // this ends every line at once
			return [2]float64{math.NaN(), math.NaN()}
		}
		state[d.x], state[d.y] = at[0], at[1]
		field.Rate(rate, state)
		return [2]float64{rate[d.x], rate[d.y]}
	}
	size, weave := 240, streamlines
	if d.rough {
		size, weave = 24, dashes
	}
	m := newMesh(&d.View, size)
	grids := [3]*mat.Dense{m.grid(), m.grid(), m.grid()}
	for i, y := range m.y {
		for j, x := range m.x {
			state[d.x], state[d.y] = x, y
			values := evaluate(state)
			for k, from := range [3]int{d.x, d.y, 2} {
				grids[k].Set(i, j, values[from])
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	for k := range 2 {
		d.Still[k] = !slices.ContainsFunc(grids[k].RawMatrix().Data, func(v float64) bool { return v != 0 })
		d.Nullclines[k] = m.zeros(grids[k], func(at [2]float64) float64 { return rates(at)[k] })
	}
	if d.flow.System.Energy != nil {
		for _, level := range contour.Levels(grids[2]) {
			d.Energy = append(d.Energy, Contour{level, contour.Lines(m.x, m.y, grids[2], level)})
		}
	}
	d.Streamlines = weave(&d.View, rates)
	return nil
}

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
		at := d.Place(state)
		if len(state) == 1 {
			at[1] = d.Min[1]
		}
		return d.shows(at, 1e-9)
	}
	for _, point := range found.Points {
		if shown(point.State) || slices.ContainsFunc(point.Members, shown) {
			d.Equilibria = append(d.Equilibria, point)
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
				gone := !d.shows(d.Place(x), 2) && !within(x, s.Region.Min, s.scale, 3)
				return gone || length > mostLength || slices.ContainsFunc(points, func(e equilibrium.Point) bool {
					return within(x, e.State, unit, 5e-4) && (length > 0.05 || !slices.Equal(e.State, saddle.State))
				})
			})
			if lines := p.Lines(d.Place); forward {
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
			c := Cycle{a.Orbit.Lines(d.Place), a.Period, forward}
			if !forward {
				slices.Reverse(c.Lines[0])
			}
			d.Cycles = append(d.Cycles, c)
		}
	}
}
