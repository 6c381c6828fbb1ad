package kernel

import (
	"math"
	"sync"

	"github.com/dynsim/dynsim/expr"
	"github.com/dynsim/dynsim/internal/compiler/engine"
	"github.com/dynsim/dynsim/internal/lists"
	"github.com/dynsim/dynsim/model"
	"github.com/dynsim/dynsim/ode/internal/inspect"
	"github.com/dynsim/dynsim/ode/internal/method"
)

// Config is all that a program depends on, beside its system and measures.
type Config struct {
	// Method takes the first step. If it is Automatic, the implicit method takes over while a run is stiff.
	Method    *method.Method
	Automatic bool
	// Dt is the fixed step, or the first of an adaptive method if it is not 0.
	Dt, Rtol, Atol, MaxDt float64
	// ScaledAtol has Atol follow the size of each state.
	ScaledAtol bool
	// Direction is 1 or -1. Kernels count time as Direction*t, so it always rises.
	Direction float64
	Lanes     int
	// Dense keeps the interpolant of the last step, for [Program.Sample].
	Dense bool
	// Checked keeps the largest magnitude of each state, against which errors are measured.
	Checked bool
}

// resolvesKinks is the tolerance from which error control spends steps on each kink that it sees.
const resolvesKinks = 1e-7

// Fixed reports whether the step is.
func (c *Config) Fixed() bool { return !c.Method.Adaptive }

// A Mode picks the kernel that steps a lane.
type Mode int

// The modes are sums of these.
const (
	Implicit Mode = 1 << iota
	Sliding       // with ramps in place of the jumps that the state slides along
	Modes
)

// Code marks a lane for the kernel of its mode. It is never 0.
func (m Mode) Code() float64 { return float64(m + 1) }

// FirstMode returns the mode in which a run begins.
func (c *Config) FirstMode() Mode {
	if c.Method == method.Rodas5P {
		return Implicit
	}
	return 0
}

// MethodIn returns the method that takes the steps of a mode.
func (c *Config) MethodIn(m Mode) *method.Method {
	if m&Implicit != 0 {
		return method.Rodas5P
	}
	return c.Method
}

// Equations is a system in rising time and with its switches frozen, and the variables that all
// kernels share.
type Equations struct {
	compiler
	Config
	System *model.System
	// Rolled is the system as it is integrated, and translate takes graphs of System there.
	Rolled    *model.System
	translate func(...node) []node

	Rates, noise      vector
	undefined         vector // 1 where a rate rests on a comparison with NaN
	jumps             []node // of the rates, with the state
	switches          []node // not frozen
	floors            []*floor
	roots, boundaries []node // see domain.go
	Past              *Past  // nil without delays
	// Field gives the rates to a method.
	Field func() *method.Field

	T, Run    Variable
	X, Inputs Variables
	Origin    Variable // the time of the start
	Frozen    Variable // the time at which switches are read
	Key       Variable // picks the stream of noise
	Asked     Variable // 1 in the lanes that a kernel other than a step works on
	Fresh     Variable // 1 in a lane that is primed for the first time

	Active          Variable // the [Mode.Code] of the kernel that steps the lane, or 0 while it waits for Go
	Until           Variable // no step goes past this time
	Pause           Variable // the lane waits after the step that reaches this time
	Steps, Rejected Variable
	Index           Variable // with a fixed step, the number of a point of the grid at or just before T
}

// A floor is a [model.Floor] in a run. Its event fires when the state arrives. From then on the
// floor cancels the part of the rate that pushes against it, until the state has left (a projected
// dynamical system). With noise it reflects every step instead (Skorokhod's problem).
type floor struct {
	model.Floor
	normal  vector
	excess  node     // how far the floor is passed
	slack   node     // within which the state is on it
	applies node     // the rest of the event's condition
	touches node     // whether the state of a contact is on the threshold
	holding Variable // 1 in the elements that it holds
}

// Switches reports whether anything jumps with the time alone.
func (e *Equations) Switches() bool { return len(e.switches) > 0 }

// Noisy reports whether the system is.
func (e *Equations) Noisy() bool { return e.noise != nil }

// Jumps reports whether the rates may jump at a time that is not known in advance.
func (e *Equations) Jumps() bool { return len(e.jumps) > 0 || e.Past != nil }

// inRisingTime puts Direction*T in place of the system's time, and taps in place of its delays.
func (e *Equations) inRisingTime(roots ...node) vector {
	if e.Past != nil {
		roots = expr.Substitute(e.Past.delayed, roots...)
	}
	return expr.Substitute(map[node]node{e.System.Time: expr.Scale(e.Direction, e.T.node)}, roots...)
}

// adoptGraphs takes over graphs of the rolled system.
func (e *Equations) adoptGraphs(roots ...node) vector {
	return e.Past.extended(e.inRisingTime(inspect.Extended(roots, e.roots)...))
}

// freeze takes over graphs that steps must follow, and notes their switches.
func (e *Equations) freeze(roots ...node) vector {
	frozen, switches := inspect.Freeze(e.adoptGraphs(roots...), e.T.node, e.moving(), e.Frozen.node)
	e.switches = append(e.switches, switches...)
	return frozen
}

// strict returns rates that are NaN where they are undefined, so that no step is accepted there.
func strict(rates, undefined vector) vector {
	return rates.Zip(func(rate, undefined node) node { return choose(undefined, num(math.NaN()), rate) }, undefined)
}

// written returns the rates as the model has them, with no floor and no extension of their domain.
func (e *Equations) written() vector {
	rates := vector(e.Rolled.Rates()).Times(num(e.Direction))
	for i, state := range e.Rolled.States {
		if state.Noise != nil { // a rate is as undefined as its noise
			rates[i] = choose(atMost(state.Noise, infinity), rates[i], state.Noise)
		}
	}
	frozen, _ := inspect.Freeze(e.inRisingTime(strict(rates, inspect.Undefined(rates...))...), e.T.node, e.moving(), e.Frozen.node)
	return frozen
}

func (e *Equations) fieldOf(rates vector) *method.Field {
	return method.NewField(e.T.node, e.X.nodes(), e.Past.expand(strict(rates, e.undefined)))
}

func (e *Equations) gridTime(index node) node { return add(e.Origin.node, expr.Scale(e.Dt, index)) }

// newState returns new variables with the shapes of the states.
func (e *Equations) newState() Variables { return lists.Map(e.X.nodes(), e.like) }

func (e *Equations) bindings(t node, x vector) map[node]node {
	return e.X.nodes().Bindings(e.T.node, t, x)
}

// bind returns the roots at another time and state.
func (e *Equations) bind(t node, x vector, roots ...node) vector {
	return expr.Substitute(e.bindings(t, x), e.Past.expand(roots)...)
}

// moving returns the variables that change in a step, but for T.
func (e *Equations) moving() vector {
	if e.Past == nil {
		return e.X.nodes()
	}
	return append(e.X.nodes(), e.Past.variables()...)
}

// degree returns the highest among the interpolants of a run.
func (e *Equations) degree() int {
	if e.Fixed() {
		return e.Method.Degree
	}
	return max(e.Method.Degree, method.Rodas5P.Degree) // sliding makes any adaptive method implicit
}

func (e *Equations) kernel(build func(*updates)) (k Kernel) {
	for size := 0; size == 0 || e.Past != nil && size < Sizes; size++ {
		k = append(k, sync.OnceValues(func() (compiled *engine.Kernel, err error) {
			defer expr.Catch(&err)
			var u updates
			if build(&u); e.Past != nil {
				e.Past.link(&u, size)
			}
			if e.Lanes > 1 {
				u.stop = nil // one lane's need is not worth stopping the others for
			}
			return e.Engine.Compile(u.list, u.stop)
		}))
	}
	return k
}
