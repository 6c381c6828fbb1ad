package phase

import (
	"context"
	"math"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/vector"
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

// overDrive widens the region of a driven system at its start, unless that is given, to those at other phases of the drive.
func overDrive(ctx context.Context, sys *model.System, region equilibrium.Region) (equilibrium.Region, error) {
	const phases = 7
	period := sys.DrivePeriod()
	for k := 1.0; k < phases && region.Source != equilibrium.Given; k++ {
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

// path returns one of the core as one of the system.
func (f *Flow) path(p *vector.Path) *Path { return (*Path)(f.core.Wrapped(p)) }

// strobe gives an attractor of a driven system its points under the stroboscopic map, from its orbit in the core. A cycle
// then begins at the phase of the start.
func (f *Flow) strobe(ctx context.Context, a *Attractor, orbit *vector.Path) (err error) {
	n := f.System.Size()
	if !f.core.Delayed() {
		if orbit, err = f.core.Strobed(ctx, orbit.At(0), a.Period); err != nil {
			return err
		}
	}
	points := &vector.Path{}
	for i := 1; i < orbit.Len(); i++ {
		const rounding = 1e-9
		from, to := orbit.At(i-1), orbit.At(i)
		if whole := math.Ceil(from[n] - rounding); whole < to[n]-rounding {
			x := vector.Between(from, to, (whole-from[n])/(to[n]-from[n]))
			f.core.Wrap(x)
			points.Add(f.System.Start+float64(points.Len())*f.Drive(), x[:n])
		}
	}
	if a.Strobe = (*Path)(points); points.Len() > 0 {
		a.State = slices.Clone(points.At(0))
	}
	if a.Kind == LimitCycle {
		periods := math.Round(a.Period / f.Drive())
		a.Period, a.Orbit, a.Locking = periods*f.Drive(), f.path(orbit), &Locking{f.responses(orbit), int(periods)}
	}
	const unmoved = 1e-9 // in widths of the region
	if low, high := a.Orbit.Range(); f.core.Norm(append(vector.Difference(high, low), make([]float64, f.core.Size()-n)...)) < unmoved {
		*a = Attractor{Kind: FixedPoint, State: a.State, Orbit: (*Path)(points.Part(0, 1)), Strobe: a.Strobe}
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
	if f.core.Resets() {
		return resets
	}
	for j, period := range f.core.Period[:f.System.Size()] {
		if turns := math.Round((orbit.Last()[j] - orbit.At(0)[j]) / period); period > 0 && (turns != 0 || f.System.Size() == 1) {
			return int(math.Abs(turns))
		}
	}
	return rises
}
