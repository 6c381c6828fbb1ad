package ode

import (
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/drive"
	"github.com/dynsim/dynsim/ode/internal/graph"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/kernel"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// A plan is a system with its settings and its program. Goroutines may share it.
type plan struct {
	config
	compiled
	sys      *model.System
	defaults []float64 // of the inputs
}

// compiled is the part of a plan that a system keeps for later runs.
type compiled struct {
	program *kernel.Program
	extra   kernel.Readout

	// These keep the addresses in its key from being used again.
	measured []Measure
	read     []*expr.Node
}

// viewing is what an observer will ask of a run.
type viewing struct {
	rows        float64 // how many will be read from the interpolants
	extra       []*expr.Node
	checkpoints bool
}

// A programKey holds all that a program depends on, beside the graphs of its system.
type programKey struct {
	kernel.Config
	seed    uint64
	backend string
	threads int
	// graphs has the addresses of the measures and extra graphs.
	graphs string
}

// newPlan compiles nothing yet.
func newPlan(sys *model.System, c config, lanes int, view viewing) (*plan, error) {
	k := kernel.Config{
		Method: methods[c.Method], Automatic: c.Method == "auto", Dt: c.Dt, Rtol: c.Rtol, Atol: c.Atol, MaxDt: c.MaxDt,
		ScaledAtol: c.scaledAtol, Direction: c.direction, Lanes: lanes, Dense: view.rows > 0 || view.checkpoints && !c.fixed(),
		Checked: view.checkpoints,
	}
	if k.Automatic {
		k.Method = c.fastestExplicit(sys, lanes, view.rows)
	}
	key := programKey{k, sys.Seed, engine.Backend(), runtime.GOMAXPROCS(0), fmt.Sprint(c.measures, view.extra)}
	kept, err := model.Cached(sys, key, func() (compiled, error) {
		program, err := kernel.New(sys, k, graph.Map(c.measures, Measure.inKernel))
		if err != nil {
			return compiled{}, err
		}
		if k.FirstMode() == kernel.Implicit && math.IsInf(program.ImplicitCost(), 1) {
			return compiled{}, invalid("%s cannot take this system, as %s; leave the method out", c.Method, drive.WhyNoJacobian(sys.Size()))
		}
		return compiled{program, program.Readout(view.extra), slices.Clone(c.measures), slices.Clone(view.extra)}, nil
	})
	return &plan{c, kept, sys, sys.Defaults()}, err
}

// fastestExplicit chooses the explicit side of the default method. A high order takes longer
// to compile, and pays at a tight tolerance, or over many runs of a smooth system.
func (c *config) fastestExplicit(sys *model.System, lanes int, rows float64) *method.Method {
	nodes, onState := expr.Order(sys.Rates()...), expr.Dependents(sys.Rates(), sys.Vars()...)
	rough := func(n *expr.Node) bool { return n.Op == expr.OpCall || onState[n] && inspect.IsRough(n) }
	smallAndSmooth := len(nodes) < 1000 && !slices.ContainsFunc(nodes, rough)
	// Extrapolation has no interpolant for events and measures, and it amplifies rounding.
	oneRunOfScalars := lanes == 1 && sys.Size() == len(sys.States) && len(sys.Events)+len(c.measures) == 0
	// It pays only with long steps, and each row costs it one more.
	const mostStops = 5000
	fewStops := rows <= mostStops && (c.MaxDt == 0 || math.Abs(c.end-c.start) <= mostStops*c.MaxDt)
	tight := c.Rtol < defaultRtol
	if tight && smallAndSmooth && oneRunOfScalars && fewStops && c.Rtol >= 5e-13 && graph.Work(sys.Rates()...) < 1000 {
		if rolled, _ := sys.Rolled(); rolled == sys {
			return method.Extrapolation
		}
	}
	if tight || smallAndSmooth && c.manyRuns && c.Rtol <= 1e-8 {
		return method.Dop853
	}
	return method.Dopri5
}
