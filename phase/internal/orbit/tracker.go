package orbit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/continuation"
)

type (
	point = continuation.Point[*cycle]
	step  = continuation.Step[*cycle]
)

// offCentre is the share at which a step or a gap is cut, since the middle of a symmetric one is singular.
const offCentre = 0.47

// A tracker holds what stays the same along a curve of cycles.
type tracker struct {
	ctx    context.Context
	sys    *System
	scheme scheme
	runs   *runner // of the search
	field  *field.Field
	shown  *field.Function // of the graphs that the bounds of cycles take in, or nil
	widths []float64       // of the region, which say only how the elements compare
	varied []continuation.Parameter
	// zoom gives more weight to the parameters, for a family that spans little of their range.
	zoom float64
	// withConditions adds to a problem what else the curve must meet.
	withConditions func(*problem) continuation.Problem[*cycle]
	// prepare, unless it is nil, may exchange a point for another before a step is taken from it.
	prepare func(*point) *point
	// admits, unless it is nil, may refuse a step.
	admits func(step) bool
}

func (s *System) tracker(ctx context.Context, widths []float64, varied ...continuation.Parameter) *tracker {
	plain := func(p *problem) continuation.Problem[*cycle] { return p }
	t := &tracker{ctx: ctx, sys: s, scheme: s.scheme(ctx, varied), runs: &runner{ctx: ctx}, field: s.field(), widths: widths, varied: varied, zoom: 1, withConditions: plain}
	t.field.Wide = true // as the branches of equilibria have had it compiled
	return t
}

// scheme returns the best one for following cycles in some parameters.
func (s *System) scheme(ctx context.Context, varied []continuation.Parameter) scheme {
	if s.smooth && s.size <= mostCollocated {
		return &collocation{field: s.pointwise(inputsOf(varied))}
	}
	if s.size > mostDense {
		return s.shooting(ctx, economical)
	}
	return s.shooting(ctx, precise)
}

// spent returns the share that has been used of the work that one study may take.
func (t *tracker) spent() float64 { return t.scheme.spent() + t.sys.shareOfBudget(t.runs.work) }

func (t *tracker) appendShown(dst, x, inputs []float64) []float64 {
	if t.shown == nil {
		return dst
	}
	copy(t.shown.Inputs, inputs)
	return t.shown.Append(dst, 0, x)
}

// Scale returns the unit of each element: its extent, or for one that hardly varies a share of its width.
func Scale(extent, widths []float64) []float64 {
	const floor = 0.2
	size, scale := min(relativeSize(extent, widths), 1), make([]float64, len(extent))
	for j, width := range widths {
		scale[j] = max(extent[j], floor*size*width)
	}
	return scale
}

func relativeSize(extent, widths []float64) float64 { return vector.Metric{Unit: widths}.Norm(extent) }

// measure gives a cycle its bounds, once, and reports whether it has any.
func (t *tracker) measure(c *cycle) bool {
	if c.low != nil {
		return true
	}
	path := t.scheme.path(c.solution)
	if path == nil {
		return false
	}
	c.resets = len(resetTimes(path))
	if t.shown != nil {
		var both []float64
		for i := range path.Len() {
			both = t.appendShown(append(both, path.At(i)...), path.At(i), c.inputs)
		}
		path.States = both
	}
	c.low, c.high = bounds(path, t.sys.smooth)
	return true
}

func (c *cycle) extent() []float64 { return vector.Difference(c.high, c.low)[:len(c.turns)] }

// size returns the extent of a measured cycle in widths of the region.
func (t *tracker) size(c *cycle) float64 { return relativeSize(c.extent(), t.widths) }

// passesCheck reports whether a cycle passes the check, and measures it.
func (t *tracker) passesCheck(c *cycle) bool { return t.scheme.verify(c) && t.measure(c) }

// same reports whether two cycles at one value are equal, or images of each other under a symmetry.
func (t *tracker) same(a, b *cycle) bool {
	const samePeriod, sameExtent, sameGrowth = 1e-4, 2e-3, 1e-3
	const leastGrowth = -10 // a smaller multiplier has few digits
	if math.Abs(a.period()/b.period()-1) > samePeriod || !t.measure(a) || !t.measure(b) {
		return false
	}
	metric := vector.Metric{Unit: a.problem.scale, Period: t.sys.angles()}
	// In-phase and antiphase cycles may have all but the same bounds, and then differ in stability.
	if a.index() == b.index() && metric.Within(a.low, b.low, sameExtent) && metric.Within(a.high, b.high, sameExtent) {
		return true
	}
	first, second := a.extent(), b.extent()
	slices.Sort(first)
	slices.Sort(second)
	floor := sameExtent * slices.Min(metric.Unit)
	return math.Abs(max(a.growth(0), leastGrowth)-max(b.growth(0), leastGrowth)) < sameGrowth*(1+math.Abs(a.growth(0))) &&
		slices.EqualFunc(first, second, func(x, y float64) bool { return math.Abs(x-y) <= sameExtent*x+floor })
}

// problemOn returns the problem around a base that has the extent of a cycle.
func (t *tracker) problemOn(base *solution, c *cycle) *problem {
	extent := c.extent()
	scale := Scale(extent, t.widths)
	p := newProblem(t.scheme, base, scaledNorm(extent, scale), scale, t.varied)
	floats.Scale(t.zoom, p.weights[p.stretchIndex()+1:])
	return p
}

// problemAt returns the problem around a guess, or nil.
func (t *tracker) problemAt(guess *solution) *problem {
	c := &cycle{solution: guess}
	if guess == nil || !t.measure(c) {
		return nil
	}
	return t.problemOn(guess, c)
}
