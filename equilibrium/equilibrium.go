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

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// Settings bound the search. Zero values choose defaults. Budgets count work, so no result depends on the machine.
type Settings struct {
	// Boxes is the most boxes that the proof examines. The default falls with the size of the equations, so that the
	// search takes seconds at most. A negative number skips the proof.
	Boxes int
	// Starts is the number of starts to search from when the proof does not finish. By default the search goes on
	// until it has met each equilibrium several times, or has done some seconds' work.
	Starts int
	// From holds flat states to search from, one in each row. They replace the default starts unless Starts is set too.
	From mat.Matrix
	// Leading is the number of eigenvalues reported for more than [MaxDense] states, or with delays. The default is 6.
	Leading int
}

// Result lists the equilibria in a region. Goroutines may read it at once.
type Result struct {
	// Points are sorted by state.
	Points []Point
	// Complete means it is proven that each point stands for exactly one equilibrium, and that the region has no other.
	Complete bool
	// Reason says why the list is not proven complete.
	Reason string
	Region Region
	// IndexSum adds up the signs of det(-Jacobian) over the points, if IndexApplies: the flow enters the region
	// everywhere, and each point has such a sign. Any sum but 1 then shows that some equilibria are missing.
	IndexSum     int
	IndexApplies bool
	// Slow holds the slowest points that the search from starts met, the slowest first.
	Slow []SlowPoint
	// Runs holds the runs along which that search drew its starts, with a flat state in each row.
	Runs []*mat.Dense
	// Boxes and Starts count the work done.
	Boxes, Starts int
}

// ErrNotFound reports that Newton's method reached no equilibrium.
var ErrNotFound = errors.New("no equilibrium was found near that state; start nearer one, such as where a long run ends")

// Find returns the equilibria of sys in its region, which it completes much as [RegionOf] does. Rests on a switch count too.
//
// It splits the region into boxes, and proves of each, by interval arithmetic and Krawczyk's test, that it holds no
// equilibrium or exactly one. Where that does not finish or does not apply, it searches from many starts, which also
// finds slow points. A network that is proven globally stable has one equilibrium at any size.
func Find(ctx context.Context, sys *model.System, settings *Settings) (result *Result, err error) {
	defer expr.Catch(&err)
	s := *cmp.Or(settings, &Settings{})
	f, err := s.field(sys)
	if err != nil {
		return nil, err
	}
	given, err := s.givenStarts(f.size)
	if err != nil {
		return nil, err
	}
	own := newForms(f.sys)
	result = &Result{Region: own.holdingAll(f.region(ctx, own.trap))}
	f.Scale = result.Region.box().Widths()
	box := withRounding(result.Region.box()) // an end such as pi has been rounded, and may have an equilibrium on it
	c, err := newCatalogue(f, own, box)
	if err != nil {
		return nil, err
	}
	if result.Region.Source == Chosen && f.size > maxProven { // nothing was sampled to choose it
		c.region = nil
	}
	result.Boxes, result.Reason = c.prove(ctx, own, s.Boxes)
	starts := newMultistart(c, box)
	starts.tryAll(ctx, given)
	if result.Reason != "" && !c.covered && (given == nil || s.Starts > 0) {
		starts.explore(ctx, s.Starts)
	}
	result.Points, result.Slow = c.points(ctx), starts.slowPoints(ctx)
	result.Starts, result.Runs = starts.count, starts.runs
	if s.Boxes == 0 && (result.Reason != "" || result.Region.Source == Chosen) {
		result.completeIfUnique(ctx, f, own)
	}
	result.checkIndices(ctx, f, own)
	result.Reason = cmp.Or(result.Reason, c.doubt)
	result.Complete = result.Reason == ""
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return result, nil
}

func (s *Settings) field(sys *model.System) (*Field, error) {
	if s.Starts < 0 || s.Leading < 0 {
		return nil, fmt.Errorf("Settings.Starts is %d and Settings.Leading is %d; neither may be negative", s.Starts, s.Leading)
	}
	f, err := NewField(sys)
	if err == nil {
		f.Leading = cmp.Or(s.Leading, f.Leading)
	}
	return f, err
}

func (s *Settings) givenStarts(size int) (starts [][]float64, err error) {
	if s.From == nil {
		return nil, nil
	}
	rows, columns := s.From.Dims()
	if columns != size {
		return nil, fmt.Errorf("Settings.From has %d columns, but a flat state has %d elements", columns, size)
	}
	for i := range rows {
		if starts = append(starts, mat.Row(nil, i, s.From)); !finite.All(starts[i]) {
			return nil, fmt.Errorf("row %d of Settings.From is not finite", i)
		}
	}
	return starts, nil
}

// completeIfUnique completes the list of a network that is proven globally stable. Its one equilibrium is either listed,
// and then a chosen region is widened to hold it, or lies outside the model's region.
func (r *Result) completeIfUnique(ctx context.Context, f *Field, own *forms) {
	switch len(r.Points) {
	case 0:
		if r.Region.Source != Given {
			return
		}
		if x := f.near(ctx, f.sys.Initial()); x != nil && !r.Region.box().Grown(fine, f.Scale).Contains(x) && own.globallyStable(ctx) {
			r.Reason = ""
		}
	case 1:
		p := r.Points[0]
		if growing, _ := p.UnstableDirections(); p.Isolated && (growing == 0 || f.delayed != nil) && own.globallyStable(ctx) {
			r.Reason, r.Region = "", r.Region.widened(f.sys, interval.At(p.State))
		}
	}
}

// checkIndices applies the Poincaré-Hopf theorem, which is a check apart from both the proof and the search.
func (r *Result) checkIndices(ctx context.Context, f *Field, own *forms) {
	sum := 0
	for _, p := range r.Points {
		count, known := p.UnstableDirections()
		if !known {
			return
		}
		sum += 1 - 2*(count%2)
	}
	if f.periods != nil || !own.flowEnters(ctx, r.Region) {
		return
	}
	if r.IndexSum, r.IndexApplies = sum, true; sum != 1 {
		r.Reason = fmt.Sprintf("the indices add up to %d and not to 1, so at least %d are missing", sum, max(sum-1, 1-sum))
	}
}

// Near returns the equilibrium that Newton's method reaches from the flat state x or, failing that, the one that the
// flow leads to, or a rest on a switch.
func Near(ctx context.Context, sys *model.System, x []float64, settings *Settings) (p *Point, err error) {
	defer expr.Catch(&err)
	f, err := cmp.Or(settings, &Settings{}).field(sys)
	if err != nil {
		return nil, err
	}
	if len(x) != f.size {
		return nil, fmt.Errorf("the state has %d numbers, but the system has %d", len(x), f.size)
	}
	c, err := newCatalogue(f, newForms(f.sys), nil)
	if err != nil {
		return nil, err
	}
	_ = c.compileProver(0) // without one, the point is just not proven
	for _, start := range c.switches.starts(x) {
		if root := c.field.near(ctx, start); root != nil && c.add(ctx, root) != rejected {
			break
		}
	}
	points := c.points(ctx)
	if ctx.Err() != nil || len(points) == 0 {
		return nil, cmp.Or(ctx.Err(), ErrNotFound)
	}
	return &points[0], nil
}
