package lyapunov

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

const (
	averageTolerance = 1e-7 // the default Rtol, as averages need less than a trajectory does
	// Rates that take over this many operations get a looser one, since the time that can be afforded then sets the error.
	costlyRates, costlyTolerance = 1e6, 1e-5

	reviewUnitsAt  = 8 // stretches
	maxTangentSize = 20_000_000

	// These are logarithms of the ratio by which the lengths of the vectors part between two factorisations.
	aimedSpread     = 5
	maxSpread       = 11 // beyond it the shortest is lost in the solver's error
	collapsedSpread = 28 // only a singular reset leaves so little
)

// Tangents follows tangent vectors along a run, through resets and jumps of the rates. It keeps them orthonormal by QR
// factorisation, and sums the logarithms of their growth (Benettin and others, Meccanica 15, 1980). Events that only
// detect or stop are left out. It serves one goroutine: see [Tangents.Clone].
type Tangents struct {
	tangentSystem
	integrator *ode.Integrator
	field      *field.Field // of the system itself

	inputs       []float64
	units        []float64 // in which lengths are measured
	timescale    float64   // of the linearisation at the start
	t, interval  float64   // the time since the start, and that between two factorisations
	state, trial []float64
	sums, logs   []float64
	collapsed    []float64 // the last time at which a reset wiped out each direction, or 0
	fired        bool      // in this stretch
	tau, scratch []float64

	evaluations               int // before the last restart
	factorisations, stretches int
}

// A tangentSystem is what all runs of some [Tangents] share.
type tangentSystem struct {
	sys       *model.System // with the tangents, and a last input that shifts the time so that a stretch can be redone
	n, count  int
	tolerance float64
	lag       float64 // the longest delay
	jumps     bool    // the first event is that of the jumps of the rates
}

// NewTangents compiles a system with count tangent vectors, and starts its run from the initial state. With delays,
// which must be constant, the count may exceed the size of the state.
func NewTangents(sys *model.System, count int) (r *Tangents, err error) {
	defer expr.Catch(&err)
	sys = withoutStops(sys)
	r = &Tangents{tangentSystem: tangentSystem{n: sys.Size(), count: count, tolerance: cmp.Or(sys.Solver.Rtol, averageTolerance)}}
	if expr.Work(sys.Rates()...)*float64(count) > costlyRates {
		r.tolerance = cmp.Or(sys.Solver.Rtol, costlyTolerance)
	}
	if r.lag, err = longestLag(sys); err != nil {
		return nil, err
	}
	switch {
	case sys.Noisy():
		return nil, sys.Undelayed().RequireAutonomous("has no Lyapunov exponents here")
	case count < 1 || count > r.n && r.lag == 0:
		return nil, expr.Errorf(expr.Pos{}, "the number of exponents must be from 1 to the %d of the state, not %d", r.n, count)
	case count > maxTangentSize/r.n || r.lag > 0 && count > maxTangentSize/r.n/count:
		return nil, expr.Errorf(expr.Pos{}, "%d exponents of %d states pass the limit of 20 million tangent elements; ask for fewer", count, r.n)
	case r.lag > 0:
		r.sys = withDelayedTangents(sys, count, r.lag)
	default:
		r.sys = sys.Undelayed().Tangent(count)
	}
	r.sys = r.sys.Derive(func(d *model.System) {
		shareProducts(d)
		shift := expr.Var("shift", nil)
		if len(d.Delays) == 0 {
			d.Substitute(map[*expr.Node]*expr.Node{d.Time: expr.Add(d.Time, shift)})
		}
		d.Inputs = append(d.Inputs, model.Input{Name: "shift", Var: shift, Default: []float64{0}})
	})
	r.jumps = len(r.sys.Events) > len(sys.Events)
	var settings ode.Settings
	if sys.Solver.Dt == 0 {
		settings.Solver.Rtol = r.tolerance
	}
	if sys.Spec == nil && sys.Solver.Method == "" && sys.Solver.Dt == 0 {
		settings.Solver.Method = "dopri5" // an implicit method would need second derivatives of a Go function
	}
	if r.integrator, err = ode.NewIntegrator(r.sys, &settings, 1); err != nil {
		return nil, err
	}
	if r.field, err = field.New(sys.Undelayed()); err != nil {
		return nil, err
	}
	return r, r.Reset(ode.Start{})
}

// withoutStops returns the system with only the events that change its state, none of which ends the run.
func withoutStops(sys *model.System) *model.System {
	return sys.Derive(func(d *model.System) {
		for i := range d.Events {
			d.Events[i].Stop = false
		}
	}).WithoutDetectors()
}

// Clone returns a copy for another goroutine, which must be reset. It compiles nothing anew.
func (r *Tangents) Clone() *Tangents {
	return &Tangents{tangentSystem: r.tangentSystem, integrator: r.integrator.Clone(), field: r.field.Clone()}
}

// Reset begins a run from a state and inputs of the system, at its start time and with random tangent vectors.
func (r *Tangents) Reset(start ode.Start) error {
	*r = Tangents{
		tangentSystem: r.tangentSystem, integrator: r.integrator, field: r.field,
		state: r.sys.Initial(), inputs: r.sys.Defaults(), sums: make([]float64, r.count), logs: make([]float64, r.count),
		collapsed: make([]float64, r.count), tau: make([]float64, r.count), scratch: make([]float64, 64*r.count),
	}
	if start.State != nil && len(start.State) != r.n || start.Inputs != nil && len(start.Inputs) != len(r.inputs)-1 {
		return expr.Errorf(expr.Pos{}, "Start.State must have %d elements, and Start.Inputs %d", r.n, len(r.inputs)-1)
	}
	copy(r.state, start.State)
	copy(r.inputs, start.Inputs)
	r.field.SetInputs(r.inputs[:len(r.inputs)-1]...)
	r.units = r.naturalUnits()
	if r.timescale = r.lag; r.lag == 0 {
		r.drawTangents()
	}
	r.integrator.OnEvent = func(int, ode.Event) error { r.fired = true; return nil }
	r.interval = r.timescale
	r.restart()
	r.evaluations = 0
	return nil
}

// drawTangents sets random orthonormal tangents, and the time scale on which they change.
func (r *Tangents) drawTangents() {
	copy(r.state[r.n:], randomDirection(r.sys.Seed, r.n*r.count))
	r.convert(r.state, floats.Scale)
	r.orthonormalise(r.state)
	first, change := make([]float64, r.n), make([]float64, r.n)
	for i := range first {
		first[i] = r.state[r.n+i*r.count]
	}
	r.field.Derivative(change, r.state[:r.n], first)
	floats.Div(change, r.units)
	r.timescale = timescaleOf(change)
}

// Growth returns the logarithm of the factor by which each direction has grown since the reset. Over a long time the
// first grows at the largest exponent, the second at the next, and so on.
func (r *Tangents) Growth() []float64 { return slices.Clone(r.sums) }

// State returns the flat state of the system.
func (r *Tangents) State() []float64 { return slices.Clone(r.state[:r.n]) }

// Evaluations counts those of the rates with their tangents since the reset.
func (r *Tangents) Evaluations() int { return r.evaluations + r.integrator.Counts(0).Evaluations }

func (r *Tangents) restart() {
	r.inputs[len(r.inputs)-1], r.evaluations = r.t, r.Evaluations()
	r.integrator.Reset(0, ode.Start{State: r.state, Inputs: r.inputs})
}

// orthonormalise replaces the tangent vectors of a flat state by the Q of their QR factorisation, and sets logs from
// the diagonal of R.
func (r *Tangents) orthonormalise(state []float64) {
	a := blas64.General{Rows: r.n, Cols: r.count, Stride: r.count, Data: state[r.n:]}
	r.convert(state, divide)
	lapack64.Geqrf(a, r.tau, r.scratch, len(r.scratch))
	r.takeLogs(a.Data)
	lapack64.Orgqr(a, r.tau, r.scratch, len(r.scratch))
	r.convert(state, floats.Scale)
}

func (r *Tangents) takeLogs(factorised []float64) {
	r.factorisations++
	for k := range r.logs {
		r.logs[k] = math.Log(math.Abs(factorised[k*r.count+k]))
	}
}

func (r *Tangents) naturalUnits() []float64 {
	r.field.Time = r.sys.Start + r.t
	return naturalUnits(r.field, r.state[:r.n])
}

// convert multiplies or divides each row of the tangents in a flat state by its unit.
func (r *Tangents) convert(state []float64, by func(unit float64, row []float64)) {
	for i, unit := range r.units {
		if unit != 1 {
			by(unit, state[r.n+i*r.count:][:r.count])
		}
	}
}

func divide(unit float64, row []float64) { floats.Scale(1/unit, row) }

// AdvanceBy goes on for a duration. The interval between factorisations adapts to how fast the vectors part, and a
// stretch in which they part too far is done again.
func (r *Tangents) AdvanceBy(ctx context.Context, duration float64) error {
	for end := r.t + duration; r.t < end; {
		next := min(r.t+r.interval, end)
		r.fired = false
		if err := r.integrator.Advance(ctx, r.sys.Start+next-r.inputs[len(r.inputs)-1]); err != nil {
			return r.explained(err)
		}
		if r.lag > 0 {
			r.finishDelayed(next, next < end)
		} else {
			r.finish(next, next < end)
		}
	}
	return nil
}

// finish ends the stretch at the time next, or goes back to its start. A whole stretch is as long as the interval.
func (r *Tangents) finish(next float64, whole bool) {
	const shrinkage = 4
	r.trial = r.integrator.State(r.trial[:0], 0)
	r.orthonormalise(r.trial)
	live := r.count
	for r.fired && live > 0 && r.logs[live-1] < -collapsedSpread {
		live--
		r.logs[live], r.collapsed[live] = -collapsedSpread, next
	}
	spread, step := r.spread(live), next-r.t
	if !(spread <= maxSpread) && step > rounding*next {
		r.interval = step / shrinkage
		r.restart()
		return
	}
	r.accept(step, spread, whole)
	r.t, r.state, r.trial = next, r.trial, r.state
	if r.stretches++; r.stretches == reviewUnitsAt { // a coupling may have been 0 at the start
		r.units = r.naturalUnits()
		r.orthonormalise(r.state)
	}
	r.integrator.SetState(0, r.state)
}

// spread returns how far the logarithms of the first lengths have parted, from each other and from 0.
func (r *Tangents) spread(first int) float64 {
	low, high := 0.0, 0.0
	for _, log := range r.logs[:first] {
		low, high = min(low, log), max(high, log)
	}
	return high - low
}

// accept adds the growth of a stretch, and adapts the interval.
func (r *Tangents) accept(step, spread float64, whole bool) {
	const growth = 1.5
	floats.Add(r.sums, r.logs)
	if whole || spread > aimedSpread {
		r.interval = step * min(growth, aimedSpread/spread)
	}
}

// explained puts a failure of the solver in the system's own time, and names a sliding run as such.
func (r *Tangents) explained(err error) error {
	failure, ok := errors.AsType[*ode.Failure](err)
	if !ok {
		return err
	}
	failure.T += r.inputs[len(r.inputs)-1]
	if failure.Cause == ode.PileUp && r.jumps && strings.HasPrefix(failure.Name, r.sys.Events[0].Name) {
		return expr.Errorf(expr.Pos{}, "the run slides along a jump of the rates from t = %.6g, where it has no Lyapunov exponents here; "+
			"replace the jump by a steep tanh", failure.T)
	}
	return failure
}

// orthonormalisePast makes the tangents orthonormal over samples of their past, and sets logs from the diagonal of R.
func (r *Tangents) orthonormalisePast() {
	const samplesPerVector, spareSamples = 4, 8
	samples, now := spareSamples+samplesPerVector*r.count, r.integrator.Time(0)
	var rows, state []float64
	for k := range samples {
		state = r.integrator.Past(state[:0], 0, now-r.lag*float64(k)/float64(samples))
		r.convert(state, divide)
		rows = append(rows, state[r.n:]...)
	}
	lapack64.Geqrf(blas64.General{Rows: samples * r.n, Cols: r.count, Stride: r.count, Data: rows}, r.tau, r.scratch, len(r.scratch))
	r.takeLogs(rows)
	triangle := blas64.Triangular{N: r.count, Stride: r.count, Data: rows, Uplo: blas.Upper, Diag: blas.NonUnit}
	r.integrator.TransformPast(0, func(x []float64) {
		blas64.Trsm(blas.Right, blas.NoTrans, 1, triangle, blas64.General{Rows: r.n, Cols: r.count, Stride: r.count, Data: x[r.n:]})
	})
}

// finishDelayed ends the stretch at the time next. The past cannot be wound back, so no stretch is done again; and the
// tangents are left alone while their past is still the formula that they started with.
func (r *Tangents) finishDelayed(next float64, whole bool) {
	if step := next - r.t; next >= r.lag {
		r.orthonormalisePast()
		if r.stretches++; r.stretches > 1 { // the first only makes the waves orthonormal
			r.accept(step, r.spread(r.count), whole)
		}
	}
	r.t, r.state = next, r.integrator.State(r.state[:0], 0)
}
