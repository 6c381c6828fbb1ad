package network

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/proof/algebra"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

// Activation is the scalar function of a unit. Its methods take unbounded intervals too. It serves one goroutine.
type Activation struct {
	// Formula is the function of Graph.Inputs[0]. Its constants are symbols of Graph, which all units share.
	Graph   *enclose.Graph
	Formula *expr.Node

	tape       *enclose.Tape      // the value; the slope
	tails      *enclose.Tails     // the same
	continuous bool               // wherever it is defined
	sector     *interval.Interval // once it is known
	argument   [1]interval.Interval
}

func newActivation(g *enclose.Graph, formula *expr.Node) *Activation {
	slope := g.Slope(formula)
	tape := g.Tape([]*expr.Node{formula}, []*expr.Node{slope})
	return &Activation{Graph: g, Formula: formula, tape: tape, tails: g.Tails(formula, slope), continuous: g.SwitchesMeet(formula)}
}

// repeatsArgument reports whether some function in the formula has two arguments that vary. Plain intervals then
// overestimate its range.
func (phi *Activation) repeatsArgument() bool {
	varies := expr.Dependents([]*expr.Node{phi.Formula}, phi.Graph.Inputs...)
	for n := range varies {
		if fixed := func(arg *expr.Node) bool { return !varies[arg] }; len(slices.DeleteFunc(slices.Clone(n.Args), fixed)) > 1 {
			return true
		}
	}
	return false
}

// Value encloses the values over u in one pass. It is tight where the formula uses u once.
func (phi *Activation) Value(u interval.Interval) interval.Interval {
	phi.argument[0] = u
	y := phi.tape.Over(phi.argument[:]).Group(0)[0]
	if phi.continuous && y.Flaws&interval.Jump != 0 {
		y.Flaws = y.Flaws&^interval.Jump | interval.Kink
	}
	return y
}

// Enclose bounds in one pass the values over u, and the secant slopes between its points, which at a kink lie between
// the slopes of the two sides. The slopes are unbounded if the function may jump or be undefined.
func (phi *Activation) Enclose(u interval.Interval) (value, slope interval.Interval) {
	if value = phi.Value(u); !value.Continuous() {
		return value, interval.Unknown()
	}
	if slope = phi.tape.Group(1)[0]; slope.Flaws&interval.Jump != 0 {
		flaws := slope.Flaws
		slope = interval.Empty()
		phi.tape.EveryCase(phi.argument[:], 1, func(side interval.Box) bool {
			slope = interval.Hull(slope, side[0])
			return true
		})
		slope.Flaws = flaws
	}
	if slope.IsEmpty() {
		return value, interval.Unknown()
	}
	if halfLine, bounded := !u.Bounded() && u.Mig() > 0, value.Bounded() && slope.Bounded(); halfLine && !bounded {
		far := phi.tails.Over(u)
		value, slope = interval.Intersect(value, interval.New(far[0].Lo, far[0].Hi)), interval.Intersect(slope, far[1])
	}
	return value, slope
}

// Over encloses the values over u, and subdivides it to come close to their true range.
func (phi *Activation) Over(u interval.Interval) interval.Interval {
	const tolerance = 0.03 // it only sets where a search starts
	if u.IsEmpty() || !phi.repeatsArgument() {
		return phi.Value(u)
	}
	return refine(u, tolerance, func(u interval.Interval) interval.Interval {
		value, slope := phi.Enclose(u)
		if !slope.Defined() {
			return value
		}
		if monotone := slope.Lo >= 0 || slope.Hi <= 0; monotone && u.Bounded() {
			ends := interval.Hull(phi.Value(interval.Point(u.Lo)), phi.Value(interval.Point(u.Hi)))
			return interval.Intersect(value, ends)
		}
		inner := interval.Point(min(max(0, u.Lo), u.Hi))
		byMeanValue := interval.Add(phi.Value(inner), interval.Mul(slope, interval.Sub(u, inner)))
		return interval.Intersect(value, interval.New(byMeanValue.Lo, byMeanValue.Hi))
	})
}

// Slopes encloses the secant slopes between the points of u, and subdivides it to come close to their true range.
func (phi *Activation) Slopes(u interval.Interval) interval.Interval {
	const tolerance = 1e-3 // a margin in gain loses as much
	return refine(u, tolerance, func(u interval.Interval) interval.Interval {
		_, slope := phi.Enclose(u)
		return slope
	})
}

// Sector returns an interval that holds 0 and all secant slopes.
func (phi *Activation) Sector() interval.Interval {
	if phi.sector != nil {
		return *phi.sector
	}
	slopes := phi.Slopes(interval.Entire())
	if slopes.Bounded() && slopes.Lo < 0 && slopes.Hi > 0 && phi.repeatsArgument() {
		if signs := phi.signsOfSlope(); signs.Lo >= 0 {
			slopes.Lo = 0
		} else if signs.Hi <= 0 {
			slopes.Hi = 0
		}
	}
	phi.sector = new(interval.Hull(slopes, interval.Point(0)))
	return *phi.sector
}

// signsOfSlope returns an interval with every sign that the slope takes between kinks. Exact algebra cancels the terms
// that keep intervals from showing that u/(1 + |u|) is monotone.
func (phi *Activation) signsOfSlope() (signs interval.Interval) {
	const terms = 5000 // a few milliseconds
	g := phi.Graph
	finished := algebra.EachCase(g, terms, false, func(r *algebra.Ring) bool {
		sign, _ := r.Sign(r.Of(g.Slope(phi.Formula))[0])
		y := g.Tape([]*expr.Node{sign}).Over(interval.Box{interval.Entire()}).Group(0)[0]
		signs = interval.Hull(signs, y)
		return y.Defined()
	})
	if !finished {
		return interval.Entire()
	}
	return signs
}

// refine bounds a function over u by branch and bound (the Moore-Skelboe algorithm), given its enclosure.
// The tolerance is a share of the range.
func refine(u interval.Interval, tolerance float64, enclosure func(interval.Interval) interval.Interval) interval.Interval {
	const maxPieces = 400
	type piece struct{ u, y interval.Interval }
	pieces, seen := []piece{{u, enclosure(u)}}, interval.Empty()
	for {
		all, lowest, highest := pieces[0].y, 0, 0
		for i, p := range pieces {
			if p.y.Lo < all.Lo {
				lowest = i
			}
			if p.y.Hi > all.Hi {
				highest = i
			}
			all = interval.Hull(all, p.y)
		}
		below, above := seen.Lo-all.Lo, all.Hi-seen.Hi
		next := highest
		if below > above || below == above && len(pieces)%2 == 0 {
			next = lowest
		}
		left, right := pieces[next].u, pieces[next].u
		cut := cutPoint(left)
		if max(below, above) <= tolerance*seen.Width() || len(pieces) == maxPieces || !(left.Lo < cut && cut < left.Hi) {
			return all
		}
		if y := enclosure(interval.Point(cut)); y.Bounded() {
			seen = interval.Hull(seen, y)
		}
		left.Hi, right.Lo = cut, cut
		pieces = slices.Replace(pieces, next, next+1, piece{left, enclosure(left)}, piece{right, enclosure(right)})
	}
}

// cutPoint returns the middle of u or, if u is unbounded, a point that moves out geometrically.
func cutPoint(u interval.Interval) float64 {
	switch {
	case u.Bounded():
		return u.Mid()
	case u.Lo < 0 && u.Hi > 0:
		return 0
	}
	return math.Copysign(2*u.Mig()+1, u.Lo+u.Hi)
}

// Secants encloses (phi(v) - phi(a))/(v - a) for every a in the narrow interval about, and every other v in u.
func (phi *Activation) Secants(about, u interval.Interval) interval.Interval {
	const pieces = 32 // on each side; the overestimate falls with the square of their number
	u = interval.Hull(u, about)
	if !u.Bounded() {
		return phi.Slopes(u)
	}
	const negligible = 1e-7 // of the steepest slope, as the change in that of a saturated unit is
	if _, slopes := phi.Enclose(u); phi.Sector().Bounded() && slopes.Width() <= negligible*phi.Sector().Mag() {
		return slopes
	}
	centre, all := phi.Value(about), interval.Interval{Lo: math.NaN(), Hi: math.NaN()}
	for _, side := range [][2]float64{{about.Lo, u.Lo}, {about.Hi, u.Hi}} {
		// The secant to a point of a piece is a weighted mean of the secant to its start and of slopes within it.
		var secant interval.Interval
		start := side[0]
		for k := 1; k <= pieces; k++ {
			end := side[1] + (side[0]-side[1])*float64(pieces-k)/pieces
			piece := interval.Hull(interval.Point(start), interval.Point(end))
			if k == 1 {
				piece = interval.Hull(piece, about)
			}
			_, slopes := phi.Enclose(piece)
			if k == 1 {
				secant = slopes
			}
			reach := interval.Sub(interval.Point(end), about)
			share := interval.Intersect(interval.Div(interval.Sub(interval.Point(end), interval.Point(start)), reach), interval.New(0, 1))
			mean := interval.Hull(secant, slopes)
			if share.Defined() && slopes.Bounded() && secant.Bounded() {
				weighted := interval.Add(interval.Mul(secant, interval.Sub(interval.Point(1), share)), interval.Mul(slopes, share))
				mean = interval.Intersect(mean, weighted) // which is the wider if the piece is as narrow as about
			}
			all = interval.Hull(all, interval.Hull(secant, mean))
			if quotient := interval.Div(interval.Sub(phi.Value(interval.Point(end)), centre), reach); quotient.Defined() {
				mean = interval.Intersect(mean, quotient)
			}
			secant, start = mean, end
		}
	}
	return all
}
