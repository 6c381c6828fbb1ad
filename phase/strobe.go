package phase

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// strobe gives an attractor of a driven system its points under the stroboscopic map, from its orbit in the core. A cycle
// then begins at the phase of the start.
func (f *Flow) strobe(ctx context.Context, a *Attractor, orbit *vector.Path) error {
	const early, unmoved, mostPoints = 1e-10, 1e-9, 4000 // the first so as to come before any event at phase 0
	n, periods := f.System.Size(), int(math.Round(a.Period/f.Drive()))
	phase := func(_ float64, x []float64) float64 { return math.Remainder(x[n]+early, 1) }
	points := orbit.Rises(phase)
	if !f.core.Delayed() {
		tracer, err := f.core.Tracer(f.core.ToleranceFor(f.core.MostSteps()))
		if err == nil {
			points, err = f.core.Section(ctx, phase, orbit.At(0), cmp.Or(periods, mostPoints), flow.Budget/8)
		}
		if err == nil && periods > 0 && points.Len() > 0 {
			orbit, err = tracer.Period(ctx, points.At(0), float64(periods)*f.Drive())
		}
		if err != nil {
			return err
		}
	}
	for k := range points.Times {
		f.core.Wrap(points.At(k))
		points.Times[k] = float64(k) * f.Drive()
	}
	if a.Strobe = f.trajectory(points); points.Len() > 0 {
		a.State = slices.Clone(a.Strobe.States[0])
	}
	timed := &vector.Path{Times: slices.Clone(orbit.Times), States: orbit.States}
	floats.AddConst(max(orbit.At(0)[n], 0)*f.Drive()-orbit.Times[0], timed.Times)
	a.Orbit = f.trajectory(f.core.Wrapped(timed))
	if periods > 0 {
		a.Period, a.Locking = float64(periods)*f.Drive(), &Locking{f.responses(orbit), periods}
	}
	if low, high := orbit.Range(); (vector.Metric{Unit: f.core.Unit[:n]}).Within(low, high, unmoved) {
		*a = Attractor{Kind: FixedPoint, State: a.State, Orbit: f.trajectory(orbit.Part(0, 1)), Strobe: a.Strobe}
		a.Equilibrium = &equilibrium.Point{State: a.State, Stability: equilibrium.Stable, Kind: equilibrium.Unknown, Isolated: true}
	}
	return nil
}

func (f *Flow) responses(orbit *vector.Path) int {
	resets, rises := 0, 0
	low, high := orbit.Range()
	middle := (low[0] + high[0]) / 2
	for i := 1; i < orbit.Len(); i++ {
		const onward = 1.001 // from the step that ends on a threshold to just beyond it
		if orbit.Jumps(i) && f.core.Beyond(vector.Between(orbit.At(max(i-2, 0)), orbit.At(i-1), onward)) {
			resets++
		} else if orbit.At(i - 1)[0] < middle && orbit.At(i)[0] >= middle {
			rises++
		}
	}
	if f.core.Resets {
		return resets
	}
	for j, period := range f.core.Period[:f.System.Size()] {
		if turns := math.Round((orbit.Last()[j] - orbit.At(0)[j]) / period); period > 0 && (turns != 0 || f.System.Size() == 1) {
			return int(math.Abs(turns))
		}
	}
	return rises
}
