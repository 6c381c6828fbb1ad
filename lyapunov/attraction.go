package lyapunov

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
)

// Attraction is a set of states from which every run approaches one equilibrium. It is the union of a ball and of the
// states at which a function V is below a level. Goroutines may share one.
//
// If Round is true, V is the squared distance from the equilibrium, and Matrix is the identity or, above 40 states, nil.
// Otherwise, if Matrix is nil, V is the energy, and the set is the connected part around the equilibrium that lies in the
// region. Or else V = d'Pd, where d is the offset from the equilibrium and P is the Matrix. That solves A'P + PA = -I for
// the Jacobian A, in rescaled units if those of the states differ a thousandfold.
type Attraction struct {
	Equilibrium []float64
	Matrix      *mat.SymDense
	Round       bool
	Level       float64
	// Radius is the Euclidean distance within which every start is proven to approach the equilibrium. It is +Inf if
	// all do, and so then is Level.
	Radius float64
	// Proven is false, and Level and Radius are 0, if no set could be proven. Reason then says why.
	Proven bool
	Reason string
	// Largest means that the search ended by itself and not on its budget. Level is then within 1% of the highest that
	// this V can show, measured from V at the equilibrium, or its set covers the region.
	Largest bool
	// Within is 0 but for a non-hyperbolic equilibrium, which no proof tells from a cluster of equilibria. Runs are then
	// proven to end within this distance of it.
	Within float64
	// Escape is the nearest start that was found, numerically, not to approach the equilibrium, or nil. So the distance to
	// the edge of the basin lies between Radius and EscapeDistance, which is +Inf without such a start.
	Escape         []float64
	EscapeDistance float64

	sets  []func(x []float64) bool // beside the ball
	mutex *sync.Mutex              // for the sets of one analysis, which share their scratch space
}

// Contains reports whether the run from the flat state x is proven to approach the equilibrium. It is false if x has the
// wrong length.
func (a Attraction) Contains(x []float64) bool {
	if !a.Proven || len(x) != len(a.Equilibrium) {
		return false
	}
	if floats.Distance(x, a.Equilibrium, 2) < a.Radius {
		return true
	}
	if a.mutex != nil {
		a.mutex.Lock()
		defer a.mutex.Unlock()
	}
	return slices.ContainsFunc(a.sets, func(contains func([]float64) bool) bool { return contains(x) })
}

// add joins a proven set to the region. Its V is reported if it is the first, or if preferred.
func (a *Attraction) add(set sublevelSet, preferred bool) {
	if !a.Proven || preferred {
		a.Matrix, a.Round, a.Level, a.Largest = set.matrix, set.round, set.level, set.largest
	}
	a.Proven, a.Reason, a.Radius = true, "", max(a.Radius, set.radius)
	if set.contains != nil {
		a.sets = append(a.sets, set.contains)
	}
}

// A sublevelSet is proven to be attracted.
type sublevelSet struct {
	matrix         *mat.SymDense // nil for the energy
	round, largest bool
	level, radius  float64
	contains       func(x []float64) bool // nil for a ball
}

// Memory is what is proven of one stored pattern. Goroutines may share one.
type Memory struct {
	// Region is the position in [Analysis.Regions] of the equilibrium that the pattern leads to as a start, or -1.
	Region int
	// Wrong counts the neurons whose sign at that equilibrium is not the pattern's.
	Wrong int
	// Flips is the most neurons of the pattern that may be flipped, whichever they are, so that the run is still proven
	// to reach that equilibrium. It is -1 if that is not proven of the pattern itself.
	Flips int
}

// AttractionOf returns the region of attraction of the equilibrium that the run from a flat start leads to, with no
// search for other equilibria. It returns [equilibrium.ErrNotFound] if the run does not come to rest at a stable one.
func AttractionOf(ctx context.Context, sys *model.System, start []float64) (a *Attraction, err error) {
	defer expr.Catch(&err)
	if len(start) != sys.Size() {
		return nil, expr.Errorf(expr.Pos{}, "the start has %d numbers, but the system has %d", len(start), sys.Size())
	}
	if err := sys.RequireAutonomous("has no regions of attraction here"); err != nil {
		return nil, err
	}
	s, err := newStudy(sys, nil)
	if err != nil {
		return nil, err
	}
	if err := s.locate(ctx, false); err != nil {
		return nil, err
	}
	end := s.runs.follow(ctx, start)
	if end.rest != nil && end.rest.Stability == equilibrium.Stable {
		s.writeOut()
		region := s.newRegions(ctx, []equilibrium.Point{*end.rest}).prove(ctx, 0)
		a = &region
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if a == nil {
		return nil, equilibrium.ErrNotFound
	}
	return a, nil
}

// attractions sets the regions and the memories.
func (s *study) attractions(ctx context.Context) {
	if s.Global.Proven && s.Global.Equilibrium != nil {
		everything := Attraction{Equilibrium: slices.Clone(s.Global.Equilibrium), EscapeDistance: math.Inf(1)}
		everything.add(s.ball(math.Inf(1)), true)
		s.Regions = []Attraction{everything}
		for _, pattern := range s.patterns() {
			s.Memories = append(s.Memories, Memory{Wrong: wrongSigns(pattern, everything.Equilibrium), Flips: len(pattern)})
		}
		return
	}
	stable := slices.DeleteFunc(slices.Clone(s.points()), func(p equilibrium.Point) bool { return !s.mayAttract(p) })
	place := func(end ending) int {
		if end.rest == nil || !s.mayAttract(*end.rest) {
			return -1
		}
		if i := slices.IndexFunc(stable, func(p equilibrium.Point) bool { return s.runs.same(p.State, end.rest.State) }); i >= 0 {
			return i
		}
		stable = append(stable, *end.rest)
		return len(stable) - 1
	}
	order := []int{place(s.probe(ctx, 0))} // the budget goes to these first
	provable := s.net != nil || s.graph != nil
	if !provable {
		s.Patterns = nil
	}
	for _, pattern := range s.patterns() {
		s.Memories = append(s.Memories, Memory{Region: place(s.runs.follow(ctx, pattern)), Flips: -1})
		order = append(order, s.Memories[len(s.Memories)-1].Region)
	}
	for i := 1; provable && s.worthProbing(i) && s.Equilibria == nil && len(stable) < affordable(thoroughEntries, s.sys.Size()); i++ {
		place(s.probe(ctx, i))
	}
	for i := range stable {
		order = append(order, i)
	}
	r := s.newRegions(ctx, stable)
	s.Regions = make([]Attraction, len(stable))
	for _, i := range order {
		if i >= 0 && s.Regions[i].Equilibrium == nil && ctx.Err() == nil {
			s.Regions[i] = r.prove(ctx, i)
			s.recall(ctx, r, i)
			if s.Progress != nil {
				s.Progress(float64(r.done) / float64(len(stable)))
			}
		}
	}
	s.dropUnprovenNonHyperbolic(stable)
	if i := slices.IndexFunc(s.Regions, func(a Attraction) bool { return math.IsInf(a.Radius, 0) }); i >= 0 {
		s.Global = Global{Proven: true, Margin: 1, Reason: "a quadratic", Equilibrium: slices.Clone(s.Regions[i].Equilibrium)}
	}
}

// mayAttract reports whether a region is sought for an equilibrium.
func (s *study) mayAttract(p equilibrium.Point) bool {
	return p.Stability == equilibrium.Stable || s.falls && p.Isolated && p.Stability == equilibrium.NonHyperbolic
}

// dropUnprovenNonHyperbolic removes the entries of equilibria that are not known to be stable.
func (s *study) dropUnprovenNonHyperbolic(points []equilibrium.Point) {
	for i, p := range slices.Backward(points) {
		if p.Stability == equilibrium.Stable || s.Regions[i].Proven {
			continue
		}
		s.Regions = slices.Delete(s.Regions, i, i+1)
		for k, memory := range s.Memories {
			if memory.Region == i {
				s.Memories[k].Region = -1
			} else if memory.Region > i {
				s.Memories[k].Region--
			}
		}
	}
}

func (s *study) patterns() (rows [][]float64) {
	if s.Patterns == nil {
		return nil
	}
	for i := range s.Patterns.RawMatrix().Rows {
		rows = append(rows, s.Patterns.RawRowView(i))
	}
	return rows
}

// recall fills in the memories that lead to region i.
func (s *study) recall(ctx context.Context, r *regions, i int) {
	for k, pattern := range s.patterns() {
		if memory := &s.Memories[k]; memory.Region == i {
			memory.Wrong, memory.Flips = wrongSigns(pattern, s.Regions[i].Equilibrium), r.flips(ctx, i, s.Regions[i], pattern)
		}
	}
}

func wrongSigns(pattern, state []float64) (count int) {
	for i, x := range pattern {
		if x != 0 && x*state[i] <= 0 {
			count++
		}
	}
	return count
}

// ball returns a ball as a sublevel set.
func (s *study) ball(radius float64) sublevelSet {
	set := sublevelSet{round: true, level: radius * radius * (1 - rounding), radius: radius, largest: math.IsInf(radius, 0)}
	if n := s.sys.Size(); n <= maxStates {
		set.matrix = mat.NewSymDense(n, nil)
		for i := range n {
			set.matrix.SetSym(i, i, 1)
		}
	}
	return set
}
