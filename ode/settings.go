package ode

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/numeric/finite"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/kernel"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// Settings say how to integrate. Zero values keep the system's own.
type Settings struct {
	// Solver overrides the system's, field by field. Dt alone asks for a fixed step, and
	// a tolerance alone for an adaptive method, whatever the system asks for.
	Solver model.Solver
	// Start and End replace the system's if they differ. Time runs backward if End < Start.
	Start, End float64
	// Measures are taken along every run.
	Measures []Measure
	// ShortSteps keeps the default method to order 5 at any tolerance, for a caller who takes steps for straight lines.
	ShortSteps bool
}

// maxFixedSteps refuses a dt that would take days.
const maxFixedSteps = 1e13

// The default atol shrinks with the size of a state that has never reached 1.
const defaultRtol, leastRtol, defaultAtol = 1e-9, 1e-14, 1e-12

// A large system pays most for each step, and makes too few of them to need all the margin that the default has for six digits.
const largeSize, largeRtol = 1000, 4e-9

// tightRtol is what a run takes when the default does not do. It leaves room for a tighter shadow.
const tightRtol = 1e-13

// methods is the registry. "auto" picks its own explicit method, and changes to the implicit one and back.
var methods = map[string]*method.Method{
	"euler": method.Euler, "midpoint": method.Midpoint, "heun": method.Heun, "rk4": method.RK4,
	"dopri5": method.Dopri5, "dop853": method.Dop853, "auto": method.Dopri5, "rodas5p": method.Rodas5P,
}

var otherNames = map[string]string{"rk45": "dopri5", "rosenbrock": "rodas5p", "rodas": "rodas5p", "stiff": "rodas5p"}

// Methods returns the names of the methods.
func Methods() []string { return slices.Sorted(maps.Keys(methods)) }

func isFixed(name string) bool { return methods[name] != nil && !methods[name].Adaptive }

func canonical(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	return cmp.Or(otherNames[name], name)
}

// config is settings that have been checked and completed.
type config struct {
	model.Solver
	start, end float64
	direction  float64 // kernels and lanes count time as direction*t, so it always rises
	scaledAtol bool    // whether Atol is the default, which follows the size of each state
	evenSteps  bool    // whether each run is to choose a fixed step, for very many delays
	manyRuns   bool    // whether compiling takes no time beside them
	shortSteps bool
	chosenDt   bool // for noise, from the default inputs and start
	measures   []Measure
	warnings   []string
}

func (c *config) fixed() bool { return isFixed(c.Method) }

func configure(sys *model.System, s *Settings) (config, error) {
	s = cmp.Or(s, &Settings{})
	c := config{Solver: Override(sys.Solver, s.Solver), start: sys.Start, end: sys.End, direction: 1, measures: slices.Clone(s.Measures), shortSteps: s.ShortSteps}
	if s.Start != s.End {
		c.start, c.end = s.Start, s.End
	}
	if c.end < c.start {
		c.direction = -1
	}
	if !finite.Is(c.end - c.start) {
		return c, invalid("the time must be finite, not %g to %g", c.start, c.end)
	}
	for _, setting := range []struct {
		name  string
		value float64
	}{{"dt", c.Dt}, {"rtol", c.Rtol}, {"atol", c.Atol}, {"max_dt", c.MaxDt}} {
		if setting.value < 0 || !finite.Is(setting.value) {
			return c, invalid("%s must be a positive number, not %g", setting.name, setting.value)
		}
	}
	if len(sys.Delays) > 0 && c.direction < 0 {
		return c, expr.Errorf(sys.Delays[0].Pos, "a system with delays cannot run backward in time; make the end later than the start")
	}
	for _, m := range c.measures {
		if err := m.check(); err != nil {
			return c, err
		}
	}
	if err := c.chooseMethod(sys); err != nil {
		return c, err
	}
	if c.fixed() {
		return c, c.completeFixed(sys)
	}
	c.evenSteps = c.Method == "auto" && c.Dt+c.Rtol+c.Atol == 0 && c.suitsEvenSteps(sys)
	return c, c.completeAdaptive(sys)
}

// Override lays settings over others, as [Settings] does over a system's.
func Override(base, over model.Solver) model.Solver {
	base.Method, over.Method = canonical(base.Method), canonical(over.Method)
	wantsFixed := isFixed(over.Method) || over.Method == "" && over.Dt != 0 && over.Rtol+over.Atol == 0
	switch {
	case wantsFixed:
		base.Rtol, base.Atol = 0, 0
		if !isFixed(base.Method) {
			base.Method = ""
		}
	case over.Method != "" || over.Rtol+over.Atol != 0:
		base.Dt = 0
		if isFixed(base.Method) {
			base.Method = ""
		}
	}
	return model.Solver{
		Method: cmp.Or(over.Method, base.Method), Dt: cmp.Or(over.Dt, base.Dt),
		Rtol: cmp.Or(over.Rtol, base.Rtol), Atol: cmp.Or(over.Atol, base.Atol), MaxDt: cmp.Or(over.MaxDt, base.MaxDt),
	}
}

// methodPos returns where the model names the method in force, if it does.
func (c *config) methodPos(sys *model.System) expr.Pos {
	if sys.Spec == nil || canonical(sys.Spec.Solver.Method) != c.Method {
		return expr.Pos{}
	}
	return sys.Spec.MethodPos
}

func (c *config) chooseMethod(sys *model.System) error {
	switch {
	case sys.Noisy() && (c.Method == "" || c.Method == "auto") && c.Dt == 0:
		c.Method = "heun" // Euler's drift would make oscillations grow
	case sys.Noisy() && (c.Method == "" || c.Method == "auto"):
		c.Method = "euler"
	case c.Method == "" && c.Dt > 0 && c.Rtol+c.Atol == 0:
		c.Method = "rk4"
	case c.Method == "":
		c.Method = "auto"
	}
	if methods[c.Method] == nil {
		return invalid("there is no method %.40q; %s", c.Method, expr.Suggest(c.Method, Methods()))
	}
	if sys.Noisy() && !c.fixed() {
		return expr.Errorf(c.methodPos(sys), "noise needs a fixed step, and %s is adaptive; leave the method out and give dt", c.Method)
	}
	return nil
}

func (c *config) completeFixed(sys *model.System) error {
	if c.Dt == 0 && sys.Noisy() && c.start != c.end {
		c.Dt, c.chosenDt = stepForNoise(sys, c.start, c.end), true
	}
	if c.Dt == 0 {
		return expr.Errorf(c.methodPos(sys), "the method %s takes a fixed step; give dt, such as dt: 0.01", c.Method)
	}
	if c.Rtol+c.Atol > 0 {
		c.warn("rtol and atol have no effect on %s, which takes a fixed step", c.Method)
	}
	c.Dt, c.Rtol, c.Atol = min(c.Dt, cmp.Or(c.MaxDt, c.Dt)), 0, 0
	if max(math.Abs(c.start), math.Abs(c.end))/c.Dt > maxFixedSteps {
		return invalid("dt = %g is too small for times from %g to %g: the limit is %g steps from 0; use a larger dt or an adaptive method", c.Dt, c.start, c.end, maxFixedSteps)
	}
	return nil
}

func (c *config) completeAdaptive(sys *model.System) error {
	if c.Rtol >= 1 {
		return invalid("rtol = %g allows errors as large as the solution; try 1e-6", c.Rtol)
	}
	if c.Rtol+c.Atol == 0 && sys.Size() >= largeSize && len(sys.Events)+len(sys.Delays) == 0 {
		c.Rtol = largeRtol
	}
	c.Rtol = cmp.Or(c.Rtol, defaultRtol)
	if c.Rtol < leastRtol {
		c.warn("rtol = %g is lost in rounding, so %g is used", c.Rtol, leastRtol)
		c.Rtol = leastRtol
	}
	c.scaledAtol = c.Atol == 0
	c.Atol = cmp.Or(c.Atol, c.Rtol*(defaultAtol/defaultRtol))
	if c.MaxDt > 0 && math.Abs(c.end-c.start)/c.MaxDt > maxFixedSteps {
		return invalid("max_dt = %g would take over %g steps; use a larger one", c.MaxDt, maxFixedSteps)
	}
	return nil
}

func (c *config) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

func (c *config) needSpan() error {
	if c.start == c.end {
		return invalid("the model gives no time to run for; add a line such as \"time: 100\", or in Go set Settings.End")
	}
	return nil
}

// suitsEvenSteps reports whether a system and its measures are smooth, and it has very many constant delays.
func (c *config) suitsEvenSteps(sys *model.System) bool {
	if c.start == c.end || len(sys.Events) > 0 || kernel.DistinctLags(sys) <= kernel.ManyLags {
		return false
	}
	graphs := sys.Rates()
	for _, m := range c.measures {
		graphs = append(graphs, m.Of)
	}
	for _, state := range sys.States {
		graphs = append(graphs, cmp.Or(state.History, state.Var))
	}
	for _, delay := range sys.Delays {
		if !delay.Lag.IsConst() {
			return false
		}
		graphs = append(graphs, delay.Of)
	}
	return !slices.ContainsFunc(expr.Order(graphs...), inspect.IsRough)
}
