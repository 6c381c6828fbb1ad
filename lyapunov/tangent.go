package lyapunov

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode"
)

// tangentSystem returns the system with count tangent vectors after its own states, as a matrix with a row for each
// element. Its last input shifts the time, so that a run can be taken up again from any point.
func tangentSystem(sys *model.System, count int) *model.System {
	directions, batches := map[*expr.Node]*expr.Node{}, map[*expr.Node]*expr.Node{}
	var tangents []model.State
	for _, state := range sys.States {
		shape := slices.Concat(state.Var.Shape, expr.Shape{count})
		tangent := model.State{Name: "the tangent of " + state.Name, Var: expr.Var("tangent", shape), Initial: expr.Zeros(shape)}
		directions[state.Var] = expr.Var("direction", state.Var.Shape)
		batches[directions[state.Var]], tangents = tangent.Var, append(tangents, tangent)
	}
	rates := append(sys.Rates(), expr.Batch(count, batches, expr.Tangent(directions, sys.Rates()...)...)...)
	shift := model.Input{Name: "shift", Var: expr.Var("shift", nil), Default: []float64{0}}
	derived := *sys
	derived.States, derived.Inputs = slices.Concat(sys.States, tangents), append(slices.Clone(sys.Inputs), shift)
	derived.Events, derived.Outputs, derived.Energy = nil, nil, nil
	for i, rate := range expr.Substitute(map[*expr.Node]*expr.Node{sys.Time: expr.Add(sys.Time, shift.Var)}, rates...) {
		derived.States[i].Rate = rate
	}
	return &derived
}

// A tangentRun integrates a state with its tangent vectors, and sums the logarithms of their growth.
type tangentRun struct {
	sys        *model.System
	integrator *ode.Integrator
	n, count   int
	tolerance  float64
	timescale  float64 // of the linearisation at the start

	t, shift     float64 // the time since the start, and what it was at the last restart
	interval     float64 // between two factorisations
	state, trial []float64
	sums, logs   []float64
	tau, scratch []float64
	evaluations  int // before the last restart
	factorised   int

	times  []float64
	growth [][]float64 // the sums at those times
	path   [][]float64 // the states at the marks of the last call of record
}

func newTangentRun(sys *model.System, count int) (*tangentRun, error) {
	r := &tangentRun{
		sys: tangentSystem(sys, count), n: sys.Size(), count: count, state: sys.Initial(),
		sums: make([]float64, count), logs: make([]float64, count), tau: make([]float64, count), scratch: make([]float64, 64*count),
	}
	var settings ode.Settings
	if sys.Solver.Dt == 0 {
		settings.Solver.Rtol = cmp.Or(sys.Solver.Rtol, 1e-7) // averages need less than a trajectory does
	}
	if sys.Spec == nil && sys.Solver == (model.Solver{}) {
		settings.Solver.Method = "dopri5" // an implicit method would need second derivatives of a Go function
	}
	var err error
	if r.integrator, err = ode.NewIntegrator(r.sys, &settings, 1); err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(sys.Seed, 6))
	for range r.n * count {
		r.state = append(r.state, rng.NormFloat64())
	}
	r.orthonormalise(r.state)
	rates := r.sys.Eval(sys.Start, r.state, expr.Flatten(r.sys.Rates()[len(sys.States):]...))[0].Data
	r.timescale = math.Sqrt(float64(count)) / floats.Norm(rates, 2)
	if !(r.timescale > 0 && r.timescale < 1e6) {
		r.timescale = 1
	}
	r.tolerance, r.interval = cmp.Or(settings.Solver.Rtol, 1e-7), r.timescale
	r.times, r.growth = []float64{0}, [][]float64{make([]float64, count)}
	r.restart()
	return r, nil
}

func (r *tangentRun) restart() {
	inputs := r.sys.Defaults()
	r.shift, inputs[len(inputs)-1] = r.t, r.t
	r.evaluations += r.integrator.Counts(0).Evaluations
	r.integrator.Reset(0, ode.Start{State: r.state, Inputs: inputs})
}

// orthonormalise replaces the tangent vectors of a flat state by the Q of their QR factorisation, and sets logs from
// the diagonal of R.
func (r *tangentRun) orthonormalise(state []float64) {
	a := blas64.General{Rows: r.n, Cols: r.count, Stride: r.count, Data: state[r.n:]}
	r.factorised++
	lapack64.Geqrf(a, r.tau, r.scratch, len(r.scratch))
	for k := range r.logs {
		r.logs[k] = math.Log(math.Abs(a.Data[k*r.count+k]))
	}
	lapack64.Orgqr(a, r.tau, r.scratch, len(r.scratch))
}

// advance goes on to the time end. The interval between factorisations is adapted so that the lengths of the vectors
// part by a factor of about e^5. A stretch in which they part by over e^11 has lost the shortest, and is done again.
func (r *tangentRun) advance(ctx context.Context, end float64) error {
	const aim, limit = 5, 11
	for r.t < end {
		next := min(r.t+r.interval, end)
		if err := r.integrator.Advance(ctx, r.sys.Start+next-r.shift); err != nil {
			return err
		}
		r.trial = r.integrator.State(r.trial[:0], 0)
		r.orthonormalise(r.trial)
		parted := max(0, floats.Max(r.logs)) - min(0, floats.Min(r.logs))
		if step := next - r.t; !(parted <= limit) && step > 1e-13*next {
			r.interval = step / 4
			r.restart()
			continue
		} else if next < end || parted > aim {
			r.interval = step * min(1.5, aim/parted)
		}
		floats.Add(r.sums, r.logs)
		r.t, r.state, r.trial = next, r.trial, r.state
		r.integrator.SetState(0, r.state)
	}
	return nil
}

// record advances to the time end, and notes the growth at the end of the transient and at even marks after it.
func (r *tangentRun) record(ctx context.Context, transient, end float64, progress func(float64)) error {
	r.path = nil
	for i := 0; i <= marks; i++ {
		t := transient + (end-transient)*float64(i)/marks
		if t <= r.t*(1+1e-9) {
			continue
		}
		if err := r.advance(ctx, t); err != nil {
			return err
		}
		r.times, r.growth = append(r.times, t), append(r.growth, slices.Clone(r.sums))
		r.path = append(r.path, slices.Clone(r.state[:min(r.n, 1000)]))
		if progress != nil {
			progress(t / end)
		}
	}
	return nil
}

// drifts reports whether the state has lately moved along a line at a steady pace. A stiff model does so for long after
// its fast exponents seem settled. A run that nears an equilibrium slows down, and one that escapes speeds up.
func (r *tangentRun) drifts() bool {
	last := len(r.path) - 1
	first, middle, end := r.path[0], r.path[last/2], r.path[last]
	length := 0.0
	for i := range last {
		length += floats.Distance(r.path[i], r.path[i+1], 2)
	}
	before, after := floats.Distance(first, middle, 2), floats.Distance(middle, end, 2)
	steady := floats.Distance(first, end, 2) > 0.9*length && after > before/2 && after < 4*before
	return steady && length < floats.Norm(end, 2)/3 // a phase that turns for ever covers half its size in each doubling
}

func (r *tangentRun) rateCount() int { return r.evaluations + r.integrator.Counts(0).Evaluations }

// work estimates the operations so far.
func (r *tangentRun) work() float64 {
	cost := 0
	for _, n := range expr.Order(r.sys.Rates()...) {
		cost += n.Shape.Size()
		if n.Op == expr.OpDot {
			cost += max(n.Args[0].Shape.Size(), n.Args[1].Shape.Size()) * r.count / 16
		}
	}
	return float64(cost)*float64(r.rateCount()) + 1000*float64(r.factorised)
}

func (r *tangentRun) warnings() []string {
	warnings := r.integrator.Warnings(0)
	rates := r.sys.Rates()[:len(r.sys.States)/2]
	for n := range expr.Dependents(rates, r.sys.Vars()...) {
		if n.Op == expr.OpApply && n.Func.Jump {
			return append(warnings, "the rates switch with the state; if they jump where this run crosses a switch, the exponents leave out that jump")
		}
	}
	return warnings
}
