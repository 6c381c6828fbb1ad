package orbit

import (
	"context"
	"slices"

	"github.com/dynsim/dynsim/expr"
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

// Curve follows a bifurcation of cycles both ways through a plane. The point comes from a study in either parameter,
// and is no branch point. A homoclinic curve is cut where it turns into a SNIC, and back. The result is empty where the
// curve cannot be started.
func (s *System) Curve(ctx context.Context, from Point, plane Plane) (pieces []Piece, err error) {
	defer expr.Catch(&err)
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

func (s *System) curve(ctx context.Context, kind Type, plane Plane) *curve {
	c := &curve{tracker: s.tracker(ctx, plane.Scale, plane.Vary[:]...), kind: kind}
	if c.endless() {
		c.withConditions, c.prepare, c.admits = atFixedPeriod, c.adjustPeriod, c.staysNear
	} else {
		c.withConditions = withCriticalMultiplier(kind, s.scheme(ctx, c.varied))
		c.admits = c.staysCritical
	}
	return c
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
