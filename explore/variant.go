package explore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dynsim/dynsim/equilibrium"
	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/modelfile"
	"github.com/dynsim/dynsim/phase"
)

// A Model is what the page shows.
type Model struct {
	System *model.System
	// Files are watched, and the source is asked again when one changes. The first is the model file.
	Files    []string
	Warnings []string
	// Arguments give this system on dynsim's command line: its file, and flags such as --set. Without them the page
	// offers no command to copy.
	Arguments []string
}

// A Source returns a model as it now stands. With an error it should still return the Files that it knows.
type Source func() (Model, error)

// File returns the source of a model file.
func File(path string) Source {
	return func() (Model, error) {
		file, err := modelfile.Read(path)
		if err != nil {
			return Model{Files: []string{path}}, err
		}
		system, err := file.Spec.Build()
		return Model{System: system, Files: file.Inputs(), Warnings: file.Warnings, Arguments: []string{path}}, err
	}
}

func (m Model) file() string {
	if len(m.Files) == 0 {
		return ""
	}
	return filepath.Base(m.Files[0])
}

// An edition is a model as its source gave it.
type edition struct {
	Model
	id      string // differs between edits, and between processes
	sliders []slider
	latest  atomic.Pointer[variant]
	freed   atomic.Pointer[freedSystem]
}

// A freedSystem is the one to which the values of some sliders are given.
type freedSystem struct {
	names  []string
	system *model.System
}

// free leaves those values free where it can, so that a drag compiles only once. It does not if a value might switch
// off an input, noise or a delay, which changes what is drawn.
func (e *edition) free(names []string) *model.System {
	if o := e.freed.Load(); o != nil && slices.Equal(o.names, names) {
		return o.system
	}
	sys, err := e.System.Free(names...)
	if err != nil || sys.RequireAutonomous("") != nil {
		sys = e.System
	}
	e.freed.Store(&freedSystem{names, sys})
	return sys
}

// A variant is an edition with some sliders moved, and perhaps held to a plane.
type variant struct {
	key string
	// whole has the values of the sliders, and system is what runs follow: the same, unless it is held.
	whole, system *model.System
	elements      []string
	periods       []float64 // of the elements of system that are angles, or nil
	// flow is that of the system at its start, without noise. Basins are those of settling, which keeps a periodic drive.
	flow, settling *phase.Flow
	equilibria     atomic.Pointer[[]equilibrium.Point]
}

// variant changes the system as --set does, so that the family checks each value and a parameter may set a size.
// The last one is kept for clicks and pans.
func (e *edition) variant(ctx context.Context, asked request) (v *variant, err error) {
	key := fmt.Sprint(e.id, asked.Changes)
	if asked.Hold {
		key += fmt.Sprint(asked.Axes)
	}
	if v = e.latest.Load(); v != nil && v.key == key {
		return v, nil
	}
	v = &variant{key: key}
	if v.whole, err = e.changed(asked.Changes); err != nil {
		return nil, err
	}
	v.system, v.elements = v.whole, elementsOf(v.whole)
	if asked.Hold {
		v.system = held(v.whole, v.axes(asked.Axes))
	}
	v.periods = v.system.Angles()
	if v.flow, err = v.flowAfter(ctx, e.latest.Load()); err != nil {
		return nil, inView(asked.Changes, err)
	}
	v.settling = v.flow
	if v.system.DrivePeriod() > 0 {
		if v.settling, err = phase.Compile(ctx, noiseless(v.system)); err != nil {
			return nil, inView(asked.Changes, err)
		}
	}
	if ctx.Err() == nil { // or else its region may be half found
		e.latest.Store(v)
	}
	return v, ctx.Err()
}

// flowAfter returns the flow of the system at its start. That is the flow of an earlier variant, which may be nil, with other
// inputs if these are all that differs, and neither the region nor an angle can follow them.
func (v *variant) flowAfter(ctx context.Context, earlier *variant) (*phase.Flow, error) {
	sys := v.system
	sameGraphs := earlier != nil && len(sys.Inputs) > 0 && slices.Equal(earlier.flow.System.Arguments(), sys.Arguments()) &&
		slices.Equal(earlier.flow.System.Rates(), sys.Rates())
	if sameGraphs && earlier.flow.Region.Source == equilibrium.Given && v.periods == nil && earlier.periods == nil {
		return earlier.flow.With(sys.Defaults()...), nil
	}
	return phase.Compile(ctx, sys.Frozen(sys.Start))
}

// changed returns the system with the values of some sliders.
func (e *edition) changed(changes map[string]float64) (sys *model.System, err error) {
	var defs []model.Def
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(changes)), func(name string) bool { return name == timeSlider })
	for _, name := range names {
		i := slices.IndexFunc(e.sliders, func(s slider) bool { return s.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%.60q has no slider", name)
		}
		if s := e.sliders[i]; changes[name] < s.Min || changes[name] > s.Max {
			if _, err := e.System.Free(name); err != nil {
				return nil, fmt.Errorf("%.60s shapes the model, so here it goes only from %g to %g; change it in the file", name, s.Min, s.Max)
			}
		}
		defs = append(defs, model.Define(name, changes[name]))
	}
	sys = e.System
	if defs != nil {
		if sys, err = e.free(names).With(defs...); err != nil {
			return nil, inView(changes, err)
		}
	}
	if t, moved := changes[timeSlider]; moved {
		sys = sys.During(t, t+duration(sys))
	}
	return sys, nil
}

// inView blames the sliders for an error that the model would place in its file.
func inView(changes map[string]float64, err error) error {
	fault, placed := errors.AsType[*expr.Error](err)
	if !placed || len(changes) == 0 {
		return err
	}
	var values []string
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		values = append(values, fmt.Sprintf("%s = %g", name, changes[name]))
	}
	return fmt.Errorf("there is no picture for %s: %s", strings.Join(values, ", "), fault.Message)
}

func elementsOf(sys *model.System) []string {
	elements := make([]string, min(sys.Size(), mostAxes))
	for i := range elements {
		elements[i] = sys.Label(i)
	}
	return elements
}

// axes returns the positions of two elements, or the first two if an edit or a slider has taken one away.
func (v *variant) axes(names [2]string) [2]int {
	x, y := slices.Index(v.elements, names[0]), slices.Index(v.elements, names[1])
	if min(x, y) < 0 || x == y {
		return [2]int{0, min(1, len(v.elements)-1)}
	}
	return [2]int{x, y}
}

// held returns the system at the time of its start, with only two elements free to move. The others are drawn to their
// initial values, where rates of 0 would make every equilibrium part of a continuum.
func held(sys *model.System, free [2]int) *model.System {
	const pull = 20 // in units of the duration, so that no analysis waits for it
	sys = sys.Frozen(sys.Start)
	if sys.Size() <= len(free) {
		return sys
	}
	return sys.WithoutEvents().Derive(func(d *model.System) {
		moves := make([]float64, d.Size())
		moves[free[0]], moves[free[1]] = 1, 1
		for i, mask := range d.Split(moves) {
			state := &d.States[i]
			back := expr.Scale(pull/duration(d), expr.Sub(state.Initial, state.Var))
			state.Rate = expr.If(expr.Const(mask), state.Rate, back)
		}
		d.Family = nil // its theorems and patterns are those of the whole
	})
}

// noiseless also drops the settings of the solver, which were made for the noise.
func noiseless(sys *model.System) *model.System {
	if !sys.Noisy() {
		return sys
	}
	return sys.WithoutNoise().WithSolver(model.Solver{})
}

// allEquilibria returns those of a quick search in the whole region, or none for a large system. They serve every window.
func (v *variant) allEquilibria(ctx context.Context) ([]equilibrium.Point, error) {
	const mostStates, starts = 12, 100
	if known := v.equilibria.Load(); known != nil {
		return *known, nil
	}
	if v.system.Size() > mostStates || v.settling.Drive() > 0 {
		return nil, nil
	}
	found, err := equilibrium.Find(ctx, v.flow.System, &equilibrium.Settings{Boxes: -1, Starts: starts})
	if err != nil {
		return nil, err
	}
	v.equilibria.Store(&found.Points)
	return found.Points, nil
}
