package phase

import (
	"context"
	"math"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/flow"
	"github.com/dynsim/dynsim/phase/internal/vector"
)

// Locking is the ratio of a cycle to a periodic drive.
type Locking struct {
	// Responses counts the resets in one period of the cycle. Without resets it counts the turns of the first angle that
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

// start returns a state of the system at its start time as one of the core, which has the phase of any drive too.
func (f *Flow) start(x []float64) []float64 {
	return append(slices.Clone(x), make([]float64, f.core.Size()-len(x))...)
}

// path returns one of the core as one of the system.
func (f *Flow) path(p *vector.Path) *Path { return (*Path)(f.core.Wrapped(p, f.System.Size())) }

// strobe gives an attractor of a driven system its points under the stroboscopic map, from its orbit in the core. A cycle
// then begins at the phase of the start.
func (f *Flow) strobe(ctx context.Context, a *Attractor, orbit *vector.Path) error {
	const mostPoints = 4000
	tracer, err := f.core.Tracer(flow.Fine)
	if err != nil {
		return err
	}
	n, count := f.System.Size(), mostPoints
	next := func(x []float64) []float64 {
		run, _ := tracer.Trace(ctx, x, (math.Floor(x[n])+1-x[n])*f.Drive(), f.core.MostSteps(), nil) // the search has just made such runs
		x = slices.Clone(run.Last())
		f.core.Wrap(x)
		x[n] = 0
		return x
	}
	x := slices.Clone(orbit.At(0))
	f.core.Admit(x)
	x = next(x)
	if a.Kind == LimitCycle {
		count = int(math.Round(a.Period / f.Drive()))
		if orbit, err = tracer.Period(ctx, x, float64(count)*f.Drive()); err != nil {
			return err
		}
		a.Period, a.Orbit, a.Locking = float64(count)*f.Drive(), f.path(orbit), &Locking{f.responses(orbit), count}
	}
	a.State = x[:n:n]
	points := &vector.Path{}
	for k := 0; k < count && (k == 0 || a.Kind == LimitCycle || tracer.Work < flow.Budget/8); k, x = k+1, next(x) {
		points.Add(f.System.Start+float64(k)*f.Drive(), x[:n])
	}
	a.Strobe = (*Path)(points)
	return ctx.Err()
}

func (f *Flow) responses(orbit *vector.Path) int {
	resets, rises := 0, 0
	low, high := orbit.Range()
	middle := (low[0] + high[0]) / 2
	for i := 1; i < orbit.Len(); i++ {
		if orbit.Jumps(i) {
			resets++
		} else if orbit.At(i - 1)[0] < middle && orbit.At(i)[0] >= middle {
			rises++
		}
	}
	if slices.ContainsFunc(f.core.System.Events, f.core.Fires) {
		return resets
	}
	for j, period := range f.core.Period[:f.System.Size()] {
		if turns := math.Round((orbit.Last()[j] - orbit.At(0)[j]) / period); period > 0 && (turns != 0 || j == f.System.Size()-1 && j == 0) {
			return int(math.Abs(turns))
		}
	}
	return rises
}
