package lyapunov

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/proof/enclose"
)

// Attraction is a set of states from which every run approaches one equilibrium: those with V below a level.
//
// If Matrix is nil, V is the system's energy, and the set is the connected part around the equilibrium that lies in the
// region. Otherwise V = d'Pd, where d is the offset from the equilibrium and A'P + PA = -I for its Jacobian A.
type Attraction struct {
	Equilibrium []float64
	Matrix      *mat.SymDense
	Level       float64
	// Proven is false, and Level 0, if no level could be proven. Reason then says why.
	Proven bool
	Reason string
	// Largest means that the search ended by itself and not on its budget. Level is then within 1% of the highestLevel that
	// this V can show, measured from V at the equilibrium, or its set covers the region.
	Largest bool
}

const (
	maxPaved         = 4          // states for which the levels of an energy are searched box by box
	regionOperations = 80_000_000 // for all regions together: about a second
	planeOperations  = 4_000_000  // a flood fill in the plane that needs more seldom ends
)

func (s *study) attractions(ctx context.Context) []Attraction {
	var stable []equilibrium.Point
	for _, p := range s.points() {
		if p.Stability == equilibrium.Stable {
			stable = append(stable, p)
		}
	}
	regions := make([]Attraction, len(stable))
	var field *enclose.Tape
	var paving *paving
	if s.graph != nil && len(stable) > 0 {
		field = s.graph.Tape(s.graph.Rates, s.graph.Jacobian(s.graph.Rates...))
		if s.energy != nil && len(s.box) <= maxPaved {
			paving = s.newPaving(field)
		}
	}
	operations := regionOperations / max(3, len(stable))
	for i, p := range stable {
		regions[i] = Attraction{Equilibrium: p.State}
		switch {
		case s.graph == nil:
			regions[i].Reason = s.whyNot.Error()
		case !p.Proven:
			regions[i].Reason = "the equilibrium itself is not proven"
		case ctx.Err() == nil:
			s.attraction(ctx, &regions[i], p, field, paving, operations)
		}
	}
	return regions
}

// attraction proves a small ellipsoid first. A level of the energy then need only lead into it.
func (s *study) attraction(ctx context.Context, a *Attraction, p equilibrium.Point, field *enclose.Tape, paving *paving, operations int) {
	n := len(p.State)
	a.Reason = "no quadratic is proven to fall near the equilibrium"
	slopes := field.At(p.State).Group(1)
	if !slopes.Bounded() {
		return
	}
	a.Matrix = solveLyapunov(mat.NewDense(n, n, slopes.Mid()))
	if a.Matrix == nil {
		return
	}
	e := newEllipsoid(s.graph, enclosure(p), a.Matrix)
	if e == nil {
		return
	}
	whole, _ := e.value.Range(s.box, never)
	e.core(field, whole.Hi)
	if e.level == 0 {
		return
	}
	if paving != nil {
		share := operations
		if n <= 2 {
			share = min(share, planeOperations)
		}
		if level, largest, ok := paving.highestLevel(ctx, e, s.budget(share, paving.cost)); ok {
			*a = Attraction{Equilibrium: p.State, Level: level, Proven: true, Largest: largest}
			return
		}
	}
	rate := s.graph.Function(e.rate)
	a.Largest = e.level >= whole.Hi || e.widen(ctx, rate, whole.Hi, s.budget(operations, rate.Len()+2*e.value.Len()))
	a.Level = e.about(p)
	if a.Level > 0 {
		a.Proven, a.Reason = true, ""
	}
}
