package lyapunov

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// ExponentSettings say what [Exponents] measures. Zero values choose defaults.
type ExponentSettings struct {
	// Count is how many exponents to find, from the largest down. The default is all of them for up to 32 states, and
	// otherwise 6.
	Count int
	// Time is the length of the run. By default it is doubled until it covers the model's own time and the errors are
	// small, or a few seconds' work is done. A model that depends on t keeps its own time.
	Time float64
	// Transient is the time at the start that is left out of the average. The default is a tenth of the run.
	Transient float64
	// Progress, if set, is told the fraction of the run that is done, which falls back when the run is doubled.
	Progress func(done float64)
}

// Spectrum holds Lyapunov exponents, per unit of time.
type Spectrum struct {
	// Exponents fall. Errors are their standard errors, from the spread among 20 stretches of the run.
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
)

// Exponents follows tangent vectors along the run from the system's initial state, and keeps them orthonormal by QR
// factorisation (Benettin and others, 1980). The exponents are their mean rates of growth.
//
// The rates may depend on t. Noise, and events that reset the state, are refused.
func Exponents(ctx context.Context, sys *model.System, settings *ExponentSettings) (spectrum *Spectrum, err error) {
	defer expr.Catch(&err)
	s, n := *cmp.Or(settings, &ExponentSettings{}), sys.Size()
	if s.Count == 0 {
		s.Count = n
		if n > 32 {
			s.Count = 6
		}
	}
	if err := s.check(sys); err != nil {
		return nil, err
	}
	r, err := newTangentRun(sys, s.Count)
	if err != nil {
		return nil, err
	}
	own := sys.End - sys.Start
	fixed := s.Time > 0 || own > 0 && sys.Spec != nil && !sys.Autonomous()
	span := cmp.Or(s.Time, own)
	if !fixed {
		span = max(100*r.timescale, 2*s.Transient)
	}
	if s.Transient >= span {
		return nil, expr.Errorf(expr.Pos{}, "a transient of %g leaves nothing of a run of %g; shorten it, or lengthen the run", s.Transient, span)
	}
	for ; ; span *= 2 {
		transient := cmp.Or(s.Transient, span/10)
		if err := r.record(ctx, transient, span, s.Progress); err != nil {
			return nil, err
		}
		spectrum = r.spectrum(transient, n)
		if fixed || span >= own && spectrum.settled() && !r.drifts() || r.work() > 4e8 || span > 1e12*r.timescale {
			break
		}
	}
	spectrum.Warnings = r.warnings()
	switch largest, spread := spectrum.Exponents[0], spectrum.Errors[0]; {
	case spectrum.takeEigenvalues(ctx, sys, r.state[:n]):
		if spectrum.Exponents[0] > 0 {
			spectrum.Warnings = append(spectrum.Warnings, "the run sits on an unstable equilibrium, so a positive exponent is no sign of chaos; start it elsewhere")
		}
	case !fixed && (span < own || r.drifts()):
		spectrum.Warnings = append(spectrum.Warnings, fmt.Sprintf("the run was ended at a time of %.3g, and may not have reached its attractor; "+
			"give a longer time or, if the model is stiff, ask for fewer exponents", span))
	case largest > spread && spread > 0.1*largest:
		spectrum.Warnings = append(spectrum.Warnings, "the largest exponent has not settled; run for longer before taking it as a sign of chaos")
	}
	return spectrum, nil
}

// takeEigenvalues reports whether the run has come to rest at a hyperbolic equilibrium. The exponents are then the real
// parts of its eigenvalues, which an average is slow to tell apart if they are close.
func (s *Spectrum) takeEigenvalues(ctx context.Context, sys *model.System, end []float64) bool {
	if len(end) > equilibrium.MaxDense {
		return false
	}
	f, err := equilibrium.NewField(sys)
	rest := slices.Clone(end)
	if err != nil || !f.Newton(ctx, rest) || !floats.EqualApprox(rest, end, 1e-6*min(1, floats.Min(f.Scale))) {
		return false
	}
	p := f.Classify(ctx, rest)
	if p.Stability != equilibrium.Stable && !floats.EqualApprox(rest, end, 1e-14) {
		return false // it is only passing by
	}
	if p.Stability == equilibrium.NonHyperbolic || p.Kind == equilibrium.NonSmooth {
		return false
	}
	for k := range s.Exponents {
		s.Exponents[k] = real(p.Eigenvalues[k])
		s.Errors[k] = 1e-6 * math.Abs(s.Exponents[k])
	}
	s.Dimension, s.AtRest = 0, true
	return true
}

func (s *ExponentSettings) check(sys *model.System) error {
	const consequence = "has no Lyapunov exponents here"
	n := sys.Size()
	switch {
	case sys.Noisy():
		return sys.RequireAutonomous(consequence)
	case s.Count < 1 || s.Count > n:
		return expr.Errorf(expr.Pos{}, "the number of exponents must be from 1 to the %d of the state, not %d", n, s.Count)
	case n*s.Count > 20_000_000:
		return expr.Errorf(expr.Pos{}, "%d exponents of %d states pass the limit of 20 million tangent elements; ask for fewer", s.Count, n)
	case !(s.Time >= 0 && s.Transient >= 0) || math.IsInf(s.Time+s.Transient, 0):
		return expr.Errorf(expr.Pos{}, "the time and the transient must be positive numbers")
	}
	return refuseResets(sys, consequence)
}

// settled reports whether every error is small beside its exponent, or beside the exponents that are plainly not 0.
func (s *Spectrum) settled() bool {
	yardstick := 0.0
	for k, exponent := range s.Exponents {
		if math.Abs(exponent) > 4*s.Errors[k] {
			yardstick = math.Abs(exponent)
			break
		}
	}
	for k, exponent := range s.Exponents {
		if s.Errors[k] > 0.005*max(yardstick, math.Abs(exponent)) {
			return s.flat
		}
	}
	return true
}

// spectrum averages the growth that was recorded after the transient.
func (r *tangentRun) spectrum(transient float64, states int) *Spectrum {
	first, _ := slices.BinarySearch(r.times, transient*(1-1e-9))
	times, growth := r.times[first:], r.growth[first:]
	last := len(times) - 1
	mean := func(k, from, to int) float64 { return (growth[to][k] - growth[from][k]) / (times[to] - times[from]) }
	s := &Spectrum{Time: times[last], Transient: times[0], Times: times[1:]}
	order := make([]int, r.count)
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(mean(b, 0, last), mean(a, 0, last)) })
	for _, k := range order {
		history, means := make([]float64, last), make([]float64, batches)
		for i := range history {
			history[i] = mean(k, 0, i+1)
		}
		for b, from := 0, 0; b < batches; b++ {
			to, _ := slices.BinarySearch(times, times[0]+(s.Time-times[0])*(float64(b+1)-1e-6)/batches)
			means[b], from = mean(k, from, to), to
		}
		s.Exponents, s.History = append(s.Exponents, history[last-1]), append(s.History, history)
		s.Errors = append(s.Errors, stat.StdErr(stat.StdDev(means, nil), batches))
	}
	// No exponent is known better than the solver follows it, and a little of the fastest one's error spills over.
	fastest := floats.Norm(s.Exponents, math.Inf(1))
	for k, exponent := range s.Exponents {
		s.Errors[k] += 10 * r.tolerance * max(math.Abs(exponent), fastest/1000)
	}
	// Where neighbours only shear apart, as around a centre, the solver's error shows as its square root.
	blur := math.Sqrt(r.tolerance) * min(1/r.timescale, float64(r.rateCount())/r.t)
	s.flat = fastest < blur
	if s.flat {
		for k, exponent := range s.Exponents {
			s.Errors[k] += math.Abs(exponent)
		}
	}
	s.Dimension = kaplanYorke(s.Exponents, s.Errors, states)
	return s
}

// kaplanYorke returns the number of exponents, interpolated, at which their sum falls through 0.
func kaplanYorke(exponents, errs []float64, states int) float64 {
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
	if len(exponents) < states {
		return math.NaN()
	}
	return float64(states)
}
