package lyapunov

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/internal/proof/network"
	"github.com/dynsim/dynsim/model"
)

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
	rest := s.runs.follow(ctx, start).rest
	if rest == nil || rest.Stability != equilibrium.Stable {
		return nil, cmp.Or(ctx.Err(), equilibrium.ErrNotFound)
	}
	s.writeOut()
	region := s.newRegions(ctx, []equilibrium.Point{*rest}).prove(ctx, 0)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return &region, nil
}

// attractions sets the regions and the memories.
func (s *study) attractions(ctx context.Context) {
	if s.Global.Proven && s.Global.Equilibrium != nil {
		everything := Attraction{Equilibrium: slices.Clone(s.Global.Equilibrium), EscapeDistance: math.Inf(1)}
		everything.add(s.ball(math.Inf(1)), true)
		s.Regions = []Attraction{everything}
		for _, pattern := range s.patterns {
			wrong, flips := everything.recall(ctx, pattern, nil)
			s.Memories = append(s.Memories, Memory{Wrong: wrong, Flips: flips})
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
		s.patterns = nil
	}
	for _, pattern := range s.patterns {
		s.Memories = append(s.Memories, Memory{Region: place(s.runs.follow(ctx, pattern)), Flips: -1})
		order = append(order, s.Memories[len(s.Memories)-1].Region)
	}
	for i := 1; provable && s.worthProbing(i) && s.Equilibria == nil && len(stable) < affordable(thoroughEntries, s.sys.Size()); i++ {
		place(s.probe(ctx, i))
	}
	r := s.newRegions(ctx, stable)
	s.Regions = make([]Attraction, len(stable))
	for _, i := range append(order, vector.Indices(len(stable))...) {
		if i < 0 || s.Regions[i].Equilibrium != nil || ctx.Err() != nil {
			continue
		}
		s.Regions[i] = r.prove(ctx, i)
		for k, pattern := range s.patterns {
			if memory := &s.Memories[k]; memory.Region == i {
				memory.Wrong, memory.Flips = s.Regions[i].recall(ctx, pattern, r.tubes)
			}
		}
		if s.Progress != nil {
			s.Progress(float64(r.done) / float64(len(stable)))
		}
	}
	s.dropUnprovenNonHyperbolic(stable)
	if i := slices.IndexFunc(s.Regions, func(a Attraction) bool { return math.IsInf(a.Radius, 0) }); i >= 0 {
		s.Global = Global{Proven: true, Margin: 1, Reason: "a quadratic", Equilibrium: slices.Clone(s.Regions[i].Equilibrium)}
	}
}

// prove returns the region of stable equilibrium i.
func (r *regions) prove(ctx context.Context, i int) Attraction {
	p, n := r.stable[i], len(r.box)
	a := Attraction{Equilibrium: slices.Clone(p.State), EscapeDistance: math.Inf(1), Reason: "no quadratic is proven to fall near the equilibrium"}
	r.done++
	thorough := r.done <= affordable(thoroughEntries, n)
	switch {
	case p.Stability != equilibrium.Stable:
		r.byLaSalle(ctx, &a, p)
	case r.net == nil && r.graph == nil:
		a.Reason = fmt.Sprintf("%v, and %v", r.notNetwork, r.whyNot)
	case r.done > r.wanted(len(r.stable)):
		a.Reason, a.Skipped = "no proof was tried", true
	default:
		shape := sync.OnceValue(func() *mat.SymDense { return r.lyapunovMatrix(ctx, p.State) })
		if r.net != nil {
			r.bySectors(ctx, &a, shape, thorough)
		}
		if r.graph != nil && !math.IsInf(a.Radius, 0) {
			r.byIntervals(ctx, &a, p, shape)
		}
	}
	if thorough && !math.IsInf(a.Radius, 0) && (a.Proven || p.Stability == equilibrium.Stable && n <= network.MaxSize) {
		if a.Proven {
			r.runs.spent = 0
		}
		if a.Escape = r.runs.nearestEscape(ctx, p, a.Radius, statesOf(r.points(), r.runs.rests), r.box.Mid()); a.Escape != nil {
			a.EscapeDistance = floats.Distance(a.Escape, p.State, 2)
		}
	}
	return a
}

// mayAttract reports whether a region is sought for an equilibrium.
func (s *study) mayAttract(p equilibrium.Point) bool {
	return p.Stability == equilibrium.Stable || s.falls && p.Isolated && p.Stability == equilibrium.NonHyperbolic
}

// dropUnprovenNonHyperbolic removes the entries of equilibria that are not known to be stable.
func (s *study) dropUnprovenNonHyperbolic(points []equilibrium.Point) {
	kept := slices.DeleteFunc(vector.Indices(len(points)), func(i int) bool {
		return points[i].Stability != equilibrium.Stable && !s.Regions[i].Proven
	})
	for to, from := range kept {
		s.Regions[to] = s.Regions[from]
	}
	s.Regions = s.Regions[:len(kept)]
	for k, memory := range s.Memories {
		s.Memories[k].Region = slices.Index(kept, memory.Region)
	}
}
