package equilibrium

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/model"
)

// maxProven is the most states for which a proof is tried.
const maxProven = 40

// A prover decides, by interval arithmetic, how many equilibria a box holds.
type prover struct {
	graph *enclose.Graph
	n     int

	scale      []float64
	boxes      int           // examined so far
	box, point *enclose.Tape // the rates and the Jacobian; the rates alone

	// The linear model of the last box: the rates lie in atMid + slopes * offsets.
	mid                    []float64
	atMid, slopes, offsets interval.Box

	inverse, work []float64
	pivots        []int
	product       interval.Box
}

func newProver(sys *model.System) (*prover, error) {
	graph, err := enclose.NewGraph(sys)
	if err != nil {
		return nil, err
	}
	return &prover{graph: graph, n: len(graph.Rates)}, nil
}

// compiled makes the tapes, which finding a region does not need.
func (p *prover) compiled(scale []float64) *prover {
	n := p.n
	p.scale = scale
	p.box, p.point = p.graph.Tape(p.graph.Rates, p.graph.Jacobian(p.graph.Rates...)), p.graph.Tape(p.graph.Rates)
	p.offsets, p.product = make(interval.Box, n), make(interval.Box, n*n)
	p.inverse, p.work, p.pivots = make([]float64, n*n), make([]float64, n), make([]int, n)
	return p
}

// unwieldy reports whether the Jacobian would take seconds to write out, as that of a network with its training data does.
func (p *prover) unwieldy() bool { return p.n*len(expr.Order(p.graph.Rates...)) > 300_000 }

func (p *prover) defaultBoxes() int {
	return min(2_000_000, 400_000_000/(p.box.Len()+p.point.Len()+p.n*p.n*(4+p.n/2)))
}

// linearise sets the linear model of a box. It reports whether the box is proven empty on the way, and whether the
// model holds, which needs the rates to be continuous and their slopes bounded. At a kink the slopes of both sides
// are enclosed, and that is enough for the mean value theorem.
func (p *prover) linearise(box interval.Box) (empty, linear bool) {
	p.boxes++
	rates := p.box.Over(box).Group(0)
	if rates.ExcludesZero() {
		return true, false
	}
	if rates.Flaws()&(interval.Jump|interval.Gap) != 0 {
		return p.point.NeverZero(box), false
	}
	p.slopes = p.box.Group(1)
	if !p.slopes.Bounded() {
		return false, false
	}
	p.mid = box.Mid()
	p.atMid = p.point.At(p.mid).Group(0)
	for i, x := range box {
		p.offsets[i] = interval.Sub(x, interval.Point(p.mid[i]))
	}
	return false, p.atMid.Bounded()
}

// narrow cuts from the box what each row of the linear model rules out, by solving the row for each coordinate whose
// slope is not 0. It returns false if nothing is left.
func (p *prover) narrow(box interval.Box) bool {
	for i, value := range p.atMid {
		row := p.slopes[i*p.n : (i+1)*p.n]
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

// krawczyk returns K = m - C f(m) + (I - C J)(X - m) for the last linear model, where C is nearly the inverse of the
// Jacobian, or nil if there is none. Every equilibrium in the box X is in K, and if K lies in the interior of X then X
// holds exactly one (Krawczyk 1969, Moore 1977).
func (p *prover) krawczyk() interval.Box {
	n := p.n
	for i, slope := range p.slopes {
		p.inverse[i] = slope.Mid()
	}
	c := blas64.General{Rows: n, Cols: n, Stride: n, Data: p.inverse}
	if !lapack64.Getrf(c, p.pivots) || !lapack64.Getri(c, p.pivots, p.work, n) || !finite.All(p.inverse) {
		return nil
	}
	k := make(interval.Box, n)
	interval.Product(k, p.inverse, p.atMid, n)
	interval.Product(p.product, p.inverse, p.slopes, n)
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

// A root is a proven equilibrium: the only one in alone, and known to lie in tight.
type root struct{ tight, alone interval.Box }

// isolate tries to settle a small box, by growing it and applying Krawczyk's test until that passes. Every equilibrium
// of the box stays within the iterates. If it succeeds, the box holds no equilibrium but the root, which is nil if it
// holds none at all.
func (p *prover) isolate(box interval.Box) (found *root, settled bool) {
	original := box
	for range 8 {
		grown := slices.Clone(box)
		for i, x := range box {
			margin := 0.15*x.Width() + 1e-15*x.Mag() + 1e-280
			grown[i] = interval.New(x.Lo-margin, x.Hi+margin)
		}
		empty, k := p.image(grown)
		switch {
		case empty || k != nil && (!k.Meets(box) || !k.Meets(original)):
			return nil, true
		case k == nil:
			return nil, false
		case strictlyInside(k, grown):
			if tight := p.tighten(k); p.atRoundingLevel(tight) {
				return &root{tight, grown}, true
			}
			return nil, false // the operator barely contracts here, and does better on a smaller box
		}
		_, before := grown.Widest(p.scale)
		if _, after := k.Widest(p.scale); after > max(1.5*before, 1e-9) {
			break
		}
		box = k
	}
	return nil, false
}

func (p *prover) image(box interval.Box) (empty bool, k interval.Box) {
	empty, linear := p.linearise(box)
	if linear {
		k = p.krawczyk()
	}
	return empty, k
}

func strictlyInside(inner, outer interval.Box) bool {
	for i, x := range inner {
		if !(outer[i].Lo < x.Lo && x.Hi < outer[i].Hi) {
			return false
		}
	}
	return true
}

// atRoundingLevel reports whether a box is not much wider than the rounding error of one Newton step from its middle.
func (p *prover) atRoundingLevel(box interval.Box) bool {
	const (
		slack = 1e3   // at a kink the slopes stay wide, and magnify the rounding
		floor = 1e-30 // of the scale: floats are dense near 0, where rounding sets no limit
	)
	_, step := p.image(interval.At(box.Mid()))
	for i, x := range box {
		rounding := 0x1p-52*x.Mag() + floor*p.scale[i]
		if step != nil {
			rounding += step[i].Width()
		}
		if x.Width() > slack*rounding {
			return false
		}
	}
	return true
}

// tighten shrinks a box that holds one equilibrium for as long as Krawczyk's operator makes progress.
func (p *prover) tighten(box interval.Box) interval.Box {
	for i, shrinking := 0, true; i < 200 && shrinking; i++ {
		_, k := p.image(box)
		shrinking = false
		for j := range k {
			x := interval.Intersect(box[j], k[j])
			shrinking = shrinking || x.Width() < 0.99*box[j].Width() && x.Width() > 1e-40*p.scale[j]
			box[j] = x
		}
	}
	return box
}

// axis picks the coordinate to split after linearise: the one that accounts for most of the rates' spread.
func (p *prover) axis(box interval.Box, linear bool) int {
	if !linear {
		return enclose.Axis(box, p.scale, nil)
	}
	effects := p.work
	clear(effects)
	for i := range p.n {
		row, total := p.slopes[i*p.n:(i+1)*p.n], math.SmallestNonzeroFloat64
		for j, slope := range row {
			total += slope.Mag() * box[j].Width()
		}
		for j, slope := range row {
			effects[j] += slope.Mag() * box[j].Width() / total
		}
	}
	return enclose.Axis(box, p.scale, effects)
}

// maybeSingular reports whether the Jacobian varies enough over a box that it may be singular somewhere in it.
func (p *prover) maybeSingular(box interval.Box) bool {
	if _, k := p.image(box); k == nil {
		return true
	}
	for i := range p.n {
		if !(p.product[i*p.n+i].Mag() < 0.5/float64(p.n)) {
			return true
		}
	}
	return false
}
