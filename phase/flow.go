package phase

import (
	"context"
	"fmt"
	"slices"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/phase/internal/flow"
	"github.com/dynsim/dynsim/phase/internal/portrait"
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

	core   *flow.Flow
	slices *portrait.Slices
}

// Compile prepares a system for analysis. Parameters that [model.System.Free] has left open can then be changed by
// [Flow.With]. A system is refused if it has noise, or depends on time without a period; see [model.System.Frozen].
func Compile(ctx context.Context, sys *model.System) (*Flow, error) {
	const consequence = "has no fixed portrait or attractors"
	autonomous, driven := sys, !sys.Noisy() && sys.WithoutDetectors().DrivePeriod() > 0
	if driven {
		autonomous = sys.Frozen(sys.Start)
	}
	if err := autonomous.Undelayed().RequireAutonomous(consequence); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(autonomous.Delays, func(d expr.Delay) bool { return d.Lag.DependsOn(sys.Time) || d.Of.DependsOn(sys.Time) }) {
		return nil, invalid("a delay depends on t, so the model %s; hold it constant for this analysis", consequence)
	}
	if slices.ContainsFunc(autonomous.WithoutDetectors().Events, func(e model.Event) bool { return e.When.DependsOn(sys.Time) }) {
		return nil, invalid("an event depends on t, so the model %s; remove that event for this analysis", consequence)
	}
	region, err := equilibrium.RegionOf(ctx, autonomous.Undelayed())
	if err != nil {
		return nil, err
	}
	if driven {
		if region, err = overDrive(ctx, sys, region); err != nil {
			return nil, err
		}
	}
	core, err := flow.New(sys, equilibrium.Region{Min: slices.Clone(region.Min), Max: slices.Clone(region.Max), Source: region.Source})
	if err != nil {
		return nil, err
	}
	return &Flow{sys, region, core, &portrait.Slices{}}, nil
}

// With returns the flow for other values of the system's inputs, flat and in order. It compiles nothing, and keeps the
// region. It panics if the number of values is wrong.
func (f *Flow) With(inputs ...float64) *Flow {
	return &Flow{f.System.WithInputs(inputs...), f.Region, f.core.With(inputs), f.slices}
}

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
