package orbit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// A Cycle is a periodic orbit that has passed a check. Nothing changes it, so goroutines may share one.
type Cycle struct {
	// Period is the least one.
	Period float64
	Inputs []float64
	// Path is one period. Its angles gain whole turns.
	Path *vector.Path
	// Multipliers fall in modulus, and leave out the trivial 1. Above 40 states they are only the leading ones.
	Multipliers []complex128

	found *cycle
}

// Leading returns the modulus of the largest multiplier, or 0 if there is none.
func (c *Cycle) Leading() float64 {
	if len(c.Multipliers) == 0 {
		return 0
	}
	return cmplx.Abs(c.Multipliers[0])
}

// ErrNoCycle says that none was found near a guess.
var ErrNoCycle = errors.New("there is no cycle near the guess")

// Refine returns the cycle near a guess, be it stable, unstable or one of a family of neutral ones. It counts its
// evaluations of the rates, also on failure.
func (s *System) Refine(ctx context.Context, guess Guess) (c *Cycle, evaluations int, err error) {
	defer expr.Catch(&err)
	shooter := s.shooting(ctx, precise)
	var path *vector.Path
	found := shooter.refine(guess)
	if found != nil {
		path = shooter.path(found.solution)
	}
	if path == nil || ctx.Err() != nil {
		return nil, shooter.work, cmp.Or(ctx.Err(), ErrNoCycle)
	}
	return &Cycle{Period: found.period(), Inputs: found.inputs, Path: path, Multipliers: found.multipliers, found: found}, shooter.work, nil
}

// refine returns the cycle near a guess, with its least period, or nil.
func (s *shooting) refine(guess Guess) *cycle {
	start := s.firstSolution(guess)
	if start == nil {
		return nil
	}
	found := s.solve(start, guess.Scale, cmp.Or(guess.Reach, math.Inf(1)))
	if found == nil {
		return nil
	}
	if laps := laps(s, found, s.sys.angles()); laps > 1 {
		guess.State, guess.Period = found.node(0), found.period()/laps
		return s.refine(guess)
	}
	return found
}

// solutionNear gives up on runs that take far more steps than their tolerance explains, as where rounding swamps a rate.
func (s *shooting) solutionNear(guess Guess, run *vector.Path, _ []float64) *solution {
	const finerSteps = 100 // for each of the rough run
	s.mostSteps = finerSteps * run.Len()
	defer func() { s.mostSteps = 0 }()
	if found := s.refine(guess); found != nil {
		return found.solution
	}
	return nil
}

// firstSolution returns a lone node on the run from a guess with the time in which that comes back, or nil if it does not.
func (s *shooting) firstSolution(guess Guess) *solution {
	const samples, early, late = 64, 0.8, 1.25
	path, again := &vector.Path{}, &vector.Path{}
	if !(guess.Period > 0) || !s.trace(path, s.plain, guess.State, guess.Inputs, guess.Period, samples) {
		return nil
	}
	node := path.At(floats.MaxIdx(nodeScores(path, guess.Scale)))
	s.trace(again, s.plain, node, guess.Inputs, late*guess.Period, 2*samples)
	returns := approaches(again, node, vector.Metric{Unit: guess.Scale, Period: s.sys.angles()}, 2*cmp.Or(guess.Reach, 1))
	if returns = slices.DeleteFunc(returns, func(a approach) bool { return a.time < early*guess.Period }); len(returns) == 0 {
		return nil
	}
	best := slices.MinFunc(returns, byGap)
	return &solution{[]float64{best.time}, slices.Clone(node), best.turns, guess.Inputs}
}

// solve is Newton's method for a lone node at fixed parameters. The check, and not the method, decides whether it has found a cycle.
func (s *shooting) solve(start *solution, scale []float64, reach float64) *cycle {
	const settled = 1e-5 // the last step, which noise keeps this large where the cycle is nearly neutral
	const exact, jacobians, leastDamping = 1e-10, 8, 0.25
	p := newProblem(s, start, 1, scale, nil)
	residual := func(dst, u []float64) {
		if floats.Norm(u, math.Inf(1)) > reach || math.Abs(u[len(u)-1]) > stretchWeight {
			dst[0] = math.NaN()
			return
		}
		p.Residual(dst, u)
		s.retime(p, dst, u)
	}
	u, solver := p.origin(), newton.Solver{Tolerance: exact, Jacobians: jacobians, MinDamping: leastDamping}
	linearize := func(u []float64) newton.Linear { return p.bordered(u) }
	result := solver.Solve(s.ctx, newton.Problem{Residual: residual, Linearize: linearize}, u)
	found := &cycle{solution: p.decode(&solution{}, u), problem: p}
	if !s.verify(found) || s.sys.size <= mostDense && !s.link(p, found.solution) {
		return nil
	}
	// Within a family of neutral cycles the method is singular, and cannot settle.
	if found = s.analyze(p, found.solution); found != nil && (result.Step < settled || found.neutral()) {
		return found
	}
	return nil
}

// retime moves the stretch so that the run from a lone node ends level with that, and renews the residual. Newton's
// method then works on the return map, which is smooth even where the time of return is not, as beside a saddle.
func (s *shooting) retime(p *problem, residual, u []float64) {
	const rounds, level, longest = 5, 1e-7, 0.1 // the last two as shares of the period
	flow := s.rate(p.current.node(0), p.current.inputs)
	floats.Div(flow, p.scale)
	for range rounds {
		short := vector.Dot(residual, flow) / vector.Dot(flow, flow) / p.current.period()
		if !(math.Abs(short) > level && math.Abs(short) < longest) {
			return
		}
		u[p.stretchIndex()] += stretchWeight * math.Log1p(short)
		p.Residual(residual, u)
	}
}

// sameState is how near two states of a cycle are taken for one, in units of its scale.
const sameState = 10 * meshTolerance

// laps returns how often a cycle goes round the same orbit.
func laps(s scheme, c *cycle, angles []float64) float64 {
	const near = 0.02
	m, path, period := vector.Metric{Unit: c.problem.scale, Period: angles}, s.path(c.solution), c.period()
	if path == nil {
		return 1
	}
	most, from := 1.0, floats.MaxIdx(nodeScores(path, m.Unit))
	for _, a := range approaches(path, path.At(from), m, near) {
		lap := math.Abs(a.time - path.Times[from])
		laps := math.Round(period / lap)
		if laps <= most || laps > float64(path.Len()) || math.Abs(laps*lap/period-1) > near {
			continue
		}
		if x := s.sample(c.solution, []float64{path.Times[from] + period/laps}); x != nil && m.Within(x, path.At(from), sameState) {
			most = laps
		}
	}
	return most
}
