package phase

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// Locking is the ratio of a cycle to a periodic drive.
type Locking struct {
	// Responses counts the resets at thresholds in one period of the cycle. Without resets it counts the turns of the first angle that
	// turns, or else how often the first element rises through the middle of its range.
	Responses int
	// Periods counts those of the drive.
	Periods int
}

// Drive returns the period with which the system depends on time, or 0 if it does not.
func (f *Flow) Drive() float64 { return f.core.Drive() }

// variesMuch reports whether a region is worth deriving again for other inputs. A guess for a large system is costly, and no better
// for being repeated.
func variesMuch(region equilibrium.Region) bool {
	return region.Source == equilibrium.Trapping || region.Source == equilibrium.Chosen && len(region.Min) <= fewStates
}

// overDrive widens the region of a driven system at its start to those at other phases of the drive.
func overDrive(ctx context.Context, sys *model.System, region equilibrium.Region) (equilibrium.Region, error) {
	const phases = 7
	period, varies := sys.DrivePeriod(), variesMuch(region)
	for k := 1.0; k < phases && varies; k++ {
		other, err := equilibrium.RegionOf(ctx, sys.Frozen(sys.Start+period*k/phases).Undelayed())
		if err != nil {
			return region, err
		}
		vector.Widen(region.Min, region.Max, other.Min)
		vector.Widen(region.Min, region.Max, other.Max)
		region.Source = equilibrium.Chosen // it is not proven to trap at every phase
	}
	return region, nil
}

// HasHiddenState reports whether a run's future depends on more than its flat state: on the phase of a drive, or on its
// past. Any picture of its states is then a projection, in which runs may cross.
func (f *Flow) HasHiddenState() bool { return f.core.Size() > f.System.Size() }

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
