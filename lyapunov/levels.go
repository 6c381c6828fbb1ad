package lyapunov

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/prove"
)

// highestSet returns the set of the highest level that it can prove to lead into a trap around the centre.
func (t *paving) highestSet(ctx context.Context, centre interval.Box, trap func(interval.Box) bool, budget int) (set sublevelSet, ok bool) {
	best, largest := t.highestLevel(ctx, centre, trap, budget)
	if best == nil {
		return set, false
	}
	cells, level := best.cells, best.level
	return sublevelSet{level: level, largest: largest, radius: t.inscribedRadius(centre.Mid(), level), contains: func(x []float64) bool {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		return t.energy.At(x).Hi < level && slices.ContainsFunc(cells, func(c *cell) bool { return c.box.Contains(x) })
	}}, true
}

// byLaSalle proves a level around a non-hyperbolic equilibrium, where no quadratic falls. Runs can then only rest, and so
// end, in a small box around it, which is shrunk for as long as the level holds.
func (r *regions) byLaSalle(ctx context.Context, a *Attraction, p equilibrium.Point) {
	const firstSize, shrinkage = 0.04, 2 // as a fraction of the region
	if r.paving == nil || len(r.box) > maxPaved {
		return
	}
	budget, widths := r.share(r.paving.cost, len(r.box) <= 2), r.box.Widths()
	trap := interval.At(p.State).Grown(firstSize, widths)
	if slices.ContainsFunc(r.points(), func(q equilibrium.Point) bool { return trap.Contains(q.State) && !slices.Equal(q.State, p.State) }) {
		return
	}
	set, ok := r.paving.highestSet(ctx, trap, trap.Encloses, budget)
	if !ok {
		return
	}
	for size, limit := firstSize/shrinkage, r.paving.work+budget; size > shrinkage*smallestCell; size /= shrinkage {
		smaller := interval.At(p.State).Grown(size, widths)
		if f := (floodFill{paving: r.paving, centre: smaller, trap: smaller.Encloses, level: set.level, limit: limit}); f.run() != held {
			break
		}
		trap = smaller
	}
	a.add(set, true)
	a.Within = floats.Norm(trap.Widths(), 2) / 2 * (1 + smallestCell)
}

// byLowestSaddle proves a level from the list of all equilibria, in any dimension. Every run in the region ends at one
// of them. The edge of the basin is invariant, so if the set met it, a run along it would end in the set, at an
// equilibrium that is not stable and not below this one. The lowest of those therefore gives a level.
func (r *regions) byLowestSaddle(ctx context.Context, a *Attraction, p equilibrium.Point) {
	if r.paving == nil || !r.strictly || r.Equilibria == nil || !r.Equilibria.Complete || !p.Proven || !r.interior(enclosure(p)) {
		return
	}
	if r.saddles == nil && r.paving.keepsRunsIn(r.box) && lipschitz(r.slopes, r.box) {
		r.saddles = interval.Box{r.paving.root.energy}
		r.saddles[0].Lo = r.saddles[0].Hi // the whole region
		for _, q := range r.points() {
			if q.Stability != equilibrium.Stable || r.secondDerivativeTest(q) != Yes {
				energy, _ := r.paving.energy.Range(enclosure(q), never)
				r.saddles = append(r.saddles, energy)
			}
		}
	}
	own, _ := r.paving.energy.Range(enclosure(p), never)
	level := math.Inf(1)
	for _, energy := range r.saddles {
		if !(energy.Hi < own.Lo) {
			level = min(level, energy.Lo)
		}
	}
	if own.Hi < level && level < math.Inf(1) && ctx.Err() == nil {
		a.add(sublevelSet{level: level, radius: r.paving.inscribedRadius(p.State, level), contains: func(x []float64) bool {
			r.paving.mutex.Lock()
			defer r.paving.mutex.Unlock()
			return r.box.Contains(x) && r.paving.belowAlong(interval.At(p.State), interval.At(x), level, 0)
		}}, true)
	}
}

// belowAlong reports whether the energy is proven to be below a level along a segment.
func (t *paving) belowAlong(from, to interval.Box, level float64, depth int) bool {
	const maxDepth = 12
	hull := from.Hull(to)
	if t.energy.Below(hull, level) {
		return true
	}
	middle := interval.At(hull.Mid())
	return depth < maxDepth && t.energy.Below(middle, level) && t.belowAlong(from, middle, level, depth+1) && t.belowAlong(middle, to, level, depth+1)
}

// inscribedRadius returns that of a ball within the region in which the energy is proven to be below a level. It is
// branch and bound, with the nearest box first.
func (t *paving) inscribedRadius(centre []float64, level float64) float64 {
	const mostBoxes, operations, tolerance = 4000, 2_000_000, 0.005
	radius := math.Inf(1)
	for i, side := range t.root.box {
		radius = min(radius, centre[i]-side.Lo, side.Hi-centre[i])
	}
	distance := func(box interval.Box) (sum float64) {
		for i, side := range box {
			sum = math.Hypot(sum, interval.Sub(side, interval.Point(centre[i])).Mig())
		}
		return sum
	}
	ones := slices.Repeat([]float64{1}, len(centre))
	var queue prove.Queue[interval.Box]
	queue.Push(0, interval.At(centre).Grown(max(radius, 0), ones))
	for boxes := 0; queue.Len() > 0; boxes++ {
		nearest, box := queue.Pop()
		if t.energy.Below(box, level) && nearest < radius {
			continue
		}
		axis, size := box.Widest(ones)
		lower, upper, ok := box.Split(axis)
		if !ok || nearest >= radius || size < tolerance*nearest || boxes > min(mostBoxes, operations/t.energy.Len()) {
			radius = min(radius, nearest)
			break
		}
		queue.Push(distance(lower), lower)
		queue.Push(distance(upper), upper)
	}
	return max(radius, 0) * (1 - rounding)
}

// byIntervals proves a small ellipsoid first. A level of the energy then need only lead into it.
func (r *regions) byIntervals(ctx context.Context, a *Attraction, p equilibrium.Point, shape func() *mat.SymDense) {
	n := len(r.box)
	if n > maxPaved {
		r.byLowestSaddle(ctx, a, p)
		if a.Proven {
			return // splitting boxes would add little
		}
	}
	var centre interval.Box
	if p.Proven {
		centre = enclosure(p)
	} else if centre = encloseRoot(r.slopes, p.State, r.box.Widths()); centre == nil {
		a.Reason = "the equilibrium itself is not proven"
		return
	}
	e := newEllipsoid(r.graph, centre, shape())
	if e == nil {
		return
	}
	whole, _ := e.value.Range(r.box.Hull(centre), never)
	if e.core(r.slopes, whole.Hi); e.level == 0 {
		return
	}
	a.add(e.set(ctx, p.State), false)
	if r.paving != nil && n <= maxPaved {
		if set, ok := r.paving.highestSet(ctx, centre, e.contains, r.share(r.paving.cost, n <= 2)); ok {
			a.add(set, true)
			return
		}
	}
	if n > maxStates {
		return
	}
	rate := r.graph.Function(e.rate)
	largest := e.level >= whole.Hi || e.widen(ctx, rate, whole.Hi, r.share(rate.Len()+2*e.value.Len(), false))
	set := e.set(ctx, p.State)
	set.largest = largest
	a.add(set, a.Matrix != set.matrix || a.Level <= set.level)
}
