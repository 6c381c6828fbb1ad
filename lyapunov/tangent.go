package lyapunov

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

const (
	averageTolerance = 1e-7 // the default Rtol, as averages need less than a trajectory does
	maxTangentSize   = 20_000_000

	// These are logarithms of the ratio by which the lengths of the vectors part between two factorisations.
	aimedSpread     = 5
	maxSpread       = 11 // beyond it the shortest is lost in the solver's error
	collapsedSpread = 28 // only a singular reset leaves so little
)

// Tangents follows tangent vectors along a run, through resets and jumps of the rates. It keeps them orthonormal by QR
// factorisation, and sums the logarithms of their growth (Benettin and others, Meccanica 15, 1980). Events that only
// detect or stop are left out. It serves one goroutine: see [Tangents.Clone].
type Tangents struct {
	sys        *model.System // with the tangents, and a last input that shifts the time so that a stretch can be redone
	integrator *ode.Integrator
	n, count   int
	tolerance  float64
	jumps      bool // the first event is that of the jumps of the rates

	inputs       []float64
	timescale    float64 // of the linearisation at the start
	t, interval  float64 // the time since the start, and that between two factorisations
	state, trial []float64
	sums, logs   []float64
	collapsed    []float64 // the last time at which a reset wiped out each direction, or 0
	fired        bool      // in this stretch
	tau, scratch []float64

	evaluations    int // before the last restart
	factorisations int
}

// NewTangents compiles a system with count tangent vectors, and starts its run from the initial state.
func NewTangents(sys *model.System, count int) (r *Tangents, err error) {
	defer expr.Catch(&err)
	switch n := sys.Size(); {
	case sys.Noisy():
		return nil, sys.RequireAutonomous("has no Lyapunov exponents here")
	case count < 1 || count > n:
		return nil, expr.Errorf(expr.Pos{}, "the number of exponents must be from 1 to the %d of the state, not %d", n, count)
	case n*count > maxTangentSize:
		return nil, expr.Errorf(expr.Pos{}, "%d exponents of %d states pass the limit of 20 million tangent elements; ask for fewer", count, n)
	}
	r = &Tangents{n: sys.Size(), count: count, tolerance: cmp.Or(sys.Solver.Rtol, averageTolerance)}
	sys = withoutStops(sys)
	r.sys = sys.Tangent(count).Derive(func(d *model.System) {
		shift := expr.Var("shift", nil)
		d.Substitute(map[*expr.Node]*expr.Node{d.Time: expr.Add(d.Time, shift)})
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
	return &Tangents{sys: r.sys, integrator: r.integrator.Clone(), n: r.n, count: r.count, tolerance: r.tolerance, jumps: r.jumps}
}

// Reset begins a run from a state and inputs of the system, at its start time and with random tangent vectors.
func (r *Tangents) Reset(start ode.Start) error {
	*r = Tangents{
		sys: r.sys, integrator: r.integrator, n: r.n, count: r.count, tolerance: r.tolerance, jumps: r.jumps,
		state: r.sys.Initial(), inputs: r.sys.Defaults(), sums: make([]float64, r.count), logs: make([]float64, r.count),
		collapsed: make([]float64, r.count), tau: make([]float64, r.count), scratch: make([]float64, 64*r.count),
	}
	if start.State != nil && len(start.State) != r.n || start.Inputs != nil && len(start.Inputs) != len(r.inputs)-1 {
		return expr.Errorf(expr.Pos{}, "Start.State must have %d elements, and Start.Inputs %d", r.n, len(r.inputs)-1)
	}
	copy(r.state, start.State)
	copy(r.inputs, start.Inputs)
	copy(r.state[r.n:], randomDirection(r.sys.Seed, r.n*r.count))
	r.orthonormalise(r.state)
	rates := r.sys.WithInputs(r.inputs...).Eval(r.sys.Start, r.state, expr.Flatten(r.sys.Rates()...))[0].Data[r.n:]
	if r.timescale = math.Sqrt(float64(r.count)) / floats.Norm(rates, 2); !(r.timescale > 0 && r.timescale < math.Inf(1)) {
		r.timescale = 1
	}
	r.integrator.OnEvent = func(int, ode.Event) error { r.fired = true; return nil }
	r.interval = r.timescale
	r.restart()
	r.evaluations = 0
	return nil
}

// randomDirection returns a unit vector that depends only on the seed.
func randomDirection(seed uint64, n int) []float64 {
	rng, direction := rand.New(rand.NewPCG(seed, 6)), make([]float64, n)
	for i := range direction {
		direction[i] = rng.NormFloat64()
	}
	return floats.ScaleTo(direction, 1/floats.Norm(direction, 2), direction)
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
	r.factorisations++
	lapack64.Geqrf(a, r.tau, r.scratch, len(r.scratch))
	for k := range r.logs {
		r.logs[k] = math.Log(math.Abs(a.Data[k*r.count+k]))
	}
	lapack64.Orgqr(a, r.tau, r.scratch, len(r.scratch))
}

// AdvanceBy goes on for a duration. The interval between factorisations adapts to how fast the vectors part, and a
// stretch in which they part too far is done again.
func (r *Tangents) AdvanceBy(ctx context.Context, duration float64) error {
	const shrinkage, growth = 4, 1.5
	for end := r.t + duration; r.t < end; {
		next := min(r.t+r.interval, end)
		r.fired = false
		if err := r.integrator.Advance(ctx, r.sys.Start+next-r.inputs[len(r.inputs)-1]); err != nil {
			return r.explained(err)
		}
		r.trial = r.integrator.State(r.trial[:0], 0)
		r.orthonormalise(r.trial)
		live := r.count
		for r.fired && live > 0 && r.logs[live-1] < -collapsedSpread {
			live--
			r.logs[live] = -collapsedSpread
		}
		spread, step := 0.0, next-r.t
		if live > 0 {
			spread = max(0, floats.Max(r.logs[:live])) - min(0, floats.Min(r.logs[:live]))
		}
		if !(spread <= maxSpread) && step > rounding*next {
			r.interval = step / shrinkage
			r.restart()
			continue
		}
		if next < end || spread > aimedSpread {
			r.interval = step * min(growth, aimedSpread/spread)
		}
		for k := live; k < r.count; k++ {
			r.collapsed[k] = next
		}
		floats.Add(r.sums, r.logs)
		r.t, r.state, r.trial = next, r.trial, r.state
		r.integrator.SetState(0, r.state)
	}
	return nil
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
