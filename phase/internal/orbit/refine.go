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
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/numeric/newton"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// A Guess is a state near a cycle, and a period that is right to a fifth.
type Guess struct {
	State  []float64
	Period float64
	// Path is one turn, and replaces both. A cycle needs it if a run leaves that within a period.
	Path *vector.Path
	// Inputs are the flat values of the system's, or nil for the defaults.
	Inputs []float64
	// Scale is the size of each element. If it is nil, the extent of the run from the state serves.
	Scale []float64
	// Reach, unless it is 0, is how far from the guess the cycle may lie, in units of the scale.
	Reach float64
	// Work, unless it is nil, has the evaluations of the rates added to it, also on failure.
	Work *int
}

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

// Refine returns the cycle near a guess, be it stable, unstable or one of a family of neutral ones.
func (s *System) Refine(ctx context.Context, guess Guess) (c *Cycle, err error) {
	defer expr.Catch(&err)
	if guess.Inputs == nil {
		guess.Inputs = s.model.Defaults()
	}
	shooter := s.shooting(ctx, precise)
	var path *vector.Path
	found := shooter.refine(guess)
	if found != nil {
		path = shooter.path(found.solution)
	}
	if guess.Work != nil {
		*guess.Work += shooter.work
	}
	if path == nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), ErrNoCycle)
	}
	return &Cycle{Period: found.period(), Inputs: found.inputs, Path: path, Multipliers: found.multipliers, found: found}, nil
}

// refine returns the cycle near a guess, with its least period, or nil.
func (s *shooting) refine(guess Guess) *cycle {
	start, scale := s.firstSolution(guess)
	if start == nil {
		return nil
	}
	found := s.solve(start, scale, cmp.Or(guess.Reach, math.Inf(1)))
	if found == nil {
		return nil
	}
	if laps := laps(s, found, s.sys.angles()); laps > 1 {
		guess.State, guess.Period, guess.Path = found.node(0), found.period()/laps, nil
		return s.refine(guess)
	}
	return found
}

// firstSolution puts a guess on a mesh, or returns nil if its run does not come back.
func (s *shooting) firstSolution(guess Guess) (start *solution, scale []float64) {
	const samples, nodesOfPath, early, late = 64, 12, 0.8, 1.25
	path, nodes := guess.Path, nodesOfPath
	if path == nil || s.sys.size > mostDense {
		if path != nil {
			guess.State, guess.Period = path.At(0), path.Duration()
		}
		path, nodes = &vector.Path{}, 1
		if !(guess.Period > 0) || !s.trace(path, s.plain, guess.State, guess.Inputs, guess.Period, samples) {
			return nil, nil
		}
	}
	path = &vector.Path{Times: slices.Clone(path.Times), States: path.States}
	floats.AddConst(-path.Times[0], path.Times)
	if scale = guess.Scale; scale == nil {
		scale = ownScale(path)
	}
	if !finite.All(scale) || floats.Min(scale) <= 0 {
		return nil, nil
	}
	times := nodeTimes(path, scale, slices.Repeat([]float64{path.Duration() / float64(nodes)}, nodes))
	start = &solution{inputs: guess.Inputs, turns: make([]float64, len(scale))}
	for _, t := range times {
		i, _ := slices.BinarySearch(path.Times, t)
		start.states = append(start.states, path.At(i)...)
	}
	period := path.Duration()
	for j := range start.turns {
		start.turns[j] = wholeTurns(path.Last()[j]-path.At(0)[j], s.sys.angles(), j)
	}
	if nodes == 1 {
		again := &vector.Path{}
		s.trace(again, s.plain, start.states, guess.Inputs, late*period, 2*samples)
		returns := approaches(again, start.states, vector.Metric{Unit: scale, Period: s.sys.angles()}, 2*cmp.Or(guess.Reach, 1))
		if returns = slices.DeleteFunc(returns, func(a approach) bool { return a.time < early*period }); len(returns) == 0 {
			return nil, nil
		}
		best := slices.MinFunc(returns, func(a, b approach) int { return cmp.Compare(a.gap, b.gap) })
		period, start.turns = best.time, best.turns
	}
	start.durations = differences(append(times, times[0]+period))
	return start, scaleAt(start.node(0), path, scale)
}

// ownScale returns the extent of a path, and for an element that hardly varies a share of the largest.
func ownScale(path *vector.Path) []float64 {
	const floor = 1e-6
	scale := extentOf(path)
	least := floor * floats.Max(scale)
	for j := range scale {
		scale[j] = max(scale[j], least)
	}
	return scale
}

// scaleAt measures an element by its own size where it is small but keeps its sign, as it does near a saddle.
func scaleAt(x []float64, path *vector.Path, scale []float64) []float64 {
	const headroom = 10
	low, high := path.Range()
	scale = slices.Clone(scale)
	for j, v := range x {
		if low[j]*high[j] > 0 && 2*(high[j]-low[j]) >= scale[j] {
			scale[j] = min(scale[j], headroom*math.Abs(v))
		}
	}
	return scale
}

// solve is Newton's method at fixed parameters. The check, and not the method, decides whether it has found a cycle.
func (s *shooting) solve(start *solution, scale []float64, reach float64) *cycle {
	const settled = 1e-5 // the last step, which noise keeps this large where the cycle is nearly neutral
	const exact, jacobians, leastDamping = 1e-10, 8, 0.25
	p := newProblem(s, start, 1, scale, nil)
	residual := func(dst, u []float64) {
		if nodes := float64(len(start.durations)); floats.Norm(u, math.Inf(1))*math.Sqrt(nodes) > reach || math.Abs(u[len(u)-1]) > stretchWeight {
			dst[0] = math.NaN()
			return
		}
		if p.Residual(dst, u); len(start.durations) == 1 {
			s.retime(p, dst, u)
		}
	}
	u, solver := p.origin(), newton.Solver{Tolerance: exact, Jacobians: jacobians, MinDamping: leastDamping}
	result := solver.Solve(s.ctx, newton.Problem{Residual: residual, Linear: &linear{problem: p}}, u)
	found := &cycle{solution: p.decode(&solution{}, u), problem: p}
	if !(result.Step < settled) || !s.verify(found) || p.bordered(u) == nil {
		return nil
	}
	return s.analyze(p, found.solution)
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

// linear is a problem without parameters, as Newton's method wants it.
type linear struct {
	problem *problem
	solve   continuation.Solver
}

func (l *linear) Linearize(u []float64) bool {
	l.solve = l.problem.bordered(u)
	return l.solve != nil
}

func (l *linear) Solve(step, residual []float64) bool {
	copy(step, residual)
	return finite.All(step) && l.solve(step)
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
	most, from := 1.0, floats.MaxIdx(calmness(path, m.Unit))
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
