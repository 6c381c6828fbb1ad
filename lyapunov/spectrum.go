package lyapunov

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/model"
)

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
	const significant, settledError = 4, 0.005 // standard errors, and a share of the exponent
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
