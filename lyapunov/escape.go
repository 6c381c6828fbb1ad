package lyapunov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/ode"
)

const (
	escapeTolerance  = 0.01 // of the distance
	escapeOperations = 2e10 // a second or two, for each proven region and for all the others together
)

// An escapeSearch looks for the nearest start from which a run does not approach an equilibrium: the minimal seed. It
// bisects along rays, and turns the best ray toward the normal of the basin's boundary, which the adjoint equation gives
// (Pringle and Kerswell, Phys. Rev. Lett. 105, 2010).
type escapeSearch struct {
	*simulator
	centre []float64
	inner  float64 // all starts within this distance return
	slow   float64 // the time constant of the slowest decay

	direction []float64 // of the best ray
	distance  float64   // along it
}

// nearestEscape returns the nearest start that it finds not to approach p, or nil. Other equilibria are such starts.
func (r *simulator) nearestEscape(ctx context.Context, p equilibrium.Point, radius float64, others [][]float64, middle []float64) []float64 {
	const mostOthers, randomRays, widest = 6, 4, 10
	e := &escapeSearch{simulator: r, centre: p.State, inner: radius, slow: r.timescale(p.State), distance: widest * floats.Norm(r.metric.Unit, 2)}
	if p.Stability == equilibrium.Stable && len(p.Eigenvalues) > 0 { // a rest on switches may have none
		e.slow = -1 / real(p.Eigenvalues[0])
	}
	others = slices.DeleteFunc(slices.Clone(others), func(x []float64) bool { return r.same(x, p.State) })
	slices.SortStableFunc(others, func(a, b []float64) int {
		return cmp.Compare(floats.Distance(a, p.State, 2), floats.Distance(b, p.State, 2))
	})
	var nearest []float64
	if len(others) > 0 {
		nearest, e.distance = slices.Clone(others[0]), floats.Distance(others[0], p.State, 2)
	}
	for _, x := range append(others[:min(len(others), mostOthers)], middle) {
		e.try(ctx, vector.Difference(x, p.State))
	}
	for k := range uint64(randomRays) {
		direction := randomDirection(k, len(p.State))
		e.try(ctx, direction)
		e.try(ctx, vector.Scaled(-1, direction))
	}
	if e.direction == nil && nearest != nil {
		e.direction = vector.Normalised(vector.Difference(nearest, p.State))
	}
	if e.direction == nil {
		return nil
	}
	e.descend(ctx)
	start := vector.Moved(e.centre, e.distance, e.direction)
	if nearest != nil && floats.Distance(nearest, p.State, 2) <= (1+rounding)*e.distance {
		return nearest
	}
	// The search took short runs for escapes, so a full one decides.
	if end := r.follow(ctx, start); end.instead != nil || end.rest != nil && !r.same(end.rest.State, p.State) {
		return start
	}
	return nearest
}

// returns reports whether the run from a distance along a ray comes back.
func (e *escapeSearch) returns(ctx context.Context, direction []float64, distance float64) bool {
	const longestRun, returned = 60, 1e-3 // time constants; and a fraction of the distance
	defer func() { e.spent += e.lastRunCost() }()
	x := vector.Moved(e.centre, distance, direction)
	e.integrator.Reset(0, ode.Start{State: x})
	for time := 0.0; time < longestRun*e.slow; {
		span := max(e.slow, time) / 2
		if time += span; e.integrator.AdvanceBy(ctx, span) != nil {
			return false
		}
		next := e.integrator.State(nil, 0)
		offset := floats.Distance(next, e.centre, 2)
		if offset < max(e.inner, returned*distance) {
			return true
		}
		if e.metric.Distance(next, x) < restTolerance && floats.Distance(next, x, 2) < returned*offset { // it rests elsewhere
			break
		}
		x = next
	}
	return false
}

// try makes a ray the best if it escapes nearer than that, and reports whether it does.
func (e *escapeSearch) try(ctx context.Context, ray []float64) bool {
	direction, high := vector.Normalised(ray), (1-escapeTolerance)*e.distance
	if e.spent > escapeOperations || floats.HasNaN(direction) || high <= e.inner || e.returns(ctx, direction, high) {
		return false
	}
	// The boundary is most often just below, so the steps down start small.
	low := e.inner
	for step := 4 * escapeTolerance; high-low > escapeTolerance*high && high > rounding*e.distance && ctx.Err() == nil; step *= 2 {
		if middle := max((1-step)*high, (low+high)/2); e.returns(ctx, direction, middle) {
			low = middle
		} else {
			high = middle
		}
	}
	e.direction, e.distance = direction, high
	return true
}

// descend turns the best ray toward the normal for as long as that helps. A symmetric ray is its own normal without
// being the best, so a random turn is tried too.
func (e *escapeSearch) descend(ctx context.Context) {
	const maxRounds = 20
	for round, better := 0, true; better && round < maxRounds; round++ {
		normal, noise := e.normal(ctx, e.direction), randomDirection(uint64(round), len(e.centre))
		better = e.try(ctx, normal) || e.try(ctx, vector.Moved(e.direction, 1, normal)) || e.try(ctx, vector.Moved(e.direction, 0.25, normal)) ||
			e.try(ctx, e.normal(ctx, vector.Normalised(vector.Moved(e.direction, 0.25, noise))))
	}
}

// normal returns the direction in which a start just inside the boundary should move to delay its return the most.
func (e *escapeSearch) normal(ctx context.Context, direction []float64) []float64 {
	const substeps = 6 // Euler steps of the adjoint in one step of the solver
	var run vector.Path
	e.integrator.OnStep = func(row *ode.Row) error {
		run.Add(row.T, row.State)
		return nil
	}
	e.returns(ctx, direction, (1-2*escapeTolerance)*e.distance)
	e.integrator.OnStep = nil
	n := len(direction)
	if run.Len() == 0 || e.spent > escapeOperations {
		return direction
	}
	adjoint, x, change := vector.Difference(run.Last(), e.centre), make([]float64, n), make([]float64, n)
	for k := run.Len() - 1; k > 0; k-- {
		for i := range substeps {
			share := (float64(i) + 0.5) / substeps
			floats.AddScaled(floats.ScaleTo(x, 1-share, run.At(k)), share, run.At(k-1))
			e.field.Adjoint(change, x, adjoint)
			floats.AddScaled(adjoint, (run.Times[k]-run.Times[k-1])/substeps, change)
		}
		adjoint = vector.Normalised(adjoint)
	}
	e.spent += 2 * e.cost * substeps * float64(run.Len())
	return floats.ScaleTo(adjoint, math.Copysign(1, floats.Dot(adjoint, direction)), adjoint)
}
