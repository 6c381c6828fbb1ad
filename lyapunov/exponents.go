package lyapunov

import (
	"cmp"
	"context"
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// ExponentSettings say what [Exponents] measures. Zero values choose defaults.
type ExponentSettings struct {
	// Count is how many exponents to find, from the largest down. The default is all of them for up to 32 states, and
	// otherwise 6. With delays it is two more than the states, and at most 6.
	Count int
	// Time is the length of the run. By default it covers the system's own time, and is then doubled until the errors
	// are small or a few seconds' work is done. A system that depends on t, and not periodically, keeps its own time.
	Time float64
	// Transient is the time at the start that is left out of the average. The default is a tenth of the run.
	Transient float64
	// Progress, if set, is told the fraction of the run that is done, which falls back when the run is doubled.
	Progress func(done float64)
}

const (
	transientShare         = 0.1
	firstSpan, longestSpan = 100, 1e12 // in time scales of the linearisation

	// A run that has covered the system's time ends after this work, of a few seconds. A stiff one, which needs a
	// factorisation on its fastest time scale, ends sooner if those alone pass it.
	exponentOperations = 2e9
)

// Exponents returns the mean rates of growth of [Tangents] along the run from the system's initial state. The rates may
// depend on t or jump, and events may reset the state. Constant delays are allowed in smooth rates without
// resets. Noise is refused.
func Exponents(ctx context.Context, sys *model.System, settings *ExponentSettings) (spectrum *Spectrum, err error) {
	defer expr.Catch(&err)
	s, n := *cmp.Or(settings, &ExponentSettings{}), sys.Size()
	if !(s.Time >= 0 && s.Transient >= 0) || math.IsInf(s.Time+s.Transient, 0) {
		return nil, expr.Errorf(expr.Pos{}, "the time and the transient must be positive numbers")
	}
	lag, err := longestLag(withoutStops(sys))
	if err != nil {
		return nil, err
	}
	tangents, err := NewTangents(sys, cmp.Or(s.Count, defaultCount(n, lag)))
	if err != nil {
		return nil, err
	}
	r := &recording{Tangents: tangents, angles: sys.Angles(), times: []float64{0}, growth: [][]float64{tangents.Growth()}}
	own := sys.End - sys.Start
	fixed := s.Time > 0 || own > 0 && sys.Spec != nil && !sys.Autonomous() && sys.DrivePeriod() == 0
	span := cmp.Or(s.Time, own)
	if !fixed {
		span = max(firstSpan*r.timescale, 2*s.Transient)
		if own > span { // so that doubling lands on it
			span = math.Ldexp(own, -math.Ilogb(own/span))
		}
	}
	if s.Transient >= span {
		return nil, expr.Errorf(expr.Pos{}, "a transient of %g leaves nothing of a run of %g; shorten it, or lengthen the run", s.Transient, span)
	}
	for ; ; span *= 2 {
		transient := cmp.Or(s.Transient, transientShare*span)
		if err := r.record(ctx, transient, span, s.Progress); err != nil {
			return nil, err
		}
		spectrum = r.spectrum(transient)
		done := span >= own && (spectrum.settled() && !r.drifts() || r.work() > exponentOperations)
		if fixed || done || r.factorisations*factorisationOperations > exponentOperations || span > longestSpan*r.timescale {
			break
		}
	}
	spectrum.Warnings = r.integrator.Warnings(0)
	if doubt := spectrum.conclude(ctx, sys, r.State(), !fixed && (span < own || r.drifts())); doubt != "" {
		spectrum.Warnings = append(spectrum.Warnings, doubt)
	}
	return spectrum, nil
}

func defaultCount(states int, lag float64) int {
	const allUpTo, few, forThePast = 32, 6, 2
	switch {
	case lag > 0:
		return min(states+forThePast, few)
	case states > allUpTo:
		return few
	}
	return states
}
