package basin

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/phase/internal/flow"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// rest looks for an equilibrium at the end of a path. A small rate is not enough, since a run may pass slowly where
// there is none.
func (c *classifier) rest(p *vector.Path, final bool) (*Attractor, Doubt) {
	const (
		slow    = 30 * narrow // the most that the last eighth of a path moves, if it ends within narrow of a root
		settled = 1e-8        // the most that its second half moves, if it has come to rest
	)
	x, stopped := p.Last(), p.Duration() >= flow.Forever
	creep := c.flow.Distance(x, p.At(p.Len()*7/8))
	if !stopped && creep > slow {
		return nil, ""
	}
	fastest := c.fastestRate(x)
	root := c.root(x, fastest)
	if root != nil && c.flow.Unreachable(root) {
		if stopped {
			return nil, beyondThreshold
		}
		return nil, ""
	}
	if root != nil {
		if a, stable := c.sink(root, x, fastest, final); stable {
			return a, ""
		}
	}
	if stopped || creep < narrow {
		if rest := c.onContinuum(x); rest != nil {
			if !c.staysNear(rest) {
				return nil, unstableRest
			}
			a := restingAt(Continuum, &equilibrium.Point{State: rest, Stability: equilibrium.NonHyperbolic, Kind: equilibrium.Set})
			a.Members = [][]float64{rest}
			return a, ""
		}
	}
	switch {
	case root != nil && (stopped || c.flow.Within(p.At(p.Len()/2), root, settled) && (final || !growing(p))):
		point := c.classify(root)
		return c.undecidedRest(&point)
	case stopped || final && c.flow.Within(p.At(p.Len()/2), x, settled): // on a jump of the rates, on the edge of their domain, or on a floor that an event holds
		point := equilibrium.Point{State: slices.Clone(x), Stability: equilibrium.Stable, Kind: equilibrium.NonSmooth, Isolated: true}
		rate := make([]float64, len(x))
		c.rate(rate, x)
		point.Sliding = c.flow.Jumps && c.slide(x, narrow*narrow) != nil
		if point.Sliding || c.flow.Norm(rate)*p.Duration() < settled || c.flow.Resets() && creep == 0 {
			return c.undecidedRest(&point)
		}
		return nil, unsettled
	}
	return nil, ""
}

// undecidedRest judges an equilibrium on which a run has settled, and which its linearisation does not show to be stable.
func (c *classifier) undecidedRest(point *equilibrium.Point) (*Attractor, Doubt) {
	switch {
	case point.Stability == equilibrium.Saddle:
		return nil, restOnSaddle
	case point.Stability == equilibrium.Unstable || grows(point.Eigenvalues) || !c.attracts(point):
		return nil, unstableRest
	}
	a := restingAt(FixedPoint, point)
	a.trap = ball(point.State, c.flow.Metric, narrow/10)
	a.trap.looks = 2
	return a, ""
}

func restingAt(kind Kind, point *equilibrium.Point) *Attractor {
	return &Attractor{Kind: kind, Orbit: &vector.Path{Times: []float64{0}, States: point.State}, Equilibrium: point}
}

func (c *classifier) classify(root []float64) equilibrium.Point {
	const factorisations = 20 // that take as long as a spectrum with its vectors
	c.work += factorisations * c.flow.Cost.Factorisation
	point := c.flow.Classify(c.ctx, root)
	point.State = root
	return point
}

// sink reports whether a root is linearly stable, and returns its attractor unless x is too far for the linearisation to
// speak of it. A large system gets a spectrum only as a last resort. Around a weak focus the nonlinear terms mostly cancel
// over a turn, so its trap may reach as far as they are small beside the turning.
func (c *classifier) sink(root, x []float64, fastest float64, final bool) (a *Attractor, stable bool) {
	point := equilibrium.Point{State: root, Stability: equilibrium.Stable, Kind: equilibrium.Unknown, Isolated: true}
	decay := 0.0
	byRuns := len(root) > Small && !c.flow.Delayed()
	if byRuns {
		decay = c.decay(root, fastest)
	}
	if !byRuns || decay == 0 && final {
		if point = c.classify(root); point.Stability == equilibrium.Stable && point.Kind != equilibrium.NonSmooth {
			decay = -real(point.Eigenvalues[0])
		}
	}
	if !(decay > neutral*fastest) {
		return nil, false
	}
	directions := c.directions(&point)
	radius := c.linearRadius(root, directions, decay)
	if !c.flow.Within(x, root, radius) {
		return nil, true
	}
	a = restingAt(FixedPoint, &point)
	a.trap, a.widest = ball(root, c.flow.Metric, min(radius, narrow)), radius
	if len(point.Eigenvalues) > 0 && !c.flow.Delayed() && imag(point.Eigenvalues[0]) != 0 {
		a.widest = c.linearRadius(root, directions, cmplx.Abs(slices.MinFunc(point.Eigenvalues, byModulus)))
	}
	return a, true
}

// decay returns the rate at which a generic displacement from a root dies away, or 0 if it does not do so soon. This is
// the power method on the flow: each time that the displacement has shrunk it is made long again, so that a growing part
// would come to dominate even from a millionth.
func (c *classifier) decay(root []float64, fastest float64) (rate float64) {
	const rounds, shrinking, mostSteps = 3, 100, 256
	v := c.generic
	length := min(max(c.linearRadius(root, [][]float64{v}, fastest/4), narrow/shrinking), narrow)
	for range rounds {
		p, err := c.trace(vector.Moved(root, length/c.flow.Norm(v), v), mostSteps, func(x []float64) bool {
			gap := c.flow.Distance(x, root)
			return gap < length/shrinking || gap > length*shrinking
		})
		v = c.flow.Difference(p.Last(), root)
		if err != nil || !(c.flow.Norm(v) < length/shrinking) {
			return 0
		}
		if rate = math.Log(shrinking) / p.Duration(); c.flow.Norm(v) == 0 {
			break
		}
	}
	return rate
}

func byModulus(a, b complex128) int { return cmp.Compare(cmplx.Abs(a), cmplx.Abs(b)) }

// attracts reports whether some run from close by comes back, for an equilibrium that its linearisation does not decide.
func (c *classifier) attracts(point *equilibrium.Point) bool {
	const closer, steps = 20, 4096
	returns := func(v []float64, side float64) bool {
		probe, err := c.trace(vector.Moved(point.State, side, v), steps, nil)
		return err == nil && c.flow.Within(probe.Last(), point.State, narrow/closer)
	}
	return slices.ContainsFunc(c.directions(point), func(v []float64) bool { return returns(v, narrow) || returns(v, -narrow) })
}

// staysNear reports whether a run from close by a continuum does not leave that part of it.
func (c *classifier) staysNear(rest []float64) bool {
	const steps = 64
	stays := func(side float64) bool {
		probe, err := c.trace(vector.Moved(rest, side, c.generic), steps, nil)
		return err == nil && c.flow.Within(probe.Last(), rest, 100*math.Abs(side))
	}
	return stays(narrow/10) || stays(-narrow/10)
}

// grows reports whether the leading eigenvalue is plainly positive.
func grows(values []complex128) bool {
	const plainly = 1e-6
	return len(values) > 0 && real(values[0]) > plainly*(cmplx.Abs(values[len(values)-1])+1e-3)
}

// directions returns a generic vector and the slowest eigenvectors of an equilibrium, each a width of the region long.
func (c *classifier) directions(point *equilibrium.Point) [][]float64 {
	const slowest = 4
	all := [][]float64{c.generic}
	for _, v := range point.Eigenvectors[:min(len(point.Eigenvectors), slowest)] {
		re, im := vector.Parts(v)
		for _, part := range [][]float64{re, im} {
			part = append(part, make([]float64, c.flow.Size()-len(part))...)
			if length := c.flow.Norm(part); length > 0 {
				all = append(all, vector.Scaled(1/length, part))
			}
		}
	}
	return all
}
