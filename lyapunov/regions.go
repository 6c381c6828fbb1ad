package lyapunov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/internal/proof/certificate"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
)

const (
	regionOperations = 80_000_000 // for those searches in all regions together: about a second
	planeOperations  = 4_000_000  // a flood fill in the plane that needs more seldom ends
	maxSkewed        = 200        // states for which an ellipsoid is tried even where a ball is proven

	// The work on a network's region grows with the entries of its matrix. These many in all buy a ball for each
	// equilibrium, and the search for an escape. They take up to a minute, and ten seconds.
	ballEntries, thoroughEntries = 2.5e7, 1e6
	overheadEntries              = 1e4
)

// affordable returns how many regions of n states a number of entries buys.
func affordable(entries float64, n int) int {
	return max(1, int(entries/(float64(n*n)+overheadEntries)))
}

// wanted returns how many of some equilibria get a region. A list that would be partial anyway is not worth the wait.
func (s *study) wanted(stable int) int {
	n := s.sys.Size()
	if stable > affordable(ballEntries, n) {
		stable = affordable(thoroughEntries, n)
	}
	return cmp.Or(s.MaxRegions, stable)
}

// regions proves the regions of attraction of some equilibria, by every method that applies.
type regions struct {
	*study
	stable []equilibrium.Point
	done   int
	solver certificate.LyapunovSolver

	// For a network:
	balls *certificate.Quadratic
	tubes *certificate.Tubes

	// For equations that are written out in scalars:
	slopes  *enclose.Tape // the rates, and then their Jacobian
	paving  *paving
	saddles interval.Box // the energies of the equilibria that are not stable
}

func (s *study) newRegions(ctx context.Context, stable []equilibrium.Point) *regions {
	r := &regions{study: s, stable: stable}
	if len(stable) == 0 {
		return r
	}
	if s.net != nil {
		r.balls, r.tubes = certificate.NewQuadratic(ctx, s.net, nil), certificate.NewTubes(s.net)
	}
	if s.graph != nil {
		r.slopes = s.graph.Tape(s.graph.Rates, s.graph.Jacobian(s.graph.Rates...))
	}
	if s.energy != nil && (len(s.box) <= maxPaved || s.strictly) {
		r.paving = s.newPaving(r.slopes)
	}
	return r
}

// lyapunovMatrix solves Lyapunov's equation at x, in natural units. It returns nil if it cannot.
func (r *regions) lyapunovMatrix(ctx context.Context, x []float64) *mat.SymDense {
	var jacobian mat.Dense
	r.runs.field.Jacobian(&jacobian, x)
	units := balancedUnits(mat.DenseCopyOf(&jacobian))
	jacobian.Apply(func(i, j int, slope float64) float64 { return slope * units[j] / units[i] }, &jacobian)
	p := r.solver.Solve(ctx, &jacobian)
	for i := 0; p != nil && i < len(x); i++ {
		for j := i; j < len(x); j++ {
			p.SetSym(i, j, p.At(i, j)/units[i]/units[j])
		}
	}
	return p
}

// diagonalMatrix is near the diagonal of lyapunovMatrix if few neurons are not saturated, and takes far less work. It
// weighs each neuron by how much it drives the others.
func (r *regions) diagonalMatrix(x []float64) *mat.SymDense {
	var jacobian mat.Dense
	r.runs.field.Jacobian(&jacobian, x)
	p := mat.NewSymDense(len(x), nil)
	for j := range x {
		drive := mat.Norm(jacobian.ColView(j), 2) / r.net.A.Mid.At(j, j)
		p.SetSym(j, j, 1+drive*drive)
	}
	return p
}

// bySectors proves a ball and an ellipsoid from the sectors of a network's activations, and then a larger ball whose
// runs reach them.
func (r *regions) bySectors(ctx context.Context, a *Attraction, shape func() *mat.SymDense, thorough bool) {
	core := r.balls.Prove(ctx, a.Equilibrium)
	if core == nil && r.tubes != nil && len(r.box) > maxSkewed {
		// A ball that outgrows its core hardly depends on it.
		if e := certificate.NewQuadratic(ctx, r.net, r.diagonalMatrix(a.Equilibrium)).Prove(ctx, a.Equilibrium); e != nil && r.byTube(ctx, a, e) > e.Radius {
			return
		}
	}
	if (core == nil || len(r.box) <= maxSkewed && thorough && !math.IsInf(core.Radius, 0)) && shape() != nil {
		if e := certificate.NewQuadratic(ctx, r.net, shape()).Prove(ctx, a.Equilibrium); e != nil {
			a.add(quadraticSet(e.Centre, e.P, e.Level, e.Radius), true)
			if core == nil || e.Radius > core.Radius {
				core = e
			}
		}
	}
	if core != nil {
		r.byTube(ctx, a, core)
	}
}

// byTube adds the largest ball whose runs it proves to reach a core, and returns its radius.
func (r *regions) byTube(ctx context.Context, a *Attraction, core *certificate.Ellipsoid) float64 {
	radius := core.Radius
	if a.core = core; r.tubes != nil && !math.IsInf(radius, 0) {
		radius = r.tubes.Radius(ctx, core)
	}
	a.add(r.ball(radius), len(r.box) > maxStates && core.P == nil || math.IsInf(radius, 0))
	return radius
}

// share returns the budget of one search, for boxes of the given cost.
func (r *regions) share(cost int, planar bool) int {
	const fewestShares, fewestBoxes, bookkeeping = 3, 200, 20 // the last is in operations for each side of a box
	operations := regionOperations / max(fewestShares, len(r.stable))
	if planar {
		operations = min(operations, planeOperations)
	}
	return cmp.Or(r.Boxes, max(fewestBoxes, operations/(cost+bookkeeping*len(r.box))))
}

// ball returns a ball as a sublevel set.
func (s *study) ball(radius float64) sublevelSet {
	set := sublevelSet{round: true, level: radius * radius * (1 - rounding), radius: radius, largest: math.IsInf(radius, 0)}
	if n := s.sys.Size(); n <= maxStates {
		set.matrix = mat.NewSymDense(n, vector.Diagonal(slices.Repeat([]float64{1}, n)))
	}
	return set
}
