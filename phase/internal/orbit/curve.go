package orbit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/phase/internal/continuation"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// A Plane is two parameters of a system, with the width of its region in each element.
type Plane struct {
	Vary  [2]continuation.Parameter
	Scale []float64
}

// A Piece is a part of a curve in a plane, with the values of the two parameters along it.
type Piece struct {
	Type   Type
	Points [][2]float64
}

// Curve follows a bifurcation of cycles both ways through a plane. The point comes from a study in either parameter.
// A homoclinic curve is cut where it turns into a SNIC, and back. A branch point has no curve, and the result is also
// empty where the curve cannot be started.
func (s *System) Curve(ctx context.Context, from Point, plane Plane) (pieces []Piece, err error) {
	defer expr.Catch(&err)
	if from.Type == BranchPoint {
		return nil, nil
	}
	c := s.curve(ctx, from.Type, plane)
	guess := from.cycle
	if c.endless() {
		guess = s.prolong(ctx, guess, plane.Scale)
	}
	if p := c.problemAt(guess.solution); p != nil {
		c.level = dwell(p, p.base, c.widths)
		fixed := slices.IndexFunc(c.varied, func(p continuation.Parameter) bool { return p.Input != guess.problem.varied[0].Input })
		pieces = c.bothWays(c.checked(continuation.Correct(c.posed(p), p.origin(), p.axis(fixed), tolerance)))
	}
	return pieces, ctx.Err()
}

// CurveFromBautin follows the folds of cycles that start at a Bautin point, whose inputs are given.
func (s *System) CurveFromBautin(ctx context.Context, at Hopf, inputs []float64, plane Plane) (pieces []Piece, err error) {
	defer expr.Catch(&err)
	c := s.curve(ctx, Fold, plane)
	if first := c.smallCycle(at, inputs); first != nil {
		points, _ := c.oneWay(first)
		pieces = cut(slices.Concat([]mark{{c.place(inputs), Fold}, c.markAt(first.Info)}, points))
	}
	return pieces, ctx.Err()
}

// A curve follows the cycles that meet one more condition, in two parameters.
type curve struct {
	*tracker
	kind  Type
	probe scheme  // evaluates the condition, and so leaves the factors of the other scheme alone
	level float64 // the dwell of the cycles that stand for orbits of infinite period
}

func (s *System) curve(ctx context.Context, kind Type, plane Plane) *curve {
	c := &curve{tracker: s.tracker(ctx, plane.Scale, plane.Vary[:]...), kind: kind, probe: s.scheme(ctx, plane.Vary[:])}
	c.posed = func(p *problem) continuation.Problem[*cycle] {
		probe := *p
		probe.scheme, probe.current, probe.borders = c.probe, solution{}, nil
		return &constrained{problem: p, condition: func(u []float64) float64 { return c.condition(&probe, u) }}
	}
	if c.endless() {
		c.scheme.forgoMultipliers()
	}
	return c
}

func (c *curve) endless() bool { return c.kind == Homoclinic || c.kind == SNIC }

// condition is 0 on the curve. For a multiplier, it is the growth of the one that is critical.
func (c *curve) condition(p *problem, u []float64) float64 {
	if c.endless() {
		return dwell(p, p.decode(&p.current, u), c.widths) - c.level
	}
	if p.bordered(u, arbitrary(len(u)), p.axis(0)) == nil {
		return math.NaN()
	}
	found, ok := p.Analyze(u, nil)
	if !ok {
		return math.NaN()
	}
	least := math.NaN()
	for rank, mu := range found.multipliers {
		if growth := found.growth(rank); kindOf(mu) == c.kind && !(math.Abs(growth) >= math.Abs(least)) {
			least = growth
		}
	}
	return least
}

// dwell is the logarithm of a cycle's period over the time that its fast part takes. A cycle of a large dwell is as
// near to a homoclinic orbit whatever the time scale, which grows without bound towards a Bogdanov-Takens point.
// Shooting has too few points to tell that time, and holds the period itself.
func dwell(p *problem, s *solution, widths []float64) float64 {
	if len(p.scheme.shares()) == 1 {
		return math.Log(s.period())
	}
	rates, n := p.scheme.rates(s), len(widths)
	length, action := 0.0, 0.0
	for i, duration := range s.durations {
		for k, weight := range gaussWeights {
			speed := scaledNorm(row(rates, i*(degree+1)+k, n), widths)
			length += duration * weight * speed
			action += duration * weight * speed * speed
		}
	}
	return math.Log(s.period() * action / (length * length))
}

// prolong follows a family further towards its infinite period, so that it stays near that all along a curve.
func (s *System) prolong(ctx context.Context, c *cycle, widths []float64) *cycle {
	const enough = 500 // a SNIC is then within about 1e-5 of its fold
	t := s.tracker(ctx, widths, c.problem.varied...)
	t.scheme.forgoMultipliers()
	p := t.problemAt(c.solution)
	if p == nil || len(t.scheme.shares()) == 1 {
		return c
	}
	longer := p.origin()
	longer[p.stretchIndex()] = 1
	if start := continuation.Correct[*cycle](p, p.origin(), longer, tolerance); start != nil {
		t.follow(start, func(s step) bool {
			c = s.To.Info
			return dwell(c.problem, c.solution, widths) < math.Log(enough)
		})
	}
	return c
}

// A mark is a point of a curve.
type mark struct {
	place [2]float64
	kind  Type
}

func (c *curve) place(inputs []float64) [2]float64 {
	return [2]float64{inputs[c.varied[0].Input], inputs[c.varied[1].Input]}
}

func (c *curve) markAt(on *cycle) mark {
	m := mark{c.place(on.inputs), c.kind}
	if c.endless() {
		if m.kind = Homoclinic; c.dwelling(on) == none {
			m.kind = SNIC
		}
	}
	return m
}

func (c *curve) bothWays(start *point) []Piece {
	if start == nil {
		return nil
	}
	marks, closed := c.oneWay(start.Reversed())
	slices.Reverse(marks)
	if marks = append(marks, c.markAt(start.Info)); !closed {
		ahead, _ := c.oneWay(start)
		marks = append(marks, ahead...)
	}
	return cut(marks)
}

// oneWay follows the curve until it leaves the plane, closes, or its cycles vanish or reach an infinite period.
func (c *curve) oneWay(start *point) (marks []mark, closed bool) {
	const pieces = 4 // of a step, for a smooth picture
	// The parameters go as the square of the size to a Bautin point, and as the size itself to a Bogdanov-Takens point.
	vanished, largest := 0.02, c.size(start.Info)
	if c.endless() {
		vanished = 1e-3
	}
	c.follow(start, func(s step) bool {
		end, p := c.markAt(s.To.Info), s.To.Info.problem
		for k := 1.0; k < pieces; k++ {
			marks = append(marks, mark{c.place(p.decode(&p.current, s.Interpolate(k/pieces)).inputs), end.kind})
		}
		if closed = s.From != start && c.comesRound(s, start); closed {
			marks = append(marks[:len(marks)-pieces+1], c.markAt(start.Info))
			return false
		}
		marks, largest = append(marks, end), max(largest, c.size(s.To.Info))
		return c.size(s.To.Info) > vanished*largest && c.size(s.To.Info) < hugeSize && !c.stands(s)
	})
	return marks, closed
}

// coordinates tell the cycles of a curve apart whatever their meshes.
func (c *curve) coordinates(on *cycle) []float64 {
	place := c.place(on.inputs)
	return []float64{c.varied[0].Share(place[0]), c.varied[1].Share(place[1]), math.Log(on.period()), math.Log(c.size(on))}
}

func (c *curve) comesRound(s step, start *point) bool {
	const detour = 1.05
	from, to, goal := c.coordinates(s.From.Info), c.coordinates(s.To.Info), c.coordinates(start.Info)
	return floats.Distance(from, goal, 2)+floats.Distance(goal, to, 2) < detour*floats.Distance(from, to, 2)
}

// stands reports whether the period grows while the parameters no longer move, as where folds end on a homoclinic curve.
func (c *curve) stands(s step) bool {
	const still = 1e-5
	change := vector.Difference(c.coordinates(s.To.Info), c.coordinates(s.From.Info))
	return math.Hypot(change[0], change[1]) < still*change[2]
}

// cut makes pieces of one type, which share their ends.
func cut(marks []mark) (pieces []Piece) {
	for i := 1; i < len(marks); i++ {
		if i == 1 || marks[i].kind != marks[i-1].kind {
			pieces = append(pieces, Piece{marks[i].kind, [][2]float64{marks[i-1].place}})
		}
		last := &pieces[len(pieces)-1]
		last.Points = append(last.Points, marks[i].place)
	}
	return pieces
}

// constrained is a problem in two parameters with one more equation, whose derivatives are taken by differences.
type constrained struct {
	*problem
	condition func(u []float64) float64
}

func (c *constrained) Residual(dst, u []float64) {
	c.problem.Residual(dst[:len(dst)-1], u)
	dst[len(dst)-1] = c.condition(u)
}

// Linearize solves with an arbitrary row in place of the condition's gradient, and then moves the solution along the
// direction which that row alone fixes. So the gradient is needed in only two directions.
func (c *constrained) Linearize(u, border []float64) continuation.Solver {
	solve, free := c.bordered(u, arbitrary(len(u)), border), c.origin()
	at := len(u) - 2
	if free[at] = 1; solve == nil || !solve(free) {
		return nil
	}
	u, value := slices.Clone(u), c.condition(u)
	derivative := func(direction []float64) float64 {
		const way = 1e-7
		length := floats.Norm(direction, 2)
		if length == 0 {
			return 0
		}
		return (c.condition(vector.Moved(u, way/length, direction)) - value) * length / way
	}
	rise := derivative(free)
	return func(x []float64) bool {
		wanted := x[at]
		if x[at] = 0; !solve(x) {
			return false
		}
		shift := (wanted - derivative(x)) / rise
		floats.AddScaled(x, shift, free)
		return finite.Is(shift)
	}
}
