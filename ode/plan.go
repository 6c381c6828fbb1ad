package ode

import (
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/lists"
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
	rows           float64 // how many will be read from the interpolants
	extra, tracked []*expr.Node
	within, peaks  bool // whether other times inside steps are read, and the largest magnitudes
	whole          bool // whether the run goes to its end in one advance
}

// A programKey holds all that a program depends on, beside the graphs of its system.
type programKey struct {
	kernel.Config
	seed    uint64
	backend string
	threads int
	// graphs has the addresses of the graphs that are measured or read.
	graphs string
}

// newPlan compiles nothing yet.
func newPlan(sys *model.System, c config, lanes int, view viewing) (*plan, error) {
	k := kernel.Config{
		Method: methods[c.Method], Automatic: c.Method == "auto", Dt: c.Dt, Rtol: c.Rtol, Atol: c.Atol, MaxDt: c.MaxDt,
		ScaledAtol: c.scaledAtol, Direction: c.direction, Lanes: lanes, Dense: view.rows > 0 || view.within,
		Checked: view.peaks,
	}
	if k.Automatic {
		k.Method = c.fastestExplicit(sys, lanes, view)
	}
	key := programKey{k, sys.Seed, engine.Backend(), runtime.GOMAXPROCS(0), fmt.Sprint(c.measures, view.extra, view.tracked)}
	kept, err := model.Cached(sys, key, func() (compiled, error) {
		program, err := kernel.New(sys, k, lists.Map(c.measures, Measure.inKernel), view.tracked)
		if err != nil {
			return compiled{}, err
		}
		if k.FirstMode() == kernel.Implicit && math.IsInf(program.ImplicitCost(), 1) {
			return compiled{}, invalid("%s cannot take this system, as %s; leave the method out", c.Method, drive.WhyNoJacobian(sys.Size()))
		}
		return compiled{program, program.Readout(view.extra), slices.Clone(c.measures), slices.Concat(view.extra, view.tracked)}, nil
	})
	return &plan{c, kept, sys, sys.Defaults()}, err
}

// fastestExplicit chooses the explicit side of the default method. For six digits, order 8 takes 1.3 to 2.5
// times fewer evaluations than order 5, but only with long steps; and it takes a few milliseconds more to compile.
func (c *config) fastestExplicit(sys *model.System, lanes int, view viewing) *method.Method {
	const (
		mostNodes = 1000 // that are worth compiling for twelve stages
		mostStops = 5000 // at rows or by max_dt, which cost extrapolation a step each
		sixDigits = 1e-8 // the loosest tolerance at which a high order pays

		mostConditions = 8 // the events of more neurons come so often that they set the steps

		cachedSize, cheapRate = 200_000, 100 // elements, and operations for each
	)
	nodes := expr.Order(sys.Rates()...)
	onState, onTime := expr.Dependents(sys.Rates(), sys.Vars()...), expr.Dependents(sys.Rates(), sys.Time)
	smooth := len(nodes) < mostNodes && len(sys.Delays) == 0 && !slices.ContainsFunc(nodes, func(n *expr.Node) bool {
		return onState[n] && inspect.IsRough(n)
	})
	// An input that is sampled from a table or held at random values switches too often for long steps.
	sampled := slices.ContainsFunc(nodes, func(n *expr.Node) bool { return onTime[n] && !onState[n] && n.Is("floor") })
	fewStops := c.MaxDt == 0 || math.Abs(c.end-c.start) <= mostStops*c.MaxDt
	conditions := 0
	for _, event := range sys.Events {
		conditions += event.When.Shape.Size()
	}
	// With cheap rates and a state beyond the caches, twelve stages take twice the memory and no less time.
	memoryBound := sys.Size() > cachedSize && expr.Work(sys.Rates()...) < cheapRate*float64(sys.Size())
	switch tight := c.Rtol < defaultRtol; {
	case c.shortSteps:
	case tight && smooth && fewStops && view.rows <= mostStops && lanes == 1 && c.suitsExtrapolation(sys):
		return method.Extrapolation
	case tight, smooth && !memoryBound && c.Rtol <= sixDigits && (c.manyRuns || view.whole && fewStops && !sampled && conditions <= mostConditions):
		return method.Dop853
	}
	return method.Dopri5
}

// suitsExtrapolation reports whether a system is a few scalars, whose chains fill the vector unit.
// The method has no interpolant for events and measures, and it amplifies rounding.
func (c *config) suitsExtrapolation(sys *model.System) bool {
	const leastRtol, mostWork = 5e-13, 3000
	if c.Rtol < leastRtol || sys.Size() > len(sys.States) || len(sys.Events)+len(c.measures) > 0 {
		return false
	}
	rolled, _ := sys.Rolled()
	return rolled == sys && !graph.Calls(sys.Rates()...) && expr.Work(sys.Rates()...) < mostWork
}
