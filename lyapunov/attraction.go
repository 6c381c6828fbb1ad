package lyapunov

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/internal/proof/certificate"
)

// Attraction is a set of states from which every run approaches one equilibrium. It is the union of a ball and of the
// states at which a function V is below a level. Goroutines may share one.
//
// If Round is true, V is the squared distance from the equilibrium, and Matrix is the identity or, above 40 states, nil.
// Otherwise, if Matrix is nil, V is the energy, and the set is the connected part around the equilibrium that lies in the
// region. Or else V = d'Pd, where d is the offset from the equilibrium and P is the Matrix. That solves A'P + PA = -I for
// the Jacobian A, in rescaled units if those of the states differ a thousandfold.
type Attraction struct {
	Equilibrium []float64
	Matrix      *mat.SymDense
	Round       bool
	Level       float64
	// Radius is the Euclidean distance within which every start is proven to approach the equilibrium. It is +Inf if
	// all do, and so then is Level.
	Radius float64
	// Proven is false, and Level and Radius are 0, if no set could be proven. Reason then says why.
	Proven bool
	Reason string
	// Skipped means that no proof was tried, since [Settings.MaxRegions] went to other equilibria.
	Skipped bool
	// Largest means that the search ended by itself and not on its budget. Level is then within 1% of the highest that
	// this V can show, measured from V at the equilibrium, or its set covers the region.
	Largest bool
	// Within is 0 but for a non-hyperbolic equilibrium, which no proof tells from a cluster of equilibria. Runs are then
	// proven to end within this distance of it.
	Within float64
	// Escape is the nearest start that was found, numerically, not to approach the equilibrium, or nil. So the distance to
	// the edge of the basin lies between Radius and EscapeDistance, which is +Inf without such a start.
	Escape         []float64
	EscapeDistance float64

	sets []func(x []float64) bool // beside the ball
	core *certificate.Ellipsoid   // where tubes lead
}

// Contains reports whether the run from the flat state x is proven to approach the equilibrium. It is false if x has the
// wrong length.
func (a Attraction) Contains(x []float64) bool {
	if !a.Proven || len(x) != len(a.Equilibrium) {
		return false
	}
	inSet := func(contains func([]float64) bool) bool { return contains(x) }
	return floats.Distance(x, a.Equilibrium, 2) < a.Radius || slices.ContainsFunc(a.sets, inSet)
}

// add joins a proven set to the region. Its V is reported if it is the first, or if preferred.
func (a *Attraction) add(set sublevelSet, preferred bool) {
	if !a.Proven || preferred {
		a.Matrix, a.Round, a.Level, a.Largest = set.matrix, set.round, set.level, set.largest
	}
	a.Proven, a.Reason, a.Radius = true, "", max(a.Radius, set.radius)
	if set.contains != nil {
		a.sets = append(a.sets, set.contains)
	}
}

// A sublevelSet is proven to be attracted.
type sublevelSet struct {
	matrix         *mat.SymDense // nil for the energy
	round, largest bool
	level, radius  float64
	contains       func(x []float64) bool // nil for a ball
}

// Memory is what is proven of one stored pattern. Goroutines may share one.
type Memory struct {
	// Region is the position in [Analysis.Regions] of the equilibrium that the pattern leads to as a start, or -1.
	Region int
	// Wrong counts the neurons whose sign at that equilibrium is not the pattern's.
	Wrong int
	// Flips is the most neurons of the pattern that may be flipped, whichever they are, so that the run is still proven
	// to reach that equilibrium. It is -1 if that is not proven of the pattern itself.
	Flips int
}

// recall returns [Memory.Wrong] and [Memory.Flips] for a pattern that leads to the equilibrium. The tubes may be nil.
func (a Attraction) recall(ctx context.Context, pattern []float64, tubes *certificate.Tubes) (wrong, flips int) {
	for i, x := range pattern {
		if x != 0 && x*a.Equilibrium[i] <= 0 {
			wrong++
		}
	}
	switch {
	case math.IsInf(a.Radius, 0):
		return wrong, len(pattern)
	case tubes == nil || a.core == nil:
		return wrong, -1
	}
	return wrong, tubes.Flips(ctx, a.core, pattern)
}

func quadraticSet(centre []float64, p *mat.SymDense, level, radius float64) sublevelSet {
	return sublevelSet{matrix: p, level: level, radius: radius, contains: func(x []float64) bool {
		d := mat.NewVecDense(len(x), vector.Difference(x, centre))
		return mat.Inner(d, p, d) < level
	}}
}
