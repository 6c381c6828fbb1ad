package lyapunov

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/certificate"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/prove"
)

// encloseRoot returns a small box around x that is proven to hold one equilibrium, by the interval Newton method, or nil.
// The tape has the rates, and then their Jacobian, which takes too long to write out again for Krawczyk's test.
func encloseRoot(field *enclose.Tape, x, scale []float64) interval.Box {
	const size = 1e-9 // as a fraction of the scale
	n, box, rates := len(x), interval.At(x).Grown(size, scale), slices.Clone(field.At(x).Group(0))
	if !lipschitz(field, box) {
		return nil
	}
	jacobian := interval.NewMatrix(n, n)
	for k, slope := range field.Group(1) {
		jacobian.Set(k/n, k%n, slope)
	}
	inverse, ok := jacobian.Inverse()
	if !ok {
		return nil
	}
	root := inverse.MulVec(rates)
	for i, step := range root {
		root[i] = interval.Sub(interval.Point(x[i]), step)
	}
	if !box.Encloses(root) {
		return nil
	}
	return root
}

// An ellipsoid is the family of sets V < level, for V = d'Pd, where d is the offset from the true equilibrium.
type ellipsoid struct {
	centre  interval.Box
	matrix  *mat.SymDense
	extents []float64 // the set V <= 1 is proven to lie within these distances of the centre
	v, rate *expr.Node
	value   *enclose.Function
	level   float64 // proven so far
}

func newEllipsoid(g *enclose.Graph, centre interval.Box, p *mat.SymDense) *ellipsoid {
	if p == nil {
		return nil
	}
	n := len(centre)
	e := &ellipsoid{centre: centre, matrix: p}
	inverse, ok := certificate.DefiniteInverse(p)
	if !ok {
		return nil
	}
	offsets, images := make([]*expr.Node, n), make([]*expr.Node, n)
	for i := range n {
		e.extents, offsets[i] = append(e.extents, interval.Sqrt(inverse.At(i, i)).Hi), expr.Sub(g.Inputs[i], g.Constant(centre[i]))
	}
	e.v = expr.Number(0)
	for i := range n {
		row := make([]*expr.Node, n)
		for j := range row {
			row[j] = g.Constant(interval.Point(p.At(i, j)))
		}
		images[i] = enclose.Dot(row, offsets)
		cross := expr.Mul(offsets[i], enclose.Dot(row[:i], offsets[:i]))
		e.v = expr.Add(e.v, expr.Add(expr.Mul(row[i], expr.Mul(offsets[i], offsets[i])), expr.Add(cross, cross)))
	}
	e.rate, e.value = enclose.Dot(images, g.Rates), g.Function(e.v) // half the rate has the same sign
	return e
}

// around returns a box that holds the set V <= level.
func (e *ellipsoid) around(level float64) interval.Box {
	return e.centre.Grown(math.Sqrt(level)*(1+rounding), e.extents)
}

// core proves the highest level that it can from the Jacobian alone. By the mean value theorem the rates are J d for
// some J within its bounds, so V' = 2 d'PJd is negative if every PJ is negative definite.
func (e *ellipsoid) core(field *enclose.Tape, most float64) {
	n := len(e.centre)
	p, product := mat.DenseCopyOf(e.matrix).RawMatrix().Data, make(interval.Box, n*n)
	holds := func(level float64) bool {
		if !lipschitz(field, e.around(level)) {
			return false
		}
		interval.Product(product, p, field.Group(1), n)
		return interval.NegativeDefinite(product, n)
	}
	const lowest = 1e-60 // as a fraction of the most
	lo, hi := lowest*most, (1+3*levelTolerance)*most
	for hi > (1+levelTolerance)*lo {
		if mid := math.Sqrt(lo) * math.Sqrt(hi); holds(mid) {
			lo, e.level = mid, min(mid, most)
		} else {
			hi = mid
		}
	}
}

// widen raises the level to the least V at which V' may not be negative, by branch and bound with the lowest V first.
// It reports whether it got to within the tolerance of that.
func (e *ellipsoid) widen(ctx context.Context, rate *enclose.Function, most float64, budget int) (best bool) {
	core, ceiling := e.around(e.level), most
	var queue prove.Queue[interval.Box]
	queue.Push(0, e.around(most))
	for boxes := 0; queue.Len() > 0; boxes++ {
		floor, box := queue.Pop()
		e.level = max(e.level, min(floor, most))
		best = floor >= ceiling*(1-levelTolerance)
		if best || boxes >= budget || ctx.Err() != nil {
			return best
		}
		y, effects := rate.Range(box, negative)
		if negative(y) || core.Encloses(box) {
			continue
		}
		if mid := box.Mid(); !core.Contains(mid) && !negative(rate.At(mid)) {
			ceiling = min(ceiling, e.value.At(mid).Hi)
		}
		lower, upper, ok := box.Split(enclose.Axis(box, e.extents, effects))
		if _, size := box.Widest(e.extents); !ok || size < smallestCell*math.Sqrt(floor) {
			return true
		}
		for _, part := range []interval.Box{lower, upper} {
			if v, _ := e.value.Range(part, func(v interval.Interval) bool { return v.Lo >= ceiling }); v.Hi > e.level {
				queue.Push(max(v.Lo, floor), part)
			}
		}
	}
	e.level = most
	return true
}

// set returns a set about x, the float that stands for the equilibrium, that lies within the proven one.
func (e *ellipsoid) set(ctx context.Context, x []float64) sublevelSet {
	root := interval.Sub(interval.Sqrt(interval.Point(e.level)), interval.Sqrt(interval.New(0, e.value.At(x).Hi)))
	size := interval.Point(max(root.Lo, 0))
	return quadraticSet(x, e.matrix, interval.Square(size).Lo, interval.Div(size, interval.Point(certificate.NormBound(ctx, e.matrix))).Lo)
}

// contains reports whether a box is proven to lie in the set.
func (e *ellipsoid) contains(box interval.Box) bool { return e.value.Below(box, e.level) }
