package phase

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/ode"
)

// mostLooks is how often a run is looked at before it is left pending.
const mostLooks = 48

// sweep labels the starts index(0), index(1), ... by the known attractors, many at once in the lanes of an integrator.
func (c *Census) sweep(ctx context.Context, labels []Label, index func(int) int) error {
	if c.interval == 0 {
		for i := range labels {
			labels[i] = Pending
		}
		return ctx.Err()
	}
	in, err := c.flow.coarse()
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), (len(labels)-1)/in.Lanes()+1) {
		group.Go(func() error {
			w := sweeper{Census: c, ctx: ctx, in: in.Clone(), field: c.flow.field(), line: c.known.continuum()}
			return w.work(labels, index, &taken)
		})
	}
	return group.Wait()
}

type sweeper struct {
	*Census
	ctx   context.Context
	in    *ode.Integrator
	field *equilibrium.Field
	line  int // the continuum among the attractors, or -1
}

// A runner is what is remembered of the run in a lane.
type runner struct {
	slot         int // among the labels, or -1 in an idle lane
	looks        int
	near, streak int // the attractor that it was last seen at, and for how many looks
	last         []float64
}

func (w *sweeper) work(labels []Label, index func(int) int, taken *atomic.Int64) error {
	n, lanes := len(w.flow.scale), w.in.Lanes()
	runners, x := make([]runner, lanes), make([]float64, n)
	for i := range runners {
		runners[i] = runner{slot: -1, last: make([]float64, n)}
	}
	w.in.MaxSteps = w.flow.mostSteps()
	next, stop := 0, 0
	for {
		busy := false
		for i := range runners {
			r := &runners[i]
			if r.slot >= 0 {
				label, done := w.look(i, r, w.in.State(x[:0], i))
				if !done {
					busy = true
					continue
				}
				labels[r.slot] = label
			}
			if next == stop && stop < len(labels) {
				stop = int(taken.Add(int64(lanes)))
				next = stop - lanes
			}
			if r.slot = -1; next >= len(labels) {
				w.in.Release(i)
				continue
			}
			*r, busy = runner{slot: next, last: r.last}, true
			next++
			w.starts.At(index(r.slot), r.last)
		}
		if !busy {
			return w.ctx.Err()
		}
		for i, r := range runners {
			if r.slot >= 0 && r.looks == 0 {
				w.in.Reset(i, ode.Start{State: r.last, Inputs: w.flow.inputs})
			}
		}
		if err := w.in.AdvanceBy(w.ctx, w.interval); err != nil && (lanes > 1 || w.in.Err(0) == nil) {
			return err
		}
	}
}

// look returns the label of the run in a lane, which is at x, if nothing more is to be learnt from it.
func (w *sweeper) look(lane int, r *runner, x []float64) (label Label, done bool) {
	if err := w.in.Err(lane); err != nil || w.flow.escaped(x) || w.in.Stopped(lane) {
		switch {
		case w.flow.diverged(x, err):
			return Diverged, true
		case w.in.Counts(lane).Steps > w.in.MaxSteps/2:
			return Pending, true
		}
		return Undecided, true
	}
	near := w.known.holding(x)
	if near != r.near {
		r.near, r.streak = near, 0
	}
	if r.streak++; near >= 0 && r.streak >= w.known[near].trap.looks {
		return Label(near), true
	}
	still := near < 0 && within(x, r.last, w.flow.scale, 1e-5)
	if still && w.line >= 0 && w.flow.onContinuum(w.ctx, w.field, x) {
		return Label(w.line), true
	}
	copy(r.last, x)
	r.looks++
	return Pending, r.looks == mostLooks || still && r.looks > 4
}
