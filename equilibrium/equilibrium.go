// Package equilibrium finds the equilibria of a system, proves that it has found them all, and classifies them.
//
// [Find] searches a region with no initial guess. [Near] finds the equilibrium near one state, at any size. A [Field]
// is the compiled rate and Jacobian beneath both, for analyses that call them many times.
package equilibrium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/krawczyk"
	"github.com/dynsim/dynsim/model"
)

// Settings bound the search. Zero values choose defaults.
type Settings struct {
	// Boxes is the most boxes that the proof examines. The default falls with the size of the equations, so that the
	// search takes a few seconds at most. A negative number skips the proof.
	Boxes int
	// Starts is the number of Newton starts when the proof does not finish.
	Starts int
	// Time has no effect: budgets count work.
	Time time.Duration
	// Leading is the number of eigenvalues reported for more than [MaxDense] states. The default is 6.
	Leading int
}

const (
	// maxProven is the most states for which boxes are split.
	maxProven = 40
	// maxJacobianNodes is where the Jacobian takes seconds to write out, as that of a network with its training data does.
	maxJacobianNodes = 300_000
)

// Result lists the equilibria in a region.
type Result struct {
	// Points are sorted by state.
	Points []Point
	// Complete means it is proven that each point stands for exactly one equilibrium, and that the region has no other.
	Complete bool
	// Reason says why the list is not proven complete.
	Reason string
	Region Region
	// Boxes and Starts count the work done.
	Boxes, Starts int
}

// ErrNotFound reports that Newton's method reached no equilibrium.
var ErrNotFound = errors.New("no equilibrium was found near that state; start nearer one, such as where a long run ends")

// Find returns the equilibria of sys in the region that [RegionOf] gives.
//
// It splits the region into boxes, and proves of each, by interval arithmetic and Krawczyk's test, that it holds no
// equilibrium or exactly one. What is left undecided, and any system that intervals cannot cover, goes to Newton's
// method from many starts. A network that its family's theorem shows to contract has one equilibrium at any size.
// Events are ignored.
func Find(ctx context.Context, sys *model.System, settings *Settings) (*Result, error) {
	f, err := NewField(sys)
	if err != nil {
		return nil, err
	}
	s := *cmp.Or(settings, &Settings{})
	f.Leading = cmp.Or(s.Leading, f.Leading)
	g, whyNot := enclose.NewGraph(sys)
	result := &Result{Region: f.region(ctx, g)}
	f.Scale = result.Region.box().Widths()
	c := &catalogue{field: f, region: result.Region.box()}
	if whyNot == nil && f.size <= maxProven && s.Boxes == 0 && f.size*len(expr.Order(g.Rates...)) > maxJacobianNodes {
		whyNot = errors.New("the equations are too long for a proof to be likely, so none is tried unless a number of boxes is given")
	}
	if whyNot == nil && f.size <= maxProven && s.Boxes >= 0 {
		c.prover = krawczyk.New(g, g.Rates, f.Scale)
	}
	switch {
	case s.Boxes < 0:
		result.Reason = "no proof was asked for"
	case f.size > maxSplit && c.onlyOne(ctx):
	case whyNot != nil:
		result.Reason = whyNot.Error()
	case f.size > maxProven:
		result.Reason = fmt.Sprintf("a proof is tried for up to %d states", maxProven)
	default:
		result.Reason = c.search(ctx, s.Boxes)
		result.Boxes = c.prover.Boxes
	}
	if result.Reason != "" && !c.covered {
		result.Starts = c.multistart(ctx, cmp.Or(s.Starts, defaultStarts(f.size)))
	}
	result.Points = c.points(ctx)
	result.Reason = cmp.Or(result.Reason, c.doubt)
	result.Complete = result.Reason == ""
	slices.SortFunc(result.Points, func(a, b Point) int { return slices.Compare(a.State, b.State) })
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return result, nil
}

// Near returns the equilibrium that Newton's method reaches from the flat state x or, failing that, the one that the
// flow leads to.
func Near(ctx context.Context, sys *model.System, x []float64, settings *Settings) (*Point, error) {
	f, err := NewField(sys)
	if err != nil {
		return nil, err
	}
	if len(x) != f.size {
		return nil, fmt.Errorf("the state has %d numbers, but the system has %d", len(x), f.size)
	}
	f.Leading = cmp.Or(cmp.Or(settings, &Settings{}).Leading, f.Leading)
	root := f.near(ctx, x)
	if root == nil {
		return nil, cmp.Or(ctx.Err(), ErrNotFound)
	}
	c := &catalogue{field: f}
	if f.size <= maxProven {
		if g, err := enclose.NewGraph(sys); err == nil {
			c.prover = krawczyk.New(g, g.Rates, f.Scale)
		}
	}
	c.add(ctx, root)
	points := c.points(ctx)
	if ctx.Err() != nil || len(points) == 0 {
		return nil, cmp.Or(ctx.Err(), ErrNotFound)
	}
	return &points[0], nil
}
