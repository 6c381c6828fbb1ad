package orbit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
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
	if p := c.problemAt(from.cycle.solution); p != nil {
		fixed := slices.IndexFunc(c.varied, func(p continuation.Parameter) bool { return p.Input != from.cycle.problem.varied[0].Input })
		pieces = c.bothWays(c.checked(continuation.Correct(c.withConditions(p), p.origin(), p.axis(fixed), tolerance)))
	}
	return pieces, ctx.Err()
}

// CurveFromBautin follows the folds of cycles that start at a Bautin point, whose inputs are given.
func (s *System) CurveFromBautin(ctx context.Context, at Hopf, inputs []float64, plane Plane) (pieces []Piece, err error) {
	defer expr.Catch(&err)
	c := s.curve(ctx, Fold, plane)
	if first := c.smallCycle(at, inputs); first != nil {
		points, _ := c.oneWay(first)
		pieces = cut(slices.Concat([]curvePoint{{c.place(inputs), Fold}, c.curvePointAt(first.Info)}, points))
	}
	return pieces, ctx.Err()
}

// A curve follows the cycles that meet one more condition, in two parameters.
type curve struct {
	*tracker
	kind    Type
	largest float64 // of the sizes so far
}

func (s *System) curve(ctx context.Context, kind Type, plane Plane) *curve {
	c := &curve{tracker: s.tracker(ctx, plane.Scale, plane.Vary[:]...), kind: kind}
	if c.endless() {
		c.scheme.forgoMultipliers()
		c.withConditions, c.prepare, c.admits = atFixedPeriod, c.adjustPeriod, c.staysNear
	} else {
		c.withConditions = withCriticalMultiplier(kind, s.scheme(ctx, c.varied))
		c.admits = c.staysCritical
	}
	return c
}

// staysCritical checks the multiplier at the end of a step. Along a canard that moves so much faster than the parameters
// that only its order is a fair check. It also keeps the steps to a Bautin point short enough to interpolate.
func (c *curve) staysCritical(s step) bool {
	const mostGrowth, leastShrunk = 5, 0.8
	return !(math.Abs(s.To.Info.leastGrowth(c.kind)) > mostGrowth) && c.size(s.To.Info) > leastShrunk*c.size(s.From.Info)
}

func (c *curve) endless() bool { return c.kind == Homoclinic || c.kind == SNIC }

// A curvePoint is a place in the plane, with the type that the curve has there.
type curvePoint struct {
	place [2]float64
	kind  Type
}

func (c *curve) place(inputs []float64) [2]float64 {
	return [2]float64{inputs[c.varied[0].Input], inputs[c.varied[1].Input]}
}

func (c *curve) curvePointAt(on *cycle) curvePoint {
	const near = 0.1 // the parameters converge well before the cycle reaches the saddle
	m := curvePoint{c.place(on.inputs), c.kind}
	if c.endless() {
		if m.kind = Homoclinic; c.equilibriumPassed(on, near) != saddle {
			m.kind = SNIC
		}
	}
	return m
}

func (c *curve) bothWays(start *point) []Piece {
	if start == nil {
		return nil
	}
	if c.largest = c.size(start.Info); c.prepare != nil {
		start = c.prepare(start)
	}
	marks, closed := c.oneWay(start.Reversed())
	slices.Reverse(marks)
	if marks = append(marks, c.curvePointAt(start.Info)); !closed {
		ahead, _ := c.oneWay(start)
		marks = append(marks, ahead...)
	}
	return cut(marks)
}

// oneWay follows the curve until it leaves the plane, closes, or its cycles vanish or reach an infinite period.
func (c *curve) oneWay(start *point) (marks []curvePoint, closed bool) {
	const pieces, steps = 4, 300 // a step is cut in pieces for a smooth picture
	// The parameters go as the square of the size to a Bautin point, and as the size itself to a Bogdanov-Takens point.
	const besideBautin, besideBogdanovTakens = 0.02, 1e-3 // shares of the largest size
	vanished := besideBautin
	c.largest = c.size(start.Info)
	if c.endless() {
		vanished = besideBogdanovTakens
	}
	c.follow(start, func(s step) bool {
		end, p := c.curvePointAt(s.To.Info), s.To.Info.problem
		for k := 1.0; k < pieces; k++ {
			marks = append(marks, curvePoint{c.place(p.decode(&p.current, s.Interpolate(k/pieces)).inputs), end.kind})
		}
		if closed = s.From != start && c.comesRound(s, start); closed {
			marks = append(marks[:len(marks)-pieces+1], c.curvePointAt(start.Info))
			return false
		}
		marks, c.largest = append(marks, end), max(c.largest, c.size(s.To.Info))
		return c.size(s.To.Info) > vanished*c.largest && c.size(s.To.Info) < hugeSize && (c.endless() || !c.stands(s)) && len(marks) < pieces*steps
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
func cut(marks []curvePoint) (pieces []Piece) {
	for i := 1; i < len(marks); i++ {
		if i == 1 || marks[i].kind != marks[i-1].kind {
			pieces = append(pieces, Piece{marks[i].kind, [][2]float64{marks[i-1].place}})
		}
		last := &pieces[len(pieces)-1]
		last.Points = append(last.Points, marks[i].place)
	}
	return pieces
}
