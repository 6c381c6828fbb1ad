package enclose

import (
	"math"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Function bounds one scalar expression with the help of its gradient. It serves one goroutine.
type Function struct {
	tape *Tape // the value; the gradient
}

// Function compiles a scalar of the graph.
func (g *Graph) Function(f *expr.Node) *Function {
	return &Function{g.Tape([]*expr.Node{f}, g.Jacobian(f))}
}

// Len returns the number of operations in one call of Range.
func (f *Function) Len() int { return f.tape.Len(1) + f.tape.Len(0) }

// At encloses the value at a point.
func (f *Function) At(x []float64) interval.Interval { return f.tape.At(x).Group(0)[0] }

// Gradient encloses the gradient over a box, until the next call.
func (f *Function) Gradient(box interval.Box) interval.Box { return f.tape.Over(box).Group(1) }

// Range encloses the values over a box. Where the plain enclosure is not already enough for the caller, it adds the
// mean value theorem, whose overestimate shrinks with the square of the box. It also returns how much each coordinate
// may move the value, or nil if that is not known.
func (f *Function) Range(box interval.Box, enough func(interval.Interval) bool) (y interval.Interval, effects []float64) {
	y = f.tape.Over(box).Group(0)[0]
	if !y.Continuous() || enough(y) {
		return y, nil
	}
	slopes := f.tape.Group(1)
	if !slopes.Bounded() {
		return y, nil
	}
	mid := box.Mid()
	linear := f.At(mid)
	effects = make([]float64, len(box))
	for i, slope := range slopes {
		term := interval.Mul(slope, interval.Sub(box[i], interval.Point(mid[i])))
		linear, effects[i] = interval.Add(linear, term), term.Width()
	}
	return interval.Interval{Lo: max(y.Lo, linear.Lo), Hi: min(y.Hi, linear.Hi), Flaws: y.Flaws}, effects
}

// Below reports whether the values over a box are proven to be less than a level.
func (f *Function) Below(box interval.Box, level float64) bool {
	below := func(y interval.Interval) bool { return y.Hi < level && y.Defined() }
	y, _ := f.Range(box, below)
	return below(y)
}

// Axis picks the coordinate to split: the one with the most effect, among those that are not already far narrower
// than the rest.
func Axis(box interval.Box, scale, effects []float64) int {
	axis, widest := box.Widest(scale)
	const maxAspect = 64
	best := 0.0
	for i, effect := range effects {
		if effect > best && !math.IsInf(effect, 0) && box[i].Width()/scale[i] > widest/maxAspect {
			axis, best = i, effect
		}
	}
	return axis
}
