package phase

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/ode"
)

// mostLooks is how often a run is looked at before it is left pending.
const mostLooks = 48

// An effort is the work of some runs of a sweep.
type effort struct {
	steps, looks int
	peak         int // the most steps that a run took between two looks
}

// cost counts the steps of idle lanes too, as each look waits for the slowest run.
func (e effort) cost() int { return e.looks * e.peak }

// sweep labels those of the starts index(0), index(1), ... that are pending by the known attractors, many at once in
// the lanes of an integrator. Runs get so many times the usual time.
func (c *Census) sweep(ctx context.Context, labels []Label, index func(int) int, stretch int) (total effort, err error) {
	if c.interval == 0 || !slices.Contains(labels, Pending) {
		return total, ctx.Err()
	}
	in, err := c.integrator()
	if err != nil {
		return total, err
	}
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	sweepers := make([]*sweeper, min(runtime.GOMAXPROCS(0), (len(labels)-1)/in.Lanes()+1))
	for i := range sweepers {
		group.Go(func() error {
			sweepers[i] = &sweeper{Census: c, ctx: ctx, in: in.Clone(), field: c.flow.field(), line: c.known.continuum(), stretch: stretch}
			return sweepers[i].work(labels, index, &taken)
		})
	}
	err = group.Wait()
	for _, w := range sweepers {
		total = effort{total.steps + w.spent.steps, total.looks + w.spent.looks, max(total.peak, w.spent.peak)}
	}
	return total, err
}

// integrator returns the one for a sweep. A rough one serves where runs fall quickly onto fixed points, as errors have
// no time to add up, and stay far below the spacing of the starts.
func (c *Census) integrator() (*ode.Integrator, error) {
	lingers := func(a Attractor) bool {
		if a.Kind != FixedPoint || a.Equilibrium.Stability != equilibrium.Stable {
			return true
		}
		return slices.ContainsFunc(a.Equilibrium.Eigenvalues, func(z complex128) bool { return math.Abs(imag(z)) > -real(z) })
	}
	if c.steps > 500 || c.starts.Len() > 1<<20 || slices.ContainsFunc(c.known, lingers) {
		return c.flow.coarse()
	}
	return c.flow.rough()
}

type sweeper struct {
	*Census
	ctx     context.Context
	in      *ode.Integrator
	field   *equilibrium.Field
	line    int // the continuum among the attractors, or -1
	stretch int
	spent   effort
}

// A runner is what is remembered of the run in a lane.
type runner struct {
	slot         int // among the labels, or -1 in an idle lane
	looks, steps int
	near, streak int       // the attractor that it was last seen at, and for how many looks
	entry, last  []float64 // where that streak began, and where it was at the last look
}

func (w *sweeper) work(labels []Label, index func(int) int, taken *atomic.Int64) error {
	n, lanes := len(w.flow.scale), w.in.Lanes()
	runners, x := make([]runner, lanes), make([]float64, n)
	for i := range runners {
		runners[i] = runner{slot: -1, entry: make([]float64, n), last: make([]float64, n)}
	}
	w.in.MaxSteps = w.stretch * max(2*w.steps, 2048)
	next, stop := 0, 0
	claim := func() int {
		for ; ; next++ {
			if next == stop {
				stop = int(taken.Add(int64(lanes)))
				next = stop - lanes
			}
			if next >= len(labels) {
				return -1
			} else if labels[next] == Pending {
				next++
				return next - 1
			}
		}
	}
	for {
		busy := false
		for i := range runners {
			r := &runners[i]
			if r.slot >= 0 {
				w.charge(r, w.in.Counts(i).Steps)
				label, done := w.look(i, r, w.in.State(x[:0], i))
				if !done {
					busy = true
					continue
				}
				labels[r.slot] = label
			}
			if *r = (runner{slot: claim(), entry: r.entry, last: r.last}); r.slot < 0 {
				w.in.Release(i)
				continue
			}
			busy = true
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
		if err := w.in.AdvanceBy(w.ctx, float64(w.stretch)*w.interval); err != nil && (lanes > 1 || w.in.Err(0) == nil) {
			return err
		}
	}
}

// charge adds a look at a run, which has now taken so many steps, to the effort.
func (w *sweeper) charge(r *runner, steps int) {
	w.spent = effort{w.spent.steps + steps - r.steps, w.spent.looks + 1, max(w.spent.peak, steps-r.steps)}
	r.steps = steps
}

// look returns the label of the run in a lane, which is at x, if nothing more is to be learnt from it.
func (w *sweeper) look(lane int, r *runner, x []float64) (label Label, done bool) {
	if !within(x, w.flow.Region.Min, w.reach, 1) && finite.All(x) {
		return Diverged, true
	}
	if err := w.in.Err(lane); err != nil || w.in.Stopped(lane) {
		switch {
		case w.flow.diverged(x, err):
			return Diverged, true
		case w.in.Counts(lane).Steps+w.in.Counts(lane).Rejected >= w.in.MaxSteps:
			return Pending, true
		}
		return Undecided, true
	}
	near := w.known.holding(x)
	if near != r.near || r.streak == 0 {
		r.near, r.streak = near, 0
		copy(r.entry, x)
	}
	r.streak++
	if near >= 0 {
		if t := w.known[near].trap; r.streak >= t.looks && distance(x, r.entry, t.unit) >= t.travel {
			return Label(near), true
		}
	}
	still := within(x, r.last, w.flow.scale, 1e-5)
	if still && w.line >= 0 && w.flow.level(w.ctx, w.field, x, 1e-4) != nil {
		return Label(w.line), true
	}
	copy(r.last, x)
	r.looks++
	stuck := r.looks > 4 && (still || near < 0 && slices.ContainsFunc(x, underflows))
	return Pending, stuck || r.looks == mostLooks
}
