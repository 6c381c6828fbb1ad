package basin

import (
	"context"

	"github.com/dynsim/dynsim/ode"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// countEscapes shares some work among runs from all over a chaotic set, and adds what they did to its record. A transient lets
// them go at a steady rate (Yorke and Yorke, 1979), so it shows once their times together exceed its lifetime. A run has
// escaped if at its end it has failed or stopped moving, or has not been seen on the set for a while.
func countEscapes(ctx context.Context, f *flow.Flow, a *Attractor, work float64) error {
	const (
		mostMisses   = 12   // the trap holds nine in ten of the states on the set
		stepsOfOrbit = 1024 // between two looks, or fewer if the orbit is short
	)
	ensemble, err := f.Ensemble(flow.Coarse)
	if err != nil {
		return err
	}
	type record struct {
		seen   float64 // the time of the last look that found it on the set
		misses int
		last   []float64
	}
	// Cheap runs fill the lanes of a few cores, and dear ones those of one.
	set, records := catalogueOf(*a), make([]record, f.Cost.Lanes*f.Cost.Lanes/8)
	limit, interval := work/float64(len(records)), a.Orbit.Duration()*min(stepsOfOrbit/float64(a.Orbit.Len()), 1.0/32)
	err = ensemble.Run(ctx, ode.Batch{
		Count: len(records), FirstLook: interval, MaxSteps: 2 * f.Cost.LaneSteps(limit),
		Start:  func(run int, x []float64) { copy(x, f.Admitted(a.Orbit.At(run*a.Orbit.Len()/len(records)))) },
		Inputs: func(_ int, values []float64) { copy(values, f.Inputs) },
		Look: func(o *ode.Outcome) float64 {
			o.Moved = f.Wrap(o.Final)
			r := &records[o.Run]
			still := r.last != nil && a.trap.metric.Within(o.Final, r.last, tight)
			r.misses, r.last = r.misses+1, append(r.last[:0], o.Final...)
			if !still && set.holding(o.Final) != Pending {
				r.seen, r.misses = o.T, 0
			}
			if still && r.misses >= mostMisses || f.Cost.OfLane(o.Counts) > limit && (r.misses == 0 || r.misses >= mostMisses) {
				return 0
			}
			return o.T + interval
		},
		Done: func(o *ode.Outcome) error {
			if o.Stopped || o.Failure != nil && o.Failure.Cause != ode.NoProgress {
				records[o.Run].misses = mostMisses
			}
			return nil
		},
	})
	for _, r := range records {
		if a.Held += r.seen; r.misses >= mostMisses && (r.seen > 0 || !f.Delayed()) { // a constant past is not on the set
			a.Escapes++
		}
	}
	return err
}
