package lyapunov

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/proof/certificate"
	"github.com/dynsim/dynsim/internal/proof/enclose"
	"github.com/dynsim/dynsim/internal/proof/interval"
	"github.com/dynsim/dynsim/internal/proof/network"
)

const (
	maxPaved         = 4          // states for which the levels of an energy are searched box by box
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

// regions proves the regions of attraction of some equilibria, by every method that applies.
type regions struct {
	*study
	stable []equilibrium.Point
	done   int
	mutex  *sync.Mutex
	solver certificate.LyapunovSolver

	// For a network:
	balls *certificate.Quadratic
	tubes *certificate.Tubes
	cores map[int]*certificate.Ellipsoid // where tubes lead

	// For equations that are written out in scalars:
	slopes  *enclose.Tape // the rates, and then their Jacobian
	paving  *paving
	saddles interval.Box // the energies of the equilibria that are not stable
}

func (s *study) newRegions(ctx context.Context, stable []equilibrium.Point) *regions {
	r := &regions{study: s, stable: stable, mutex: new(sync.Mutex), cores: map[int]*certificate.Ellipsoid{}}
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

// prove returns the region of stable equilibrium i.
func (r *regions) prove(ctx context.Context, i int) Attraction {
	p, n := r.stable[i], len(r.box)
	a := Attraction{Equilibrium: slices.Clone(p.State), EscapeDistance: math.Inf(1), mutex: r.mutex, Reason: "no quadratic is proven to fall near the equilibrium"}
	r.done++
	thorough := r.done <= affordable(thoroughEntries, n)
	switch {
	case p.Stability != equilibrium.Stable:
		r.byLaSalle(ctx, &a, p)
	case r.net == nil && r.graph == nil:
		a.Reason = fmt.Sprintf("%v, and %v", r.notNetwork, r.whyNot)
	case r.done > affordable(ballEntries, n):
		a.Reason = "the budget went to the other equilibria"
	default:
		shape := sync.OnceValue(func() *mat.SymDense { return r.lyapunovMatrix(ctx, p.State) })
		if r.net != nil {
			r.bySectors(ctx, &a, i, shape, thorough)
		}
		if r.graph != nil && !math.IsInf(a.Radius, 0) {
			r.byIntervals(ctx, &a, p, shape)
		}
	}
	if thorough && !math.IsInf(a.Radius, 0) && (a.Proven || p.Stability == equilibrium.Stable && n <= network.MaxSize) {
		if a.Proven {
			r.runs.spent = 0
		}
		if a.Escape = r.runs.nearestEscape(ctx, p, a.Radius, r.knownEquilibria(), r.box.Mid()); a.Escape != nil {
			a.EscapeDistance = floats.Distance(a.Escape, p.State, 2)
		}
	}
	return a
}

func (r *regions) knownEquilibria() (states [][]float64) {
	for _, p := range r.points() {
		states = append(states, p.State)
	}
	for _, p := range r.runs.rests {
		states = append(states, p.State)
	}
	return states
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
func (r *regions) bySectors(ctx context.Context, a *Attraction, i int, shape func() *mat.SymDense, thorough bool) {
	core := r.balls.Prove(ctx, a.Equilibrium)
	if core == nil && r.tubes != nil && len(r.box) > maxSkewed {
		// A ball that outgrows its core hardly depends on it.
		if e := certificate.NewQuadratic(ctx, r.net, r.diagonalMatrix(a.Equilibrium)).Prove(ctx, a.Equilibrium); e != nil && r.byTube(ctx, a, i, e) > e.Radius {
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
		r.byTube(ctx, a, i, core)
	}
}

// byTube adds the largest ball whose runs it proves to reach a core, and returns its radius.
func (r *regions) byTube(ctx context.Context, a *Attraction, i int, core *certificate.Ellipsoid) float64 {
	radius := core.Radius
	if r.cores[i] = core; r.tubes != nil && !math.IsInf(radius, 0) {
		radius = r.tubes.Radius(ctx, core)
	}
	a.add(r.ball(radius), len(r.box) > maxStates && core.P == nil || math.IsInf(radius, 0))
	return radius
}

func quadraticSet(centre []float64, p *mat.SymDense, level, radius float64) sublevelSet {
	return sublevelSet{matrix: p, level: level, radius: radius, contains: func(x []float64) bool {
		d := mat.NewVecDense(len(x), floats.SubTo(make([]float64, len(x)), x, centre))
		return mat.Inner(d, p, d) < level
	}}
}

// flips returns [Memory.Flips] for a pattern that leads to equilibrium i.
func (r *regions) flips(ctx context.Context, i int, a Attraction, pattern []float64) int {
	if math.IsInf(a.Radius, 0) {
		return len(pattern)
	}
	if r.tubes == nil || r.cores[i] == nil {
		return -1
	}
	return r.tubes.Flips(ctx, r.cores[i], pattern)
}

// share returns the budget of one search, for boxes of the given cost.
func (r *regions) share(cost int, planar bool) int {
	const fewestShares = 3
	operations := regionOperations / max(fewestShares, len(r.stable))
	if planar {
		operations = min(operations, planeOperations)
	}
	return r.budget(operations, cost)
}

// byIntervals proves a small ellipsoid first. A level of the energy then need only lead into it.
func (r *regions) byIntervals(ctx context.Context, a *Attraction, p equilibrium.Point, shape func() *mat.SymDense) {
	n := len(r.box)
	if n > maxPaved {
		r.byLowestSaddle(ctx, a, p)
		if a.Proven {
			return // splitting boxes would add little
		}
	}
	var centre interval.Box
	if p.Proven {
		centre = enclosure(p)
	} else if centre = encloseRoot(r.slopes, p.State, r.box.Widths()); centre == nil {
		a.Reason = "the equilibrium itself is not proven"
		return
	}
	e := newEllipsoid(r.graph, centre, shape())
	if e == nil {
		return
	}
	whole, _ := e.value.Range(r.box.Hull(centre), never)
	if e.core(r.slopes, whole.Hi); e.level == 0 {
		return
	}
	a.add(e.set(ctx, p.State), false)
	if r.paving != nil && n <= maxPaved {
		if set, ok := r.paving.highestSet(ctx, centre, e.contains, r.share(r.paving.cost, n <= 2)); ok {
			a.add(set, true)
			return
		}
	}
	if n > maxStates {
		return
	}
	rate := r.graph.Function(e.rate)
	largest := e.level >= whole.Hi || e.widen(ctx, rate, whole.Hi, r.share(rate.Len()+2*e.value.Len(), false))
	set := e.set(ctx, p.State)
	set.largest = largest
	a.add(set, a.Matrix != set.matrix || a.Level <= set.level)
}
