package lyapunov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// ExponentSettings say what [Exponents] measures. Zero values choose defaults.
type ExponentSettings struct {
	// Count is how many exponents to find, from the largest down. The default is all of them for up to 32 states, and
	// otherwise 6.
	Count int
	// Time is the length of the run. By default it is the model's own time, doubled until the errors are small or a few
	// seconds' work is done. A model that depends on t keeps its own time.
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
	// Time is the length of the run, of which Transient was left out.
	Time, Transient float64
	// History[k][i] is the estimate of exponent k at Times[i].
	Times   []float64
	History [][]float64
	// Warnings are the solver's, and any doubts about the result.
	Warnings []string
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
		if s.Count = n; n > 32 {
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
	span := sys.End - sys.Start
	fixed := s.Time > 0 || span > 0 && sys.Spec != nil && !sys.Autonomous()
	if !fixed {
		span = max(span, 100*r.timescale, 2*s.Transient)
	}
	if span = cmp.Or(s.Time, span); s.Transient >= span {
		return nil, expr.Errorf(expr.Pos{}, "a transient of %g leaves nothing of a run of %g; shorten it, or lengthen the run", s.Transient, span)
	}
	for {
		transient := cmp.Or(s.Transient, span/10)
		if err := r.record(ctx, transient, span, s.Progress); err != nil {
			return nil, err
		}
		spectrum = r.spectrum(transient, n)
		if fixed || spectrum.settled() || r.work() > 4e8 || span > 1e12*r.timescale {
			break
		}
		span *= 2
	}
	spectrum.Warnings = r.warnings()
	if !spectrum.settled() && spectrum.Errors[0] > 0.1*math.Abs(spectrum.Exponents[0]) && spectrum.Exponents[0] > spectrum.Errors[0] {
		spectrum.Warnings = append(spectrum.Warnings, "the largest exponent has not settled; run for longer before taking it as a sign of chaos")
	}
	return spectrum, nil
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
			return false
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
	// No exponent is known better than the solver follows the fastest of them.
	floats.AddConst(10*r.tolerance*floats.Norm(s.Exponents, math.Inf(1)), s.Errors)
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
