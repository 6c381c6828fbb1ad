package lyapunov

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// A terrain is the energy over a tree of boxes that grows as it is needed.
//
// To prove a level, it is flooded from the equilibrium through every box that may lie below that level. A box is safe
// if runs cannot come to rest in it or leave the region from it, or if it lies in an ellipsoid that is known to attract.
// If the flood meets only safe boxes, a run that starts in it stays in it, so it must end in the ellipsoid (LaSalle).
type terrain struct {
	root   *cell
	scale  []float64
	energy *enclose.Function
	field  *enclose.Tape
	slopes *enclose.Tape
	// rate is V', unless that is known to be negative wherever the rates are not 0. If it is only known not to be
	// positive, third is its second derivative: a run cannot stay where V' is 0 if that is negative.
	rate  *enclose.Function
	third *enclose.Function
	rests [][]float64 // the equilibria
	work  int         // in cells made
	round int
}

type cell struct {
	box          interval.Box
	energy       interval.Interval
	safe         bool // whatever the equilibrium
	lower, upper *cell
	flooded      int   // the last round in which it was
	from         *cell // which cell the flood then came from
}

func (s *study) newTerrain() *terrain {
	g := s.graph
	t := &terrain{scale: s.box.Widths(), energy: g.Function(s.energy), field: g.Tape(g.Rates), slopes: g.Tape(g.Rates, g.Jacobian(g.Rates...))}
	if !s.strictly {
		t.rate = g.Function(s.rate)
	}
	if s.falls && !s.strictly {
		t.third = g.Function(g.Along(g.Rates, g.Along(g.Rates, s.rate)...)[0])
	}
	for _, p := range s.points() {
		t.rests = append(t.rests, p.State)
	}
	t.root = &cell{box: s.box}
	t.root = t.newCell(s.box)
	return t
}

func (t *terrain) cost() int {
	cost := t.energy.Len() + t.field.Len()
	if t.rate != nil {
		cost += t.rate.Len()
	}
	return cost
}

func (t *terrain) newCell(box interval.Box) *cell {
	t.work++
	c := &cell{box: box}
	c.energy, _ = t.energy.Range(box, func(interval.Interval) bool { return false })
	if !c.energy.Continuous() {
		c.energy = interval.Unknown()
		return c
	}
	c.safe = t.moving(box) && t.sealed(box)
	return c
}

// moving reports whether the energy falls along every run in the box.
func (t *terrain) moving(box interval.Box) bool {
	rates := t.field.Over(box).Group(0)
	switch {
	case rates.Flaws()&(interval.Jump|interval.Gap) != 0:
		return false
	case t.rate == nil:
		return rates.ExcludesZero()
	}
	negative := func(y interval.Interval) bool { return y.Hi < 0 && y.Defined() }
	y, _ := t.rate.Range(box, negative)
	if !negative(y) && t.third != nil && y.Flaws|rates.Flaws() == 0 {
		y, _ = t.third.Range(box, negative)
	}
	return negative(y)
}

// sealed reports whether no run leaves the region where the box touches its edge. The flow must point inward there,
// or along the edge, as where a population is 0. That also holds runs in if they are unique (Nagumo).
func (t *terrain) sealed(box interval.Box) bool {
	for i, edge := range t.root.box {
		for side, at := range [2]float64{edge.Lo, edge.Hi} {
			if !box[i].Contains(at) {
				continue
			}
			face := slices.Clone(box)
			face[i] = interval.Point(at)
			outward := interval.Scale(float64(2*side-1), t.field.Over(face).Group(0)[i]).Hi
			if !(outward < 0 || outward == 0 && t.lipschitz(face.Grown(1e-9, t.scale))) {
				return false
			}
		}
	}
	return true
}

func (t *terrain) lipschitz(box interval.Box) bool {
	return t.slopes.Over(box).Group(0).Flaws()&(interval.Jump|interval.Gap) == 0 && t.slopes.Group(1).Bounded()
}

func (t *terrain) split(c *cell) bool {
	axis, size := c.box.Widest(t.scale)
	lower, upper, ok := c.box.Split(axis)
	ok = ok && size > 1e-7
	if ok {
		c.lower, c.upper = t.newCell(lower), t.newCell(upper)
	}
	return ok
}

// highest returns the highest level that it can prove within a budget of new cells, by bisection.
func (t *terrain) highest(ctx context.Context, core *ellipsoid, budget int) (level float64, largest, ok bool) {
	base, _ := t.energy.Range(core.centre, func(interval.Interval) bool { return false })
	lo, hi := base.Hi, t.root.energy.Hi
	if !base.Bounded() || !t.root.box.Meets(core.centre) {
		return 0, false, false
	}
	end, largest := t.work+budget, true
	trials := []float64{math.Nextafter(hi, math.Inf(1))}
	if pass := t.lowestPass(core.centre); pass < hi {
		// The nearer a level is to a saddle the more it costs, so the easy ones go first.
		hi, trials = pass, []float64{pass - 0.2*(pass-lo), pass - 0.04*(pass-lo), pass - 2*tolerance*(pass-lo)}
	} else if math.IsInf(hi, 0) {
		hi, trials = lo+1e3*(1+math.Abs(lo)), nil
	}
	for range 60 {
		depth := hi - base.Hi
		if hi-lo <= 3*tolerance*depth || depth < 1e-12*math.Abs(lo) || ctx.Err() != nil {
			break
		}
		trial, guess := (lo+hi)/2, len(trials) == 0
		if !guess {
			trial, trials = trials[0], trials[1:]
		}
		f := flood{terrain: t, core: core, level: trial, limit: t.work + (end-t.work)*3/4}
		switch f.run() {
		case held:
			lo, ok = trial, true
		case exhausted:
			hi, largest = trial, false
		case blocked:
			// The obstacle is often the saddle that sets the level, so try on both sides of it.
			if at, gap := f.obstacle.energy.Hi, 1.4*tolerance*(f.obstacle.energy.Hi-base.Hi); guess {
				trials = []float64{at - gap, at + gap}
			}
			hi = trial
		}
		trials = slices.DeleteFunc(trials, func(level float64) bool { return !(lo < level && level < hi) })
	}
	return lo, largest, ok
}

// lowestPass returns the least energy of the other equilibria that top a straight path from this one, judged by
// samples. No level above it holds.
func (t *terrain) lowestPass(from interval.Box) float64 {
	const steps = 32
	start, lowest := from.Mid(), math.Inf(1)
	x, step := make([]float64, len(start)), make([]float64, len(start))
	for _, end := range t.rests {
		top := t.energy.At(end).Hi
		floats.SubTo(step, end, start)
		rising := top < lowest && !from.Contains(end)
		for i := 0.0; i < steps && rising; i++ {
			rising = t.energy.At(floats.AddScaledTo(x, start, i/steps, step)).Hi < top
		}
		if rising {
			lowest = top
		}
	}
	return lowest
}

// A flood is the test of one level.
type flood struct {
	*terrain
	core  *ellipsoid
	level float64
	limit int // on the work

	deep, shore []*cell // flooded cells that lie wholly below the level, and the others
	obstacle    *cell
}

type result int

const (
	held result = iota
	blocked
	exhausted
)

// run floods deep cells first. An obstacle that is reached only across the shore may lie beyond a ridge that the cells
// are too coarse to show, so then the shore is split where it was crossed, and the flood starts again.
func (f *flood) run() result {
	for f.work < f.limit {
		f.round++
		f.deep, f.shore, f.obstacle = nil, nil, nil
		c := &cell{box: f.core.centre}
		for crossed := 0; f.spread(f.root, c); {
			switch {
			case len(f.deep) > 0:
				c, f.deep = f.deep[0], f.deep[1:]
			case crossed < len(f.shore):
				c, crossed = f.shore[crossed], crossed+1
			default:
				return held
			}
		}
		f.work += len(f.shore) / 10
		if f.obstacle == nil {
			break
		}
		if !f.refineCrossing(c) {
			return blocked
		}
	}
	return exhausted
}

// refineCrossing splits the shore along the way by which the flood came to c, and reports whether there was any.
func (f *flood) refineCrossing(c *cell) (progress bool) {
	for ; c.from != nil; c = c.from {
		if c.energy.Hi < f.level {
			continue
		}
		_, size := c.box.Widest(f.scale)
		near := c.box.Grown(2, c.box.Widths())
		for _, other := range f.shore {
			if other.lower != nil || !other.box.Meets(near) {
				continue
			}
			if _, own := other.box.Widest(f.scale); own >= 0.9*size {
				progress = f.split(other) || progress
			}
		}
	}
	return progress
}

// spread floods the cells under c that touch another. It returns false at an obstacle, or at the limit.
func (f *flood) spread(c, from *cell) bool {
	if c.flooded == f.round || c.energy.Lo >= f.level || !c.box.Meets(from.box) {
		return true
	}
	deep := c.energy.Hi < f.level
	if c.lower == nil || deep && c.safe {
		if c.safe || f.attracts(c.box) {
			c.flooded, c.from = f.round, from
			if deep {
				f.deep = append(f.deep, c)
			} else {
				f.shore = append(f.shore, c)
			}
			return true
		}
		if f.work >= f.limit {
			return false
		}
		if deep && f.hopeless(c) || !f.split(c) {
			f.obstacle = c
			return false
		}
	}
	return f.spread(c.lower, from) && f.spread(c.upper, from)
}

// hopeless reports whether splitting an unsafe cell is of no use.
func (f *flood) hopeless(c *cell) bool {
	mid := interval.At(c.box.Mid())
	return !f.moving(mid) && !f.attracts(mid)
}

func (f *flood) attracts(box interval.Box) bool {
	for i, x := range box { // most boxes are nowhere near
		if math.Abs(x.Lo-f.core.centre[i].Lo) > f.core.extents[i]*math.Sqrt(f.core.level) {
			return false
		}
	}
	v, _ := f.core.value.Range(box, func(v interval.Interval) bool { return v.Hi < f.core.level })
	return v.Hi < f.core.level
}
