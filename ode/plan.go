package ode

import (
	"math"
	"slices"

	"github.com/dynsim/dynsim/expr"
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
	sys     *model.System
	program *kernel.Program
}

// newPlan compiles nothing yet. rows is how many will be read from the interpolants of a run.
func newPlan(sys *model.System, c config, lanes int, rows float64) (*plan, error) {
	k := kernel.Config{
		Method: methods[c.Method], Automatic: c.Method == "auto", Dt: c.Dt, Rtol: c.Rtol, Atol: c.Atol, MaxDt: c.MaxDt,
		ScaledAtol: c.scaledAtol, Direction: c.direction, Lanes: lanes, Dense: rows > 0,
	}
	if k.Automatic {
		k.Method = c.fastestExplicit(sys, lanes, rows)
	}
	program, err := kernel.New(sys, k, graph.Map(c.measures, Measure.inKernel))
	if err != nil {
		return nil, err
	}
	if k.FirstMode() == kernel.Implicit && math.IsInf(program.ImplicitCost(), 1) {
		return nil, invalid("%s cannot take this system, as %s; leave the method out", c.Method, drive.WhyNoJacobian(sys.Size()))
	}
	return &plan{c, sys, program}, nil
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
