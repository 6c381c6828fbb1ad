package lyapunov

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/prove"
)

// solveLyapunov returns the P with A'P + PA = -I, for an A whose eigenvalues all have negative real parts, or nil.
// It is Roberts' iteration for the matrix sign function, scaled by the determinant.
func solveLyapunov(a *mat.Dense) *mat.SymDense {
	n, _ := a.Dims()
	a, q := mat.DenseCopyOf(a), mat.DenseCopyOf(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)))
	var inverse, term, change mat.Dense
	for range 100 {
		logDet, _ := mat.LogDet(a)
		c := math.Exp(logDet / float64(n))
		if c-c != 0 || c == 0 {
			return nil
		}
		_ = inverse.Inverse(a) // a poor P only fails the proof that follows
		term.Product(inverse.T(), q, &inverse)
		q.Apply(func(i, j int, x float64) float64 { return (x/c + c*term.At(i, j)) / 2 }, q)
		change.CloneFrom(a)
		a.Apply(func(i, j int, x float64) float64 { return (x/c + c*inverse.At(i, j)) / 2 }, a)
		change.Sub(&change, a)
		if mat.Norm(&change, 1) < rounding {
			term.Apply(func(i, j int, x float64) float64 { return (x + q.At(j, i)) / 4 }, q)
			return mat.NewSymDense(n, term.RawMatrix().Data)
		}
	}
	return nil
}

// An ellipsoid is the family of sets V < level, for V = d'Pd, where d is the offset from the true equilibrium.
type ellipsoid struct {
	centre  interval.Box
	p       []float64
	extents []float64 // the set V <= 1 is proven to lie within these distances of the centre
	v, rate *expr.Node
	value   *enclose.Function
	level   float64 // proven so far
}

func newEllipsoid(g *enclose.Graph, centre interval.Box, p *mat.SymDense) *ellipsoid {
	n := len(centre)
	e := &ellipsoid{centre: centre, p: mat.DenseCopyOf(p).RawMatrix().Data}
	inverse, ok := interval.Exact(mat.DenseCopyOf(p)).Inverse()
	if !ok || !interval.PositiveDefinite(interval.At(e.p), n) {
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
	product := make(interval.Box, n*n)
	holds := func(level float64) bool {
		if !lipschitz(field, e.around(level)) {
			return false
		}
		interval.Product(product, e.p, field.Group(1), n)
		return interval.NegativeDefinite(product, n)
	}
	lo, hi := most*1e-60, most*1.01
	for hi > (1+levelTolerance)*lo {
		if mid := math.Sqrt(lo) * math.Sqrt(hi); holds(mid) {
			lo, e.level = mid, min(mid, most)
		} else {
			hi = mid
		}
	}
}

// levelTolerance is how far below the best level a search may stop, as a fraction of it.
const levelTolerance = 0.003

// widen raises the level to the least V at which V' may not be negative, by branch and bound with the lowest V first.
// It reports whether it got to within the levelTolerance of that.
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
		if _, size := box.Widest(e.extents); !ok || size < 1e-6*math.Sqrt(floor) {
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

// about returns the level whose set, taken about the float that stands for the equilibrium, lies within the proven one.
func (e *ellipsoid) about(p equilibrium.Point) float64 {
	root := interval.Sub(interval.Sqrt(interval.Point(e.level)), interval.Sqrt(interval.New(0, e.value.At(p.State).Hi)))
	return interval.Square(interval.Point(max(root.Lo, 0))).Lo
}
