package phase

import (
	"context"
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/vector"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/flow"
)

// A Flow is a system that is compiled once for all analyses. It is autonomous, or has a periodic drive, and may have
// delays, for which a start stands for a constant past unless the system has a history. It never
// changes, so goroutines may share one.
//
// Its runs are adaptive whatever the system's solver says, as they are to show the equations and not a scheme. Only a
// tighter rtol is taken over.
type Flow struct {
	// System has the values in force as the defaults of its inputs.
	System *model.System
	// Region is where analyses look by default. Its widths say what counts as near and far.
	Region equilibrium.Region

	core *flow.Flow
}

// Compile prepares a system for analysis. Parameters that [model.System.Free] has left open can then be changed by
// [Flow.With]. A system is refused if it has noise, or depends on time without a period; see [model.System.Frozen].
func Compile(ctx context.Context, sys *model.System) (*Flow, error) {
	driven := !sys.Noisy() && sys.WithoutDetectors().DrivePeriod() > 0
	if err := requireSteady(sys, driven, "has no fixed portrait or attractors"); err != nil {
		return nil, err
	}
	region, _, err := regionOf(ctx, sys, driven)
	if err != nil {
		return nil, err
	}
	core, err := flow.New(sys, equilibrium.Region{Min: slices.Clone(region.Min), Max: slices.Clone(region.Max), Source: region.Source})
	if err != nil {
		return nil, err
	}
	return &Flow{sys, region, core}, nil
}

// fewStates is the most for which a search for equilibria, or a fine mesh, is quick.
const fewStates = 12

// requireSteady refuses a system that has noise, or depends on time other than by a periodic drive.
func requireSteady(sys *model.System, driven bool, consequence string) error {
	if driven {
		sys = sys.Frozen(sys.Start)
	}
	switch err := sys.Undelayed().RequireAutonomous(consequence); {
	case err != nil:
		return err
	case slices.ContainsFunc(sys.Delays, func(d expr.Delay) bool { return d.Lag.DependsOn(sys.Time) || d.Of.DependsOn(sys.Time) }):
		return invalid("a delay depends on t, so the model %s; hold it constant for this analysis", consequence)
	case slices.ContainsFunc(sys.WithoutDetectors().Events, func(e model.Event) bool { return e.When.DependsOn(sys.Time) }):
		return invalid("an event depends on t, so the model %s; remove that event for this analysis", consequence)
	}
	return nil
}

// regionOf returns that of a system, over all phases of its drive. varies says whether it is worth deriving again for other
// inputs: a guess for a large system is costly, and no better for being repeated.
func regionOf(ctx context.Context, sys *model.System, driven bool) (region equilibrium.Region, varies bool, err error) {
	const phases = 7
	start, period := sys, 0.0
	if driven {
		start, period = sys.Frozen(sys.Start), sys.DrivePeriod()
	}
	region, err = equilibrium.RegionOf(ctx, start.Undelayed())
	varies = region.Source == equilibrium.Trapping || region.Source == equilibrium.Chosen && len(region.Min) <= fewStates
	for k := 1.0; k < phases && driven && varies; k++ {
		other, err := equilibrium.RegionOf(ctx, sys.Frozen(sys.Start+period*k/phases).Undelayed())
		if err != nil {
			return region, false, err
		}
		vector.Widen(region.Min, region.Max, other.Min)
		vector.Widen(region.Min, region.Max, other.Max)
		region.Source = equilibrium.Chosen // it is not proven to trap at every phase
	}
	return region, varies, err
}

// With returns the flow for other values of the system's inputs, flat and in order. It compiles nothing, and keeps the
// region. It panics if the number of values is wrong.
func (f *Flow) With(inputs ...float64) *Flow {
	return &Flow{f.System.WithInputs(inputs...), f.Region, f.core.With(inputs)}
}

// Drive returns the period with which the system depends on time, or 0 if it does not.
func (f *Flow) Drive() float64 { return f.core.Drive() }

// HasHiddenState reports whether a run's future depends on more than its flat state: on the phase of a drive, or on its
// past. Any picture of its states is then a projection, in which runs may cross.
func (f *Flow) HasHiddenState() bool { return f.core.Size() > f.System.Size() }

// Omitted says how a system that is frozen at its start differs from the system, as in "at t = 0".
func Omitted(sys *model.System) (notes []string) {
	if !sys.Autonomous() && sys.Spec != nil {
		notes = append(notes, fmt.Sprintf("at t = %g", sys.Start))
	}
	if sys.Noisy() {
		notes = append(notes, "without noise")
	}
	return notes
}

// invalid returns an error in the input.
func invalid(format string, args ...any) error { return expr.Errorf(expr.Pos{}, format, args...) }
