package basin

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/krylov"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// rest looks for an equilibrium at the end of a path. A small rate is not enough, since a run may pass slowly where
// there is none.
func (c *classifier) rest(p *vector.Path, final bool) (*Attractor, Doubt) {
	x, ended := p.Last(), p.Duration() >= flow.Forever
	creep := c.flow.Norm(p.Tail(p.Len()/8 + 2).Extent())
	if !ended && creep > nearby {
		return nil, ""
	}
	settled, fastest := ended || creep < unmoved && c.flow.Within(p.At(p.Len()/2), x, unmoved), c.fastestRate(x)
	root := c.root(x, fastest)
	if root != nil && c.unreachable(root) {
		if settled {
			return nil, beyondThreshold
		}
		return nil, ""
	}
	point, leading := c.linearise(root, fastest)
	if -real(leading) > neutral*fastest {
		return c.sink(point, leading, x), ""
	}
	if rest := c.onContinuum(x, fastest); rest != nil {
		if _, transverse := c.linearise(rest, fastest); real(transverse) <= slight*fastest && c.perturb(rest, p.At(0), settlingRun/2) != leaves {
			return c.continuum(rest), ""
		}
	}
	saddle := point.Stability == equilibrium.Saddle || point.Stability != equilibrium.Unstable && real(leading) > slight*fastest
	switch {
	case settled && root != nil && !saddle:
		return c.byRuns(c.classify(root), p.At(0))
	case !settled || !final && !ended: // beside a saddle an element may be growing, however small it still is
		return nil, ""
	case saddle:
		return nil, restOnSaddle
	}
	// It may be on a jump of the rates, on the edge of their domain, or on a floor that an event holds.
	point = equilibrium.Point{State: slices.Clone(x), Stability: equilibrium.Stable, Kind: equilibrium.NonSmooth, Isolated: true}
	point.Sliding = c.slide(x, speck) != nil
	if point.Sliding || c.flow.Norm(c.rate(x))*p.Duration() < unmoved || c.flow.Resets && creep == 0 {
		return c.byRuns(point, p.At(0))
	}
	return nil, unsettled
}

func (c *classifier) restingAt(kind Kind, point equilibrium.Point, radius float64) *Attractor {
	orbit := &vector.Path{Times: []float64{0}, States: point.State}
	return &Attractor{Kind: kind, Orbit: orbit, Equilibrium: &point, trap: tube(orbit, c.flow.Metric, radius)}
}

// continuum returns one through a rest. Its trap holds only runs that have stopped.
func (c *classifier) continuum(rest []float64) *Attractor {
	a := c.restingAt(Continuum, equilibrium.Point{State: rest, Stability: equilibrium.NonHyperbolic, Kind: equilibrium.Set}, stride/2)
	a.Members = [][]float64{rest}
	return a
}

func (c *classifier) unreachable(x []float64) bool {
	return c.equilibria.BeyondThreshold(x[:len(c.equilibria.Scale)])
}

func (c *classifier) classify(root []float64) equilibrium.Point {
	const factorisations = 20 // that take as long as a spectrum with its vectors
	c.work += factorisations * c.flow.Cost.Factorisation
	point := c.equilibria.Classify(c.ctx, root[:len(c.equilibria.Scale)])
	point.State = root
	return point
}

// linearise returns a root, which may be nil, with its leading eigenvalue, or with 0 if that is in doubt. A large system gets a
// whole spectrum only if Arnoldi's method fails.
func (c *classifier) linearise(root []float64, fastest float64) (point equilibrium.Point, leading complex128) {
	const mostVectors = 250
	if root == nil {
		return point, 0
	}
	if len(root) > Small && !c.flow.Delayed() {
		values, work := krylov.Unstable(c.ctx, func(dst, v []float64) {
			floats.DivTo(dst, c.derivative(root, floats.MulTo(dst, v, c.flow.Unit)), c.flow.Unit)
		}, len(root), 0, mostVectors, fastest)
		if c.work += work / flow.Operations; values != nil && math.Abs(real(values[0])) < krylov.Resolution*fastest {
			return point, 0
		} else if values != nil {
			return equilibrium.Point{State: root, Stability: equilibrium.Stable, Kind: equilibrium.Unknown, Isolated: true}, values[0]
		}
	}
	point = c.classify(root)
	if point.Kind == equilibrium.NonSmooth || point.Eigenvalues == nil || point.Stability != equilibrium.Stable && real(point.Eigenvalues[0]) < 0 {
		return point, 0
	}
	return point, point.Eigenvalues[0]
}

// sink returns the attractor of a linearly stable point, unless x is too far for the linearisation to speak of it. Around a weak
// focus the nonlinear terms mostly cancel over a turn, so its trap may be widened as far as they are small beside the turning.
func (c *classifier) sink(point equilibrium.Point, leading complex128, x []float64) *Attractor {
	radius := c.linearRadius(point.State, -real(leading))
	if !c.flow.Within(x, point.State, radius) {
		return nil
	}
	a := c.restingAt(FixedPoint, point, min(radius, narrow))
	if a.widest = radius; imag(leading) != 0 {
		a.widest = c.linearRadius(point.State, cmplx.Abs(leading))
	}
	return a
}

// linearRadius returns how far from an equilibrium the nonlinear terms stay well below a rate, and there is no threshold.
func (c *classifier) linearRadius(x []float64, rate float64) float64 {
	const (
		widest    = 0.05 // since only two directions are probed
		nonlinear = 0.25 // the largest share of the rate that they may undo
	)
	radius := widest
	for _, v := range c.directions {
		slope := c.derivative(x, v)
		for d := speck * max(c.flow.Norm(x), tight); d < 2*radius; d *= 2 {
			for _, side := range []float64{d, -d} {
				probe := vector.Moved(x, side, v)
				if c.unreachable(probe) || !(c.flow.Norm(vector.Moved(c.rate(probe), -side, slope)) <= nonlinear*rate*d) {
					radius = min(radius, d/2)
				}
			}
		}
	}
	return radius
}

// byRuns judges an equilibrium on which a run from a state has settled, and which its linearisation does not show to be stable.
func (c *classifier) byRuns(point equilibrium.Point, from []float64) (*Attractor, Doubt) {
	switch outcome := c.perturb(point.State, from, leastRun); {
	case outcome == returns && point.Stability != equilibrium.Unstable && point.Stability != equilibrium.Saddle:
		a := c.restingAt(FixedPoint, point, tight)
		a.trap.looks = 2
		return a, ""
	case outcome == stops && point.Stability != equilibrium.Stable: // too short or too bent for a stride
		return c.continuum(point.State), ""
	}
	return nil, unstableRest
}

// A response is what runs from close by a rest do.
type response int

const (
	returns response = iota
	stops
	wanders
	leaves
)

// perturb returns the most stable response of runs that start from either side of a rest, and from the orthant in which a
// state lies. It is the power method on the flow: each time that a displacement has shrunk it is made long again, so that
// a part which does not shrink comes to dominate.
func (c *classifier) perturb(rest, from []float64, steps int) response {
	const rounds, factor = 3, 20 // more than the passing growth of a stable rest, and well above the errors of a run
	const shrunk, grown = narrow / factor, narrow * factor
	generic, orthant := c.directions[0], c.flow.Difference(from, rest)
	for i, v := range generic {
		orthant[i] = math.Copysign(v, orthant[i])
	}
	best := leaves
	for _, v := range [][]float64{orthant, generic, vector.Scaled(-1, generic)} {
		gap, unreturned := 0.0, wanders
		for round := 0; round < rounds && gap < shrunk && c.flow.Norm(v) > 0; round++ {
			p, err := c.tracer.Trace(c.ctx, vector.Moved(rest, narrow/c.flow.Norm(v), v), flow.Forever, steps, func(x []float64) bool {
				gap = c.flow.Distance(x, rest)
				return gap < shrunk || gap > grown
			})
			if v = c.flow.Difference(p.Last(), rest); err != nil {
				gap = math.Inf(1)
			} else if c.atRest(p.Last(), c.fastestRate(p.Last())) {
				unreturned = stops
			}
		}
		if gap < shrunk {
			return returns
		} else if gap <= grown {
			best = min(best, unreturned)
		}
	}
	return best
}
