package phase

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/orbit"
)

// A Response is the infinitesimal phase response of a stable cycle. Goroutines may share one that nobody changes.
type Response struct {
	Period float64
	// Floquet holds the multipliers, as an [Attractor] does. The second says how fast a kick is forgotten.
	Floquet []complex128
	// AtReset says that phase 0 is a reset: the one after the longest pause. Otherwise it is the maximum of the first
	// element that varies. An angle that goes round has that at the top of its region, or else at half a turn.
	AtReset bool
	// Phases are equal shares of the period from 0, as many as resolve the cycle.
	Phases []float64
	// States and Advances have a row for each phase, and a column for each element of the flat state. An advance is how
	// much sooner, in units of time, all later cycles come after a small kick, divided by that kick. So a row's product
	// with the rates is 1. At a reset, both are those just after it. Angles are wrapped into the region.
	States, Advances *mat.Dense

	sys *model.System
	// states and advances are also given halfway between the phases, where no reset at phase 0 makes them ambiguous.
	states, advances *mat.Dense
}

// Response returns the phase response of the cycle that the run from a flat state reaches, by the adjoint method.
func (f *Flow) Response(ctx context.Context, x []float64) (*Response, error) {
	if err := f.System.RequireAutonomous("has no free phase to shift"); err != nil {
		return nil, err
	}
	a, err := f.Attractor(ctx, x)
	if err != nil {
		return nil, fmt.Errorf("a phase response needs a cycle, but %w", err)
	}
	if a.Kind != LimitCycle {
		return nil, invalid("a phase response needs a limit cycle, and the attractor that this start leads to is of the kind %q; change the parameters or the initial state", a.Kind)
	}
	orbits, cycle := f.core.Orbits, a.cycle
	r := &Response{Period: a.Period, Floquet: a.Floquet, sys: f.System}
	var origin float64
	if origin, r.AtReset, err = orbits.Origin(ctx, cycle); err != nil {
		return nil, err
	}
	count := phasesFor(cycle.Path, orbit.Scale(cycle.Path.Extent(), vector.Difference(f.Region.Max, f.Region.Min)))
	if r.states, r.advances, err = orbits.Response(ctx, cycle, origin, 2*count); err != nil {
		return nil, err
	}
	for k := range 2 * count {
		f.core.Wrap(r.states.RawRowView(k))
	}
	r.Phases, r.States, r.Advances = equalPhases(count), evenRows(r.states), evenRows(r.advances)
	return r, nil
}

// fewestPhases is a power of 2, and so divides every number of phases.
const fewestPhases = 256

// phasesFor returns how many keep the state from moving far between two, as far as memory allows.
func phasesFor(path *vector.Path, scale []float64) int {
	const far, mostPhases, mostNumbers = 0.1, 1 << 14, 1 << 22 // a matrix may be kept for each phase
	fastest := 0.0
	for i := 1; i < path.Len(); i++ {
		if !path.Jumps(i) {
			fastest = math.Max(fastest, path.Speed(i, vector.Metric{Unit: scale}))
		}
	}
	count := fewestPhases
	for fastest*path.Duration() > far*float64(count) && count < min(mostPhases, mostNumbers/len(scale)/len(scale)) {
		count *= 2
	}
	return count
}

func equalPhases(count int) []float64 {
	return floats.Span(make([]float64, count+1), 0, 1)[:count:count]
}

func evenRows(m *mat.Dense) *mat.Dense {
	rows, columns := m.Dims()
	pairs := mat.NewDense(rows/2, 2*columns, m.RawMatrix().Data)
	return mat.DenseCopyOf(pairs.Slice(0, rows/2, 0, columns))
}

// Type returns 1 if a kick to an element shifts the phase almost only one way, 2 if it both advances and delays it, and
// 0 if it does neither. It panics if there is no such element.
func (r *Response) Type(element int) int {
	const minor = 0.1 // a lobe of less than this share of the other's area counts as none
	var advance, delay float64
	for _, z := range mat.Col(nil, element, r.Advances) {
		advance, delay = advance+max(z, 0), delay-min(z, 0)
	}
	switch {
	case advance+delay == 0:
		return 0
	case min(advance, delay) < minor*max(advance, delay):
		return 1
	}
	return 2
}
