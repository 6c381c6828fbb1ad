package lyapunov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

const (
	marks   = 200 // the number of times at which the growth so far is recorded
	batches = 20
	// factorisationOperations is the least work of a QR factorisation with the restart of its run.
	factorisationOperations = 5000
)

// sameTime is the relative difference within which two marks are one.
const sameTime = 1e-9

// A recording keeps the growth of tangent vectors at marks in time.
type recording struct {
	*Tangents
	angles []float64
	times  []float64
	growth [][]float64
	path   [][]float64 // the states at the marks of the last call of record, with angles set to 0
}

// record advances to the time end, and notes the growth at the end of the transient and at even marks after it.
func (r *recording) record(ctx context.Context, transient, end float64, progress func(float64)) error {
	const mostKept = 1000 // elements of a state
	r.path = nil
	for i := 0; i <= marks; i++ {
		t := transient + (end-transient)*float64(i)/marks
		if t <= r.t*(1+sameTime) {
			continue
		}
		if err := r.AdvanceBy(ctx, t-r.t); err != nil {
			return err
		}
		state := slices.Clone(r.state[:min(r.n, mostKept)])
		for i := range min(len(r.angles), len(state)) {
			if r.angles[i] != 0 {
				state[i] = 0
			}
		}
		r.times, r.growth, r.path = append(r.times, t), append(r.growth, r.Growth()), append(r.path, state)
		if progress != nil {
			progress(t / end)
		}
	}
	return nil
}

// drifts reports whether the state has lately moved along a line at a steady pace. A stiff model does so for long after
// its fast exponents seem settled. A run that nears an equilibrium slows down, and one that escapes speeds up.
func (r *recording) drifts() bool {
	const straight = 0.9
	last := len(r.path) - 1
	first, middle, end := r.path[0], r.path[last/2], r.path[last]
	length := 0.0
	for i := range last {
		length += floats.Distance(r.path[i], r.path[i+1], 2)
	}
	before, after := floats.Distance(first, middle, 2), floats.Distance(middle, end, 2)
	steady := floats.Distance(first, end, 2) > straight*length && after > before/2 && after < 4*before
	return steady && length < floats.Norm(end, 2)/3 // a clock or a counter covers half its size in each doubling
}

// work estimates the operations so far.
func (r *recording) work() float64 {
	const evaluationOverhead = 200 // of the solver around the rates of a small system
	return (expr.Work(r.sys.Rates()...)+evaluationOverhead)*float64(r.Evaluations()) + factorisationOperations*float64(r.factorisations)
}

// spectrum averages the growth that was recorded after the transient.
func (r *recording) spectrum(transient float64) *Spectrum {
	first, _ := slices.BinarySearch(r.times, transient*(1-sameTime))
	times, growth := r.times[first:], r.growth[first:]
	last := len(times) - 1
	mean := func(k, from, to int) float64 { return (growth[to][k] - growth[from][k]) / (times[to] - times[from]) }
	s := &Spectrum{Time: times[last], Transient: times[0], Times: times[1:]}
	order := vector.Indices(r.count)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(mean(b, 0, last), mean(a, 0, last)) })
	for _, k := range order {
		history, means := make([]float64, last), make([]float64, batches)
		for i := range history {
			history[i] = mean(k, 0, i+1)
		}
		for b, from := 0, 0; b < batches; b++ {
			to, _ := slices.BinarySearch(times, times[0]+(s.Time-times[0])*(float64(b+1)-sameTime)/batches)
			means[b], from = mean(k, from, to), to
		}
		s.Exponents, s.History = append(s.Exponents, history[last-1]), append(s.History, history)
		s.Errors = append(s.Errors, stat.StdErr(stat.StdDev(means, nil), batches))
	}
	// No exponent is known better than the solver follows it, and a little of the fastest one's error spills over.
	const globalError, spill = 10, 1e-3
	fastest := floats.Norm(s.Exponents, math.Inf(1))
	for k, exponent := range s.Exponents {
		s.Errors[k] += globalError * r.tolerance * max(math.Abs(exponent), spill*fastest)
	}
	// Where neighbours only shear apart, as around a centre, the solver's error shows as its square root.
	resolution := math.Sqrt(r.tolerance) * min(1/r.timescale, float64(r.Evaluations())/r.t)
	s.flat = fastest < resolution
	if s.flat {
		for k, exponent := range s.Exponents {
			s.Errors[k] += math.Abs(exponent)
		}
	}
	for i, k := range order {
		if r.collapsed[k] > s.Transient {
			s.Exponents[i], s.Errors[i] = math.Inf(-1), 0
		}
	}
	s.Dimension = kaplanYorke(s.Exponents, s.Errors, r.count == r.n && r.lag == 0)
	return s
}
