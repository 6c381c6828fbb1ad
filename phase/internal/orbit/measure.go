package orbit

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/field"
	"github.com/dynsim/dynsim/internal/numeric/vector"
)

// show has the bounds of cycles take in some graphs.
func (t *tracker) show(nodes []*expr.Node) {
	if len(nodes) > 0 {
		t.shown = must(field.Compile(t.sys.model, nodes...))
	}
}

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
