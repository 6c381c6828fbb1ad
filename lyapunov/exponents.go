package lyapunov

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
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

// Spectrum holds Lyapunov exponents, per unit of time. Goroutines may share one.
type Spectrum struct {
	// Exponents fall. Errors are their standard errors, from the spread among 20 stretches of the run. An exponent is
	// -Inf if resets wipe out its direction.
	Exponents, Errors []float64
	// Dimension is that of Kaplan and Yorke, with an exponent within twice its error of 0 taken as 0. It is NaN if it
	// needs more exponents than were found.
	Dimension float64
	// AtRest means that the run ended at an equilibrium, and the exponents are the real parts of its eigenvalues.
	AtRest bool
	// Time is the length of the run, of which Transient was left out.
	Time, Transient float64
	// History[k][i] is the estimate of exponent k at Times[i].
	Times   []float64
	History [][]float64
	// Warnings are the solver's, and any doubts about the result.
	Warnings []string

	flat bool // no exponent can be told from 0
}

const (
	marks   = 200 // the number of times at which the growth so far is recorded
	batches = 20

	transientShare         = 0.1
	firstSpan, longestSpan = 100, 1e12 // in time scales of the linearisation
	settledError           = 0.005

	// A run that has covered the system's time ends after this work, of a few seconds. A stiff one, which needs a
	// factorisation on its fastest time scale, ends sooner if those alone pass it.
	exponentOperations, factorisationOperations = 2e9, 5000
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

// conclude takes the eigenvalues if the run has come to rest, and returns any doubt about the exponents.
func (s *Spectrum) conclude(ctx context.Context, sys *model.System, end []float64, cutShort bool) (doubt string) {
	const unsettledError = 0.1
	switch largest, spread := s.Exponents[0], s.Errors[0]; {
	case s.takeEigenvalues(ctx, sys, end):
		if s.Exponents[0] > 0 {
			return "the run sits on an unstable equilibrium, so a positive exponent is no sign of chaos; start it elsewhere"
		}
	case cutShort:
		return fmt.Sprintf("the run was ended at a time of %.3g, and may not have reached its attractor; "+
			"give a longer time or, if the model is stiff, ask for fewer exponents", s.Time)
	case largest > 2*spread && spread > unsettledError*largest:
		return "the largest exponent has not settled; run for longer before taking it as a sign of chaos"
	}
	return ""
}

// takeEigenvalues reports whether the run has come to rest at a hyperbolic equilibrium. The exponents are then the real
// parts of its eigenvalues, which an average is slow to tell apart if they are close.
func (s *Spectrum) takeEigenvalues(ctx context.Context, sys *model.System, end []float64) bool {
	if len(end) > equilibrium.MaxDense || len(sys.Delays) > 0 {
		return false
	}
	const atRest, exactlyAtRest = 1e-6, 1e-14
	f, err := equilibrium.NewField(sys)
	rest := slices.Clone(end)
	if err != nil || !f.Newton(ctx, rest) || !floats.EqualApprox(rest, end, atRest*min(1, floats.Min(f.Scale))) {
		return false
	}
	p := f.Classify(ctx, rest)
	if p.Stability != equilibrium.Stable && !floats.EqualApprox(rest, end, exactlyAtRest) {
		return false // it is only passing by
	}
	if p.Stability == equilibrium.NonHyperbolic || p.Kind == equilibrium.NonSmooth {
		return false
	}
	for k := range s.Exponents {
		s.Exponents[k] = real(p.Eigenvalues[k])
		s.Errors[k] = atRest * math.Abs(s.Exponents[k])
	}
	s.Dimension, s.AtRest = 0, true
	return true
}

// settled reports whether every error is small beside its exponent, or beside the exponents that are plainly not 0.
func (s *Spectrum) settled() bool {
	const significant = 4 // standard errors
	scale := 0.0
	for k, exponent := range s.Exponents {
		if math.Abs(exponent) > significant*s.Errors[k] && !math.IsInf(exponent, 0) {
			scale = math.Abs(exponent)
			break
		}
	}
	for k, exponent := range s.Exponents {
		if s.Errors[k] > settledError*max(scale, math.Abs(exponent)) {
			return s.flat
		}
	}
	return true
}

// kaplanYorke returns the number of exponents, interpolated, at which their sum falls through 0.
func kaplanYorke(exponents, errs []float64, all bool) float64 {
	sum := 0.0
	for k, exponent := range exponents {
		if math.Abs(exponent) <= 2*errs[k] {
			continue
		}
		if sum+exponent < 0 {
			return float64(k) + sum/-exponent
		}
		sum += exponent
	}
	if !all {
		return math.NaN()
	}
	return float64(len(exponents))
}
