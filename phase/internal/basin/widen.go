package basin

import (
	"context"
	"math/rand/v2"
	"sync/atomic"

	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// probes is the number of runs that try a wider trap.
const probes = 64

// widenTraps gives the widest trap that passes its trial to each attractor that is expected to catch more runs than the trials take.
func (s *Search) widenTraps(ctx context.Context) error {
	const trials = 4
	changed := false
	for i := range s.known.attractors {
		a := &s.known.attractors[i]
		worthwhile := a.hits > 1 && a.hits*s.count >= trials*probes*s.decided && s.firstLook > 0
		for ; worthwhile && a.widest >= 2*a.trap.radius; a.widest /= 2 {
			if ok, err := s.returnsFrom(ctx, a, 2*a.widest); err != nil {
				return err
			} else if ok {
				a.trap, changed = tube(a.Orbit, a.trap.metric, a.widest), true
			}
		}
	}
	if changed {
		*s.known = *catalogueOf(s.known.attractors...)
	}
	return nil
}

// returnsFrom reports whether runs from all around an attractor, at a distance, reach its present trap. They start in
// opposite pairs, mostly at the corners of the ball.
func (s *Search) returnsFrom(ctx context.Context, a *Attractor, distance float64) (bool, error) {
	const cornerBias = 3
	trial := *s
	trial.known = catalogueOf(*a)
	var lost atomic.Bool
	err := trial.advance(ctx, probes, max(s.laneLimit, allowanceOf(s.flow)/probes), func(k int, x []float64) {
		random := rand.New(rand.NewPCG(uint64(k/2), 6))
		for i, unit := range a.trap.metric.Unit {
			x[i] = unit * min(max(cornerBias*random.NormFloat64(), -1), 1)
		}
		side := float64(1 - 2*(k%2))
		start := vector.Moved(a.Orbit.At(k/2*2*a.Orbit.Len()/probes), side*distance, x)
		copy(x, s.flow.Admitted(start))
	}, func(_ int, e outcome) {
		if e.label != 0 {
			lost.Store(true)
		}
	})
	return !lost.Load(), err
}
