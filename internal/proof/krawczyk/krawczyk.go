// Package krawczyk decides, by interval arithmetic, how many roots of some equations a box holds.
package krawczyk

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// A Prover holds equations in the inputs of a graph. With more unknowns than equations it can exclude, narrow and split
// boxes; the rest needs as many of each. It serves one goroutine.
type Prover struct {
	// Boxes counts those examined so far.
	Boxes int
	// Slopes is the Jacobian, row by row, of the last linear model: the equations lie in atMid + Slopes * offsets.
	Slopes         interval.Box
	mid            []float64
	atMid, offsets interval.Box

	n           int // unknowns
	scale       []float64
	tape        *enclose.Tape // the equations; their Jacobian
	uncontinued *enclose.Tape // the equations as given, if those above are continued past the edge of their domain

	inverse, work []float64
	pivots        []int
	product       interval.Box
}

// New compiles the equations. The scale is the size of a large change in each unknown.
func New(g *enclose.Graph, equations []*expr.Node, scale []float64) *Prover {
	n, continued := len(g.Inputs), g.Continued(equations...)
	p := &Prover{
		n: n, scale: scale, tape: g.Tape(continued, g.Jacobian(continued...)),
		offsets: make(interval.Box, n), product: make(interval.Box, n*n),
		inverse: make([]float64, n*n), work: make([]float64, n), pivots: make([]int, n),
	}
	if given := g.Tape(equations); given.Len(0) != p.tape.Len(0) {
		p.uncontinued = given
	}
	return p
}

// Operations estimates the work on one box.
func (p *Prover) Operations() int { return p.tape.Len(1) + p.tape.Len(0) + p.n*p.n*(4+p.n/2) }

// Values encloses the equations over a box, until the next call of any method.
func (p *Prover) Values(box interval.Box) interval.Box { return p.tape.Over(box).Group(0) }

// Jacobian encloses their derivatives over a box, row by row, until the next call of any method.
func (p *Prover) Jacobian(box interval.Box) interval.Box { return p.tape.Over(box).Group(1) }

// Linearise sets the linear model of a box. It reports whether the box is proven empty on the way, and whether the
// model holds, which needs the equations to be continuous and their slopes bounded. At a kink the slopes of both sides
// are enclosed, and that is enough for the mean value theorem.
func (p *Prover) Linearise(box interval.Box) (empty, linear bool) {
	p.Boxes++
	values := p.Values(box)
	if values.ExcludesZero() || p.uncontinued != nil && p.uncontinued.Over(box).Group(0).ExcludesZero() {
		return true, false
	}
	if !values.Continuous() {
		return p.tape.NeverZero(box), false
	}
	p.Slopes = p.tape.Group(1)
	if !p.Slopes.Bounded() {
		return false, false
	}
	p.mid = box.Mid()
	p.atMid = p.tape.At(p.mid).Group(0)
	for i, x := range box {
		p.offsets[i] = interval.Sub(x, interval.Point(p.mid[i]))
	}
	return false, p.atMid.Bounded()
}

// Narrow cuts from the box what each row of the linear model rules out, by solving the row for each coordinate whose
// slope is not 0. It returns false if nothing is left.
func (p *Prover) Narrow(box interval.Box) bool {
	for i, value := range p.atMid {
		row := p.Slopes[i*p.n : (i+1)*p.n]
		total := interval.Add(value, interval.Dot(row, p.offsets))
		if !total.Contains(0) {
			return false
		}
		for j, slope := range row {
			if slope.Contains(0) || !total.Bounded() {
				continue
			}
			// Taking this term's own ends back out of the total leaves bounds on the sum of the others.
			term := interval.Mul(slope, p.offsets[j])
			others := interval.Add(total, interval.Interval{Lo: -term.Lo, Hi: -term.Hi})
			allowed := interval.Sub(interval.Point(p.mid[j]), interval.Div(others, slope))
			box[j] = interval.Intersect(box[j], allowed)
			if box[j].IsEmpty() {
				return false
			}
		}
	}
	return true
}

// Image returns K = m - C f(m) + (I - C J)(X - m) for the last linear model, where C is nearly the inverse of the
// Jacobian, or nil if there is none. Every root in the box X is in K, and if K lies in the interior of X then X
// holds exactly one (Krawczyk 1969, Moore 1977).
func (p *Prover) Image() interval.Box {
	n := p.n
	for i, slope := range p.Slopes {
		p.inverse[i] = slope.Mid()
	}
	c := blas64.General{Rows: n, Cols: n, Stride: n, Data: p.inverse}
	if !lapack64.Getrf(c, p.pivots) || !lapack64.Getri(c, p.pivots, p.work, n) || !finite.All(p.inverse) {
		return nil
	}
	k := make(interval.Box, n)
	interval.Product(k, p.inverse, p.atMid, n)
	interval.Product(p.product, p.inverse, p.Slopes, n)
	for i := range k {
		row := p.product[i*n : (i+1)*n]
		row[i] = interval.Sub(row[i], interval.Point(1))
		k[i] = interval.Sub(interval.Point(p.mid[i]), interval.Add(k[i], interval.Dot(row, p.offsets)))
	}
	if !k.Bounded() {
		return nil
	}
	return k
}

// A Root is proven to be the only one in Alone, and to lie in Tight, which is about as wide as rounding makes it.
type Root struct{ Tight, Alone interval.Box }

// Isolate tries to settle a small box, by growing it and applying Krawczyk's test until that passes. Every root
// of the box stays within the iterates. If it succeeds, the box holds no root but the one found, which is nil if it
// holds none at all.
func (p *Prover) Isolate(box interval.Box) (found *Root, settled bool) {
	const (
		attempts  = 8
		inflation = 0.15 // epsilon-inflation (Rump 1998), with a few floats more for a box of no width
		// An image that has outgrown its box will not come back, unless it is only at the level of rounding.
		diverging, negligible = 1.5, 1e-9
	)
	original := box
	for range attempts {
		grown := slices.Clone(box)
		for i, x := range box {
			margin := inflation*x.Width() + 0x1p-50*x.Mag() + 1e9*interval.Underflow
			grown[i] = interval.New(x.Lo-margin, x.Hi+margin)
		}
		empty, k := p.imageOf(grown)
		switch {
		case empty || k != nil && (!k.Meets(box) || !k.Meets(original)):
			return nil, true
		case k == nil:
			return nil, false
		case strictlyInside(k, grown):
			if tight := p.tighten(k); p.atRoundingLevel(tight) {
				return p.inDomain(&Root{tight, grown})
			}
			return nil, false // the operator barely contracts here, and does better on a smaller box
		}
		_, before := grown.Widest(p.scale)
		if _, after := k.Widest(p.scale); after > max(diverging*before, negligible) {
			break
		}
		box = k
	}
	return nil, false
}

// inDomain decides whether a root of the continued equations is one of the given ones. On the edge of their domain
// that needs a coordinate to be exactly 0, as it is if an equation is 0 there and rises or falls with it.
func (p *Prover) inDomain(root *Root) (found *Root, settled bool) {
	if p.uncontinued == nil {
		return root, true
	}
	if origin := make([]float64, p.n); root.Tight.Contains(origin) && p.tape.At(origin).Group(0).IsZero() {
		root.Tight = interval.At(origin)
	}
	slopes := slices.Clone(p.Jacobian(root.Tight))
	for j, x := range root.Tight {
		face := slices.Clone(root.Tight)
		face[j] = interval.Point(0)
		for i, value := range p.Values(face) {
			if x.Contains(0) && value.Is(0) && slopes[i*p.n+j].Mig() > 0 {
				root.Tight[j] = face[j]
			}
		}
	}
	values := p.uncontinued.Over(root.Tight).Group(0)
	if values.Flaws()&interval.Gap != 0 {
		return nil, values.ExcludesZero()
	}
	return root, true
}

func (p *Prover) imageOf(box interval.Box) (empty bool, k interval.Box) {
	empty, linear := p.Linearise(box)
	if linear {
		k = p.Image()
	}
	return empty, k
}

func strictlyInside(inner, outer interval.Box) bool {
	return slices.EqualFunc(inner, outer, func(x, y interval.Interval) bool { return y.Lo < x.Lo && x.Hi < y.Hi })
}

// Finest is the share of the scale below which a box counts as a point. Near 0, rounding would set no such limit.
const Finest = 1e-30

// atRoundingLevel reports whether a box is not much wider than the rounding error of one Newton step from its middle.
func (p *Prover) atRoundingLevel(box interval.Box) bool {
	const slack = 1e3 // at a kink the slopes stay wide, and magnify the rounding
	_, step := p.imageOf(interval.At(box.Mid()))
	share := Finest // the rounding of one coordinate may reach all others
	for i, x := range box {
		share = max(share, 0x1p-52*x.Mag()/p.scale[i])
	}
	for i, x := range box {
		rounding := share * p.scale[i]
		if step != nil {
			rounding += step[i].Width()
		}
		if x.Width() > slack*rounding {
			return false
		}
	}
	return true
}

// tighten shrinks a box that holds one root for as long as Krawczyk's operator makes progress.
func (p *Prover) tighten(box interval.Box) interval.Box {
	const steps, progress = 200, 0.99
	for i, shrinking := 0, true; i < steps && shrinking; i++ {
		_, k := p.imageOf(box)
		shrinking = false
		for j := range k {
			x := interval.Intersect(box[j], k[j])
			shrinking = shrinking || x.Width() < progress*box[j].Width() && x.Width() > Finest*p.scale[j]
			box[j] = x
		}
	}
	return box
}

// Axis picks the coordinate to split after Linearise: the one that accounts for most of the equations' spread.
func (p *Prover) Axis(box interval.Box, linear bool) int {
	if !linear {
		return enclose.Axis(box, p.scale, nil)
	}
	effects := p.work
	clear(effects)
	for i := range p.atMid {
		row, total := p.Slopes[i*p.n:(i+1)*p.n], math.SmallestNonzeroFloat64
		for j, slope := range row {
			total += slope.Mag() * box[j].Width()
		}
		for j, slope := range row {
			effects[j] += slope.Mag() * box[j].Width() / total
		}
	}
	return enclose.Axis(box, p.scale, effects)
}

// MaybeSingular reports whether the Jacobian varies enough over a box that it may be singular somewhere in it.
func (p *Prover) MaybeSingular(box interval.Box) bool {
	if _, k := p.imageOf(box); k == nil {
		return true
	}
	for i := range p.n {
		if !(p.product[i*p.n+i].Mag() < 0.5/float64(p.n)) {
			return true
		}
	}
	return false
}
