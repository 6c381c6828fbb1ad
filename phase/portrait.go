package phase

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/phase/internal/portrait"
)

// A Portrait is the flow in a view. That of a slice shows the system of its two elements while the others are held, so
// its equilibria and cycles need not be those of the whole. With delays it is a projection: its lines are those of a constant past, its
// equilibria have their characteristic roots, and it has no manifolds or unstable cycles. A slice then has lines alone.
// Goroutines may share one.
type Portrait struct {
	View
	// Names are those of the two elements.
	Names [2]string
	// Periods are those of the two elements, with 0 for one that is no angle. Lines repeat with them across the window.
	Periods [2]float64
	// Rate is the graph of the rate against the state, if there is only one. Then the equilibria are all else there is.
	Rate Line
	// Streamlines are evenly spaced.
	Streamlines []Line
	// Nullclines are where the rate of x, and of y, is 0 or jumps across 0.
	Nullclines [2][]Line
	// Still says which of the two rates are 0 all over the window, and so have no lines.
	Still [2]bool
	// Equilibria are those in the window, each once; see [Portrait.Copies]. In a slice they have whole states, but the eigenvalues and
	// eigenvectors of the two elements.
	Equilibria []equilibrium.Point
	// Stable and Unstable are the branches of the saddles' manifolds.
	Stable, Unstable []Line
	Cycles           []Cycle
	// Thresholds are where runs are reset, and Resets where they then go. For one state, each line is a point.
	Thresholds, Resets []Line
	// Energy holds contours of the model's energy, spaced by area so that shallow wells show beside steep walls.
	Energy []Contour
}

// Copies returns the points of the window at which a flat state lies. There are several if it is wider than a turn of an angle.
func (p *Portrait) Copies(state []float64) Line {
	window := portrait.Window{Min: p.Min, Max: p.Max}
	if p.X == p.Y {
		window.Min[1], window.Max[1] = -1, 1
	}
	return window.Copies(p.Periods, p.Place(state))
}

// A Cycle is a limit cycle in a plane.
type Cycle struct {
	// Lines is one closed line, or the pieces between resets and between the edges of the window.
	Lines  []Line
	Period float64
	Stable bool
}

// Stability says whether the cycle attracts or repels.
func (c Cycle) Stability() equilibrium.Stability {
	if c.Stable {
		return equilibrium.Stable
	}
	return equilibrium.Unstable
}

// Describe returns "stable cycle" or "unstable cycle".
func (c Cycle) Describe() string { return string(c.Stability()) + " cycle" }

// A Contour is the lines on which a quantity has one value.
type Contour struct {
	Level float64
	Lines []Line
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
	if f.Drive() > 0 {
		return nil, invalid("a driven system has no fixed portrait; compile its Frozen system for that of one instant")
	}
	p = &Portrait{View: view, Names: [2]string{f.System.Label(view.X), f.System.Label(view.Y)}}
	p.Through = slices.Clone(view.Through)
	plane, start := &portrait.Plane{Flow: f.core, X: view.X, Y: view.Y, Window: portrait.Window{Min: view.Min, Max: view.Max}}, p.Through
	sliced := len(view.Through) > 2
	if sliced {
		plane.X, plane.Y, start = 0, 1, []float64{start[view.X], start[view.Y]}
		if plane.Flow, err = portrait.Slice(f.core, view.X, view.Y, view.Through); err != nil {
			return nil, err
		}
	}
	p.Periods = plane.Periods()
	if f.core.Resets && len(view.Through) <= fewStates {
		p.addThresholds(f, plane.Window)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return p.addField(ctx, plane, !skeleton && len(view.Through) > fewStates) })
	if skeleton && (!sliced || !f.core.Delayed()) {
		group.Go(func() error { return p.addSkeleton(ctx, plane, start, !sliced) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Portrait) addThresholds(f *Flow, window portrait.Window) {
	x := slices.Clone(p.Through)
	p.Thresholds, p.Resets = window.Thresholds(func(at [2]float64) ([2]float64, bool) {
		x[p.Y] = at[1]
		x[p.X] = at[0]
		if after := f.core.Reset(f.core.Start(x)); after != nil {
			return p.Place(after), true
		}
		return at, false
	})
	for i := 0; p.X == p.Y && i < len(p.Thresholds); i++ {
		p.Thresholds[i], p.Resets[i] = Line{{p.Thresholds[i][0][0], 0}}, p.Resets[i][:min(len(p.Resets[i]), 1)]
	}
}

func (p *Portrait) addField(ctx context.Context, plane *portrait.Plane, rough bool) error {
	if p.X == p.Y {
		p.Rate = plane.RateGraph()
		return ctx.Err()
	}
	field, err := plane.Field(ctx, rough)
	if err != nil {
		return err
	}
	p.Streamlines, p.Nullclines, p.Still = field.Streamlines, field.Nullclines, field.Still
	for k, level := range field.Levels {
		p.Energy = append(p.Energy, Contour{level, field.Contours[k]})
	}
	return nil
}

func (p *Portrait) addSkeleton(ctx context.Context, plane *portrait.Plane, start []float64, prove bool) error {
	s, err := plane.Skeleton(ctx, start, prove)
	if err != nil {
		return err
	}
	p.Stable, p.Unstable = s.Stable, s.Unstable
	for _, c := range s.Cycles {
		p.Cycles = append(p.Cycles, Cycle(c))
	}
	whole := func(state []float64) []float64 {
		x := slices.Clone(p.Through)
		x[p.X], x[p.Y] = state[plane.X], state[plane.Y]
		return x
	}
	for _, point := range s.Equilibria {
		point.State = whole(point.State)
		for i, member := range point.Members {
			point.Members[i] = whole(member)
		}
		if shows := func(x []float64) bool { return p.Copies(x) != nil }; shows(point.State) || slices.ContainsFunc(point.Members, shows) {
			p.Equilibria = append(p.Equilibria, point)
		}
	}
	return nil
}
